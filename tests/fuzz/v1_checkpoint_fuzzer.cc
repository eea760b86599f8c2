// The input is the entries of a V1 checkpoint's table.
#include "checkpoint_fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  const std::string path = FuzzPath("");
  WriteFuzzTable(path, FuzzInput(data, size).rest());
  ReadEveryTensor(path);
  Remove(path);
  return 0;
}
