#include "devices/gpu/offers.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ranges>

#include "base/environment.h"
#include "devices/gpu/discovery.h"
#include "devices/gpu/share.h"

namespace headrace::gpu {
namespace {

std::vector<size_t> VisibleNumbers(const std::string& list, size_t count) {
  std::vector<size_t> numbers(list.empty() ? count : 0);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const auto entry : std::views::split(list, ',')) {
    const std::string_view text = Trim({entry.begin(), entry.end()});
    size_t number = count;
    if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number >= count) {
      throw InvalidArgument("visible_device_list has '", text,
                            "', but the GPUs are numbered from 0 to ", count - 1);
    }
    if (std::ranges::count(numbers, number) > 0)
      throw InvalidArgument("visible_device_list has ", number, " twice");
    numbers.push_back(number);
  }
  return numbers;
}

void Check(const Options& options, size_t visible) {
  if (options.use_unified_memory || options.memory_fraction > 1) {
    throw Unimplemented("Unified memory, which a per_process_gpu_memory_fraction above 1 also ",
                        "asks for, is not supported");
  }
  if (!(options.memory_fraction >= 0))
    throw InvalidArgument("per_process_gpu_memory_fraction is ", options.memory_fraction);
  if (options.virtual_devices.empty()) return;
  if (options.memory_fraction > 0)
    throw InvalidArgument("virtual_devices and per_process_gpu_memory_fraction exclude each other");
  if (options.virtual_devices.size() != visible) {
    throw InvalidArgument("virtual_devices has ", options.virtual_devices.size(), " entries for ",
                          visible, " visible GPUs");
  }
}

// One for each device that the GPU is to appear as. A limit that was asked for is also reserved.
std::vector<MemoryPool::Policy> Policies(const Options& options, size_t position, int64_t memory) {
  const bool pools = Setting("HEADRACE_GPU_POOL", 1, 1) == 1;
  const auto whole = static_cast<double>(memory);
  std::vector<MemoryPool::Policy> policies;
  if (!options.virtual_devices.empty()) {
    for (const double megabytes : options.virtual_devices[position]) {
      if (!(megabytes > 0) || megabytes * 0x1p20 > whole)
        throw InvalidArgument("memory_limit_mb is ", megabytes, " on a GPU of ", memory >> 20,
                              " MB");
      policies.push_back({static_cast<size_t>(megabytes * 0x1p20), !options.allow_growth, pools});
    }
  }
  if (!policies.empty()) return policies;
  const bool is_limited = options.memory_fraction > 0;
  return {{static_cast<size_t>(is_limited ? whole * options.memory_fraction : whole),
           is_limited && !options.allow_growth, pools}};
}

}  // namespace

std::vector<Offer> ShareOut(const Options& options, int most) {
  if (most <= 0) return {};
  const std::vector<Gpu> gpus = FindGpus();
  if (gpus.empty()) return {};
  std::vector<size_t> numbers = VisibleNumbers(options.visible_devices, gpus.size());
  numbers.resize(std::min<size_t>(numbers.size(), most));
  Check(options, numbers.size());
  std::vector<Offer> offers;
  for (size_t position = 0; position < numbers.size(); ++position) {
    const auto& [driver, hardware, stream] = gpus[numbers[position]];
    for (const MemoryPool::Policy& policy : Policies(options, position, hardware->memory_bytes)) {
      offers.push_back({std::make_shared<Share>(*stream, hardware->has_float64, policy),
                        static_cast<int64_t>(policy.limit),
                        StrCat("device: ", numbers[position], ", name: ", hardware->name,
                               ", driver: ", driver, ", ", hardware->details)});
    }
  }
  return offers;
}

}  // namespace headrace::gpu
