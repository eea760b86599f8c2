#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/lowering.h"
#include "compiler/passes.h"
#include "devices/function_runner.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// An Identity that stands for its ref variable, so that each consumer reads it afresh.
bool IsSnapshot(const Node& node) {
  if (node.type() != "Identity") return false;
  const Node& input = *node.inputs()[0].node;
  if (!input.op().has(Trait::kVariable)) return false;
  const std::vector<std::string> groups = node.colocated_with();
  // A variable that was itself colocated hands its groups on, in place of its name.
  return std::ranges::count(groups, input.name()) > 0 ||
         (!groups.empty() && groups == input.colocated_with());
}

// Whether the variable's shape is open, or an op is plainly meant to change it or to destroy it.
bool IsReshapable(const Node& variable) {
  const Shape& shape = variable.attr("shape").AsShape();
  if (!shape.is_known()) return true;
  return std::ranges::any_of(variable.consumers(0), [&](const Use& consumer) {
    const Node& op = *consumer.node;
    if (op.info()->input_uses[consumer.index] != InputUse::kAssignVariable) return false;
    if (const AttrValue* validates = op.attrs().Find("validate_shape")) return !validates->AsBool();
    return op.inputs().size() < 2 || !op.inputs()[1].shape().IsCompatibleWith(shape);
  });
}

// Old TensorArray ops have strings for handles. They run as those that have resources.
std::shared_ptr<const NodeInfo> Successor(const Node& node) {
  std::string op = node.type();
  if (!op.starts_with("TensorArray") || !op.ends_with("V2")) return node.info();
  op.back() = '3';
  std::vector<DType> types;
  for (const Output& input : node.inputs()) types.push_back(input.dtype());
  if (op != "TensorArrayV3") types[0] = DType::kResource;
  return MakeNodeInfo(OpRegistry::Global().at(op), node.name(), node.attrs(), types,
                      node.info()->origin);
}

void RequireHandleKind(const Value& value, Output tensor, bool wants_resource) {
  if ((value.facts.dtype == DType::kResource) == wants_resource) return;
  throw InvalidArgument("'", tensor.name(), "' is used both as a TensorArray's handle and as data");
}

}  // namespace

Lowering::Lowering(const Signature& signature, std::span<Node* const> nodes,
                   std::span<const Device* const> placement, const Device& host, bool partial)
    : signature_(signature),
      nodes_(nodes),
      placement_(placement),
      host_(host),
      partial_(partial),
      frames_(FindFrames(signature, nodes)) {}

Program Lowering::Run() {
  for (const Output& feed : signature_.feeds) AddFeed(feed);
  AddItems(frames_.front().head, {});
  for (const Output& fetch : signature_.fetches) AddFetch(fetch);
  for (Node* target : signature_.targets) AddTarget(target);
  KeepTargets();
  return std::move(program_);
}

void Lowering::AddFeed(Output feed) {
  const DType dtype = BaseType(feed.dtype());
  ValueId value = kNoValue;
  if (partial_) {
    const Attrs attrs = {{"tensor_type", dtype}, {"channel", program_.num_channels++}};
    value =
        Emit(program_.NewInstruction("_Recv", feed.node->name(), &host_, {}, attrs), {}).outputs[0];
  } else {
    value = program_.feeds.emplace_back(program_.AddValue(dtype, Value::Kind::kFeed));
  }
  if (!fed_.try_emplace(feed, Edge{value}).second) {
    throw InvalidArgument("Endpoint \"", feed.name(), "\" fed more than once.");
  }
}

void Lowering::AddItems(const std::vector<Frame::Item>& items, const Edge& loop_end) {
  for (const Frame::Item& item : items) {
    if (item.node >= 0) {
      AddNode(item.node, loop_end);
    } else {
      AddFrame(frames_[item.frame]);
    }
  }
}

void Lowering::AddNode(int position, const Edge& loop_end) {
  Node& node = *nodes_[position];
  std::vector<Edge> edges;
  for (const Output& input : node.inputs()) edges.push_back(DataEdge(input));
  for (Node* input : node.control_inputs()) edges.push_back(ControlEdge(input));
  if (loop_end.after != kNoValue) edges.push_back(loop_end);
  try {
    lowered_[&node] = LowerNode(node, placement_[position], edges);
  } catch (const Error& error) {
    throw Blame(error, *node.info());
  }
}

void Lowering::AddFetch(Output fetch) {
  Edge edge = DataEdge(fetch);
  if (IsHandle(edge.value))
    throw Unimplemented("The handle of variable ", fetch.node->name(), " cannot be fetched");
  RequireHandleKind(program_.values[edge.value], fetch, fetch.dtype() == DType::kResource);
  const ValueId checked = RequireTaken(edge, *fetch.node, &host_);
  if (IsVariable(edge.value)) {
    // It has the value that the run leaves it with. A partial run has no one end to wait for.
    std::vector<Edge> edges = {edge};
    if (!partial_) {
      for (const ValueId write : writes_[program_.values[edge.value].variable.get()])
        edges.push_back({kNoValue, write});
    }
    edge = ReadNow(edge, edges, *fetch.node, &host_);
  }
  if (partial_) {
    SendToCaller(edge, *fetch.node, checked);
  } else {
    program_.fetches.push_back(edge.value);
  }
}

void Lowering::AddTarget(Node* target) {
  Edge edge = ControlEdge(target);
  if (edge.after != kNoValue) awaited_.push_back(edge.after);
  if (!partial_) return;
  edge.value = program_.AddConstant(Tensor::Scalar(true));
  SendToCaller(edge, *target);
}

void Lowering::KeepTargets() {
  // A target that is a group stands for its members.
  std::vector<int> producers = program_.Producers();
  while (!awaited_.empty()) {
    const int position = std::exchange(producers[awaited_.back()], -1);
    awaited_.pop_back();
    if (position < 0) continue;
    const Instruction& target = program_.code[position];
    if (target.node->is(Trait::kStateful)) continue;
    const bool is_group = target.outputs.empty();
    const std::vector<ValueId>& values = is_group ? target.after : target.outputs;
    std::ranges::copy(values, std::back_inserter(is_group ? awaited_ : program_.targets));
  }
}

bool Lowering::IsVariable(ValueId value) const {
  return program_.values[value].kind == Value::Kind::kVariable;
}

bool Lowering::IsHandle(ValueId value) const {
  return IsVariable(value) && program_.values[value].facts.dtype == DType::kResource;
}

Lowering::Edge Lowering::DataEdge(Output tensor) const {
  const auto fed = fed_.find(tensor);
  return fed != fed_.end() ? fed->second : lowered_.at(tensor.node).outputs[tensor.index];
}

Lowering::Edge Lowering::ControlEdge(Node* node) const {
  const auto found = lowered_.find(node);
  if (found != lowered_.end()) return found->second.control;
  return {kNoValue, partial_ ? fed_.at(node->output(0)).value : kNoValue};
}

Condition Lowering::AllOf(const std::vector<Edge>& edges) {
  Condition condition;
  for (const Edge& edge : edges) Require(condition, edge.condition);
  return condition;
}

const Instruction& Lowering::Emit(Instruction instruction, const std::vector<Edge>& edges,
                                  const Condition& condition) {
  for (const Edge& edge : edges) {
    if (edge.after != kNoValue) instruction.after.push_back(edge.after);
  }
  instruction.guard = guards().Guard(condition, instruction.device);
  return program_.code.emplace_back(std::move(instruction));
}

Lowering::Edge Lowering::Join(const std::vector<Edge>& edges, const Node& node,
                              const Device* device) {
  std::vector<ValueId> after;
  for (const Edge& edge : edges) {
    if (edge.after != kNoValue) after.push_back(edge.after);
    if (edge.value != kNoValue && program_.values[edge.value].kind == Value::Kind::kComputed) {
      after.push_back(edge.value);
    }
  }
  if (after.size() <= 1) return {kNoValue, after.empty() ? kNoValue : after[0], AllOf(edges)};
  Instruction barrier = program_.NewInstruction("NoOp", node.name(), device, {});
  barrier.after = std::move(after);
  return {kNoValue, Emit(std::move(barrier), {}).done, AllOf(edges)};
}

Lowering::Edge Lowering::ReadNow(const Edge& variable, const std::vector<Edge>& edges,
                                 const Node& node, const Device* device) {
  Instruction read = program_.NewInstruction("Identity", node.name(), device, {variable.value});
  auto info = std::make_shared<NodeInfo>(*read.node);
  info->origin = node.info()->origin;
  read.node = std::move(info);
  return {Emit(std::move(read), edges, variable.condition).outputs[0], kNoValue,
          variable.condition};
}

void Lowering::SendToCaller(const Edge& edge, const Node& node, ValueId checked) {
  Emit(program_.NewInstruction("_Send", node.name(), &host_, {edge.value},
                               {{"channel", program_.num_channels++}}),
       {edge, {kNoValue, checked}});
}

Lowering::LoweredNode Lowering::LowerNode(Node& node, const Device* device,
                                          std::vector<Edge>& edges) {
  const auto forward = [&](ValueId value) {
    const Edge control = Join(edges, node, device);
    return LoweredNode{{{value, control.after, control.condition}}, control};
  };
  if (node.op().has(Trait::kConstant))
    return forward(program_.AddConstant(node.attr("value").AsTensor()));
  if (node.op().has(Trait::kVariable))
    return forward(program_.AddVariable(node.info(), *device, IsReshapable(node)));
  if (node.type() == "NoOp") return {{}, Join(edges, node, device)};
  if (node.type() == "ControlTrigger") return {{}, {kNoValue, Join(edges, node, device).after}};
  const Flow flow = FlowOf(node);
  if (flow == Flow::kSwitch) return LowerSwitch(node, device, edges);
  if (flow == Flow::kMerge) return LowerMerge(node, device, edges);
  if (flow != Flow::kNone || node.type() == "RefIdentity") return forward(edges[0].value);
  if (node.type() == "Identity") {
    // Only the Identity that reads a variable has anything to do.
    const ValueId input = edges[0].value;
    if (!IsVariable(input) || IsHandle(input) || IsSnapshot(node)) return forward(input);
  }
  LoweredNode lowered = LowerKernel(node, device, edges);
  if (node.type() == "StackPushV2") {
    // Its output is the element, which is not worth a second copy.
    program_.code.back().outputs[0] = kNoValue;
    lowered.outputs[0] = {edges[1].value, lowered.control.after, lowered.control.condition};
  }
  return lowered;
}

Lowering::LoweredNode Lowering::LowerKernel(const Node& node, const Device* device,
                                            const std::vector<Edge>& edges) {
  const std::shared_ptr<const NodeInfo> info = Successor(node);
  if (!node.op().has(Trait::kView) && KernelRegistry::For(kCpu).Find(*info) == nullptr)
    throw NoKernelError(*node.info(), kCpu);
  std::vector<ValueId> inputs;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    ValueId& input = inputs.emplace_back(edges[i].value);
    if (IsVariable(input) && IsCaptured(*info, static_cast<int>(i)))
      input = program_.AddHandleTo(input);
    const InputUse use = node.info()->input_uses[i];
    const bool needs_variable = IsWrite(use) || (use == InputUse::kReadVariable &&
                                                 node.inputs()[i].dtype() == DType::kResource);
    if (needs_variable && !IsVariable(input)) {
      throw InvalidArgument("Input ", i, " must come from a variable, and cannot be fed");
    }
    if (!needs_variable && IsHandle(input))
      throw Unimplemented("Input ", i, " cannot be a variable's handle");
    if (node.inputs()[i].dtype() == DType::kString) {
      RequireHandleKind(program_.values[input], node.inputs()[i], i == 0 && info != node.info());
    }
    if (IsWrite(use)) device = program_.values[input].home;
  }
  const Condition condition = AllOf(edges);
  const Instruction& instruction =
      Emit(program_.NewInstruction(info, device, std::move(inputs)), edges, condition);
  for (size_t i = 0; i < instruction.inputs.size(); ++i) {
    if (IsWrite(instruction.use(i)))
      writes_[program_.values[instruction.inputs[i]].variable.get()].push_back(instruction.done);
  }
  return Outputs(instruction, condition);
}

Lowering::LoweredNode Lowering::Outputs(const Instruction& instruction,
                                        const Condition& condition) {
  LoweredNode lowered{{}, {kNoValue, instruction.done, condition}};
  for (const ValueId output : instruction.outputs) {
    // A ref output is the variable of the first input, once it has been written.
    lowered.outputs.push_back(output != kNoValue
                                  ? Edge{output, kNoValue, condition}
                                  : Edge{instruction.inputs.at(0), instruction.done, condition});
  }
  return lowered;
}

Program Lower(const Signature& signature, std::span<Node* const> nodes,
              std::span<const Device* const> placement, const Device& host, bool partial) {
  return Lowering(signature, nodes, placement, host, partial).Run();
}

}  // namespace headrace
