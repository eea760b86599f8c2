// Each pass of a convolution as implicit matrix products over a padded copy of the images.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "devices/cpu/convolution_method.h"
#include "devices/cpu/implicit_gemm.h"

namespace headrace {
namespace {

template <typename T>
class Direct final : public ConvolutionMethod<T> {
 public:
  // The first `cleared` elements of c are zeroed, for products that do not cover it.
  Direct(PaddedCopy pad, std::vector<ImplicitGemm<T>> products, int64_t cleared = 0)
      : pad_(std::move(pad)), products_(std::move(products)), cleared_(cleared) {
    this->scratch_bytes_ = pad_.bytes();
    for (const ImplicitGemm<T>& product : products_) {
      this->packed_bytes_ += product.panels().size() * sizeof(T);
      this->scratch_bytes_ += product.scratch_size() * sizeof(T);
    }
    if (products_.size() == 1 && products_[0].panels().is_packed()) this->packed_bytes_ = 0;
  }

  void Pack(const T* b, T* packed, T* /*scratch*/, ThreadPool& pool) const override {
    for (const ImplicitGemm<T>& product : products_) {
      product.panels().Pack(b, packed, pool);
      packed += product.panels().size();
    }
  }

  void Run(const T* a, const T* packed, T* c, T* scratch, ThreadPool& pool) const override {
    const T* padded = static_cast<const T*>(pad_(a, scratch, pool));
    const size_t padded_size = pad_.bytes() / sizeof(T);
    std::fill_n(c, cleared_, T{0});
    for (const ImplicitGemm<T>& product : products_) {
      product.Run(padded, packed, c, scratch + padded_size, pool);
      packed += product.panels().size();
    }
  }

 private:
  PaddedCopy pad_;
  std::vector<ImplicitGemm<T>> products_;
  int64_t cleared_;
};

// The patches, transposed for the filter's gradient, times the other operand.
template <typename T>
Direct<T> PatchProduct(const Convolution& conv, bool to_filter) {
  PaddedCopy pad = PadForWindow(kDTypeOf<T>, conv.window);
  Window rows = WindowOrigins(conv.window, pad.padded());
  Window depth = WindowTaps(conv.window, pad.padded(), conv.inputs);
  if (to_filter) std::swap(rows, depth);
  const auto matrix_rows = [&](const Window& like) {
    return Window{{Shape(like.sizes).num_elements()}, {conv.groups * conv.outputs}};
  };
  const ImplicitGemm<T> product(
      {.a_rows = rows,
       .a_depth = depth,
       .a_group_step = conv.inputs,
       .b = {matrix_rows(depth), conv.outputs, 1, conv.groups, conv.outputs},
       .c_rows = matrix_rows(rows),
       .may_split_depth = to_filter});
  return {std::move(pad), {product}};
}

// The filter's gradient for few output channels, where no stride skips inputs. It correlates the
// images the other way round, so that the input's channels are the columns, and then transposes.
template <typename T>
class MirroredToFilter final : public ConvolutionMethod<T> {
 public:
  static bool Suits(const Convolution& conv) {
    return conv.groups == 1 &&
           2 * conv.outputs <= std::min(conv.inputs, WindowedKernels<T>().lanes) &&
           std::ranges::all_of(conv.window.axes, [](const WindowAxis& axis) {
             return axis.stride == 1 && axis.before <= (axis.taps - 1) * axis.dilation;
           });
  }

  explicit MirroredToFilter(const Convolution& conv)
      : mirrored_(PatchProduct<T>(Mirror(conv), true)),
        size_(Shape(conv.window.Each(&WindowAxis::taps)).num_elements() * conv.inputs *
              conv.outputs),
        transpose_(Transposition(conv, size_)),
        packed_at_(CeilToMultiple(mirrored_.scratch_bytes(), kAlignment) / sizeof(T)),
        result_at_(packed_at_ + mirrored_.packed_bytes() / sizeof(T)) {
    this->scratch_bytes_ = (result_at_ + size_) * sizeof(T);
  }

  void Run(const T* x, const T* dy, T* c, T* scratch, ThreadPool& pool) const override {
    const bool packs = mirrored_.packed_bytes() > 0;
    if (packs) mirrored_.Pack(x, scratch + packed_at_, scratch, pool);
    mirrored_.Run(dy, packs ? scratch + packed_at_ : x, scratch + result_at_, scratch, pool);
    transpose_(scratch + result_at_, c, pool);
  }

 private:
  static Convolution Mirror(Convolution conv) {
    std::swap(conv.inputs, conv.outputs);
    conv.window.channels = conv.inputs;
    for (WindowAxis& axis : conv.window.axes) {
      std::swap(axis.input, axis.output);
      axis.before = (axis.taps - 1) * axis.dilation - axis.before;
    }
    return conv;
  }

  // Also reverses the taps.
  static StridedCopy Transposition(const Convolution& conv, int64_t size) {
    const int64_t matrix = conv.inputs * conv.outputs;
    const Dims sizes = {size / matrix, conv.inputs, conv.outputs};
    return {kDTypeOf<T>, {sizes, {-matrix, 1, conv.inputs}, size - matrix}, Window::Of(sizes)};
  }

  Direct<T> mirrored_;
  int64_t size_;
  StridedCopy transpose_;
  int64_t packed_at_;  // in the scratch memory
  int64_t result_at_;
};

// Inputs that lie a whole number of strides apart are reached by the same taps. Input number q of
// them meets tap number j in the window of output `first_output + q - j * output_step`.
struct Phase {
  int64_t first_input;
  int64_t inputs;
  int64_t first_tap;
  int64_t taps;
  int64_t tap_step;
  int64_t first_output;
  int64_t output_step;
};

// Those that some tap reaches.
std::vector<Phase> PhasesOf(const WindowAxis& axis) {
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t tap_step = axis.stride / common;
  std::vector<Phase> phases;
  for (int64_t tap = 0; tap < std::min(axis.taps, tap_step); ++tap) {
    const int64_t reach = tap * axis.dilation - axis.before;
    const int64_t input = (reach % axis.stride + axis.stride) % axis.stride;
    if (input >= axis.input) continue;
    phases.push_back({input, CeilDivide(axis.input - input, axis.stride), tap,
                      CeilDivide(axis.taps - tap, tap_step), tap_step,
                      (input - reach) / axis.stride, axis.dilation / common});
  }
  return phases;
}

// One product for each combination of phases, so that no zeros between strides are multiplied.
template <typename T>
Direct<T> PhaseProducts(const Convolution& conv) {
  const SlidingWindow& window = conv.window;
  const int64_t outputs = conv.groups * conv.outputs;
  std::array<std::vector<Phase>, 3> phases;
  Dims before(5);
  Dims after(5);
  bool covers_input = true;
  for (int i = 0; i < 3; ++i) {
    const WindowAxis& axis = window.axes[i];
    phases[i] = PhasesOf(axis);
    covers_input &= std::ssize(phases[i]) == std::min(axis.stride, axis.input);
    for (const Phase& phase : phases[i]) {
      before[i + 1] =
          std::max(before[i + 1], (phase.taps - 1) * phase.output_step - phase.first_output);
      after[i + 1] = std::max(after[i + 1], phase.first_output + phase.inputs - axis.output);
    }
  }
  PaddedCopy pad(kDTypeOf<T>, ImageSizes(window.batch, window.Each(&WindowAxis::output), outputs),
                 before, after);
  const Window input =
      Window::Of(ImageSizes(window.batch, window.Each(&WindowAxis::input), window.channels));
  Dims filter = window.Each(&WindowAxis::taps);
  filter.append(Dims{conv.inputs, outputs});

  using Layout = ImplicitGemm<T>::Layout;
  std::vector<Layout> layouts = {
      {.a_rows = pad.padded().Sliced(4, 0, 1),
       .a_depth = pad.padded().Sliced(0, 0, 1).Sliced(4, 0, conv.outputs),
       .a_group_step = conv.outputs,
       .b = {Window::Of(filter).Sliced(3, 0, 1).Sliced(4, 0, conv.outputs), conv.inputs, outputs,
             conv.groups, conv.outputs},
       .c_rows = input.Sliced(4, 0, 1)}};
  for (int i = 0; i < 3; ++i) {
    for (const Layout& whole : std::exchange(layouts, {})) {
      for (const Phase& phase : phases[i]) {
        Layout& part = layouts.emplace_back(whole);
        const auto step = [](int64_t count, int64_t size) { return count > 1 ? size : 1; };
        part.a_rows = whole.a_rows.Sliced(i + 1, before[i + 1] + phase.first_output, phase.inputs);
        part.a_depth =
            whole.a_depth.Sliced(i + 1, 0, phase.taps, step(phase.taps, -phase.output_step));
        part.b.depth =
            whole.b.depth.Sliced(i, phase.first_tap, phase.taps, step(phase.taps, phase.tap_step));
        part.c_rows = whole.c_rows.Sliced(i + 1, phase.first_input, phase.inputs,
                                          step(phase.inputs, window.axes[i].stride));
      }
    }
  }
  return {std::move(pad), std::vector<ImplicitGemm<T>>(layouts.begin(), layouts.end()),
          covers_input ? 0 : Shape(input.sizes).num_elements()};
}

}  // namespace

template <typename T>
std::shared_ptr<const ConvolutionMethod<T>> DirectMethod(const Convolution& convolution,
                                                         ConvolutionPass pass) {
  if (pass == ConvolutionPass::kToFilter && MirroredToFilter<T>::Suits(convolution)) {
    return std::make_shared<MirroredToFilter<T>>(convolution);
  }
  return std::make_shared<Direct<T>>(
      pass == ConvolutionPass::kToInput
          ? PhaseProducts<T>(convolution)
          : PatchProduct<T>(convolution, pass == ConvolutionPass::kToFilter));
}

template std::shared_ptr<const ConvolutionMethod<float>> DirectMethod(const Convolution&,
                                                                      ConvolutionPass);
template std::shared_ptr<const ConvolutionMethod<double>> DirectMethod(const Convolution&,
                                                                       ConvolutionPass);

}  // namespace headrace
