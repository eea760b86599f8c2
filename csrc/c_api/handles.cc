#include "c_api/handles.h"

namespace headrace {

Node* ToNode(const TF_Operation* oper) {
  if (oper == nullptr) throw InvalidArgument("Expected an operation, but got NULL");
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

}  // namespace headrace
