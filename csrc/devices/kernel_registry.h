#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

inline constexpr std::string_view kCpu = "CPU";
inline constexpr std::string_view kGpu = "GPU";

// What a GPU may hold. Whatever takes or gives another type runs on the host.
inline constexpr DTypeSet kGpuFloatTypes = {DType::kFloat32, DType::kFloat64};
inline constexpr DTypeSet kGpuNumberTypes = kGpuFloatTypes | kIndexTypes;
inline constexpr DTypeSet kGpuTypes = kGpuNumberTypes | DTypeSet{DType::kBool, DType::kUInt8};

using Binder = Kernel (*)(BindContext&);

// Where a node runs that is placed on a GPU.
enum class Site : uint8_t {
  kDevice,
  kHost,        // by the CPU's kernel, as what computes shapes does
  kWithData,    // where its operands are, since it only passes them on
  kWithHandle,  // where the elements are of the stack or array that input 0 names
  kWithTable,   // as kDevice, unless input 0 is a variable: then there, since it takes only a part
};

struct KernelDef {
  DTypeSet dtypes;
  Binder bind = nullptr;
  // Whether the device's `_Fused` kernel takes the op as a member.
  bool fusable = false;

  Site site = Site::kDevice;
  // Names of arguments that stay in the host's memory, as handles and kHost inputs always do.
  std::vector<std::string_view> on_host;
  // Names of inputs whose elements it never reads, and which may therefore lie anywhere.
  std::vector<std::string_view> unread;
};

// The dtype that selects a node's kernel: its attribute `T`, or else `dtype`, or else its first
// type attribute. kInvalid, which any kernel accepts, if it has none.
DType KernelDType(const NodeInfo& node);

// The kernels of one device type, by op and dtype.
class KernelRegistry {
 public:
  // Empty for a device type that has no kernels.
  static const KernelRegistry& For(std::string_view device_type);

  void Add(std::string_view op, DTypeSet dtypes, Binder bind, bool fusable = false);
  void Add(std::string_view op, KernelDef kernel);
  const KernelDef* Find(const NodeInfo& node) const;
  // Those of the kernels that run on the device itself.
  DTypeSet SupportedTypes(std::string_view op) const;

 private:
  static const KernelRegistry* Collect(std::string_view device_type);

  std::map<std::string, std::vector<KernelDef>, std::less<>> kernels_;
};

// Each file of kernels ends with `const KernelFamily kFamily(kCpu, AddKernels);`. The function
// runs when the registry of that device type is first used.
class KernelFamily {
 public:
  KernelFamily(std::string_view device_type, void (*add)(KernelRegistry&)) noexcept;

 private:
  friend class KernelRegistry;

  std::string_view device_type_;
  void (*add_)(KernelRegistry&);
  const KernelFamily* next_;
};

}  // namespace headrace
