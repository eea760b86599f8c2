// The kernel of StringFormat, which prints tensors in nested brackets.
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/cpu/element_text.h"
#include "devices/cpu/loops.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// As a literal of C.
std::string Quoted(std::string_view bytes) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\";
  constexpr std::string_view kLetters = "nrt\"'\\";
  std::string text = "\"";
  for (const char byte : bytes) {
    const int code = static_cast<uint8_t>(byte);
    if (const size_t special = kSpecial.find(byte); special != std::string_view::npos) {
      text += StrCat('\\', kLetters[special]);
    } else if (code < ' ' || code > '~') {
      text += StrCat('\\', code >> 6, code >> 3 & 7, code & 7);
    } else {
      text += byte;
    }
  }
  return text + '"';
}

// Appends the part that the axes before `axis` number `part`. Along each axis it shows `shown`
// items from either end or, if that is negative, all.
// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the rank.
void AppendPart(std::string& text, const Tensor& tensor, int axis, int64_t part, int64_t shown) {
  const int rank = tensor.shape().rank();
  if (axis == rank) {
    const std::string element = ElementText(tensor, part);
    text += tensor.dtype() == DType::kString ? Quoted(element) : element;
    return;
  }
  const int64_t size = tensor.shape().dim(axis);
  const std::string gap =
      axis + 1 == rank ? " " : std::string(rank - axis - 1, '\n') + std::string(axis + 1, ' ');
  text += '[';
  for (int64_t i = 0; i < size && tensor.num_elements() > 0; ++i) {
    if (i > 0) text += gap;
    if (i == shown && size - shown > shown) {
      text += "...";
      i = size - shown - 1;
    } else {
      AppendPart(text, tensor, axis + 1, part * size + i, shown);
    }
  }
  text += ']';
}

Kernel BindFormat(BindContext& b) {
  std::vector<TensorType> types;
  types.reserve(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) types.push_back(b.input(i));
  return [types, pattern = b.attr("template").AsString(), mark = b.attr("placeholder").AsString(),
          shown = b.attr("summarize").AsInt()](KernelContext& k) {
    std::string text;
    std::string_view rest = pattern;
    for (int i = 0; i < std::ssize(types); ++i) {
      const size_t end = rest.find(mark);
      text += rest.substr(0, end);
      rest.remove_prefix(end + mark.size());
      AppendPart(text, Converted(types[i], k.input(i), WideType(types[i].dtype)), 0, 0, shown);
    }
    *k.output<std::string>(0) = text.append(rest);
  };
}

void AddKernels(KernelRegistry& kernels) { kernels.Add("StringFormat", kAllTypes, BindFormat); }

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
