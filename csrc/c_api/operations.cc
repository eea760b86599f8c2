// An operation's names and edges.
#include "c_api/handles.h"
#include "graph/node_def.h"

using namespace headrace;

namespace {

constexpr auto kToHandle = [](auto item) { return ToHandle(item); };

int ListLength(const Node& node, const std::vector<ArgDef>& args, std::string_view name) {
  for (const ArgDef& arg : args) {
    if (arg.name == name) return arg.Count(node.attrs());
  }
  throw InvalidArgument("The op ", node.type(), " has no such argument as '", name, "'");
}

}  // namespace

const char* TF_OperationName(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return node.name().c_str(); });
}

const char* TF_OperationOpType(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return node.type().c_str(); });
}

const char* TF_OperationDevice(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return node.device().c_str(); });
}

void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* node_def, TF_Status* status) {
  WithNode(oper, status, [&](Node& node) { FillBuffer(node_def, EncodeNodeDef(ToNodeDef(node))); });
}

int TF_OperationNumInputs(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return static_cast<int>(node.inputs().size()); });
}

TF_Output TF_OperationInput(TF_Input input) {
  return WithNode(input.oper, nullptr,
                  [&](Node& node) { return ToHandle(node.inputs().at(input.index)); });
}

void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int max_inputs) {
  WithNode(oper, nullptr,
           [&](Node& node) { CopyOut(node.inputs(), inputs, max_inputs, kToHandle); });
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return WithNode(input.oper, nullptr, [&](Node& node) {
    const DType given = node.inputs().at(input.index).dtype();
    int end = 0;
    for (const ArgDef& arg : node.op().inputs()) {
      end += arg.Count(node.attrs());
      if (input.index < end) return ToHandle(arg.is_ref ? given : BaseType(given));
    }
    return ToHandle(given);
  });
}

int TF_OperationInputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status) {
  int length = -1;
  WithNode(oper, status,
           [&](Node& node) { length = ListLength(node, node.op().inputs(), ToText(arg_name)); });
  return length;
}

int TF_OperationNumOutputs(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return node.num_outputs(); });
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return WithNode(output.oper, nullptr,
                  [&](Node& node) { return ToHandle(node.output(output.index).dtype()); });
}

int TF_OperationOutputListLength(TF_Operation* oper, const char* arg_name, TF_Status* status) {
  int length = -1;
  WithNode(oper, status,
           [&](Node& node) { length = ListLength(node, node.op().outputs(), ToText(arg_name)); });
  return length;
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int max_consumers) {
  return WithNode(output.oper, nullptr, [&](Node& node) {
    return CopyOut(node.consumers(output.index), consumers, max_consumers, kToHandle);
  });
}

int TF_OperationNumControlInputs(TF_Operation* oper) {
  return TF_OperationGetControlInputs(oper, nullptr, 0);
}

int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** inputs, int max_inputs) {
  return WithNode(oper, nullptr, [&](Node& node) {
    return CopyOut(node.control_inputs(), inputs, max_inputs, kToHandle);
  });
}

int TF_OperationNumControlOutputs(TF_Operation* oper) {
  return TF_OperationGetControlOutputs(oper, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** outputs, int max_outputs) {
  return WithNode(oper, nullptr, [&](Node& node) {
    return CopyOut(node.control_outputs(), outputs, max_outputs, kToHandle);
  });
}
