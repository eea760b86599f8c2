#include "runtime/distributed/master_protocol.h"

#include <algorithm>

#include "graph/attr_proto.h"

namespace headrace::master_protocol {
namespace {

constexpr std::string_view kNodeOpens = "\n\t [[{{node ";
constexpr std::string_view kNodeCloses = "}}]]";

// How many bytes the first character has, or zero if it is not UTF-8.
size_t CharacterSize(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // The second byte rules out long forms, surrogates and what lies beyond Unicode.
  const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  bool is_valid = lead >= 0xc2 && lead <= 0xf4 && byte(1) >= least && byte(1) <= most;
  for (size_t i = 2; i < size; ++i) is_valid &= (byte(i) & 0xc0) == 0x80;
  return is_valid ? size : 0;
}

// A client refuses a whole response if one of its strings is not UTF-8.
std::string EscapeInvalidUtf8(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string escaped;
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    const auto lead = static_cast<uint8_t>(text[0]);
    escaped += size > 0 ? std::string(text.substr(0, size))
                        : StrCat("\\x", kDigits[lead >> 4], kDigits[lead & 15]);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return escaped;
}

}  // namespace

std::string EncodeValue(const Tensor& tensor) {
  if (!IsPlain(tensor.dtype()) && tensor.dtype() != DType::kString)
    throw Unimplemented("A tensor of ", tensor.dtype(), " cannot leave its task");
  return EncodeTensorContent(tensor);
}

// It has the fields of a map's entry.
std::string EncodeNamedTensor(std::string_view name, const Tensor& tensor) {
  return EncodeMapEntry(name, EncodeValue(tensor));
}

NamedTensor DecodeNamedTensor(std::string_view bytes, DecodeBudget& budget) {
  const auto [name, tensor] = ReadMapEntry(bytes);
  return {std::string(name), DecodeTensor(tensor, budget)};
}

std::string TextOf(const Error& error) {
  std::string text = error.message();
  if (!error.node().empty()) text += StrCat(kNodeOpens, error.node(), kNodeCloses);
  return EscapeInvalidUtf8(text);
}

Error ErrorFrom(Code code, std::string_view text) {
  const size_t opens = text.find(kNodeOpens);
  const size_t closes = text.find(kNodeCloses, opens);
  if (closes == std::string_view::npos) return {code, std::string(text)};
  const size_t name = opens + kNodeOpens.size();
  return {code, StrCat(text.substr(0, opens), text.substr(closes + kNodeCloses.size())),
          std::string(text.substr(name, closes - name))};
}

}  // namespace headrace::master_protocol
