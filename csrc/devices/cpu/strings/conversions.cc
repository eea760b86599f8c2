// Kernels between strings and numbers.
#include <algorithm>
#include <cstdio>

#include "base/hashes.h"
#include "base/text.h"
#include "devices/cpu/converted.h"
#include "devices/cpu/loops.h"
#include "devices/cpu/strings/each_string.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// The printf format that the attributes of AsString describe.
std::string NumberFormat(const BindContext& b) {
  const std::string& fill = b.attr("fill").AsString();
  const int64_t width = b.attr("width").AsInt();
  const int64_t precision = b.attr("precision").AsInt();
  const bool scientific = b.attr("scientific").AsBool();
  const bool shortest = b.attr("shortest").AsBool();
  const bool is_inexact = (kFloatTypes | kComplexTypes).contains(b.input(0).dtype);
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
    throw InvalidArgument("fill must be empty or one of the characters ' +-0#'");
  }
  if (scientific && shortest) throw InvalidArgument("scientific and shortest exclude each other");
  if (!is_inexact && (scientific || shortest || precision >= 0)) {
    throw InvalidArgument("precision, scientific and shortest do not apply to ", b.input(0).dtype);
  }
  constexpr int64_t kLongest = 1 << 20;
  if (std::max(width, precision) > kLongest) throw InvalidArgument("The format is too wide");
  return StrCat('%', fill, width > 0 ? StrCat(width) : "",
                precision >= 0 ? StrCat('.', precision) : "",
                !is_inexact  ? "lld"
                : scientific ? "e"
                : shortest   ? "g"
                             : "f");
}

template <typename T>
std::string Printed(const std::string& format, T number) {
  std::string text(std::snprintf(nullptr, 0, format.c_str(), number), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), number);
  return text;
}

std::string NumberText(const std::string& format, const Tensor& numbers, int64_t i) {
  const double* reals = numbers.data<double>();
  switch (numbers.dtype()) {
    case DType::kBool: return numbers.data<bool>()[i] ? "true" : "false";
    case DType::kInt64: return Printed<long long>(format, numbers.data<int64_t>()[i]);
    case DType::kFloat64: return Printed(format, reals[i]);
    default:
      return StrCat('(', Printed(format, reals[2 * i]), ',', Printed(format, reals[2 * i + 1]),
                    ')');
  }
}

Kernel BindAsString(BindContext& b) {
  DType widest = WideType(b.input(0).dtype);
  if (kIntegerTypes.contains(widest)) widest = DType::kInt64;
  if (kFloatTypes.contains(widest)) widest = DType::kFloat64;
  return [format = NumberFormat(b), type = b.input(0), widest](KernelContext& k) {
    const Tensor numbers = Converted(type, k.input(0), widest);
    for (int64_t i = 0; i < numbers.num_elements(); ++i) {
      k.output<std::string>(0)[i] = NumberText(format, numbers, i);
    }
  };
}

Kernel BindToNumber(BindContext& b) {
  return [type = b.output(0)](KernelContext& k) {
    for (int64_t i = 0; i < type.shape.num_elements(); ++i) {
      ParseNumber(k.input<std::string>(0)[i], type.dtype, k.output(0), i);
    }
  };
}

// The alphabet of RFC 4648 that is safe in URLs.
constexpr std::string_view kBase64 =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

Kernel BindEncodeBase64(BindContext& b) {
  return ForEachString(b, [pad = b.attr("pad").AsBool()](std::string_view bytes) {
    std::string text;
    uint32_t bits = 0;
    int count = 0;
    for (const char byte : bytes) {
      bits = bits << 8 | static_cast<uint8_t>(byte);
      for (count += 8; count >= 6; count -= 6) text += kBase64[bits >> (count - 6) & 63];
    }
    if (count > 0) text += kBase64[bits << (6 - count) & 63];
    while (pad && text.size() % 4 != 0) text += '=';
    return text;
  });
}

std::string DecodeBase64(std::string_view text) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  if (text.size() % 4 == 1) throw InvalidArgument("No base64 has the length ", text.size());
  std::string bytes;
  size_t bits = 0;
  int count = 0;
  for (const char letter : text) {
    const size_t digit = kBase64.find(letter);
    if (digit == std::string_view::npos) throw InvalidArgument("The text is not web-safe base64");
    bits = bits << 6 | digit;
    for (count += 6; count >= 8; count -= 8) bytes += static_cast<char>(bits >> (count - 8));
  }
  return bytes;
}

template <typename Hash>
Kernel BindBuckets(const BindContext& b, Hash hash) {
  return ForEachString(b, [hash, buckets = b.attr("num_buckets").AsInt()](std::string_view text) {
    return static_cast<int64_t>(hash(text) % buckets);
  });
}

Kernel BindHash(BindContext& b) {
  return BindBuckets(b, [](std::string_view text) { return MurmurHash64(text, 0xDECAFCAFFE); });
}

Kernel BindFastHash(BindContext& b) { return BindBuckets(b, Fingerprint64); }

Kernel BindStrongHash(BindContext& b) {
  const std::vector<int64_t>& key = b.attr("key").AsInts();
  return BindBuckets(b, [first = key[0], second = key[1]](std::string_view text) {
    return SipHash(text, first, second);
  });
}

// Fills each row of `numbers` with the bytes of a string, cut or padded with zeros.
void CopyBytes(const std::string* strings, bool little_endian, const Tensor& numbers) {
  const size_t element = SizeOf(numbers.dtype());
  const size_t width = numbers.shape().dim(-1) * element;
  char* const begin = numbers.data<char>();
  char* const end = begin + numbers.bytes();
  for (char* row = begin; row < end; row += width) {
    std::fill(row + (strings++)->copy(row, width), row + width, 0);
  }
  if (numbers.dtype() == DType::kBool) {
    for (char* at = begin; at < end; ++at) *at = *at != 0 ? 1 : 0;
  } else if (!little_endian) {
    for (char* at = begin; at < end; at += element) std::reverse(at, at + element);
  }
}

Kernel BindDecodeRaw(BindContext& b) {
  return [shape = b.input_shape(0), dtype = b.output(0).dtype,
          little_endian = b.attr("little_endian").AsBool()](KernelContext& k) {
    const std::span strings(k.input<std::string>(0), shape.num_elements());
    const size_t bytes = strings.empty() ? 0 : strings[0].size();
    for (const std::string& each : strings) {
      if (each.size() == bytes) continue;
      throw InvalidArgument("The strings must have one length, but have ", bytes, " and ",
                            each.size());
    }
    if (bytes % SizeOf(dtype) != 0) {
      throw InvalidArgument(bytes, " bytes are no whole number of ", dtype);
    }
    const Tensor numbers(dtype, shape.Concat({static_cast<int64_t>(bytes / SizeOf(dtype))}));
    CopyBytes(strings.data(), little_endian, numbers);
    k.SetOutput(0, numbers);
  };
}

Kernel BindDecodePaddedRaw(BindContext& b) {
  return [type = b.output(0), little_endian = b.attr("little_endian").AsBool()](KernelContext& k) {
    CopyBytes(k.input<std::string>(0), little_endian, Tensor::Borrow(type, k.output(0)));
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("AsString", kAllTypes, BindAsString);
  kernels.Add("StringToNumber", kAllTypes, BindToNumber);
  kernels.Add("EncodeBase64", kAllTypes, BindEncodeBase64);
  kernels.Add("DecodeBase64", kAllTypes,
              [](BindContext& b) { return ForEachString(b, DecodeBase64); });
  kernels.Add("StringToHashBucket", kAllTypes, BindHash);
  kernels.Add("StringToHashBucketFast", kAllTypes, BindFastHash);
  kernels.Add("StringToHashBucketStrong", kAllTypes, BindStrongHash);
  kernels.Add("DecodeRaw", kAllTypes, BindDecodeRaw);
  kernels.Add("DecodePaddedRaw", kAllTypes, BindDecodePaddedRaw);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
