#include "devices/cpu/host_functions.h"

#include <utility>
#include <vector>

#include "devices/device.h"
#include "devices/host_function.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr const char* kKernelsToken = "kernels";

// Calls a host function with the node's inputs, between the arguments `before` and `after`.
Kernel BindCall(const BindContext& b, std::string token, std::vector<Tensor> before = {},
                std::vector<Tensor> after = {}) {
  std::vector<TensorType> input_types;
  input_types.reserve(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) input_types.push_back(b.input(i));

  return [input_types, token = std::move(token), before = std::move(before),
          after = std::move(after), output_types = b.node().output_types](KernelContext& k) {
    std::vector<Tensor> arguments = before;
    for (int i = 0; i < std::ssize(input_types); ++i) {
      arguments.push_back(Tensor::Borrow(input_types[i], k.input(i)));
    }
    for (const Tensor& argument : after) arguments.push_back(argument);
    std::vector<Tensor> outputs(output_types.size());
    (*FindHostFunction(token))(arguments, outputs);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      if (outputs[i].dtype() != output_types[i]) {
        throw InvalidArgument("Result ", i, " of the function is ", outputs[i].dtype(),
                              ", but was declared as ", output_types[i]);
      }
      k.SetOutput(i, std::move(outputs[i]));
    }
  };
}

Tensor AsArgument(const AttrValue& value) {
  switch (value.kind()) {
    case AttrKind::kInt: return Tensor::Scalar(value.AsInt());
    case AttrKind::kFloat: return Tensor::Scalar(value.AsFloat());
    case AttrKind::kBool: return Tensor::Scalar(value.AsBool());
    case AttrKind::kType: return Tensor::Scalar(DTypeName(value.AsType()));
    default: return Tensor::Scalar(value.AsString());
  }
}

Kernel BindPyFunc(BindContext& b) {
  if (!b.device().calls_host()) {
    throw Error(Code::kPermissionDenied,
                StrCat("A graph from another process cannot call Python on ", b.device().name(),
                       ". Place it on a task whose server runs in the session's own process"));
  }
  return BindCall(b, b.attr("token").AsString());
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("PyFunc", kAllTypes, BindPyFunc);
  kernels.Add("PyFuncStateless", kAllTypes, BindPyFunc);
  for (const char* op :
       {"DecodeAndCropJpeg", "DecodeBmp", "DecodeGif", "DecodeJpeg", "DecodePng", "EncodeJpeg",
        "EncodeJpegVariableQuality", "EncodePng", "ExtractJpegShape", "RegexFullMatch",
        "RegexReplace", "StaticRegexFullMatch", "StaticRegexReplace", "UnicodeDecode",
        "UnicodeDecodeWithOffsets", "UnicodeEncode", "UnicodeTranscode"}) {
    kernels.Add(op, kAllTypes, BindHostKernel);
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace

Kernel BindHostKernel(BindContext& b) {
  const OpDef& op = *b.node().op;
  if (!HasHostFunction(kKernelsToken)) {
    throw Unimplemented("The kernel of ", op.name(),
                        " comes with the Python package, which this process has not imported");
  }
  std::vector<Tensor> attrs;
  for (const AttrDef& attr : op.attrs()) {
    attrs.push_back(Tensor::Scalar(attr.name));
    attrs.push_back(AsArgument(b.attr(attr.name)));
  }
  return BindCall(b, kKernelsToken, {Tensor::Scalar(op.name()), Tensor::Scalar(b.num_inputs())},
                  std::move(attrs));
}

}  // namespace headrace
