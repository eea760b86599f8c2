// TF_TString. Programs built against libtensorflow read and write it with inline code, so the
// layout, and malloc as the allocator, are part of the ABI.
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "headrace/c_api.h"

namespace {

// Every form starts with its size, shifted left, above two bits that hold the TF_TString_Type.
static_assert(std::endian::native == std::endian::little);
constexpr int kTypeBits = 2;
constexpr size_t kSmallCapacity = sizeof(TF_TString) - 2;

struct Small {
  uint8_t tagged_size;
  char bytes[kSmallCapacity + 1];
};
struct Large {
  size_t tagged_size;
  size_t capacity;  // not counting a final zero
  char* bytes;
};
struct Offset {
  uint32_t tagged_size;
  uint32_t distance;  // from the start of the element
  char unused[sizeof(TF_TString) - 8];
};
struct View {
  size_t tagged_size;
  const char* bytes;
  size_t unused;
};

template <typename Form>
Form As(const TF_TString* string) {
  return std::bit_cast<Form>(string != nullptr ? *string : TF_TString{});
}

size_t Tagged(size_t size, TF_TString_Type type) { return size << kTypeBits | type; }

void Replace(TF_TString* string, TF_TString value) {
  if (string != nullptr) *string = value;
}

TF_TString CopyOf(const char* bytes, size_t size) {
  if (bytes == nullptr || size > SIZE_MAX >> kTypeBits) return {};
  if (size <= kSmallCapacity) {
    Small small{static_cast<uint8_t>(Tagged(size, TF_TSTR_SMALL))};
    std::memcpy(small.bytes, bytes, size);
    return std::bit_cast<TF_TString>(small);
  }
  auto* copy = static_cast<char*>(std::malloc(size + 1));
  if (copy == nullptr) return {};
  std::memcpy(copy, bytes, size);
  copy[size] = '\0';
  return std::bit_cast<TF_TString>(Large{Tagged(size, TF_TSTR_LARGE), size, copy});
}

}  // namespace

void TF_StringInit(TF_TString* string) { Replace(string, {}); }

void TF_StringCopy(TF_TString* string, const char* bytes, size_t size) {
  if (string == nullptr) return;
  const TF_TString copy = CopyOf(bytes, size);  // first, since `bytes` may be the string's own
  TF_StringDealloc(string);
  *string = copy;
}

void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size) {
  TF_StringDealloc(string);
  if (bytes != nullptr)
    Replace(string, std::bit_cast<TF_TString>(View{Tagged(size, TF_TSTR_VIEW), bytes}));
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(As<Small>(string).tagged_size & ((1U << kTypeBits) - 1));
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  if (string == nullptr) return nullptr;
  const char* start = reinterpret_cast<const char*>(string);
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL: return start + offsetof(Small, bytes);
    case TF_TSTR_LARGE: return As<Large>(string).bytes;
    case TF_TSTR_OFFSET: return start + As<Offset>(string).distance;
    default: return As<View>(string).bytes;
  }
}

size_t TF_StringGetSize(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL: return As<Small>(string).tagged_size >> kTypeBits;
    case TF_TSTR_LARGE: return As<Large>(string).tagged_size >> kTypeBits;
    case TF_TSTR_OFFSET: return As<Offset>(string).tagged_size >> kTypeBits;
    default: return As<View>(string).tagged_size >> kTypeBits;
  }
}

size_t TF_StringGetCapacity(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL: return kSmallCapacity;
    case TF_TSTR_LARGE: return As<Large>(string).capacity;
    default: return 0;
  }
}

void TF_StringDealloc(TF_TString* string) {
  if (TF_StringGetType(string) == TF_TSTR_LARGE) std::free(As<Large>(string).bytes);
  TF_StringInit(string);
}
