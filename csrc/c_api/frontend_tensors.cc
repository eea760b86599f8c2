// Tensors as TensorProtos, so that the front end needs no codec of its own.
#include "c_api/handles.h"
#include "graph/tensor_proto.h"
#include "headrace/frontend.h"

using namespace headrace;

void HR_TensorToProto(const TF_Tensor* tensor, TF_Buffer* proto, TF_Status* status) {
  Guard(status, [&] { FillBuffer(proto, EncodeTensor(ToTensor(tensor))); });
}

TF_Tensor* HR_TensorFromProto(const void* proto, size_t length, TF_Status* status) {
  return Guard(status, [&] { return ToHandle(DecodeTensor(ToBytes(proto, length))).release(); });
}
