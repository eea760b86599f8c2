// Devices as a serialized ListDevicesResponse.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/options.h"

namespace headrace {

std::string EncodeDeviceList(std::span<const DeviceDescription> devices);
std::vector<DeviceDescription> DecodeDeviceList(std::string_view bytes);

}  // namespace headrace
