#include <algorithm>
#include <utility>

#include "base/wire.h"
#include "compiler/program_fields.h"
#include "compiler/program_proto.h"
#include "devices/function_runner.h"
#include "graph/function_proto.h"
#include "graph/import.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

using namespace program_fields;

void Expect(bool condition, const char* what) {
  if (!condition) throw InvalidArgument("A partition is malformed: ", what);
}

class Decoder {
 public:
  explicit Decoder(std::span<const Device> devices) : devices_(devices) {}

  Program Run(std::string_view bytes) && {
    std::vector<int64_t> lent;
    for (WireReader reader(bytes); reader.Next();) {
      switch (reader.field()) {
        case program_def::kLibrary:
          library_ = DecodeFunctionLibrary(reader.Bytes(), budget_);
          break;
        case program_def::kLeaf: AddLeaf(reader.Bytes()); break;
        case program_def::kInstruction: AddInstruction(reader.Bytes()); break;
        case program_def::kFetch: AppendValues(reader, program_.fetches); break;
        case program_def::kLent: reader.AppendInts(lent); break;
        case program_def::kTarget: AppendValues(reader, program_.targets); break;
        default: break;
      }
    }
    Expect(loops_.empty(), "a loop has no end");
    for (const ValueId fetch : program_.fetches) Expect(HasData(fetch), "a fetch has no data");
    for (const ValueId target : program_.targets) Expect(HasData(target), "a target has no data");
    for (const int64_t fetch : lent) {
      Expect(fetch >= 0 && fetch < std::ssize(program_.fetches), "there is no such fetch to lend");
      program_.lent_fetches.push_back(static_cast<int>(fetch));
    }
    program_.is_stage = true;
    return std::move(program_);
  }

 private:
  struct Use {
    NodeDef def;
    std::string origin;
    Instruction operands;
  };
  struct Loop {
    std::vector<DType> variables;
    size_t body = 0;  // the number of its first value, or zero before the test
  };

  ValueId ValueNumbered(int64_t number) const {
    Expect(number >= 0 && number < std::ssize(numbered_), "a value is used before it is computed");
    return numbered_[number];
  }

  void AppendValues(const WireReader& reader, std::vector<ValueId>& values) const {
    std::vector<int64_t> numbers;
    reader.AppendInts(numbers);
    for (const int64_t number : numbers) values.push_back(ValueNumbered(number));
  }

  bool HasData(ValueId id) const {
    const Value& value = program_.values[id];
    return value.kind != Value::Kind::kVariable && value.facts.dtype != DType::kInvalid &&
           (id >= std::ssize(ended_) || !ended_[id]);
  }

  const Device& DeviceNamed(const std::string& text) const {
    const DeviceName name = DeviceName::Parse(text);
    for (const Device& device : devices_) {
      if (name.Matches(device.parsed_name())) return device;
    }
    throw InvalidArgument(devices_.front().parsed_name().Task().ToString(), " has no ", text);
  }

  Use ReadUse(std::string_view bytes) {
    Use use;
    for (WireReader reader(bytes); reader.Next();) {
      switch (reader.field()) {
        case node_use::kNode: use.def = DecodeNodeDef(reader.Bytes(), budget_); break;
        case node_use::kOrigin: use.origin = reader.Bytes(); break;
        case node_use::kInput: AppendValues(reader, use.operands.inputs); break;
        case node_use::kAfter: AppendValues(reader, use.operands.after); break;
        case node_use::kGuard: use.operands.guard = ValueNumbered(reader.Int()); break;
        default: break;
      }
    }
    return use;
  }

  std::shared_ptr<const NodeInfo> InfoOf(Use& use) const {
    constexpr std::string_view kLowered[] = {"_Read",    "_Branch",       "_AllOf",     "_AnyOf",
                                             "_Merge",   "_RequireTaken", "_LoopBegin", "_LoopTest",
                                             "_LoopEnd", "_Predicate"};
    if (std::ranges::count(kLowered, use.def.op) == 0) CheckOpsAreKnown({use.def}, library_);
    library_.Link(use.def.attrs);
    const OpDef& op = OpRegistry::Global().at(use.def.op);
    const std::vector<DType> types =
        DeclaredInputTypes(op, use.def.attrs, use.operands.inputs.size());
    return MakeNodeInfo(op, use.def.name, use.def.attrs, types, use.origin);
  }

  void AddLeaf(std::string_view bytes) {
    ValueId id = kNoValue;
    for (WireReader reader(bytes); reader.Next();) {
      const bool is_variable = id != kNoValue && program_.values[id].kind == Value::Kind::kVariable;
      if (id == kNoValue) {
        id = NewLeaf(reader);
      } else if (reader.field() == leaf_def::kReadFrom &&
                 program_.values[id].kind == Value::Kind::kFeed) {
        // Only for its name, which the error gives if the feed is absent.
        Value& feed = program_.values[id];
        feed.variable = std::make_shared<Variable>(std::string(reader.Bytes()), feed.facts.dtype);
      } else if (reader.field() == leaf_def::kReshapable && is_variable) {
        program_.values[id].reshapable = reader.Int() != 0;
      } else if (reader.field() == leaf_def::kAsHandle && is_variable && reader.Int() != 0) {
        id = program_.AddHandleTo(id);
      }
    }
    Expect(id != kNoValue, "a value has no kind");
    numbered_.push_back(id);
  }

  ValueId NewLeaf(const WireReader& reader) {
    if (reader.field() == leaf_def::kFeed) {
      const DType dtype = BaseType(DTypeFromEnum(reader.Int()));
      return program_.feeds.emplace_back(program_.AddValue(dtype, Value::Kind::kFeed));
    }
    if (reader.field() == leaf_def::kConstant)
      return program_.AddConstant(DecodeTensor(reader.Bytes(), budget_));
    Expect(reader.field() == leaf_def::kVariable, "a value has no kind");
    Use use = ReadUse(reader.Bytes());
    const std::shared_ptr<const NodeInfo> declaration = InfoOf(use);
    Expect(declaration->is(Trait::kVariable), "a variable's node is of another op");
    return program_.AddVariable(declaration, DeviceNamed(use.def.device), false);
  }

  void CheckOperands(const Instruction& instruction) const {
    const NodeInfo& node = *instruction.node;
    const std::vector<DType> types =
        DeclaredInputTypes(*node.op, node.attrs, instruction.inputs.size());
    for (int i = 0; i < std::ssize(types); ++i) {
      const Value& input = program_.values[instruction.inputs[i]];
      const bool names_variable = input.kind == Value::Kind::kVariable;
      if (node.op->name() == "_Read") {
        Expect(names_variable && input.variable->dtype() == types[i], "a read has no variable");
      } else if (IsWrite(instruction.use(i))) {
        Expect(names_variable && input.facts.dtype == types[i], "a write has no variable");
      } else {
        Expect(HasData(instruction.inputs[i]), "an input has no data");
        Expect(input.facts.dtype == BaseType(types[i]) || IsCaptured(node, i) ||
                   (instruction.use(i) == InputUse::kReadVariable && types[i] == DType::kResource),
               "an input has another dtype than its op takes");
      }
    }
    const ValueId guard = instruction.guard;
    Expect(
        guard == kNoValue || (HasData(guard) && program_.values[guard].facts.dtype == DType::kBool),
        "a guard is not a bool");
  }

  void MarkLoop(Instruction& instruction) {
    const std::string& op = instruction.node->op->name();
    if (op == "_LoopBegin") {
      instruction.marker = Marker::kLoopBegin;
      loops_.push_back({instruction.node->output_types});
      return;
    }
    if (op != "_LoopTest" && op != "_LoopEnd") return;
    const bool ends = op == "_LoopEnd";
    Expect(!loops_.empty() && (loops_.back().body > 0) == ends && instruction.guard == kNoValue,
           "the parts of a loop are out of order");
    instruction.marker = ends ? Marker::kLoopEnd : Marker::kLoopTest;
    if (!ends) {
      loops_.back().body = program_.values.size();
      return;
    }
    Expect(instruction.node->attr("T").AsTypes() == loops_.back().variables,
           "a loop ends with other variables than it began with");
    ended_.resize(loops_.back().body);
    ended_.resize(program_.values.size(), true);
    loops_.pop_back();
  }

  void AddInstruction(std::string_view bytes) {
    Use use = ReadUse(bytes);
    const std::shared_ptr<const NodeInfo> node = InfoOf(use);
    budget_.Spend(node->output_types.size(), sizeof(Value));
    Instruction instruction =
        program_.NewInstruction(node, &DeviceNamed(use.def.device), use.operands.inputs);
    instruction.guard = use.operands.guard;
    instruction.after = use.operands.after;
    CheckOperands(instruction);
    Expect(node->is(Trait::kStateful) || std::ranges::count(instruction.outputs, kNoValue) == 0,
           "an op that changes nothing gives a ref");
    MarkLoop(instruction);
    if (use.def.op == "StackPushV2") instruction.outputs[0] = kNoValue;  // as Lower has it
    if (use.def.op == "_Read")
      program_.values[instruction.outputs[0]].variable =
          program_.values[instruction.inputs[0]].variable;
    std::ranges::remove_copy(instruction.outputs, std::back_inserter(numbered_), kNoValue);
    numbered_.push_back(instruction.done);
    program_.code.push_back(std::move(instruction));
  }

  std::span<const Device> devices_;
  Program program_;
  DecodeBudget budget_;
  FunctionLibrary library_;
  std::vector<ValueId> numbered_;
  std::vector<Loop> loops_;  // that are open
  std::vector<bool> ended_;  // the values of the bodies of those that are not
};

}  // namespace

Program DecodeProgram(std::string_view bytes, std::span<const Device> devices) {
  return Decoder(devices).Run(bytes);
}

}  // namespace headrace
