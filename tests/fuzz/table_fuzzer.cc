// The input is a whole table, or else one block, compressed or not, which is given its checksum.
#include "base/wire.h"
#include "checkpoint_fuzzing.h"
#include "io/crc32c.h"

namespace headrace {
namespace {

// Appends a block, and returns its handle.
std::string AppendBlock(std::string& file, std::string block, int compression) {
  std::string handle;
  AppendVarint(handle, file.size());
  AppendVarint(handle, block.size());
  block += static_cast<char>(compression);
  const uint32_t checksum = MaskCrc(Crc32c(block));
  file.append(block).append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  return handle;
}

std::string TableAround(std::string_view block, int compression, bool is_index) {
  std::string file;
  std::string handle = AppendBlock(file, std::string(block), compression);
  if (!is_index) {
    const std::string entry = {'\0', '\1', static_cast<char>(handle.size()), '\xff'};
    handle = AppendBlock(file, entry + handle + std::string(sizeof(uint32_t), '\0'), 0);
  }
  std::string footer = handle + handle;
  footer.resize(40);
  return file + footer + "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
}

}  // namespace
}  // namespace headrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  FuzzInput input(data, size);
  const int form = input.Choose(5);
  const std::string path = FuzzPath("");
  WriteFile(path,
            form == 4 ? std::string(input.rest()) : TableAround(input.rest(), form % 2, form > 1));
  AllowingErrors([&] {
    const Table table(std::make_shared<InputFile>(path));
    table.ForEach([](std::string_view, std::string_view) {});
    table.Get("", [](std::string_view) {});
  });
  Remove(path);
  return 0;
}
