// Kernels of the queue ops. Those that may have to wait file a request and poll it.
#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/state/queue.h"
#include "devices/cpu/state/shared_handles.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

using Request = Queue::Request;

constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();

// The attributes give the components that follow those of `components`.
Kernel OutputQueue(const BindContext& b, std::unique_ptr<QueueOrder> order,
                   std::vector<TensorType> components = {}) {
  const std::vector<DType>& dtypes = b.attr("component_types").AsTypes();
  const std::vector<Shape>& shapes = b.attr("shapes").AsShapes();
  for (size_t i = 0; i < dtypes.size(); ++i) {
    components.push_back({dtypes[i], shapes.empty() ? Shape::Unknown() : shapes[i]});
  }
  const int64_t asked = b.attr("capacity").AsInt();
  const int64_t capacity = asked < 0 ? kMaxSize : std::min(asked, kMaxSize);
  const auto fresh =
      std::make_shared<Queue>(b.node().name, std::move(components), capacity, std::move(order));
  const auto queue =
      b.device().resources().FindOrCreate<Queue>(b.node(), [&]() -> Handle { return fresh; });
  if (queue->Describe() != fresh->Describe()) {
    throw InvalidArgument("The shared queue '", queue->name(), "' is ", queue->Describe(), ", not ",
                          fresh->Describe());
  }
  return OutputHandle(b, queue);
}

Kernel BindFifoQueue(BindContext& b) { return OutputQueue(b, ArrivalOrder()); }

Kernel BindShuffleQueue(BindContext& b) {
  const int64_t reserve = b.attr("min_after_dequeue").AsInt();
  const int64_t capacity = b.attr("capacity").AsInt();
  if (reserve < 0 || (capacity >= 0 && reserve >= capacity)) {
    throw InvalidArgument("min_after_dequeue must be from 0 to less than the capacity, ", capacity,
                          ", but is ", reserve);
  }
  return OutputQueue(b, RandomOrder(SeededGenerator(b.node()), reserve));
}

Kernel BindPriorityQueue(BindContext& b) {
  return OutputQueue(b, PriorityOrder(), {{DType::kInt64, Shape()}});
}

HandleInput<Queue> QueueInput(const BindContext& b) { return {b, "queue"}; }

// The queue, once it is known to hold elements of these types.
std::shared_ptr<Queue> Holding(std::shared_ptr<Queue> queue, const std::vector<TensorType>& types) {
  const auto fits = [](const TensorType& a, const TensorType& b) {
    return a.dtype == b.dtype && a.shape.IsCompatibleWith(b.shape);
  };
  if (!std::ranges::equal(queue->components(), types, fits)) {
    throw InvalidArgument("Queue '", queue->name(), "' holds elements of (",
                          StrJoin(queue->components(), ", "), "), not (", StrJoin(types, ", "),
                          ")");
  }
  return queue;
}

void RefuseTimeout(const BindContext& b) {
  if (b.attr("timeout_ms").AsInt() != -1) {
    throw InvalidArgument("timeout_ms is not supported: give the run a timeout instead");
  }
}

void AwaitWrite(KernelContext& k, std::shared_ptr<Queue> queue, Request::Kind kind,
                ElementList elements) {
  k.Await([request = std::make_shared<Request>(std::move(queue), kind, std::move(elements), 0,
                                               k.waker())](KernelContext&) {
    return request->Finished();
  });
}

Kernel Enqueue(const BindContext& b, bool batched) {
  RefuseTimeout(b);
  std::vector<TensorType> inputs;
  std::vector<TensorType> element;
  for (int i = 1; i < b.num_inputs(); ++i) {
    inputs.push_back(b.input(i));
    element.push_back({b.input(i).dtype, b.input_shape(i).Slice(batched ? 1 : 0)});
  }
  return [queue_of = QueueInput(b), inputs, element,
          count = batched ? b.input_shape(1).dim(0) : 1](KernelContext& k) {
    auto queue = Holding(queue_of(k), element);
    std::vector<Tensor> values;
    values.reserve(inputs.size());
    for (const TensorType& type : inputs) {
      values.push_back(Tensor::CopyOf(type, k.input(static_cast<int>(values.size()) + 1)));
    }
    AwaitWrite(k, std::move(queue), Request::Kind::kEnqueue, {{element, std::move(values)}, count});
  };
}

void Deliver(KernelContext& k, const Queue& queue, const ElementList& elements, bool batched) {
  const std::vector<TensorType>& types = batched ? queue.components() : elements.front_types();
  const Shape batch = batched ? Shape{elements.size()} : Shape();
  for (int i = 0; std::cmp_less(i, types.size()); ++i) {
    k.SetOutput(
        i, elements.Join(i, batch, {types[i].dtype, elements.BoundingShape(i, types[i].shape)}));
  }
}

Kernel Dequeue(const BindContext& b, Request::Kind kind, bool batched) {
  RefuseTimeout(b);
  std::vector<TensorType> element;
  for (const DType dtype : b.node().output_types) element.push_back({dtype, Shape::Unknown()});
  return [queue_of = QueueInput(b), element, kind, batched](KernelContext& k) {
    auto queue = Holding(queue_of(k), element);
    const int64_t count = batched ? *k.input<int32_t>(1) : 1;
    if (count < 0) throw InvalidArgument("Cannot dequeue ", count, " elements");
    if (batched && !queue->components().back().shape.has_rank()) {
      throw InvalidArgument("Queue '", queue->name(), "' needs shapes to dequeue a batch");
    }
    auto request = std::make_shared<Request>(queue, kind, ElementList(), count, k.waker());
    k.Await([queue, request = std::move(request), batched](KernelContext& resumed) {
      if (!request->Finished()) return false;
      Deliver(resumed, *queue, request->elements(), batched);
      request->MarkDelivered();
      return true;
    });
  };
}

Kernel BindClose(BindContext& b) {
  if (b.attr("cancel_pending_enqueues").AsBool()) {
    return [queue_of = QueueInput(b)](KernelContext& k) { queue_of(k)->CloseAndCancel(); };
  }
  return [queue_of = QueueInput(b)](KernelContext& k) {
    AwaitWrite(k, queue_of(k), Request::Kind::kClose, {});
  };
}

// Elements that a cancelled dequeue returns can take a queue past its capacity.
Kernel BindSize(BindContext& b) {
  return [queue_of = QueueInput(b)](KernelContext& k) {
    *k.output<int32_t>(0) = static_cast<int32_t>(std::min(queue_of(k)->size(), kMaxSize));
  };
}

Kernel BindIsClosed(BindContext& b) {
  return [queue_of = QueueInput(b)](KernelContext& k) {
    *k.output<bool>(0) = queue_of(k)->is_closed();
  };
}

void AddKernels(KernelRegistry& kernels) {
  using enum Request::Kind;
  for (const std::string version : {"", "V2"}) {
    kernels.Add("FIFOQueue" + version, kAllTypes, BindFifoQueue);
    kernels.Add("PaddingFIFOQueue" + version, kAllTypes, BindFifoQueue);
    kernels.Add("RandomShuffleQueue" + version, kAllTypes, BindShuffleQueue);
    kernels.Add("PriorityQueue" + version, kAllTypes, BindPriorityQueue);
    kernels.Add("QueueEnqueue" + version, kAllTypes,
                [](BindContext& b) { return Enqueue(b, false); });
    kernels.Add("QueueEnqueueMany" + version, kAllTypes,
                [](BindContext& b) { return Enqueue(b, true); });
    kernels.Add("QueueDequeue" + version, kAllTypes,
                [](BindContext& b) { return Dequeue(b, kDequeue, false); });
    kernels.Add("QueueDequeueMany" + version, kAllTypes,
                [](BindContext& b) { return Dequeue(b, kDequeue, true); });
    kernels.Add("QueueDequeueUpTo" + version, kAllTypes,
                [](BindContext& b) { return Dequeue(b, kDequeueUpTo, true); });
    kernels.Add("QueueClose" + version, kAllTypes, BindClose);
    kernels.Add("QueueSize" + version, kAllTypes, BindSize);
    kernels.Add("QueueIsClosed" + version, kAllTypes, BindIsClosed);
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
