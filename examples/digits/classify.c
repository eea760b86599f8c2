/* Classifies the digits that `examples/mnist.py --export FOLDER` held out, with its model.
 *
 *   cc classify.c $(headrace config --cflags --libs) -o classify && ./classify FOLDER
 */
#include <stdio.h>
#include <stdlib.h>
#include <tensorflow/c/c_api.h>

enum { kPixels = 28 * 28 };

static void Fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  if (argc != 2) Fail("usage: classify FOLDER");
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, argv[1], &tag, 1, graph, NULL, status);
  if (TF_GetCode(status) != TF_OK) Fail(TF_Message(status));
  const TF_Output images = {TF_GraphOperationByName(graph, "images"), 0};
  const TF_Output digits = {TF_GraphOperationByName(graph, "digits"), 0};

  char path[4096];
  snprintf(path, sizeof path, "%s/digits.bin", argv[1]);
  FILE* file = fopen(path, "rb");
  if (file == NULL) Fail("The folder has no digits.bin");
  const int64_t dims[] = {1, kPixels};
  TF_Tensor* image = TF_AllocateTensor(TF_FLOAT, dims, 2, kPixels * sizeof(float));
  unsigned char record[1 + kPixels]; /* a label, and then the pixels */
  int count = 0;
  int right = 0;
  for (; fread(record, sizeof record, 1, file) == 1; ++count) {
    float* pixels = TF_TensorData(image);
    for (int i = 0; i < kPixels; ++i) pixels[i] = record[1 + i] / 255.0F;
    TF_Tensor* digit = NULL;
    TF_SessionRun(session, NULL, &images, &image, 1, &digits, &digit, 1, NULL, 0, NULL, status);
    if (TF_GetCode(status) != TF_OK) Fail(TF_Message(status));
    right += *(int64_t*)TF_TensorData(digit) == record[0];
    TF_DeleteTensor(digit);
  }
  printf("%d of %d digits are right\n", right, count);

  fclose(file);
  TF_DeleteTensor(image);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return EXIT_SUCCESS;
}
