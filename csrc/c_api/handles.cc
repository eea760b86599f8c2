#include "c_api/handles.h"

namespace headrace {

void ThrowNull(const char* expected) {
  throw InvalidArgument("Expected ", expected, ", but got NULL");
}

Node* ToNode(const TF_Operation* oper) {
  if (oper == nullptr) ThrowNull("an operation");
  return reinterpret_cast<Node*>(const_cast<TF_Operation*>(oper));
}

Output ToOutput(TF_Output output) { return ToNode(output.oper)->output(output.index); }

std::vector<Output> ToOutputs(const TF_Output* outputs, int count) {
  std::vector<Output> converted;
  for (const TF_Output output : ToSpan(outputs, count)) converted.push_back(ToOutput(output));
  return converted;
}

Shape ToShape(const int64_t* dims, int num_dims) {
  return num_dims == -1 ? Shape::Unknown() : Shape(Dims(ToSpan(dims, num_dims)));
}

Node* ToNode(const Graph& graph, const TF_Operation* oper) {
  Node* node = ToNode(oper);
  if (&node->graph() != &graph) throw InvalidArgument("The operation belongs to another graph");
  return node;
}

Output ToOutput(const Graph& graph, TF_Output output) {
  return ToNode(graph, output.oper)->output(output.index);
}

std::vector<Output> ToOutputs(const Graph& graph, const TF_Output* outputs, int count) {
  for (const TF_Output output : ToSpan(outputs, count)) ToNode(graph, output.oper);
  return ToOutputs(outputs, count);
}

}  // namespace headrace
