// The input is a data file, as one field, and then the entries of an index.
#include "checkpoint_fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  std::string_view bytes = FuzzInput(data, size).rest();
  const std::string shard = FuzzPath(".data-00000-of-00001");
  WriteFile(shard, ConsumeField(bytes));
  WriteFuzzTable(FuzzPath(".index"), bytes);
  ReadEveryTensor(FuzzPath(""));
  Remove(shard);
  Remove(FuzzPath(".index"));
  return 0;
}
