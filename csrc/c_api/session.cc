// A session's options, lifetime and devices.
#include "c_api/session.h"

#include <unistd.h>

#include <new>

#include "runtime/options_proto.h"

using namespace headrace;

struct TF_SessionOptions {
  SessionOptions options;
  bool has_target = false;
};

struct TF_DeviceList {
  struct Entry {
    std::string name;
    std::string type;
    int64_t memory_bytes = 0;
  };

  const Entry& at(int index) const {
    if (index < 0 || index >= std::ssize(entries))
      throw InvalidArgument("No device has the index ", index);
    return entries[index];
  }

  std::vector<Entry> entries;
};

TF_SessionOptions* TF_NewSessionOptions() { return new (std::nothrow) TF_SessionOptions; }

void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  options->has_target = *target != '\0';
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status) {
  Guard(status, [&] { options->options = DecodeConfigProto(ToBytes(proto, length)); });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return Guard(status, [&] {
    if (options->has_target) {
      throw Unimplemented("Sessions run in this process, so the target must be empty");
    }
    return new TF_Session{{graph->graph, options->options}};
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&] { session->session.Close(); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&] { delete session; });
}

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return Guard(status, [&] {
    const int64_t host_memory = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    auto list = std::make_unique<TF_DeviceList>();
    for (const Device& device : session->session.devices()) {
      list->entries.push_back({device.name(), device.type(), host_memory});
    }
    return list.release();
  });
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) { return static_cast<int>(list->entries.size()); }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return list->at(index).name.c_str(); });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return list->at(index).type.c_str(); });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, int64_t{-1}, [&] { return list->at(index).memory_bytes; });
}
