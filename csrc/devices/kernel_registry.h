#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

inline constexpr std::string_view kCpu = "CPU";

using Binder = Kernel (*)(BindContext&);

struct KernelDef {
  DTypeSet dtypes;
  Binder bind = nullptr;
  // Whether the device's `_Fused` kernel takes the op as a member.
  bool fusable = false;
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
  const KernelDef* Find(const NodeInfo& node) const;
  DTypeSet SupportedTypes(std::string_view op) const;

 private:
  std::map<std::string, std::vector<KernelDef>, std::less<>> kernels_;
};

// Each file of kernels ends with `const KernelFamily kFamily(kCpu, AddKernels);`. The function
// runs when a registry is first used.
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
