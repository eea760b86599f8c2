#include "runtime/distributed/device_list.h"

#include <bit>

#include "base/wire.h"

namespace headrace {
namespace {

// clang-format off
namespace response { enum Field { kLocalDevice = 1, kRemoteDevice = 2 }; }
namespace attributes { enum Field { kName = 1, kType = 2, kMemoryLimit = 4, kIncarnation = 6 }; }
// clang-format on

DeviceDescription DecodeDevice(std::string_view bytes) {
  DeviceDescription device;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == attributes::kName) device.name = reader.Bytes();
    if (reader.field() == attributes::kType) device.type = reader.Bytes();
    if (reader.field() == attributes::kMemoryLimit) device.memory_bytes = reader.Int();
    if (reader.field() != attributes::kIncarnation) continue;
    std::string fixed;
    reader.AppendFixed(sizeof device.incarnation, fixed);
    fixed.copy(reinterpret_cast<char*>(&device.incarnation), sizeof device.incarnation);
  }
  return device;
}

}  // namespace

std::string EncodeDeviceList(std::span<const DeviceDescription> devices) {
  WireWriter writer;
  for (const DeviceDescription& device : devices) {
    WireWriter encoded;
    encoded.Bytes(attributes::kName, device.name)
        .Bytes(attributes::kType, device.type)
        .Int(attributes::kMemoryLimit, device.memory_bytes)
        .Double(attributes::kIncarnation, std::bit_cast<double>(device.incarnation));  // a fixed64
    writer.Bytes(response::kLocalDevice, encoded.Finish());
  }
  return writer.Finish();
}

std::vector<DeviceDescription> DecodeDeviceList(std::string_view bytes) {
  std::vector<DeviceDescription> devices;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == response::kLocalDevice || reader.field() == response::kRemoteDevice)
      devices.push_back(DecodeDevice(reader.Bytes()));
  }
  return devices;
}

}  // namespace headrace
