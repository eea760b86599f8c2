// Example and SequenceExample messages, under every layout of a feature.
#include <array>
#include <string>
#include <vector>

#include "input_fuzzing.h"
#include "io/examples.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  using Layout = FeatureSpec::Layout;
  static ThreadPool pool(1, 1);
  FuzzInput input(data, size);
  const DType dtype = std::array{DType::kString, DType::kFloat32, DType::kInt64}[input.Choose(3)];
  const auto layout = static_cast<Layout>(input.Choose(3));
  const bool is_list = layout != Layout::kPadded && input.Choose(2) == 0;
  const FeatureSpec spec = {"a", dtype, layout, {input.Choose(4)}, is_list, true};
  std::array<ParsedFeature, 1> results;
  const Shape shape = layout == Layout::kPadded ? Shape() : spec.shape;
  results[0].fallback =
      dtype == DType::kString ? Tensor(dtype, shape) : Tensor::Filled(dtype, shape, 7);
  // An empty example beside it makes the batch need padding.
  const std::vector<std::string> examples = {std::string(input.rest()), ""};
  const bool is_batch = size % 2 == 0;
  AllowingErrors([&] {
    ExampleParser({spec}, is_batch)
        .Parse(std::span(examples).first(is_batch ? 2 : 1), {}, results, pool);
  });
  return 0;
}
