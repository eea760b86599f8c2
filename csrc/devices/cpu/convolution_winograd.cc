// Winograd's minimal filtering (Lavin and Gray, 2016) for square filters of 3 to 5 taps. A tile of
// 6 by 6 inputs and the filter are both transformed to 36 points, where the convolution is one
// matrix product for each point. That takes a quarter of the multiplications of a 3 by 3 filter.
// Larger filters may take tiles of 8 by 8, which round about three times as much.
#include <algorithm>
#include <array>
#include <vector>

#include "devices/cpu/convolution_method.h"
#include "devices/cpu/implicit_gemm.h"

namespace headrace {
namespace {

using simd::kMostWinogradPoints;

// Whole packets on every instruction set, and whole cache lines.
constexpr int64_t kChannelUnit = 16;
// The points of a block of tiles should stay in the second-level cache.
constexpr int64_t kBlockPoints = 36 * 32;
constexpr int64_t kBlockChannels = 64;
constexpr int64_t kEnoughBlocks = 8;

// An extra cache line keeps equal places of successive arrays out of each other's cache sets.
int64_t Staggered(int64_t size) { return size + kChannelUnit; }

std::vector<int64_t> Multiples(int64_t count, int64_t step) {
  std::vector<int64_t> multiples(count);
  for (int64_t i = 0; i < count; ++i) multiples[i] = i * step;
  return multiples;
}

// The cutting of a convolution's output into square tiles.
struct Tiles {
  struct Image {
    int64_t height;
    int64_t width;
    int64_t channels;
    int64_t top = 0;  // padding
    int64_t left = 0;
  };

  Tiles(const Convolution& conv, bool backward, const simd::WinogradKernels& kernels)
      : transforms(&kernels),
        taps(static_cast<int>(conv.window.axes[1].taps)),
        side(kernels.side + 1 - taps),
        points(int64_t{kernels.side} * kernels.side) {
    const auto& [unused, y, x] = conv.window.axes;
    input = {y.input, x.input, conv.inputs, y.before, x.before};
    output = {y.output, x.output, conv.outputs};
    if (backward) {
      input = {y.output, x.output, conv.outputs, taps - 1 - y.before, taps - 1 - x.before};
      output = {y.input, x.input, conv.inputs};
    }
    down = CeilDivide(output.height, side);
    across = CeilDivide(output.width, side);
    count = conv.window.batch * down * across;
  }

  // Calls visit(i, pixels) for the tiles [first, first + number), with the addresses of a square of
  // `extent` pixels each way. Those that lie outside the image get `outside`.
  template <typename Pointer>
  void ForEach(int64_t first, int64_t number, const Image& image, int extent, Pointer data,
               Pointer outside, const auto& visit) const {
    std::array<Pointer, kMostWinogradPoints> pixels;
    int64_t column = first % across;
    int64_t row = first / across % down;
    data += first / across / down * image.height * image.width * image.channels;
    for (int64_t tile = 0; tile < number; ++tile) {
      Pointer* pixel = pixels.data();
      const int64_t top = row * side - image.top;
      const int64_t left = column * side - image.left;
      for (int64_t y = top; y < top + extent; ++y) {
        const uint64_t width = y >= 0 && y < image.height ? image.width : 0;
        for (int64_t x = left; x < left + extent; ++x) {
          *pixel++ = static_cast<uint64_t>(x) < width
                         ? data + (y * image.width + x) * image.channels
                         : outside;
        }
      }
      visit(tile, pixels.data());
      if (++column < across) continue;
      column = 0;
      if (++row < down) continue;
      row = 0;
      data += image.height * image.width * image.channels;
    }
  }

  double ProductNanos() const {
    return 0.15 * static_cast<double>(points * count * input.channels * output.channels) /
           static_cast<double>(WindowedKernels<float>().lanes);
  }

  const simd::WinogradKernels* transforms;
  int taps;
  int side;  // of a tile of the output
  int64_t points;
  Image input;
  Image output;
  int64_t down;
  int64_t across;
  int64_t count;
};

// The input's gradient is the convolution with the filter reversed and transposed.
Panels<float> FilterPanels(const Tiles& tiles, bool backward) {
  const int64_t taps = tiles.taps * tiles.taps;
  const int64_t depth = tiles.input.channels;
  const int64_t columns = tiles.output.channels;
  const int64_t width = WindowedKernels<float>().panel_width;
  if (!backward) return {{{{taps * depth}, {columns}}, columns}, width};
  const int64_t matrix = depth * columns;
  return {{{{taps, depth}, {-matrix, 1}, (taps - 1) * matrix}, columns, depth}, width};
}

// The forward pass, or the one to the input. The packed filter is [panel][point][depth][column].
class FilterImages final : public ConvolutionMethod<float> {
 public:
  FilterImages(const Tiles& tiles, bool backward, int threads)
      : tiles_(tiles),
        filter_(FilterPanels(tiles, backward)),
        depth_(tiles.input.channels),
        panels_(CeilDivide(filter_.columns(), filter_.width())),
        block_tiles_(kBlockPoints / tiles.points / simd::kGatheredStripRows *
                     simd::kGatheredStripRows),
        blocks_(CeilDivide(tiles.count, block_tiles_)),
        // Each part of the columns transforms the input again.
        parts_(std::min(panels_, CeilDivide(threads, blocks_))),
        zeros_(depth_),
        input_rows_(Multiples(block_tiles_, Staggered(tiles_.points * depth_))),
        sum_rows_(Multiples(block_tiles_, Staggered(tiles_.points * filter_.width()))),
        channels_(Multiples(depth_, 1)),
        thread_scratch_(block_tiles_ * (input_rows_[1] + sum_rows_[1]) + filter_.width()) {
    blocks_ = std::min(CeilToMultiple(blocks_, CeilDivide(threads, parts_)),
                       CeilDivide(tiles.count, simd::kGatheredStripRows));
    packed_bytes_ = tiles_.points * depth_ * filter_.columns() * sizeof(float);
    scratch_bytes_ = std::max(filter_.size(), threads * thread_scratch_) * sizeof(float);
  }

  void Pack(const float* b, float* packed, float* scratch, ThreadPool& pool) const override {
    filter_.Pack(b, scratch, pool);
    const int64_t layers = depth_ / kChannelUnit;
    const double nanos = 4.0 * kChannelUnit * static_cast<double>(filter_.width());
    pool.ParallelFor(panels_ * layers, nanos, [&](int64_t item, int) {
      const int64_t column = item / layers * filter_.width();
      const int64_t matrix = depth_ * filter_.RowSize(column);
      const int64_t start = item % layers * (matrix / layers);
      std::array<const float*, kMostWinogradPoints> taps;
      for (int tap = 0; tap < tiles_.taps * tiles_.taps; ++tap) {
        taps[tap] = scratch + filter_.Offset(0, column) + tap * matrix + start;
      }
      tiles_.transforms->evaluate[tiles_.taps](
          taps.data(), matrix / layers, packed + tiles_.points * depth_ * column + start, matrix);
    });
  }

  void Run(const float* a, const float* packed, float* c, float* scratch,
           ThreadPool& pool) const override {
    const int64_t items = blocks_ * parts_;
    pool.ParallelFor(items, tiles_.ProductNanos() / static_cast<double>(items),
                     [&](int64_t item, int thread) {
                       RunBlock(a, packed, c, item % blocks_, item / blocks_,
                                scratch + thread * thread_scratch_);
                     });
  }

 private:
  void RunBlock(const float* a, const float* packed, float* c, int64_t block, int64_t part,
                float* points) const {
    const int64_t first = tiles_.count * block / blocks_;
    const int64_t count = tiles_.count * (block + 1) / blocks_ - first;
    float* const sums = points + block_tiles_ * input_rows_[1];
    float* const discarded = sums + block_tiles_ * sum_rows_[1];
    const simd::WinogradKernels& transforms = *tiles_.transforms;
    const auto multiply = WindowedKernels<float>().multiply;

    tiles_.ForEach(first, count, tiles_.input, transforms.side, a, zeros_.data(),
                   [&](int64_t i, const float* const* pixels) {
                     transforms.transform_input(pixels, depth_, points + input_rows_[i], depth_);
                   });
    for (int64_t panel = panels_ * part / parts_; panel < panels_ * (part + 1) / parts_; ++panel) {
      const int64_t column = panel * filter_.width();
      const int64_t width = filter_.RowSize(column);
      const float* filter = packed + tiles_.points * depth_ * column;
      for (int64_t point = 0; point < tiles_.points; ++point) {
        multiply({count, depth_, width, points + point * depth_, input_rows_.data(),
                  channels_.data(), filter + point * depth_ * width, sums + point * width,
                  sum_rows_.data()});
      }
      tiles_.ForEach(first, count, tiles_.output, tiles_.side, c + column, discarded,
                     [&](int64_t i, float* const* pixels) {
                       transforms.collect[tiles_.side](sums + sum_rows_[i], width, width, pixels);
                     });
    }
  }

  Tiles tiles_;
  Panels<float> filter_;
  int64_t depth_;
  int64_t panels_;
  int64_t block_tiles_;
  int64_t blocks_;  // of tiles
  int64_t parts_;   // of the panels
  std::vector<float> zeros_;
  std::vector<int64_t> input_rows_;
  std::vector<int64_t> sum_rows_;
  std::vector<int64_t> channels_;
  int64_t thread_scratch_;
};

// The pass to the filter. Each block of its channels sums over a chunk of the tiles at every point,
// and is transformed back once.
class CorrelateImages final : public ConvolutionMethod<float> {
 public:
  CorrelateImages(const Tiles& tiles, int threads)
      : tiles_(tiles),
        row_blocks_(CeilDivide(tiles.input.channels, kBlockChannels)),
        blocks_(row_blocks_ * CeilDivide(tiles.output.channels, kBlockChannels)),
        chunks_(std::min(CeilDivide(kEnoughBlocks, blocks_), CeilDivide(tiles.count, kLayerTiles))),
        filter_size_(tiles.taps * tiles.taps * tiles.input.channels * tiles.output.channels),
        partials_(chunks_ > 1 ? chunks_ * filter_size_ : 0) {
    scratch_bytes_ = (partials_ + threads * ThreadScratch()) * sizeof(float);
  }

  void Run(const float* a, const float* b, float* c, float* scratch,
           ThreadPool& pool) const override {
    const int64_t items = chunks_ * blocks_;
    pool.ParallelFor(
        items, tiles_.ProductNanos() / static_cast<double>(items), [&](int64_t item, int thread) {
          const int64_t chunk = item / blocks_;
          RunBlock(a, b, chunks_ > 1 ? scratch + chunk * filter_size_ : c, item % blocks_, chunk,
                   scratch + partials_ + thread * ThreadScratch());
        });
    if (chunks_ > 1) SumArrays(scratch, chunks_, filter_size_, c, pool);
  }

 private:
  static constexpr int64_t kLayerTiles = 32;

  int64_t LayerSize() const { return tiles_.points * (kLayerTiles + 4) * kBlockChannels; }
  int64_t ThreadScratch() const {
    return 2 * LayerSize() + tiles_.points * (kBlockChannels + 1) * kBlockChannels;
  }

  void RunBlock(const float* x, const float* dy, float* filter, int64_t block, int64_t chunk,
                float* scratch) const {
    static constexpr std::array<float, kBlockChannels> kZeros = {};
    const int64_t top = block % row_blocks_ * kBlockChannels;
    const int64_t left = block / row_blocks_ * kBlockChannels;
    const int64_t rows = std::min(kBlockChannels, tiles_.input.channels - top);
    const int64_t columns = std::min(kBlockChannels, tiles_.output.channels - left);
    const int64_t panel = WindowedKernels<float>().panel_width;
    const auto multiply = WindowedKernels<float>().multiply;
    const simd::WinogradKernels& transforms = *tiles_.transforms;

    // [point][tile][row], [point][panel][tile][column] and [point][row][column]
    float* const x_points = scratch;
    float* const dy_points = scratch + LayerSize();
    float* const sums = scratch + 2 * LayerSize();
    const int64_t x_step = Staggered(kLayerTiles * rows);
    const int64_t dy_step = Staggered(kLayerTiles * columns);
    const int64_t sum_step = Staggered(rows * columns);
    const std::vector<int64_t> x_rows = Multiples(rows, 1);
    const std::vector<int64_t> x_depth = Multiples(kLayerTiles, rows);
    const std::vector<int64_t> sum_rows = Multiples(rows, columns);

    const int64_t begin = tiles_.count * chunk / chunks_;
    const int64_t end = tiles_.count * (chunk + 1) / chunks_;
    const int64_t layer = CeilDivide(end - begin, CeilDivide(end - begin, kLayerTiles));
    for (int64_t first = begin; first < end; first += layer) {
      const int64_t count = std::min(layer, end - first);
      tiles_.ForEach(first, count, tiles_.input, transforms.side, x + top, kZeros.data(),
                     [&](int64_t i, const float* const* pixels) {
                       transforms.transform_input(pixels, rows, x_points + i * rows, x_step);
                     });
      for (int64_t j = 0; j < columns; j += panel) {
        const int64_t width = std::min(panel, columns - j);
        tiles_.ForEach(first, count, tiles_.output, tiles_.side, dy + left + j, kZeros.data(),
                       [&](int64_t i, const float* const* pixels) {
                         transforms.evaluate[tiles_.side](
                             pixels, width, dy_points + j * kLayerTiles + i * width, dy_step);
                       });
      }
      for (int64_t point = 0; point < tiles_.points; ++point) {
        for (int64_t j = 0; j < columns; j += panel) {
          multiply({rows, count, std::min(panel, columns - j), x_points + point * x_step,
                    x_rows.data(), x_depth.data(), dy_points + point * dy_step + j * kLayerTiles,
                    sums + point * sum_step + j, sum_rows.data(), first > begin});
        }
      }
    }

    std::array<float*, kMostWinogradPoints> taps;
    for (int64_t i = 0; i < rows; ++i) {
      for (int tap = 0; tap < tiles_.taps * tiles_.taps; ++tap) {
        taps[tap] =
            filter + (tap * tiles_.input.channels + top + i) * tiles_.output.channels + left;
      }
      transforms.collect[tiles_.taps](sums + i * columns, sum_step, columns, taps.data());
    }
  }

  Tiles tiles_;
  int64_t row_blocks_;
  int64_t blocks_;
  int64_t chunks_;  // of the tiles
  int64_t filter_size_;
  int64_t partials_;  // elements of scratch memory for the chunks' results
};

bool Applies(const Convolution& conv) {
  const auto& [z, y, x] = conv.window.axes;
  const auto is_dense = [](const WindowAxis& axis) {
    return axis.stride == 1 && axis.dilation == 1;
  };
  return conv.window.rank == 4 && conv.groups == 1 && is_dense(y) && is_dense(x) &&
         y.taps == x.taps && y.taps >= 3 && y.taps <= simd::kMostWinogradTaps;
}

// Rough costs in multiply-adds of packets. The transformed filter is larger than the filter, and
// with few tiles it takes longer to fetch than the products take.
double Cost(const Tiles& tiles) {
  const auto inputs = static_cast<double>(tiles.input.channels);
  const auto outputs = static_cast<double>(tiles.output.channels);
  const auto count = static_cast<double>(tiles.count);
  const double transforms = count * tiles.transforms->side * (1.85 * inputs + 1.4 * outputs);
  return static_cast<double>(tiles.points) * ((count + 16) * inputs * outputs + transforms);
}

// What the direct method takes, less the padding of channels that it spares.
double DirectCost(const Tiles& tiles, const Convolution& given, const Convolution& wide) {
  constexpr double kCopyCost = 25;
  const auto pixels =
      static_cast<double>(given.window.batch * tiles.output.height * tiles.output.width);
  const int64_t copied = (given.inputs != wide.inputs ? wide.inputs : 0) +
                         (given.outputs != wide.outputs ? wide.outputs : 0);
  return pixels * (tiles.taps * tiles.taps * static_cast<double>(given.inputs * given.outputs) -
                   kCopyCost * static_cast<double>(copied));
}

}  // namespace

std::shared_ptr<const ConvolutionMethod<float>> WinogradMethod(const Convolution& convolution,
                                                               ConvolutionPass pass, int threads) {
  if (!Applies(convolution)) return nullptr;
  const bool backward = pass == ConvolutionPass::kToInput;
  const simd::WindowedKernels& kernels = *simd::ActiveModule().windowed;
  Convolution wide = convolution;
  wide.inputs = CeilToMultiple(wide.inputs, kChannelUnit);
  wide.outputs = CeilToMultiple(wide.outputs, kChannelUnit);
  Tiles tiles(wide, backward, kernels.small_winograd);
  if (tiles.taps > 3) {
    const Tiles large(wide, backward, kernels.large_winograd);
    // A small saving is not worth the rounding.
    if (Cost(large) < 0.8 * Cost(tiles)) tiles = large;
  }
  if (!(Cost(tiles) < 0.9 * DirectCost(tiles, convolution, wide))) return nullptr;
  std::shared_ptr<const ConvolutionMethod<float>> method;
  if (pass == ConvolutionPass::kToFilter) {
    method = std::make_shared<CorrelateImages>(tiles, threads);
  } else {
    method = std::make_shared<FilterImages>(tiles, backward, threads);
  }
  return WithWiderChannels(std::move(method), convolution, wide, pass);
}

}  // namespace headrace
