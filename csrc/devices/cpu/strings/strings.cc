// Kernels that join and cut strings.
#include <algorithm>
#include <vector>

#include "base/text.h"
#include "devices/cpu/host_functions.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/strided_copy.h"
#include "devices/cpu/strings/each_string.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

using Pieces = std::vector<std::string_view>;

// The numbers of a window's elements in its buffer, in row-major order.
std::vector<int64_t> Positions(const Window& window) {
  std::vector<int64_t> positions(Shape(window.sizes).num_elements());
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    int64_t rest = i;
    for (size_t axis = window.sizes.size(); axis-- > 0; rest /= window.sizes[axis]) {
      positions[i] += rest % window.sizes[axis] * window.strides[axis];
    }
  }
  return positions;
}

Kernel BindJoin(BindContext& b) {
  Dims steps;
  for (int i = 0; i < b.num_inputs(); ++i) steps.push_back(b.input_shape(i).is_scalar() ? 0 : 1);
  return [steps, count = b.output_shape(0).num_elements(),
          separator = b.attr("separator").AsString()](KernelContext& k) {
    for (int64_t i = 0; i < count; ++i) {
      std::string& joined = k.output<std::string>(0)[i];
      joined = k.input<std::string>(0)[i * steps[0]];
      for (int j = 1; j < std::ssize(steps); ++j) {
        joined.append(separator).append(k.input<std::string>(j)[i * steps[j]]);
      }
    }
  };
}

// The axes are joined in the order given, so the first of them varies fastest.
Kernel BindReduceJoin(BindContext& b) {
  Window kept = Window::Of(b.input_shape(0));
  Window joined;
  Dims seen(kept.sizes.size());
  for (const int64_t given : b.input_value(1).ToInts()) {
    const int axis = CanonicalAxis(given, b.input_shape(0).rank());
    if (std::exchange(seen[axis], 1)) throw InvalidArgument("Axis ", axis, " is joined twice");
    joined.sizes.insert(0, std::exchange(kept.sizes[axis], 1));
    joined.strides.insert(0, kept.strides[axis]);
  }
  return [starts = Positions(kept), offsets = Positions(joined),
          separator = b.attr("separator").AsString()](KernelContext& k) {
    for (std::string* out = k.output<std::string>(0); const int64_t start : starts) {
      out->clear();
      for (size_t i = 0; i < offsets.size(); ++i) {
        if (i > 0) *out += separator;
        *out += k.input<std::string>(0)[start + offsets[i]];
      }
      ++out;
    }
  };
}

Kernel BindSegmentJoin(BindContext& b) {
  return [index_type = b.input(1).dtype, count = b.input_shape(1).num_elements(),
          segments = b.output_shape(0).dim(0), width = b.output_shape(0).Slice(1).num_elements(),
          separator = b.attr("separator").AsString()](KernelContext& k) {
    std::fill_n(k.output<std::string>(0), segments * width, "");
    std::vector<char> is_started(segments);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t segment = Indices(index_type, k.input(1)).Checked(i, segments);
      std::string* out = k.output<std::string>(0) + segment * width;
      for (int64_t j = 0; j < width; ++j) {
        if (is_started[segment]) out[j] += separator;
        out[j] += k.input<std::string>(0)[i * width + j];
      }
      is_started[segment] = 1;
    }
  };
}

// Sets the outputs to a sparse matrix that has the pieces of one string in each row.
void SetPieces(KernelContext& k, int64_t rows, FunctionRef<Pieces(std::string_view)> split) {
  Pieces all;
  std::vector<int64_t> indices;
  int64_t longest = 0;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t column = 0;
    for (const std::string_view piece : split(k.input<std::string>(0)[row])) {
      all.push_back(piece);
      indices.push_back(row);
      indices.push_back(column++);
    }
    longest = std::max(longest, column);
  }
  const Tensor values(DType::kString, {std::ssize(all)});
  std::ranges::copy(all, values.data<std::string>());
  k.SetOutput(0, Tensor::FromInts(DType::kInt64, {std::ssize(all), 2}, indices));
  k.SetOutput(1, values);
  k.output<int64_t>(2)[0] = rows;
  k.output<int64_t>(2)[1] = longest;
}

// Each byte of the delimiter splits. Without any, the pieces are the bytes.
Kernel BindSplit(BindContext& b) {
  return [rows = b.input_shape(0).dim(0),
          skip_empty = b.attr("skip_empty").AsBool()](KernelContext& k) {
    const std::string& delimiters = *k.input<std::string>(1);
    SetPieces(k, rows, [&](std::string_view text) {
      Pieces pieces;
      if (delimiters.empty() || text.empty()) {
        for (const char& byte : text) pieces.emplace_back(&byte, 1);
      } else {
        pieces = SplitAtAny(text, delimiters);
        if (skip_empty) std::erase(pieces, "");
      }
      return pieces;
    });
  };
}

// As Python's `split` does, where an empty separator stands for any run of whitespace.
Pieces SplitAtMost(std::string_view text, std::string_view separator, int64_t splits) {
  Pieces pieces;
  while (true) {
    if (separator.empty()) {
      text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
      if (text.empty()) return pieces;
    }
    size_t end = separator.empty() ? text.find_first_of(kWhitespace) : text.find(separator);
    if (std::ssize(pieces) == splits) end = std::string_view::npos;
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + separator.size());
  }
}

Kernel BindSplitV2(BindContext& b) {
  return [rows = b.input_shape(0).dim(0), splits = b.attr("maxsplit").AsInt()](KernelContext& k) {
    SetPieces(k, rows, [&](std::string_view text) {
      return SplitAtMost(text, *k.input<std::string>(1), splits);
    });
  };
}

// Measures strings in bytes or in UTF-8 characters.
class Unit {
 public:
  explicit Unit(const BindContext& b) : is_byte_(b.attr("unit").AsString() == "BYTE") {}

  int64_t Length(std::string_view text) const {
    return is_byte_ ? std::ssize(text) : std::ranges::count_if(text, StartsCharacter);
  }

  // The bytes in the first `count` units. In bytes, a negative count stands for all.
  size_t Prefix(std::string_view text, int64_t count) const {
    if (is_byte_) return std::min(static_cast<size_t>(count), text.size());
    size_t end = 0;
    count = std::max<int64_t>(count, 0);
    while (end < text.size() && (!StartsCharacter(text[end]) || count-- > 0)) ++end;
    return end;
  }

 private:
  static bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

  bool is_byte_;
};

Kernel BindSubstr(BindContext& b) {
  const auto positions = [&](int input) {
    return Positions(Window::Of(b.input_shape(input)).BroadcastTo(b.output_shape(0).dims()));
  };
  return [texts = positions(0), bounds = positions(1), dtype = b.input(1).dtype,
          unit = Unit(b)](KernelContext& k) {
    for (size_t i = 0; i < texts.size(); ++i) {
      std::string_view text = k.input<std::string>(0)[texts[i]];
      const int64_t start = Indices(dtype, k.input(1))[bounds[i]];
      const int64_t length = unit.Length(text);
      if (start < -length || start > length) {
        throw InvalidArgument("Position ", start, " is outside a string of length ", length);
      }
      text.remove_prefix(unit.Prefix(text, start < 0 ? start + length : start));
      k.output<std::string>(0)[i] =
          text.substr(0, unit.Prefix(text, Indices(dtype, k.input(2))[bounds[i]]));
    }
  };
}

Kernel BindLength(BindContext& b) {
  return ForEachString(b, [unit = Unit(b)](std::string_view text) {
    return static_cast<int32_t>(unit.Length(text));
  });
}

Kernel BindStrip(BindContext& b) {
  return ForEachString(b, [](std::string_view text) { return std::string(StripWhitespace(text)); });
}

// The cases of letters beyond ASCII are in the host's tables.
template <std::string (*kChange)(std::string_view)>
Kernel BindCase(BindContext& b) {
  return b.attr("encoding").AsString().empty() ? ForEachString(b, kChange) : BindHostKernel(b);
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("StringJoin", kAllTypes, BindJoin);
  kernels.Add("ReduceJoin", kAllTypes, BindReduceJoin);
  kernels.Add("UnsortedSegmentJoin", kAllTypes, BindSegmentJoin);
  kernels.Add("StringSplit", kAllTypes, BindSplit);
  kernels.Add("StringSplitV2", kAllTypes, BindSplitV2);
  kernels.Add("Substr", kIndexTypes, BindSubstr);
  kernels.Add("StringLength", kAllTypes, BindLength);
  kernels.Add("StringStrip", kAllTypes, BindStrip);
  kernels.Add("StringLower", kAllTypes, BindCase<ToLower>);
  kernels.Add("StringUpper", kAllTypes, BindCase<ToUpper>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
