// TFRecord files and files of fixed-length records, plain and compressed.
#include <cstdlib>
#include <string>

#include "input_fuzzing.h"
#include "io/records.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  FuzzInput input(data, size);
  std::string record;
  AllowingErrors([&] {
    if (input.Choose(2) == 0) {
      for (RecordReader reader(input.Stream()); reader.Next(record);) {
        if (record.size() >= reader.offset()) std::abort();
      }
      return;
    }
    const FixedLengthLayout layout = {input.Choose(256), input.Choose(9), input.Choose(9),
                                      input.Choose(256)};
    for (FixedLengthReader reader(input.Stream(), layout); reader.Next(record);) {
      if (std::ssize(record) != layout.record_bytes) std::abort();
    }
  });
  return 0;
}
