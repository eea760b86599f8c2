#include "io/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/status.h"
#include "base/wire.h"

namespace headrace {
namespace {

namespace slice_proto {
enum Field { kExtent = 1 };
enum ExtentField { kStart = 1, kLength = 2 };
}  // namespace slice_proto

// Removes a size from the front of `text`, and the `separator` if that follows it.
int64_t ConsumeSize(std::string_view& text, char separator) {
  int64_t size = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
  text.remove_prefix(end - text.data());
  if (size < 0 || (!text.empty() && text.front() != separator))
    throw InvalidArgument("expected sizes, and then 'start,length' or '-' for each axis");
  text.remove_prefix(text.empty() ? 0 : 1);
  return size;
}

// Keys sort as the numbers in them do: the length comes first, in unary, and then the digits. The
// only negative number in a key is -1.
void AppendOrdered(std::string& key, int64_t number) {
  if (number < 0) return key.push_back('\x7f');
  const auto digits = static_cast<uint64_t>(number);
  const int size = static_cast<int>(std::bit_width(digits)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int shift = 8 * (size - 1 - i);
    const int ones = std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((shift < 64 ? digits >> shift : 0) | 0xff00U >> ones);
  }
}

}  // namespace

TensorSlice::TensorSlice(const Shape& whole)
    : TensorSlice(whole, Dims(whole.dims().size()), Dims(whole.dims().size(), kWholeAxis)) {}

TensorSlice::TensorSlice(const Shape& whole, Dims starts, Dims lengths)
    : whole_(whole), starts_(std::move(starts)), lengths_(std::move(lengths)) {
  if (!whole.is_known() || std::ssize(starts_) != whole.rank())
    throw InvalidArgument("a slice of rank ", starts_.size(), " does not fit the shape ", whole);
  Dims sizes = lengths_;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (sizes[axis] == kWholeAxis) sizes[axis] = whole.dim(axis);
    if (starts_[axis] < 0 || sizes[axis] < 0 || sizes[axis] > whole.dim(axis) - starts_[axis])
      throw InvalidArgument("a slice of ", sizes, " at ", starts_, " lies outside ", whole);
  }
  shape_ = Shape(std::move(sizes));
}

std::optional<TensorSlice> TensorSlice::Parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  try {
    std::string_view rest = text;
    Dims sizes;
    while (rest.find(' ') != std::string_view::npos) sizes.push_back(ConsumeSize(rest, ' '));
    Dims starts;
    Dims lengths;
    while (!rest.empty()) {
      const bool is_whole = rest == "-" || rest.starts_with("-:");
      if (is_whole) rest.remove_prefix(std::min<size_t>(2, rest.size()));
      starts.push_back(is_whole ? 0 : ConsumeSize(rest, ','));
      lengths.push_back(is_whole ? kWholeAxis : ConsumeSize(rest, ':'));
    }
    return TensorSlice(Shape(std::move(sizes)), std::move(starts), std::move(lengths));
  } catch (const Error& error) {
    throw InvalidArgument("Invalid shape and slice '", text, "': ", error.message());
  }
}

TensorSlice TensorSlice::Decode(std::string_view message, const Shape& whole) {
  Dims starts;
  Dims lengths;
  for (WireReader reader(message); reader.Next();) {
    if (reader.field() != slice_proto::kExtent) continue;
    starts.push_back(0);
    lengths.push_back(kWholeAxis);
    for (WireReader extent(reader.Bytes()); extent.Next();) {
      if (extent.field() == slice_proto::kStart) starts.back() = extent.Int();
      if (extent.field() == slice_proto::kLength) lengths.back() = extent.Int();
    }
  }
  return {whole, std::move(starts), std::move(lengths)};
}

std::string TensorSlice::Encode() const {
  WireWriter writer;
  for (size_t axis = 0; axis < starts_.size(); ++axis) {
    WireWriter extent;
    if (starts_[axis] != 0) extent.Int(slice_proto::kStart, starts_[axis]);
    if (lengths_[axis] != kWholeAxis) extent.Int(slice_proto::kLength, lengths_[axis]);
    writer.Bytes(slice_proto::kExtent, extent.Finish());
  }
  return writer.Finish();
}

std::string TensorSlice::Key(std::string_view name) const {
  std::string key(1, '\0');
  for (const char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1', starts_.empty() ? '\0' : '\1'};  // the name's end, and the bytes of the rank
  if (!starts_.empty()) key += static_cast<char>(starts_.size());
  for (size_t axis = 0; axis < starts_.size(); ++axis) {
    AppendOrdered(key, starts_[axis]);
    AppendOrdered(key, lengths_[axis]);
  }
  return key;
}

int64_t TensorSlice::CountShared(const TensorSlice& other) const {
  if (whole_.num_elements() == 0) return 0;
  int64_t count = 1;
  for (size_t axis = 0; axis < starts_.size() && count > 0; ++axis) {
    const int64_t end = std::min(starts_[axis] + shape_.dims()[axis],
                                 other.starts_[axis] + other.shape_.dims()[axis]);
    count *= std::max<int64_t>(end - std::max(starts_[axis], other.starts_[axis]), 0);
  }
  return count;
}

void TensorSlice::CopyShared(DType dtype, const void* from, int64_t first, int64_t count,
                             const TensorSlice& other, void* to) const {
  if (count == 0) return;
  if (*this == other)
    return CopyElements(dtype, from, static_cast<char*>(to) + first * SizeOf(dtype), count);
  // A row runs along the last axis on which the two differ, and over all that follow.
  const Dims& sizes = shape_.dims();
  const Dims& other_sizes = other.shape_.dims();
  size_t cut = sizes.size() - 1;
  int64_t inner = 1;
  for (; starts_[cut] == other.starts_[cut] && sizes[cut] == other_sizes[cut]; --cut)
    inner *= sizes[cut];
  const int64_t row_size = sizes[cut] * inner;
  const int64_t other_row_size = other_sizes[cut] * inner;
  const int64_t other_begin = (other.starts_[cut] - starts_[cut]) * inner;

  // Where one of our rows is among those of `other`, or -1.
  const auto find_row = [&](int64_t row) -> int64_t {
    int64_t found = 0;
    int64_t stride = 1;
    for (size_t axis = cut; axis-- > 0; row /= sizes[axis], stride *= other_sizes[axis]) {
      const int64_t position = row % sizes[axis] + starts_[axis] - other.starts_[axis];
      if (position < 0 || position >= other_sizes[axis]) return -1;
      found += position * stride;
    }
    return found;
  };
  for (int64_t row = first / row_size; row * row_size < first + count; ++row) {
    const int64_t origin = row * row_size;
    const auto begin = std::max<int64_t>({0, other_begin, first - origin});
    const auto end = std::min({row_size, other_begin + other_row_size, first + count - origin});
    const int64_t other_row = find_row(row);
    if (begin >= end || other_row < 0) continue;
    const int64_t source = origin + begin - first;
    const int64_t target = other_row * other_row_size + begin - other_begin;
    CopyElements(dtype, static_cast<const char*>(from) + source * SizeOf(dtype),
                 static_cast<char*>(to) + target * SizeOf(dtype), end - begin);
  }
}

}  // namespace headrace
