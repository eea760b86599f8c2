#include "graph/op_versions.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "graph/op_registry.h"

namespace headrace {
namespace {

// Until then, a placeholder could not tell a scalar from a shape that is unknown.
constexpr int kLastWithoutUnknownRank = 21;

// An attribute that TensorFlow 2 gave to ops which lack it here.
struct NewerAttr {
  std::string_view name;
  // The value that means what the op did before. Without one, the attribute changes no result.
  std::optional<AttrValue> harmless;
};

const std::vector<NewerAttr>& NewerAttrs() {
  static const auto* const kAttrs = new std::vector<NewerAttr>{
      {"Tcomplex", DType::kComplex64},
      {"Tk", DType::kInt32},
      {"Treal", DType::kFloat32},
      {"Tsegmentids", DType::kInt32},
      {"Tshape", DType::kInt32},
      {"allow_missing_files", false},
      {"allowed_devices"},
      {"axis", -1},
      {"bad_indices_policy", ""},
      {"blank_index", -1},
      {"buffer_size_min"},
      {"debug_name"},
      {"deterministic"},
      {"dtype", DType::kFloat32},
      {"ensure_minimum_range", 0.01F},
      {"explicit_paddings", std::vector<int64_t>()},
      {"exponential_avg_factor", 1.0F},
      {"force_synchronous"},
      {"grad_a"},
      {"grad_b"},
      {"grad_x"},
      {"grad_y"},
      {"index_type", DType::kInt32},
      {"is_files"},
      {"metadata"},
      {"multiply_linear_by_lr", false},
      {"narrow_range", false},
      {"offset", 0},
      {"perturb_singular", false},
      {"replicate_on_split"},
      {"shape_type", DType::kInt32},
      {"sparse_gradient"},
      {"use_unbounded_threadpool"},
      {"validate_shape"},
  };
  return *kAttrs;
}

// Any other attribute that the op lacks stays, and fails the import by its name.
void DropNewerAttrs(NodeDef& node) {
  const OpDef& op = OpRegistry::Global().at(CurrentOp(node.op));
  const AttrValue* training = node.attrs.Find("is_training");
  if (training != nullptr && !training->AsBool()) node.attrs.Erase("exponential_avg_factor");
  for (const auto& [name, harmless] : NewerAttrs()) {
    const AttrValue* value = node.attrs.Find(name);
    if (value == nullptr || op.FindAttr(name) != nullptr) continue;
    if (!harmless || *value == *harmless) node.attrs.Erase(name);
  }
}

// Adds a constant to `added`, as a further input of the node.
void AddConstInput(NodeDef& node, std::string_view name, Tensor value,
                   std::vector<NodeDef>& added) {
  Attrs attrs = {{"dtype", value.dtype()}, {"value", std::move(value)}};
  // It waits for what the node waits for, which keeps it in the node's branch or loop.
  added.push_back({StrCat(node.name, '/', name), "Const", node.inputs, attrs, node.device});
  node.inputs.insert(node.inputs.begin(), added.back().name);
}

// Adds a cast to `added`, through which the node then takes its last input.
void NarrowLastInput(NodeDef& node, std::vector<NodeDef>& added) {
  const auto end = std::ranges::find_if(node.inputs, IsControlInput);
  if (end == node.inputs.begin()) return;
  const Attrs attrs = {{"DstT", DType::kInt32}};
  added.push_back({node.name + "/narrowed", "Cast", {end[-1]}, attrs, node.device});
  end[-1] = added.back().name;
}

// Whether the node passes a tensor on, in either form.
bool IsCarrier(std::string_view op) {
  if (op.starts_with("Ref")) op.remove_prefix(3);
  return op == "Enter" || op == "Exit" || op == "Identity" || op == "Merge" ||
         op == "NextIteration" || op == "Switch";
}

// Version 3 can align diagonals of different lengths at either end. Version 2 knows only the left.
void DropAlignment(NodeSpec& spec) {
  const Output k = spec.inputs.at(spec.op == "MatrixSetDiagV3" ? 2 : 1);
  const AttrValue* align = spec.attrs.Find("align");
  if (k.shape().num_elements() != 1 && (align == nullptr || align->AsString() != "LEFT_LEFT")) {
    throw Unimplemented("Several diagonals at once can be aligned only as LEFT_LEFT");
  }
  spec.attrs.Erase("align");
}

// Version 3 may mix types. Version 2 takes its one type from its inputs.
void DropMixedTypes(NodeSpec& spec) {
  if (spec.attrs.at("Tout") != spec.attrs.at("Ta")) {
    throw Unimplemented("A matrix product must have the type of its operands");
  }
  for (const char* name : {"Ta", "Tb", "Tout"}) spec.attrs.Erase(name);
}

}  // namespace

std::string_view CurrentOp(std::string_view op) {
  static const auto* const kSuccessors = new std::map<std::string_view, std::string_view>{
      {"BatchMatMulV3", "BatchMatMulV2"},
      {"CheckNumericsV2", "CheckNumerics"},
      {"DisableCopyOnRead", "NoOp"},
      {"MatrixDiagPartV3", "MatrixDiagPartV2"},
      {"MatrixDiagV3", "MatrixDiagV2"},
      {"MatrixSetDiagV3", "MatrixSetDiagV2"},
      {"ParallelMapDatasetV2", "ParallelMapDataset"},
      {"QuantizeAndDequantizeV4", "QuantizeAndDequantizeV2"},
      {"Stack", "StackV2"},
      {"StackClose", "StackCloseV2"},
      {"StackPop", "StackPopV2"},
      {"StackPush", "StackPushV2"},
      {"TensorArray", "TensorArrayV2"},
      {"TensorArrayClose", "TensorArrayCloseV2"},
      {"TensorArrayConcat", "TensorArrayConcatV2"},
      {"TensorArrayGather", "TensorArrayGatherV2"},
      {"TensorArrayGrad", "TensorArrayGradV2"},
      {"TensorArrayRead", "TensorArrayReadV2"},
      {"TensorArrayScatter", "TensorArrayScatterV2"},
      {"TensorArraySize", "TensorArraySizeV2"},
      {"TensorArraySplit", "TensorArraySplitV2"},
      {"TensorArrayWrite", "TensorArrayWriteV2"},
  };
  const auto found = kSuccessors->find(op);
  return found == kSuccessors->end() ? op : found->second;
}

bool HasDisputedShapes(std::string_view op) {
  return op == "FractionalAvgPool" || op == "FractionalMaxPool";
}

void UpdateOpVersions(std::vector<NodeDef>& nodes, int producer) {
  std::vector<NodeDef> added;
  for (NodeDef& node : nodes) {
    try {
      DropNewerAttrs(node);
      const AttrValue* shape = node.attrs.Find("shape");
      if (node.op == "Placeholder" && producer <= kLastWithoutUnknownRank && shape != nullptr &&
          shape->AsShape().is_scalar()) {
        node.attrs.Erase("shape");
      }
      if (node.op == "Stack") AddConstInput(node, "max_size", Tensor::Scalar<int32_t>(-1), added);
      if (node.op == "ParallelMapDatasetV2") NarrowLastInput(node, added);
    } catch (const Error& error) {
      throw Blame(error, node);
    }
  }
  std::ranges::move(added, std::back_inserter(nodes));
}

void FitToInputs(NodeSpec& spec) {
  if (spec.op.starts_with("Matrix") && spec.op.ends_with("V3") && spec.inputs.size() > 2) {
    DropAlignment(spec);
  }
  if (spec.op == "BatchMatMulV3") DropMixedTypes(spec);
  if (spec.op == "DisableCopyOnRead") {  // a hint about TensorFlow's own memory
    for (const Output& input : std::exchange(spec.inputs, {})) {
      spec.control_inputs.push_back(input.node);
    }
  }
  spec.op = std::string(CurrentOp(spec.op));

  // What was a ref when the graph was written may be none now: a variable that has been frozen, or
  // the handle of a stack, an array, a table or a queue.
  if (!IsCarrier(spec.op) || spec.inputs.empty() || !spec.inputs[0]) return;
  const DType given = spec.inputs[0].dtype();
  if (spec.op.starts_with("Ref") && !IsRef(given)) spec.op.erase(0, 3);
  const AttrValue* written = spec.attrs.Find("T");
  if (given == DType::kResource && written != nullptr && written->AsType() == DType::kString) {
    spec.attrs.Erase("T");
  }
}

}  // namespace headrace
