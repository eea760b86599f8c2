// Kernels that parse Example and SequenceExample messages.
#include "io/examples.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

using Layout = FeatureSpec::Layout;

constexpr int kNone = -1;

// The inputs and outputs of one feature.
struct Ports {
  int fallback = kNone;
  int values = kNone;
  int indices = kNone;
  int sizes = kNone;
};

// The position of an argument's first tensor, or kNone if the op has no such argument.
int FirstInput(const NodeInfo& node, std::string_view name) {
  int position = 0;
  for (const ArgDef& arg : node.op->inputs()) {
    if (arg.name == name) return position;
    position += arg.Count(node.attrs);
  }
  return kNone;
}

// Collects a node's features, in the order of its outputs.
struct Features {
  explicit Features(const BindContext& context) : b(context) {}

  // Ops take their keys as an attribute, as one vector, or as an input each.
  std::vector<std::string> Keys(const std::string& name, size_t count) const {
    const int first = FirstInput(b.node(), name);
    std::vector<std::string> keys;
    if (first == kNone) {
      keys = b.attr(name).AsStrings();
    } else if (b.node().op->name() == "ParseExampleV2") {
      const Tensor& all = b.input_value(first);
      keys.assign(all.data<std::string>(), all.data<std::string>() + all.num_elements());
    } else {
      for (int i = first; keys.size() < count; ++i) {
        b.input_shape(i).WithRank(0);
        keys.push_back(*b.input_value(i).data<std::string>());
      }
    }
    if (keys.size() != count) throw InvalidArgument(name, " must have ", count, " keys");
    return keys;
  }

  void AddSparse(const std::string& prefix, bool is_list) {
    const std::vector<DType>& dtypes = b.attr(prefix + "sparse_types").AsTypes();
    const std::vector<std::string> keys = Keys(prefix + "sparse_keys", dtypes.size());
    const int count = static_cast<int>(keys.size());
    for (int i = 0; i < count; ++i, ++next_output) {
      specs.push_back({keys[i], dtypes[i], Layout::kSparse, {}, is_list});
      ports.push_back({kNone, next_output + count, next_output, next_output + 2 * count});
    }
    next_output += 2 * count;
  }

  void AddDense(const std::string& prefix) {
    const std::vector<Shape>& shapes = b.attr(prefix + "dense_shapes").AsShapes();
    const std::vector<std::string> keys = Keys(prefix + "dense_keys", shapes.size());
    int fallback = FirstInput(b.node(), prefix + "dense_defaults");
    for (size_t i = 0; i < keys.size(); ++i) {
      const bool is_fixed = shapes[i].is_known();
      specs.push_back({keys[i], b.output(next_output).dtype,
                       is_fixed ? Layout::kFixed : Layout::kPadded,
                       is_fixed ? shapes[i] : shapes[i].Slice(1)});
      ports.push_back({fallback++, next_output++});
    }
  }

  void AddDenseLists(std::span<const std::string> optional_keys) {
    const std::vector<Shape>& shapes = b.attr("feature_list_dense_shapes").AsShapes();
    const std::vector<std::string> keys = Keys("feature_list_dense_keys", shapes.size());
    const int count = static_cast<int>(keys.size());
    const bool has_lengths = next_output + count < b.num_outputs();
    for (int i = 0; i < count; ++i, ++next_output) {
      specs.push_back({keys[i], b.output(next_output).dtype, Layout::kFixed, shapes[i], true,
                       std::ranges::count(optional_keys, keys[i]) > 0});
      ports.push_back({kNone, next_output, kNone, has_lengths ? next_output + count : kNone});
    }
  }

  const BindContext& b;
  std::vector<FeatureSpec> specs;
  std::vector<Ports> ports;
  int next_output = 0;
};

class ParsingKernel {
 public:
  ParsingKernel(const BindContext& b, Features features, int names_input)
      : parser_(std::move(features.specs), b.input_shape(0).rank() == 1),
        ports_(std::move(features.ports)),
        names_input_(names_input) {
    for (int i = 0; i < b.num_inputs(); ++i) inputs_.push_back(b.input(i));
    for (int i = 0; i < b.num_outputs(); ++i) outputs_.push_back(b.output(i));
  }

  void operator()(KernelContext& k) const {
    std::vector<ParsedFeature> results(ports_.size());
    for (size_t i = 0; i < ports_.size(); ++i) {
      const auto [fallback, values, indices, sizes] = ports_[i];
      if (fallback != kNone)
        results[i].fallback = Tensor::Borrow(inputs_[fallback], k.input(fallback));
      if (IsAllocated(values))
        results[i].values = Tensor::Borrow(outputs_[values], k.output(values));
    }
    parser_.Parse(Strings(k, 0), Strings(k, names_input_), results, k.pool());
    for (size_t i = 0; i < ports_.size(); ++i) {
      const auto [fallback, values, indices, sizes] = ports_[i];
      if (!IsAllocated(values)) k.SetOutput(values, std::move(results[i].values));
      if (indices != kNone) k.SetOutput(indices, std::move(results[i].indices));
      if (sizes != kNone) k.SetOutput(sizes, std::move(results[i].sizes));
    }
  }

 private:
  bool IsAllocated(int output) const { return outputs_[output].shape.is_known(); }

  std::span<const std::string> Strings(const KernelContext& k, int input) const {
    if (input == kNone) return {};
    return {k.input<std::string>(input), static_cast<size_t>(inputs_[input].shape.num_elements())};
  }

  ExampleParser parser_;
  std::vector<Ports> ports_;
  int names_input_;
  std::vector<TensorType> inputs_;
  std::vector<TensorType> outputs_;
};

Kernel BindExample(BindContext& b) {
  Features features(b);
  features.AddSparse("", false);
  features.AddDense("");
  return ParsingKernel(b, std::move(features), FirstInput(b.node(), "names"));
}

std::span<const std::string> OptionalLists(const BindContext& b) {
  constexpr std::string_view kName = "feature_list_dense_missing_assumed_empty";
  const int input = FirstInput(b.node(), kName);
  if (input == kNone) return b.attr(kName).AsStrings();
  const Tensor& keys = b.input_value(input);
  return {keys.data<std::string>(), static_cast<size_t>(keys.num_elements())};
}

Kernel BindSequence(BindContext& b) {
  Features features(b);
  features.AddSparse("context_", false);
  features.AddDense("context_");
  features.AddSparse("feature_list_", true);
  features.AddDenseLists(OptionalLists(b));
  return ParsingKernel(b, std::move(features), FirstInput(b.node(), "debug_name"));
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ParseExample", kAllTypes, BindExample);
  kernels.Add("ParseExampleV2", kAllTypes, BindExample);
  kernels.Add("ParseSingleExample", kAllTypes, BindExample);
  kernels.Add("ParseSequenceExample", kAllTypes, BindSequence);
  kernels.Add("ParseSingleSequenceExample", kAllTypes, BindSequence);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
