#include "devices/gpu/kernel_text.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace headrace::gpu {
namespace {

// Dividing 64-bit integers takes a GPU several times as long. The margin is for the threads of a
// last group, and for sums of two offsets.
constexpr int64_t kLargestNarrowExtent = int64_t{1} << 29;

constexpr const char* kReporting = R"(
typedef struct { int site; i64 position, value, limit; } Fault;
FUNCTION void report(GLOBAL Fault* fault, int site, i64 position, i64 value, i64 limit) {
  if (COMPARE_AND_SWAP(&fault->site, 0, site) != 0) return;
  fault->position = position;
  fault->value = value;
  fault->limit = limit;
}
)";

int64_t LargestOperand(const BindContext& b) {
  int64_t largest = 0;
  for (int i = 0; i < b.num_inputs(); ++i)
    largest = std::max(largest, b.input_shape(i).num_elements());
  for (int i = 0; i < b.num_outputs(); ++i)
    largest = std::max(largest, b.output_shape(i).num_elements());
  return largest;
}

Argument AddressArgument(const void* address) {
  return {std::bit_cast<uint64_t>(address), sizeof address, true};
}

}  // namespace

std::string_view TypeName(DType dtype) {
  switch (BaseType(dtype)) {
    case DType::kFloat32: return "float";
    case DType::kFloat64: return "double";
    case DType::kInt32: return "int";
    case DType::kInt64: return "i64";
    case DType::kUInt64: return "u64";
    case DType::kBool:
    case DType::kUInt8: return "unsigned char";
    default: throw Internal("A GPU has no kernels for ", dtype);
  }
}

Place Place::Scratch(BindContext& b, DType dtype, int64_t count) {
  const size_t offset = CeilDivide(b.scratch_bytes(), kAlignment) * kAlignment;
  b.ReserveScratch(offset + TensorType{dtype, {std::max<int64_t>(count, 1)}}.bytes());
  return {Kind::kScratch, dtype, static_cast<int64_t>(offset)};
}

const void* Place::In(const KernelContext& k) const {
  if (kind == Kind::kScratch) return k.scratch<char>() + position;
  return kind == Kind::kInput ? k.input(position) : k.output(position);
}

void Launch::Run(KernelContext* k, const Passed& passed) const {
  const int64_t groups = passed.groups >= 0 ? passed.groups : groups_;
  if (groups == 0) return;
  thread_local std::vector<Argument> arguments;
  arguments.clear();
  auto address = passed.addresses.begin();
  auto word = passed.words.begin();
  for (const Parameter& parameter : parameters_) {
    Argument& argument = arguments.emplace_back(parameter.fixed);
    switch (parameter.kind) {
      case Parameter::Kind::kFixed: break;
      case Parameter::Kind::kPlace:
        argument = AddressArgument(
            parameter.place.kind == Place::Kind::kPassed ? *address++ : parameter.place.In(*k));
        break;
      case Parameter::Kind::kWord: argument = {static_cast<uint64_t>(*word++), 8}; break;
      case Parameter::Kind::kFaultRecord:
        argument = AddressArgument(k->faults(*share_).record());
        break;
      case Parameter::Kind::kFaultSite:
        argument = {static_cast<uint64_t>(k->faults(*share_).NumberOf(parameter.site)), 4};
        break;
    }
  }
  share_->stream().Launch(function_, groups, arguments);
  if (reports_) k->faults(*share_).Doubt();
}

Kernel InTurn(std::vector<Kernel> kernels) {
  return [kernels = std::move(kernels)](KernelContext& k) {
    for (const Kernel& kernel : kernels) kernel(k);
  };
}

KernelText::KernelText(const BindContext& b, DType dtype)
    : KernelText(Share::Of(b), dtype, LargestOperand(b)) {
  b_ = &b;
}

KernelText::KernelText(Share& share, DType dtype, int64_t extent)
    : dtype_(dtype), is_wide_(extent > kLargestNarrowExtent) {
  launch_.share_ = &share;
}

void KernelText::AddBuffer(std::string_view name, std::string_view type,
                           Launch::Parameter parameter) {
  declarations_.push_back(StrCat("BUFFER(", type, ", ", name, ')'));
  opening_ = StrCat("OPEN(", type, ", ", name, ")\n", opening_);
  launch_.parameters_.push_back(std::move(parameter));
}

KernelText& KernelText::Reads(std::string_view name, Place place) {
  AddBuffer(name, StrCat("const ", TypeName(place.dtype)),
            {.kind = Launch::Parameter::Kind::kPlace, .place = place});
  return *this;
}

KernelText& KernelText::Writes(std::string_view name, Place place) {
  AddBuffer(name, TypeName(place.dtype), {.kind = Launch::Parameter::Kind::kPlace, .place = place});
  return *this;
}

KernelText& KernelText::Size(std::string_view name, int64_t value) {
  is_wide_ |= value > kLargestNarrowExtent || value < -kLargestNarrowExtent;
  declarations_.push_back(StrCat("const Index ", name));
  sizes_.push_back(launch_.parameters_.size());
  launch_.parameters_.push_back({Launch::Parameter::Kind::kFixed, {static_cast<uint64_t>(value)}});
  return *this;
}

KernelText& KernelText::Number(std::string_view name, DType dtype, double value) {
  Argument argument = {.size = static_cast<uint8_t>(SizeOf(dtype))};
  std::memcpy(&argument.bits, Tensor::Filled(dtype, {}, value).data(), argument.size);
  declarations_.push_back(StrCat("const ", TypeName(dtype), ' ', name));
  launch_.parameters_.push_back({Launch::Parameter::Kind::kFixed, argument});
  return *this;
}

KernelText& KernelText::Word(std::string_view name) {
  declarations_.push_back(StrCat("const i64 ", name));
  launch_.parameters_.push_back({Launch::Parameter::Kind::kWord});
  return *this;
}

KernelText& KernelText::Widen() {
  is_wide_ = true;
  return *this;
}

KernelText& KernelText::Define(std::string_view text) {
  definitions_ += StrCat(text, '\n');
  return *this;
}

void KernelText::AddFaultRecord() {
  if (std::exchange(has_fault_record_, true)) return;
  Define(kReporting);
  AddBuffer("fault", "Fault", {Launch::Parameter::Kind::kFaultRecord});
}

std::string KernelText::Report(FaultSite site, std::string_view position, std::string_view value,
                               std::string_view limit) {
  AddFaultRecord();
  launch_.reports_ = true;
  const std::string name = StrCat("site", declarations_.size());
  declarations_.push_back("const int " + name);
  launch_.parameters_.push_back(
      {.kind = Launch::Parameter::Kind::kFaultSite, .site = std::move(site)});
  return StrCat("report(fault, ", name, ", ", position, ", ", value, ", ", limit, ");");
}

KernelText& KernelText::SkipAfterFault() {
  AddFaultRecord();
  opening_ += "if (fault->site != 0) return;\n";
  return *this;
}

Launch KernelText::ForEach(int64_t count, std::string_view body) const {
  return KernelText(*this)
      .Size("items", count)
      .InGroups(
          CeilDivide(count, kGroupSize),
          StrCat("const Index i = GROUP * GROUP_SIZE + THREAD;\nif (i >= items) return;\n", body));
}

Launch KernelText::InGroups(int64_t groups, std::string_view body) const {
  Launch launch = launch_;
  launch.groups_ = groups;
  if (groups == 0) return launch;
  for (const size_t position : sizes_) launch.parameters_[position].fixed.size = is_wide_ ? 8 : 4;
  launch.function_ = launch.share_->stream().Compile(
      StrCat("typedef ", is_wide_ ? "i64" : "int", " Index;\ntypedef ", TypeName(dtype_), " T;\n",
             definitions_, "KERNEL void ", kEntryPoint, '(', StrJoin(declarations_, ", "), ") {\n",
             opening_, body, "\n}\n"));
  return launch;
}

std::string DescribeBadIndex(const Fault& fault, const NodeInfo& /*node*/) {
  return StrCat("indices[", fault.position, "] = ", fault.value, " is not in [0, ", fault.limit,
                ")");
}

std::string Unravel(std::string_view index, std::string_view prefix,
                    std::span<const std::string> sizes) {
  if (sizes.empty()) return "";
  std::string text = StrCat("Index ", prefix, "0 = ", index, ";\n");
  for (size_t axis = sizes.size() - 1; axis > 0; --axis) {
    text += StrCat("const Index ", prefix, axis, " = ", prefix, "0 % ", sizes[axis], "; ", prefix,
                   "0 /= ", sizes[axis], ";\n");
  }
  return text;
}

}  // namespace headrace::gpu
