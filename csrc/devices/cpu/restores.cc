// Kernels that read checkpoints. compiler/restore_in_place.cc explains the two internal ones.
#include <utility>

#include "devices/kernel_registry.h"
#include "devices/variable.h"
#include "io/find_checkpoint.h"

namespace headrace {
namespace {

// Older graphs have a restore op for each variable, which must not each hold the files open.
std::shared_ptr<const Checkpoint> OpenShared(const std::string& prefix) {
  thread_local std::weak_ptr<const Checkpoint> last;
  std::shared_ptr<const Checkpoint> checkpoint = last.lock();
  if (!checkpoint || checkpoint->prefix() != prefix || !checkpoint->IsCurrent())
    last = checkpoint = OpenCheckpoint(prefix);
  return checkpoint;
}

// The inputs are a prefix, names and perhaps slices.
std::vector<StoredTensor> Locate(const KernelContext& k, const std::vector<DType>& dtypes,
                                 bool has_slices) {
  const std::shared_ptr<const Checkpoint> checkpoint = OpenShared(*k.input<std::string>(0));
  std::vector<StoredTensor> tensors;
  for (size_t i = 0; i < dtypes.size(); ++i) {
    const std::string& name = k.input<std::string>(1)[i];
    const auto slice = has_slices ? TensorSlice::Parse(k.input<std::string>(2)[i]) : std::nullopt;
    const DType stored = tensors.emplace_back(checkpoint, name, slice).type().dtype;
    if (stored != dtypes[i]) {
      throw InvalidArgument("tensor_name = ", name, "; expected dtype ", dtypes[i],
                            ", but checkpoint ", checkpoint->prefix(), " has ", stored);
    }
  }
  return tensors;
}

Kernel BindRestore(BindContext& b) {
  return [dtypes = b.node().output_types, has_slices = b.num_inputs() > 2](KernelContext& k) {
    const std::vector<StoredTensor> tensors = Locate(k, dtypes, has_slices);
    for (int i = 0; i < std::ssize(tensors); ++i) k.SetOutput(i, tensors[i].Read(k.pool()));
  };
}

// A stored tensor that is known to be whole, on its way to a variable.
class PendingValue : public Resource {
 public:
  // Without memory to reuse, reading at once takes no more room and spares a second pass.
  PendingValue(StoredTensor stored, const Variable& variable, bool keep_shape, ThreadPool& pool)
      : stored_(std::move(stored)), keep_shape_(keep_shape) {
    if (FitsMemoryOf(variable)) {
      stored_.Verify(pool);
    } else {
      value_ = stored_.Read(pool);
    }
  }

  void MoveTo(Variable& variable, ThreadPool& pool) {
    if (!value_.present() && FitsMemoryOf(variable)) {
      const Variable::Update update(variable, stored_.type().dtype, true);
      update.ExpectShape(stored_.type().shape, "the stored tensor");
      stored_.ReadInto(update.data(), pool);
    } else {
      variable.Adopt(value_.present() ? value_ : stored_.Read(pool), keep_shape_);
    }
  }

 private:
  bool FitsMemoryOf(const Variable& variable) const {
    return IsPlain(variable.dtype()) && variable.value().type() == stored_.type();
  }

  StoredTensor stored_;
  bool keep_shape_;
  Tensor value_;
};

Kernel BindPrepare(BindContext& b) {
  std::vector<std::shared_ptr<Variable>> variables;  // null for an ordinary output
  for (const int64_t input : b.attr("variable_inputs").AsInts())
    variables.push_back(input < 0 ? nullptr : b.variable(static_cast<int>(input)));
  return [variables, dtypes = b.attr("dtypes").AsTypes(),
          keep_shapes = b.attr("keep_shapes").AsBools()](KernelContext& k) {
    std::vector<StoredTensor> tensors = Locate(k, dtypes, true);
    for (size_t i = 0; i < tensors.size(); ++i) {
      try {
        if (variables[i]) variables[i]->CheckAssignable(tensors[i].type(), keep_shapes[i]);
      } catch (const Error& error) {
        throw InvalidArgument("Tensor '", k.input<std::string>(1)[i], "' does not fit variable ",
                              variables[i]->name(), ": ", error.message());
      }
    }
    for (int i = 0; i < std::ssize(tensors); ++i) {
      if (!variables[i]) {
        k.SetOutput(i, tensors[i].Read(k.pool()));
        continue;
      }
      Tensor handle(DType::kVariant, {});
      *handle.data<Handle>() = std::make_shared<PendingValue>(std::move(tensors[i]), *variables[i],
                                                              keep_shapes[i], k.pool());
      k.SetOutput(i, std::move(handle));
    }
  };
}

Kernel BindFinish(BindContext& b) {
  return [variable = b.variable(0)](KernelContext& k) {
    static_cast<PendingValue&>(**k.input<Handle>(1)).MoveTo(*variable, k.pool());
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"RestoreV2", "Restore", "RestoreSlice"})
    kernels.Add(op, kAllTypes, BindRestore);
  kernels.Add("_PrepareRestore", kAllTypes, BindPrepare);
  kernels.Add("_FinishRestore", kAllTypes, BindFinish);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
