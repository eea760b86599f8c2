// Reads any bytes as a message, with each field as every type, and as a SavedModel.
#include <cstdlib>

#include "base/function_ref.h"
#include "base/status.h"
#include "base/wire.h"
#include "io/saved_model.h"

namespace headrace {
namespace {

void Attempt(FunctionRef<void()> read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kNotFound) std::abort();
  }
}

void Walk(std::string_view message, int depth) {
  for (WireReader reader(message); reader.Next();) {
    std::vector<int64_t> ints;
    std::string fixed;
    Attempt([&] { reader.Float(); });
    Attempt([&] { reader.AppendFixed(sizeof(double), fixed); });
    Attempt([&] { reader.AppendInts(ints); });
    if (depth < 8) Attempt([&] { Walk(reader.Bytes(), depth + 1); });

    const std::string written = WireWriter().Ints(reader.field(), ints).Finish();
    std::vector<int64_t> again;
    for (WireReader copy(written); copy.Next();) copy.AppendInts(again);
    if (again != ints) std::abort();
  }
}

}  // namespace
}  // namespace headrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  headrace::Attempt([&] { headrace::Walk(bytes, 0); });
  headrace::Attempt([&] { headrace::FindServedGraph(bytes, {"serve"}); });
  return 0;
}
