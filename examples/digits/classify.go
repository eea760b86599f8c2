// Classifies the digits that `examples/mnist.py --export FOLDER` held out, with its model.
//
//	export CGO_CFLAGS="$(headrace config --cflags)" CGO_LDFLAGS="$(headrace config --libs)"
//	go run classify.go FOLDER
package main

// #include <stdlib.h>
// #include <tensorflow/c/c_api.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"unsafe"
)

const pixels = 28 * 28
const recordSize = 1 + pixels // a label, and then the pixels

func check(status *C.TF_Status) {
	if C.TF_GetCode(status) != C.TF_OK {
		log.Fatal(C.GoString(C.TF_Message(status)))
	}
}

func output(graph *C.TF_Graph, name string) C.TF_Output {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.TF_Output{oper: C.TF_GraphOperationByName(graph, text)}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: classify FOLDER")
	}
	records, err := os.ReadFile(os.Args[1] + "/digits.bin")
	if err != nil {
		log.Fatal(err)
	}
	count := len(records) / recordSize

	status, graph, options := C.TF_NewStatus(), C.TF_NewGraph(), C.TF_NewSessionOptions()
	defer C.TF_DeleteStatus(status)
	defer C.TF_DeleteGraph(graph)
	defer C.TF_DeleteSessionOptions(options)
	folder, tag := C.CString(os.Args[1]), C.CString("serve")
	defer C.free(unsafe.Pointer(folder))
	defer C.free(unsafe.Pointer(tag))
	session := C.TF_LoadSessionFromSavedModel(options, nil, folder, &tag, 1, graph, nil, status)
	check(status)
	defer C.TF_DeleteSession(session, status)

	dims := [2]C.int64_t{C.int64_t(count), pixels}
	batch := C.TF_AllocateTensor(C.TF_FLOAT, &dims[0], 2, C.size_t(count*pixels*4))
	defer C.TF_DeleteTensor(batch)
	values := unsafe.Slice((*float32)(C.TF_TensorData(batch)), count*pixels)
	for i := range values {
		values[i] = float32(records[i/pixels*recordSize+1+i%pixels]) / 255
	}
	images, digits := output(graph, "images"), output(graph, "digits")
	var result *C.TF_Tensor
	C.TF_SessionRun(session, nil, &images, &batch, 1, &digits, &result, 1, nil, 0, nil, status)
	check(status)
	defer C.TF_DeleteTensor(result)

	right := 0
	for i, digit := range unsafe.Slice((*int64)(C.TF_TensorData(result)), count) {
		if digit == int64(records[i*recordSize]) {
			right++
		}
	}
	fmt.Printf("%d of %d digits are right\n", right, count)
}
