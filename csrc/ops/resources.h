// What the ops of a session's resources have in common. A handle is a `resource` or, for the first
// version of an op, two strings.
#pragma once

#include <string>
#include <string_view>

#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {

inline Shape HandleShapeOf(DType dtype) { return dtype == DType::kResource ? Shape() : Shape{2}; }

inline std::string HandleArg(std::string_view name, bool is_resource) {
  return StrCat(name, is_resource ? ": resource" : ": string");
}

// An op that names a resource by its attributes.
inline OpDef& AddResourceOp(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Is(Trait::kStateful)
      .NotDifferentiable();
}

// For an op whose one output is a handle.
inline void NewHandleShape(ShapeContext& c) {
  c.set_output(0, HandleShapeOf(c.node().output_types[0]));
}

// For an op that takes a handle and then scalars, and gives scalars.
inline void HandleAndScalarShapes(ShapeContext& c) {
  c.input(0).Merge(HandleShapeOf(c.input_dtype(0)));
  for (int i = 1; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  ScalarShapes(c);
}

}  // namespace headrace
