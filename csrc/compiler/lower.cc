#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "compiler/guards.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

// What an edge of the graph has become.
struct Edge {
  ValueId value = kNoValue;  // none on a control edge
  ValueId after = kNoValue;  // what its consumers follow, besides the producer of `value`
  Condition condition;
};

struct LoweredNode {
  std::vector<Edge> outputs;
  Edge control;
};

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

class Lowering {
 public:
  Lowering(const Device& host, bool partial) : host_(host), partial_(partial) {}

  void AddFeed(Output feed) {
    const DType dtype = BaseType(feed.dtype());
    ValueId value = kNoValue;
    if (partial_) {
      const Attrs attrs = {{"tensor_type", dtype}, {"channel", program_.num_channels++}};
      value = Emit(program_.NewInstruction("_Recv", feed.node->name(), &host_, {}, attrs), {})
                  .outputs[0];
    } else {
      value = program_.feeds.emplace_back(program_.AddValue(dtype, Value::Kind::kFeed));
    }
    if (!fed_.try_emplace(feed, Edge{value}).second) {
      throw InvalidArgument("Endpoint \"", feed.name(), "\" fed more than once.");
    }
  }

  void AddNode(Node& node, const Device* device) {
    try {
      lowered_[&node] = LowerNode(node, device);
    } catch (const Error& error) {
      throw Blame(error, *node.info());
    }
  }

  void AddFetch(Output fetch) {
    Edge edge = DataEdge(fetch);
    if (IsHandle(edge.value))
      throw Unimplemented("The handle of variable ", fetch.node->name(), " cannot be fetched");
    if (!edge.condition.empty()) {
      Emit(program_.NewInstruction("_RequireTaken", fetch.node->name(), &host_,
                                   {guards_.Guard(edge.condition, &host_)}),
           {});
    }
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
      SendToCaller(edge, *fetch.node);
    } else {
      program_.fetches.push_back(edge.value);
    }
  }

  void AddTarget(Node* target) {
    Edge edge = ControlEdge(target);
    if (edge.after != kNoValue) awaited_.push_back(edge.after);
    if (!partial_) return;
    edge.value = program_.AddConstant(Tensor::Scalar(true));
    SendToCaller(edge, *target);
  }

  Program Finish() {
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
    return std::move(program_);
  }

 private:
  bool IsVariable(ValueId value) const {
    return program_.values[value].kind == Value::Kind::kVariable;
  }
  bool IsHandle(ValueId value) const {
    return IsVariable(value) && program_.values[value].facts.dtype == DType::kResource;
  }

  Edge DataEdge(Output tensor) const {
    const auto fed = fed_.find(tensor);
    return fed != fed_.end() ? fed->second : lowered_.at(tensor.node).outputs[tensor.index];
  }

  Edge ControlEdge(Node* node) const {
    const auto found = lowered_.find(node);
    if (found != lowered_.end()) return found->second.control;
    return {kNoValue, partial_ ? fed_.at(node->output(0)).value : kNoValue};
  }

  static Condition AllOf(const std::vector<Edge>& edges) {
    Condition condition;
    for (const Edge& edge : edges) Require(condition, edge.condition);
    return condition;
  }

  const Instruction& Emit(Instruction instruction, const std::vector<Edge>& edges,
                          const Condition& condition = {}) {
    for (const Edge& edge : edges) {
      if (edge.after != kNoValue) instruction.after.push_back(edge.after);
    }
    instruction.guard = guards_.Guard(condition, instruction.device);
    return program_.code.emplace_back(std::move(instruction));
  }

  // A control edge that stands for all of `edges`, for a node that computes nothing.
  Edge Join(const std::vector<Edge>& edges, const Node& node, const Device* device) {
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

  // The value that a variable has once `edges` are done, or an error if it has none.
  Edge ReadNow(const Edge& variable, const std::vector<Edge>& edges, const Node& node,
               const Device* device) {
    Instruction read = program_.NewInstruction("Identity", node.name(), device, {variable.value});
    auto info = std::make_shared<NodeInfo>(*read.node);
    info->origin = node.info()->origin;
    read.node = std::move(info);
    return {Emit(std::move(read), edges, variable.condition).outputs[0], kNoValue,
            variable.condition};
  }

  void SendToCaller(const Edge& edge, const Node& node) {
    Emit(program_.NewInstruction("_Send", node.name(), &host_, {edge.value},
                                 {{"channel", program_.num_channels++}}),
         {edge});
  }

  LoweredNode LowerNode(Node& node, const Device* device) {
    std::vector<Edge> edges;  // the data inputs, and then the control inputs
    for (const Output& input : node.inputs()) edges.push_back(DataEdge(input));
    for (Node* input : node.control_inputs()) edges.push_back(ControlEdge(input));

    const auto forward = [&](ValueId value) {
      const Edge control = Join(edges, node, device);
      return LoweredNode{{{value, control.after, control.condition}}, control};
    };
    if (node.op().has(Trait::kConstant))
      return forward(program_.AddConstant(node.attr("value").AsTensor()));
    if (node.op().has(Trait::kVariable)) return forward(NameVariable(node, *device));
    if (node.type() == "NoOp") return {{}, Join(edges, node, device)};
    if (node.type() == "Switch" || node.type() == "RefSwitch")
      return LowerSwitch(node, device, edges);
    if (node.type() == "Merge") return LowerMerge(node, device, edges);
    if (node.type() == "Identity") {
      // Only the Identity that reads a variable has anything to do.
      const ValueId input = edges[0].value;
      if (!IsVariable(input) || IsHandle(input) || IsSnapshot(node)) return forward(input);
    }
    return LowerKernel(node, device, edges);
  }

  ValueId NameVariable(Node& node, const Device& device) {
    const DType dtype = node.attr("dtype").AsType();
    const auto variable = device.resources().FindOrCreate<Variable>(
        *node.info(), [&] { return std::make_shared<Variable>(node.name(), dtype); });
    if (variable->dtype() != dtype) {
      throw InvalidArgument("Variable ", variable->name(), " has this shared name, but dtype ",
                            variable->dtype());
    }
    const ValueId id = program_.AddValue(node.output(0).dtype(), Value::Kind::kVariable);
    program_.values[id].variable = variable;
    program_.values[id].home = &device;
    return id;
  }

  LoweredNode LowerSwitch(const Node& node, const Device* device, std::vector<Edge>& edges) {
    if (IsVariable(edges[1].value)) {
      // The switches of one conditional must agree, whatever its branches write.
      const auto [entry, added] = predicates_.try_emplace(node.inputs()[1]);
      if (added) entry->second = ReadNow(edges[1], {edges[1]}, node, device);
      edges[1] = entry->second;
    }
    const auto flags = guards_.Branch(edges[1].value, edges[1].condition, node.name(), device);
    LoweredNode lowered{{}, Join(edges, node, device)};
    for (const ValueId flag : flags) {
      Edge& output = lowered.outputs.emplace_back(lowered.control);
      output.value = edges[0].value;
      Require(output.condition, {flag});
    }
    return lowered;
  }

  LoweredNode LowerMerge(const Node& node, const Device* device, std::vector<Edge>& edges) {
    const size_t count = node.inputs().size();
    std::vector<ValueId> inputs(2 * count);
    std::vector<Condition> alternatives;
    for (size_t i = 0; i < count; ++i) {
      if (IsHandle(edges[i].value))
        throw Unimplemented("A conditional cannot choose between variables' handles");
      if (IsVariable(edges[i].value)) edges[i] = ReadNow(edges[i], {edges[i]}, node, device);
      inputs[i] = edges[i].value;
      inputs[count + i] = guards_.Flag(edges[i].condition, device);
      alternatives.push_back(edges[i].condition);
    }
    const Condition condition = guards_.AnyOf(alternatives, node.name(), device);
    return Outputs(Emit(program_.NewInstruction("_Merge", node.name(), device, std::move(inputs)),
                        edges, condition),
                   condition);
  }

  LoweredNode LowerKernel(const Node& node, const Device* device, const std::vector<Edge>& edges) {
    if (!node.op().has(Trait::kView) &&
        KernelRegistry::For(device->type()).Find(*node.info()) == nullptr) {
      throw NoKernelError(*node.info(), device->type());
    }
    std::vector<ValueId> inputs;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const ValueId input = inputs.emplace_back(edges[i].value);
      const InputUse use = node.info()->input_uses[i];
      const bool needs_variable = IsWrite(use) || (use == InputUse::kReadVariable &&
                                                   node.inputs()[i].dtype() == DType::kResource);
      if (needs_variable && !IsVariable(input)) {
        throw InvalidArgument("Input ", i, " must come from a variable, and cannot be fed");
      }
      if (!needs_variable && IsHandle(input))
        throw Unimplemented("Input ", i, " cannot be a variable's handle");
      if (IsWrite(use)) device = program_.values[input].home;
    }
    const Condition condition = AllOf(edges);
    const Instruction& instruction =
        Emit(program_.NewInstruction(node.info(), device, std::move(inputs)), edges, condition);
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      if (IsWrite(instruction.use(i)))
        writes_[program_.values[instruction.inputs[i]].variable.get()].push_back(instruction.done);
    }
    return Outputs(instruction, condition);
  }

  static LoweredNode Outputs(const Instruction& instruction, const Condition& condition) {
    LoweredNode lowered{{}, {kNoValue, instruction.done, condition}};
    for (const ValueId output : instruction.outputs) {
      // A ref output is the variable of the first input, once it has been written.
      lowered.outputs.push_back(output != kNoValue
                                    ? Edge{output, kNoValue, condition}
                                    : Edge{instruction.inputs.at(0), instruction.done, condition});
    }
    return lowered;
  }

  const Device& host_;
  bool partial_;
  Program program_;
  Guards guards_{program_};
  std::unordered_map<Output, Edge, OutputHash> fed_;
  std::unordered_map<Output, Edge, OutputHash> predicates_;
  std::unordered_map<const Node*, LoweredNode> lowered_;
  std::unordered_map<const Variable*, std::vector<ValueId>> writes_;
  std::vector<ValueId> awaited_;  // by the targets
};

}  // namespace

Program Lower(const Signature& signature, std::span<Node* const> nodes,
              std::span<const Device* const> placement, const Device& host, bool partial) {
  Lowering lowering(host, partial);
  for (const Output& feed : signature.feeds) lowering.AddFeed(feed);
  for (size_t i = 0; i < nodes.size(); ++i) lowering.AddNode(*nodes[i], placement[i]);
  for (const Output& fetch : signature.fetches) lowering.AddFetch(fetch);
  for (Node* target : signature.targets) lowering.AddTarget(target);
  return lowering.Finish();
}

}  // namespace headrace
