// Summaries of scalars and of whole tensors, and their merging.
#include <string>
#include <unordered_set>
#include <vector>

#include "devices/cpu/doubles.h"
#include "devices/cpu/summaries/summary.h"
#include "devices/kernel_registry.h"
#include "graph/tensor_proto.h"

namespace headrace::summary {
namespace {

Kernel BindScalars(BindContext& b) {
  return [tags_shape = b.input_shape(0), shape = b.input_shape(1),
          doubles = Doubles(b.input(1).dtype)](KernelContext& k) {
    const auto* tags = k.input<std::string>(0);
    if (tags_shape != shape) {
      throw InvalidArgument("tags and values not the same shape: ", tags_shape, " != ", shape,
                            tags_shape.num_elements() == 1 ? " (tag '" + *tags + "')" : "");
    }
    WireWriter summary;
    for (int64_t i = 0; i < shape.num_elements(); ++i) {
      const auto value = static_cast<float>(doubles.Load(k.input(1), i));
      summary.Bytes(kValue, Tagged(tags[i]).Float(kSimpleValue, value).Finish());
    }
    *k.output<std::string>(0) = summary.Finish();
  };
}

TensorType SummarizedType(const BindContext& b, int input) {
  if (b.input(input).dtype == DType::kResource) throw InvalidArgument("A resource has no summary");
  return b.input(input);
}

Kernel BindUntaggedTensor(BindContext& b) {
  return [type = SummarizedType(b, 0), name = b.node().name](KernelContext& k) {
    WireWriter value;
    value.Bytes(kNodeName, name);
    value.Bytes(kTensor, EncodeTensorContent(Tensor::Borrow(type, k.input(0))));
    *k.output<std::string>(0) = WireWriter().Bytes(kValue, value.Finish()).Finish();
  };
}

Kernel BindTensor(BindContext& b) {
  RequireScalar(b, 0, "tag");
  RequireScalar(b, 2, "serialized_summary_metadata");
  return [type = SummarizedType(b, 1)](KernelContext& k) {
    WireWriter value = Tagged(*k.input<std::string>(0));
    value.Bytes(kTensor, EncodeTensorContent(Tensor::Borrow(type, k.input(1))));
    value.Bytes(kMetadata, *k.input<std::string>(2));
    *k.output<std::string>(0) = WireWriter().Bytes(kValue, value.Finish()).Finish();
  };
}

std::vector<std::string_view> TagsOf(std::string_view summary) {
  std::vector<std::string_view> tags;
  try {
    for (WireReader values(summary); values.Next();) {
      if (values.field() != kValue) continue;
      for (WireReader value(values.Bytes()); value.Next();) {
        if (value.field() == kTag) tags.push_back(value.Bytes());
      }
    }
  } catch (const Error&) {
    throw InvalidArgument("Could not parse one of the summary inputs");
  }
  return tags;
}

// Messages that lie end to end are one message, with the values of them all.
Kernel BindMerge(BindContext& b) {
  std::vector<int64_t> counts(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) counts[i] = b.input_shape(i).num_elements();
  return [counts](KernelContext& k) {
    std::string merged;
    std::unordered_set<std::string_view> seen;
    for (int i = 0; i < std::ssize(counts); ++i) {
      for (const std::string& summary : std::span(k.input<std::string>(i), counts[i])) {
        for (const std::string_view tag : TagsOf(summary)) {
          if (!seen.insert(tag).second) {
            throw InvalidArgument("Duplicate tag ", tag, " found in summary inputs");
          }
        }
        merged += summary;
      }
    }
    *k.output<std::string>(0) = std::move(merged);
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ScalarSummary", kAllTypes, BindScalars);
  kernels.Add("TensorSummary", kAllTypes, BindUntaggedTensor);
  kernels.Add("TensorSummaryV2", kAllTypes, BindTensor);
  kernels.Add("MergeSummary", kAllTypes, BindMerge);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::summary
