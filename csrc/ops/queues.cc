// Queues, which pass tensors from one run to another. An element is a tuple of components.
// The first version of each op names its queue by two strings, and the second by a resource.
#include <string>
#include <utility>
#include <vector>

#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "ops/resources.h"

namespace headrace {
namespace {

// The attributes give the components that follow those of `components`.
void SetQueue(ShapeContext& c, bool pads, std::vector<TensorType> components = {}) {
  const std::vector<DType>& dtypes = c.attr("component_types").AsTypes();
  const std::vector<Shape>& shapes = c.attr("shapes").AsShapes();
  if ((pads || !shapes.empty()) && shapes.size() != dtypes.size()) {
    throw InvalidArgument("The queue has ", dtypes.size(), " dtypes but ", shapes.size(),
                          " shapes");
  }
  for (const Shape& shape : shapes) {
    if (pads ? !shape.has_rank() : !shape.is_known()) {
      throw InvalidArgument("The shapes of this queue must ",
                            pads ? "have a rank" : "be fully known", ", got ", shape);
    }
  }
  for (size_t i = 0; i < dtypes.size(); ++i) {
    components.push_back({dtypes[i], shapes.empty() ? Shape::Unknown() : shapes[i]});
  }
  NewHandleShape(c);
  c.set_output_contents(0, std::move(components));
}

void QueueShape(ShapeContext& c) { SetQueue(c, false); }
void PaddingQueueShape(ShapeContext& c) { SetQueue(c, true); }
void PriorityQueueShape(ShapeContext& c) { SetQueue(c, false, {{DType::kInt64, Shape()}}); }

// The kernels check the components against the queue that the handle turns out to name.
void HandleShape(ShapeContext& c) {
  c.input(0).Merge(HandleShapeOf(c.input_dtype(0)));
  ScalarShapes(c);
}

void EnqueueManyShape(ShapeContext& c) {
  HandleShape(c);
  int64_t count = kUnknownDim;
  for (int i = 1; i < c.num_inputs(); ++i) {
    count = MergeDims(count, c.input(i).WithRankAtLeast(1).dim(0));
  }
}

void SetDequeuedShapes(ShapeContext& c, const Shape& batch) {
  c.input(0).Merge(HandleShapeOf(c.input_dtype(0)));
  const std::vector<TensorType>& components = c.input_facts(0).contents;
  if (std::cmp_not_equal(components.size(), c.num_outputs())) return;
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, batch.Concat(components[i].shape));
}

void DequeueShape(ShapeContext& c) { SetDequeuedShapes(c, {}); }

void DequeueManyShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  const std::optional<int64_t> count = c.input_int(1);
  if (count && *count < 0) throw InvalidArgument("Cannot dequeue ", *count, " elements");
  SetDequeuedShapes(c, {count.value_or(kUnknownDim)});
}

void DequeueUpToShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  SetDequeuedShapes(c, {kUnknownDim});
}

std::string HandleOf(std::string_view op) { return HandleArg("handle", op.ends_with("V2")); }

OpDef& AddQueueOp(OpRegistry& ops, std::string_view name, Trait trait, ShapeFn shape) {
  return ops.Add(name).Input(HandleOf(name)).Is(trait).Infer(shape).NotDifferentiable();
}

void AddEnqueue(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  AddQueueOp(ops, name, Trait::kBlocking, shape)
      .Input("components: Tcomponents")
      .Attr("Tcomponents: list(type) >= 1")
      .Attr("timeout_ms: int = -1");
}

OpDef& AddDequeue(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return AddQueueOp(ops, name, Trait::kBlocking, shape)
      .Output("components: component_types")
      .Attr("component_types: list(type) >= 1")
      .Attr("timeout_ms: int = -1");
}

OpDef& AddQueue(OpRegistry& ops, std::string_view name, ShapeFn shape,
                std::string_view types = "component_types: list(type) >= 1") {
  return AddResourceOp(ops, name)
      .Output(HandleOf(name))
      .Attr(types)
      .Attr("shapes: list(shape) >= 0 = []")
      .Attr("capacity: int = -1")
      .Infer(shape);
}

void DefineVersion(OpRegistry& ops, const std::string& version) {
  AddQueue(ops, "FIFOQueue" + version, QueueShape);
  AddQueue(ops, "PaddingFIFOQueue" + version, PaddingQueueShape);
  AddQueue(ops, "PriorityQueue" + version, PriorityQueueShape,
           "component_types: list(type) >= 0 = []");
  AddQueue(ops, "RandomShuffleQueue" + version, QueueShape)
      .Attr("min_after_dequeue: int = 0")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0");
  AddEnqueue(ops, "QueueEnqueue" + version, HandleShape);
  AddEnqueue(ops, "QueueEnqueueMany" + version, EnqueueManyShape);
  AddDequeue(ops, "QueueDequeue" + version, DequeueShape);
  AddDequeue(ops, "QueueDequeueMany" + version, DequeueManyShape).Input("n: int32");
  AddDequeue(ops, "QueueDequeueUpTo" + version, DequeueUpToShape).Input("n: int32");
  AddQueueOp(ops, "QueueClose" + version, Trait::kBlocking, HandleShape)
      .Attr("cancel_pending_enqueues: bool = false");
  AddQueueOp(ops, "QueueSize" + version, Trait::kStateful, HandleShape).Output("size: int32");
  AddQueueOp(ops, "QueueIsClosed" + version, Trait::kStateful, HandleShape)
      .Output("is_closed: bool");
}

void DefineOps(OpRegistry& ops) {
  DefineVersion(ops, "");
  DefineVersion(ops, "V2");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
