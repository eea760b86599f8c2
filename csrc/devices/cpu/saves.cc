// Kernels that write checkpoints, and name their shards.
#include "base/files.h"
#include "devices/kernel_registry.h"
#include "io/bundle.h"
#include "io/v1_checkpoint.h"

namespace headrace {
namespace {

// The inputs are a path, names, perhaps slices, and from `first` on the tensors.
class SavedInputs {
 public:
  SavedInputs(const BindContext& b, int first) : first_(first) {
    for (int i = first; i < b.num_inputs(); ++i) {
      const DType dtype = types_.emplace_back(b.input(i)).dtype;
      if (!IsPlain(dtype) && dtype != DType::kString)
        throw Unimplemented("A tensor of ", dtype, " cannot be saved");
    }
  }

  std::vector<SavedTensor> Get(const KernelContext& k) const {
    std::vector<SavedTensor> tensors;
    for (int i = 0; i < std::ssize(types_); ++i) {
      const std::string& name = k.input<std::string>(1)[i];
      const Shape& shape = types_[i].shape;
      const auto given = first_ > 2 ? TensorSlice::Parse(k.input<std::string>(2)[i]) : std::nullopt;
      if (given && given->shape() != shape) {
        throw InvalidArgument("The slice of ", name, " has shape ", given->shape(),
                              ", but the tensor to save has shape ", shape);
      }
      tensors.push_back({name, given.value_or(TensorSlice(shape)),
                         Tensor::Borrow(types_[i], k.input(first_ + i))});
    }
    return tensors;
  }

 private:
  int first_;
  std::vector<TensorType> types_;
};

Kernel BindSave(BindContext& b) {
  return [inputs = SavedInputs(b, 3)](KernelContext& k) {
    WriteBundle(*k.input<std::string>(0), inputs.Get(k), k.pool());
  };
}

template <int kFirstTensor>
Kernel BindSaveV1(BindContext& b) {
  return [inputs = SavedInputs(b, kFirstTensor)](KernelContext& k) {
    WriteV1Checkpoint(*k.input<std::string>(0), inputs.Get(k));
  };
}

Kernel BindMerge(BindContext& b) {
  return [count = b.input_shape(0).num_elements(),
          deletes = b.attr("delete_old_dirs").AsBool()](KernelContext& k) {
    const std::span sources(k.input<std::string>(0), count);
    MergeBundles(sources, *k.input<std::string>(1));
    if (!deletes) return;
    for (const std::string& source : sources) {
      try {
        Remove(DirectoryPart(source));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one that holds other files stays
      }
    }
  };
}

Kernel BindShardName(BindContext& /*b*/) {
  return [](KernelContext& k) {
    *k.output<std::string>(0) =
        *k.input<std::string>(0) + ShardSuffix(*k.input<int32_t>(1), *k.input<int32_t>(2));
  };
}

Kernel BindShardPattern(BindContext& /*b*/) {
  return [](KernelContext& k) {
    std::string suffix = ShardSuffix(0, *k.input<int32_t>(1));
    *k.output<std::string>(0) = *k.input<std::string>(0) + suffix.replace(1, 5, 5, '?');
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("SaveV2", kAllTypes, BindSave);
  kernels.Add("Save", kAllTypes, BindSaveV1<2>);
  kernels.Add("SaveSlices", kAllTypes, BindSaveV1<3>);
  kernels.Add("MergeV2Checkpoints", kAllTypes, BindMerge);
  kernels.Add("ShardedFilename", kAllTypes, BindShardName);
  kernels.Add("ShardedFilespec", kAllTypes, BindShardPattern);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
