// Kernels that draw boxes on images, and that choose one at random.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/cpu/short_floats.h"
#include "devices/philox.h"

namespace headrace {
namespace {

// Truncates. What is not a number, or is far outside any image, stays outside.
int64_t ToPixel(float x) {
  return static_cast<int64_t>(std::fmin(std::fmax(x, -0x1p40F), 0x1p40F));
}

// clang-format off
constexpr std::array<float, 40> kDefaultColors = {
    1, 1, 0, 1,      0, 0, 1, 1,    1, 0, 0, 1,    0, 1, 0, 1,  0.5, 0, 0.5, 1,
    0.5, 0.5, 0, 1,  0.5, 0, 0, 1,  0, 0, 0.5, 1,  0, 1, 1, 1,  1, 0, 1, 1};
// clang-format on

// Draws what the image has of a box's outline. `shape` is that of the batch.
void DrawBox(const float* box, const float* color, const Dims& shape, float* image) {
  const auto edge = [&](int i) {
    return ToPixel(box[i] * static_cast<float>(shape[1 + i % 2] - 1));
  };
  const int64_t top = edge(0);
  const int64_t left = edge(1);
  const int64_t bottom = edge(2);
  const int64_t right = edge(3);
  if (top > bottom || left > right) return;
  const auto paint = [&](int64_t y0, int64_t x0, int64_t y1, int64_t x1) {
    for (int64_t y = std::max<int64_t>(y0, 0); y <= std::min(y1, shape[1] - 1); ++y) {
      for (int64_t x = std::max<int64_t>(x0, 0); x <= std::min(x1, shape[2] - 1); ++x) {
        std::copy_n(color, shape[3], image + (y * shape[2] + x) * shape[3]);
      }
    }
  };
  for (const int64_t y : {top, bottom}) paint(y, left, y, right);
  for (const int64_t x : {left, right}) paint(top, x, bottom, x);
}

Kernel BindDraw(BindContext& b) {
  const bool has_colors = b.num_inputs() > 2 && b.input_shape(2).num_elements() > 0;
  // On a gray image, every box takes the first default colour, which there is white.
  const Shape defaults = {b.input_shape(0).dim(3) == 1 ? 1 : std::ssize(kDefaultColors) / 4, 4};
  const Shape palette = has_colors ? b.input_shape(2) : defaults;
  return [=, shape = b.input_shape(0).dims(), count = b.input_shape(1).dim(1)](KernelContext& k) {
    const float* colors = has_colors ? k.input<float>(2) : kDefaultColors.data();
    const int64_t image_size = shape[1] * shape[2] * shape[3];
    std::copy_n(k.input<float>(0), shape[0] * image_size, k.output<float>(0));
    for (int64_t i = 0; i < shape[0] * count; ++i) {
      DrawBox(k.input<float>(1) + 4 * i, colors + i % count % palette.dim(0) * palette.dim(1),
              shape, k.output<float>(0) + i / count * image_size);
    }
  };
}

// The words of a generator, one at a time.
class RandomWords {
 public:
  explicit RandomWords(const Philox& bits) : bits_(bits) {}

  int64_t Below(int64_t limit) { return Next() % limit; }
  float Unit() { return static_cast<float>(Next() & 0x7fffff) * 0x1p-23F; }

 private:
  uint32_t Next() {
    if (used_ % 4 == 0) block_ = bits_.Next();
    return block_[used_++ % 4];
  }

  Philox bits_;
  Philox::Block block_{};
  uint64_t used_ = 0;
};

struct Rectangle {
  int64_t top;
  int64_t left;
  int64_t height;
  int64_t width;

  float Area() const { return static_cast<float>(height) * static_cast<float>(width); }

  bool Covers(const Rectangle& other, float share) const {
    const int64_t rows =
        std::min(top + height, other.top + other.height) - std::max(top, other.top);
    const int64_t columns =
        std::min(left + width, other.left + other.width) - std::max(left, other.left);
    const Rectangle shared = {0, 0, std::max<int64_t>(rows, 0), std::max<int64_t>(columns, 0)};
    return other.Area() >= 1 && shared.Area() / other.Area() >= share;
  }
};

// A crop whose width is `aspect` times its height, and whose share of the image is in `areas`.
// Seeded programs depend on the order of the draws and on the rounding.
std::optional<Rectangle> DrawCrop(const Rectangle& image, float aspect,
                                  const std::vector<float>& areas, RandomWords& random) {
  const auto scaled = [&](float share) {
    return share * static_cast<float>(image.width) * static_cast<float>(image.height);
  };
  const float least = scaled(areas[0]);
  const float most = scaled(areas[1]);
  const auto height_for = [&](float area) { return ToPixel(std::rint(std::sqrt(area / aspect))); };
  const auto of_height = [&](int64_t height) {
    return Rectangle{0, 0, height, ToPixel(std::rint(static_cast<float>(height) * aspect))};
  };
  int64_t tallest = height_for(most);
  if (of_height(tallest).width > image.width) {
    tallest = static_cast<int64_t>((static_cast<double>(image.width) + 0.5 - 1e-7) / aspect);
  }
  tallest = std::min(tallest, image.height);
  const int64_t shortest = std::min(height_for(least), tallest);
  Rectangle crop =
      of_height(shortest + (shortest < tallest ? random.Below(tallest - shortest + 1) : 0));
  if (crop.Area() < least) crop = of_height(crop.height + 1);
  if (crop.Area() > most) crop = of_height(crop.height - 1);
  if (crop.Area() < least || crop.Area() > most || crop.height <= 0 || crop.width <= 0 ||
      crop.height > image.height || crop.width > image.width) {
    return std::nullopt;
  }
  if (crop.height < image.height) crop.top = random.Below(image.height - crop.height);
  if (crop.width < image.width) crop.left = random.Below(image.width - crop.width);
  return crop;
}

std::vector<Rectangle> InPixels(std::span<const float> boxes, const Rectangle& image) {
  if (!std::ranges::all_of(boxes, [](float edge) { return edge >= 0 && edge <= 1; })) {
    throw InvalidArgument("The edges of the bounding boxes must be in [0, 1]");
  }
  std::vector<Rectangle> rectangles;
  for (size_t i = 0; i < boxes.size(); i += 4) {
    const auto y = [&](int j) { return ToPixel(boxes[i + j] * static_cast<float>(image.height)); };
    const auto x = [&](int j) { return ToPixel(boxes[i + j] * static_cast<float>(image.width)); };
    rectangles.push_back({y(0), x(1), y(2) - y(0), x(3) - x(1)});
  }
  return rectangles;
}

std::vector<float> PositiveRange(const BindContext& b, std::string_view name, float most) {
  const std::vector<float>& range = b.attr(name).AsFloats();
  if (range.size() != 2 ||
      !std::ranges::all_of(range, [&](float x) { return x > 0 && x <= most; })) {
    throw InvalidArgument(name, " must be two numbers in (0, ", most, "]");
  }
  return range;
}

void SetCrop(KernelContext& k, DType dtype, const Rectangle& crop, const Rectangle& image) {
  const auto set = [&](int output, const Dims& values) {
    k.SetOutput(output, Converted(Tensor::FromInts(DType::kInt64, {3}, values), dtype));
  };
  set(0, {crop.top, crop.left, 0});
  set(1, {crop.height, crop.width, -1});
  const Dims edges = {crop.top, crop.left, crop.top + crop.height, crop.left + crop.width};
  for (int i = 0; i < 4; ++i) {
    k.output<float>(2)[i] =
        static_cast<float>(edges[i]) / static_cast<float>(i % 2 == 0 ? image.height : image.width);
  }
}

Kernel BindDistortedBox(BindContext& b) {
  const std::vector<float> aspects = PositiveRange(b, "aspect_ratio_range", 0x1p32F);
  const std::vector<float> areas = PositiveRange(b, "area_range", 1);
  const int64_t attempts = b.attr("max_attempts").AsInt();
  if (attempts <= 0) throw InvalidArgument("max_attempts must be positive");
  const int64_t num_edges = b.input_shape(1).num_elements();
  if (num_edges == 0 && !b.attr("use_image_if_no_bounding_boxes").AsBool()) {
    throw InvalidArgument("There are no bounding boxes: set use_image_if_no_bounding_boxes");
  }
  std::optional<float> fixed_share;
  if (b.num_inputs() == 2) fixed_share = b.attr("min_object_covered").AsFloat();

  return [=, type = b.input(0), stream = RandomStream::For(b)](KernelContext& k) {
    const Dims size = Converted(type, k.input(0), DType::kInt64).ToInts();
    if (std::min(size[0], size[1]) <= 0 || std::max(size[0], size[1]) > INT32_MAX) {
      throw InvalidArgument("Cannot crop an image of shape ", size);
    }
    const float share = fixed_share ? *fixed_share : *k.input<float>(2);
    if (share < 0) throw InvalidArgument("min_object_covered must not be negative");
    const Rectangle image = {0, 0, size[0], size[1]};
    std::vector<Rectangle> objects = InPixels(std::span(k.input<float>(1), num_edges), image);
    if (objects.empty()) objects = {image};

    RandomWords random(stream->Reserve(attempts));
    for (int64_t i = 0; i < attempts; ++i) {
      const float aspect = random.Unit() * (aspects[1] - aspects[0]) + aspects[0];
      const std::optional<Rectangle> crop = DrawCrop(image, aspect, areas, random);
      const auto is_covered = [&](const Rectangle& object) { return crop->Covers(object, share); };
      if (crop && std::ranges::any_of(objects, is_covered))
        return SetCrop(k, type.dtype, *crop, image);
    }
    SetCrop(k, type.dtype, image, image);
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2"}) {
    kernels.Add("DrawBoundingBoxes" + version, {DType::kFloat32}, BindDraw);
    kernels.Add("DrawBoundingBoxes" + version, kShortFloatTypes, InFloat32<BindDraw>);
    kernels.Add("SampleDistortedBoundingBox" + version, kIntegerTypes, BindDistortedBox);
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
