// Checks that stop a run, and ops that report on one.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/cpu/element_text.h"
#include "devices/cpu/loops.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// "[[1 2][3...]...]": the first `limit` elements or, if that is negative, all.
std::string Summary(const TensorType& type, const void* data, int64_t limit) {
  const int64_t count = type.shape.num_elements();
  const int64_t shown = limit < 0 ? count : std::min(count, limit);
  const Tensor elements = Converted({type.dtype, {shown}}, data, WideType(type.dtype));
  // How many of the inner axes begin at element i.
  const auto brackets = [&](int64_t i) {
    int found = 0;
    for (; found < type.shape.rank() - 1 && i % type.shape.dim(-1 - found) == 0; ++found) {
      i /= type.shape.dim(-1 - found);
    }
    return found;
  };
  std::string text = "[";
  int open = 0;
  for (int64_t i = 0; i < shown; ++i) {
    const int opening = brackets(i);
    const int closing = brackets(i + 1);
    text += i > 0 && opening == 0 ? " " : std::string(opening, '[');
    text += ElementText(elements, i) + std::string(closing, ']');
    if (i + 1 == shown && closing == 0 && type.shape.rank() > 1) text += "...";
    open += opening - closing;
  }
  return StrCat(text, std::string(open, ']'), shown < count ? "...]" : "]");
}

// Gives the summaries of all inputs but the first, each after `gap`.
auto BindSummaries(const BindContext& b, const char* gap) {
  std::vector<TensorType> types;
  for (int i = 1; i < b.num_inputs(); ++i) types.push_back(b.input(i));
  return [types, gap, limit = b.attr("summarize").AsInt()](const KernelContext& k) {
    std::string text;
    int input = 1;
    for (const TensorType& type : types) text += gap + Summary(type, k.input(input++), limit);
    return text;
  };
}

Kernel BindAssert(BindContext& b) {
  return [summaries = BindSummaries(b, " ")](KernelContext& k) {
    if (!*k.input<bool>(0)) throw InvalidArgument("assertion failed:", summaries(k));
  };
}

// A float is not finite if all the bits of its exponent are set, and NaN if others are too.
template <typename Bits, Bits kExponent>
Kernel BindCheckNumerics(BindContext& b) {
  return [count = b.input_shape(0).num_elements(),
          message = b.attr("message").AsString()](KernelContext& k) {
    constexpr auto kMagnitude = static_cast<Bits>(std::numeric_limits<Bits>::max() >> 1);
    const Bits* in = k.input<Bits>(0);
    Bits* out = k.output<Bits>(0);
    Bits infinite = 0;
    Bits nan = 0;
    for (int64_t i = 0; i < count; ++i) {
      infinite |= Bits{(in[i] & kMagnitude) == kExponent};
      nan |= Bits{(in[i] & kMagnitude) > kExponent};
      out[i] = in[i];
    }
    if (infinite == 0 && nan == 0) return;
    const char* kinds = nan == 0 ? "Inf" : infinite == 0 ? "NaN" : "Inf and NaN";
    throw InvalidArgument(message, " : Tensor had ", kinds, " values");
  };
}

// Says whether it could. One call writes the whole text, so lines from several threads do not mix.
bool Write(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

struct RunCount : Resource {
  std::atomic<int64_t> value = 0;
};

Kernel BindPrint(BindContext& b) {
  const auto runs = b.device().resources().FindOrCreate<RunCount>(
      b.node(), [] { return std::make_shared<RunCount>(); });
  return [runs, type = b.input(0), summaries = BindSummaries(b, ""),
          message = b.attr("message").AsString(),
          limit = b.attr("first_n").AsInt()](KernelContext& k) {
    CopyElements(type.dtype, k.input(0), k.output(0), type.shape.num_elements());
    if (limit < 0 || runs->value++ < limit) Write(stderr, StrCat(message, summaries(k), '\n'));
  };
}

Kernel BindPrintText(BindContext& b) {
  constexpr std::string_view kFile = "file://";
  const std::string& stream = b.attr("output_stream").AsString();
  const std::string& end = b.attr("end").AsString();
  if (stream.starts_with(kFile)) {
    return [path = stream.substr(kFile.size()), end](KernelContext& k) {
      const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ab"),
                                                                 std::fclose);
      if (!file || !Write(file.get(), *k.input<std::string>(0) + end)) {
        throw NotFound("Cannot append to the file ", path);
      }
    };
  }
  constexpr std::string_view kStreams[] = {"stdout", "stderr", "log(info)", "log(warning)",
                                           "log(error)"};
  if (std::ranges::count(kStreams, stream) == 0) {
    throw InvalidArgument("Unknown output stream: ", stream);
  }
  return [file = stream == "stdout" ? stdout : stderr, end](KernelContext& k) {
    Write(file, *k.input<std::string>(0) + end);
  };
}

Kernel BindTimestamp(BindContext& /*b*/) {
  return [](KernelContext& k) {
    const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
    *k.output<double>(0) = std::chrono::duration<double>(since_epoch).count();
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("Assert", kAllTypes, BindAssert);
  kernels.Add("CheckNumerics", {DType::kFloat16}, BindCheckNumerics<uint16_t, 0x7C00>);
  kernels.Add("CheckNumerics", {DType::kBFloat16}, BindCheckNumerics<uint16_t, 0x7F80>);
  kernels.Add("CheckNumerics", {DType::kFloat32}, BindCheckNumerics<uint32_t, 0x7F800000>);
  kernels.Add("CheckNumerics", {DType::kFloat64}, BindCheckNumerics<uint64_t, 0x7FFULL << 52>);
  kernels.Add("Print", kAllTypes, BindPrint);
  kernels.Add("PrintV2", kAllTypes, BindPrintText);
  kernels.Add("Timestamp", kAllTypes, BindTimestamp);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
