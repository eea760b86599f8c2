#include "base/wire.h"
#include "compiler/program_fields.h"
#include "compiler/program_proto.h"
#include "graph/function_proto.h"

namespace headrace {
namespace {

using namespace program_fields;

class Encoder {
 public:
  explicit Encoder(const Program& program)
      : program_(program), numbers_(program.values.size(), kNoValue) {}

  std::string Run() && {
    for (const ValueId feed : program_.feeds) AddLeaf(feed);
    for (ValueId id = 0; id < std::ssize(program_.values); ++id) {
      const Value& value = program_.values[id];
      if (value.is_constant() || value.kind == Value::Kind::kVariable) AddLeaf(id);
    }
    for (const Instruction& instruction : program_.code) AddInstruction(instruction);
    writer_.Ints(program_def::kFetch, Numbers(program_.fetches))
        .Ints(program_def::kTarget, Numbers(program_.targets))
        .Ints(program_def::kLent, program_.lent_fetches);
    return WireWriter().Bytes(program_def::kLibrary, EncodeFunctionLibrary(library_)).Finish() +
           writer_.Finish();
  }

 private:
  std::vector<ValueId> Numbers(std::vector<ValueId> values) const {
    for (ValueId& value : values) value = numbers_[value];
    return values;
  }

  WireWriter Use(const NodeInfo& node, const Device& device) {
    const DeviceName& name = device.parsed_name();
    NodeDef def{node.name,
                node.op->name(),
                {},
                node.attrs,
                DeviceName{.type = name.type, .index = name.index}.ToString()};
    library_.Adopt(def.attrs);
    WireWriter writer;
    writer.Bytes(node_use::kNode, EncodeNodeDef(def)).Bytes(node_use::kOrigin, node.origin);
    return writer;
  }

  void AddLeaf(ValueId id) {
    const Value& value = program_.values[id];
    WireWriter leaf;
    if (value.kind == Value::Kind::kFeed) {
      leaf.Int(leaf_def::kFeed, static_cast<int>(value.facts.dtype));
      if (value.variable) leaf.Bytes(leaf_def::kReadFrom, value.variable->name());
    } else if (value.declaration != nullptr) {
      leaf.Bytes(leaf_def::kVariable, Use(*value.declaration, *value.home).Finish())
          .Int(leaf_def::kReshapable, value.reshapable)
          .Int(leaf_def::kAsHandle, value.is_constant());
    } else {
      leaf.Bytes(leaf_def::kConstant, EncodeTensor(value.tensor));
    }
    writer_.Bytes(program_def::kLeaf, leaf.Finish());
    numbers_[id] = next_++;
  }

  void AddInstruction(const Instruction& instruction) {
    WireWriter use = Use(*instruction.node, *instruction.device);
    use.Ints(node_use::kInput, Numbers(instruction.inputs))
        .Ints(node_use::kAfter, Numbers(instruction.after));
    if (instruction.guard != kNoValue) use.Int(node_use::kGuard, numbers_[instruction.guard]);
    for (const ValueId output : instruction.outputs) {
      if (output != kNoValue) numbers_[output] = next_++;
    }
    numbers_[instruction.done] = next_++;
    writer_.Bytes(program_def::kInstruction, use.Finish());
  }

  const Program& program_;
  std::vector<ValueId> numbers_;
  ValueId next_ = 0;
  FunctionLibrary library_;
  WireWriter writer_;
};

}  // namespace

std::string EncodeProgram(const Program& program) { return Encoder(program).Run(); }

}  // namespace headrace
