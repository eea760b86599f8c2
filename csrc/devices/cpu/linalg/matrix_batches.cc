#include "devices/cpu/linalg/matrix_batches.h"

#include <algorithm>
#include <string>

#include "devices/cpu/loops.h"
#include "graph/op_registry.h"

namespace headrace::linalg {
namespace {

// How the items of one input or output reach a solver.
class Items {
 public:
  Items(const TensorType& type, int batch_rank, bool is_output)
      : wide_(kComplexTypes.contains(type.dtype) ? DType::kComplex128 : DType::kFloat64) {
    if (type.shape.rank() >= batch_rank) {
      const Shape item = type.shape.Slice(batch_rank);
      columns_ = item.rank() == 2 ? item.dim(1) : 1;
      rows_ = item.rank() > 0 ? item.dim(0) : std::min<int64_t>(type.shape.num_elements(), 1);
    }
    step_ = rows_ * columns_ * static_cast<int64_t>(SizeOf(type.dtype));
    if (type.dtype != wide_) {
      cast_ =
          (is_output ? FindLoop("Cast", wide_, type.dtype) : FindLoop("Cast", type.dtype, wide_))
              .loop;
    }
  }

  // Room for one converted item, if it needs converting.
  Tensor NewBuffer() const { return cast_ ? Tensor(wide_, {rows_, columns_}) : Tensor(); }

  Problem::Operand Locate(const void* tensor, int64_t item, const Tensor& buffer) const {
    return {cast_ ? buffer.data() : At(tensor, item), rows_, columns_};
  }
  void Widen(const void* tensor, int64_t item, const Tensor& buffer) const {
    if (cast_) cast_(buffer.data(), At(tensor, item), nullptr, nullptr, rows_ * columns_);
  }
  void Narrow(const Tensor& buffer, void* tensor, int64_t item) const {
    if (cast_) cast_(At(tensor, item), buffer.data(), nullptr, nullptr, rows_ * columns_);
  }

 private:
  void* At(const void* tensor, int64_t item) const {
    return static_cast<char*>(const_cast<void*>(tensor)) + item * step_;
  }

  DType wide_;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  int64_t step_ = 0;  // in bytes
  simd::Loop cast_ = nullptr;
};

std::vector<Tensor> NewBuffers(const std::vector<Items>& operands) {
  std::vector<Tensor> buffers;
  buffers.reserve(operands.size());
  for (const Items& operand : operands) buffers.push_back(operand.NewBuffer());
  return buffers;
}

}  // namespace

Kernel BindBatches(BindContext& b, Solver solve) {
  const Shape& matrices = b.input_shape(0);
  const Shape batch = matrices.Slice(0, -2);
  std::vector<Items> inputs;
  std::vector<Items> outputs;
  inputs.reserve(b.num_inputs());
  outputs.reserve(b.num_outputs());
  for (int i = 0; i < b.num_inputs(); ++i) inputs.emplace_back(b.input(i), batch.rank(), false);
  for (int i = 0; i < b.num_outputs(); ++i) outputs.emplace_back(b.output(i), batch.rank(), true);
  const auto rows = static_cast<double>(matrices.dim(-2));
  const auto columns = static_cast<double>(matrices.dim(-1));
  const double nanos = 300 + rows * columns * std::min(rows, columns);

  return [=, node = b.shared_node(), count = batch.num_elements()](KernelContext& k) {
    k.pool().ParallelRanges(count, nanos, [&](int64_t begin, int64_t end) {
      const std::vector<Tensor> read = NewBuffers(inputs);
      const std::vector<Tensor> written = NewBuffers(outputs);
      Problem problem = {node.get()};
      problem.inputs.resize(inputs.size());
      problem.outputs.resize(outputs.size());
      for (int64_t item = begin; item < end; ++item) {
        for (int i = 0; i < std::ssize(inputs); ++i) {
          inputs[i].Widen(k.input(i), item, read[i]);
          problem.inputs[i] = inputs[i].Locate(k.input(i), item, read[i]);
        }
        for (int i = 0; i < std::ssize(outputs); ++i) {
          problem.outputs[i] = outputs[i].Locate(k.output(i), item, written[i]);
        }
        solve(problem);
        for (int i = 0; i < std::ssize(outputs); ++i) {
          outputs[i].Narrow(written[i], k.output(i), item);
        }
      }
    });
  };
}

void AddKernel(KernelRegistry& kernels, std::string_view op, DTypeSet dtypes, Binder bind) {
  kernels.Add(op, dtypes, bind);
  const std::string old_name = StrCat("Batch", op);
  if (OpRegistry::Global().Find(old_name)) kernels.Add(old_name, dtypes, bind);
}

}  // namespace headrace::linalg
