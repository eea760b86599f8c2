// A session's options, lifetime and devices.
#include "c_api/session.h"

#include <new>

#include "devices/gpu/discovery.h"
#include "headrace/frontend_debugging.h"
#include "runtime/options_proto.h"
#include "runtime/saved_model.h"
#include "runtime/session.h"

using namespace headrace;

struct TF_SessionOptions {
  SessionOptions options;
  bool has_target = false;
};

struct TF_DeviceList {
  std::vector<DeviceDescription> entries;
};

namespace {

const DeviceDescription& DeviceAt(const TF_DeviceList* list, int index) {
  if (index < 0 || index >= std::ssize(Required(list, "a list of devices").entries))
    throw InvalidArgument("No device has the index ", index);
  return list->entries[index];
}

const SessionOptions& ToOptions(const TF_SessionOptions* options) {
  if (Required(options, "session options").has_target)
    throw Unimplemented(
        "Only the Python package has the transport for a cluster, so the target must be empty");
  return options->options;
}

}  // namespace

TF_SessionOptions* TF_NewSessionOptions() { return new (std::nothrow) TF_SessionOptions; }

void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  if (options != nullptr) options->has_target = target != nullptr && *target != '\0';
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status) {
  Guard(status, [&] {
    Required(options, "session options").options = DecodeConfigProto(ToBytes(proto, length));
  });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return Guard(status, [&] {
    return new TF_Session{
        std::make_unique<Session>(Required(graph, "a graph").graph, ToOptions(options))};
  });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* directory,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return Guard(status, [&] {
    std::set<std::string_view> wanted;
    for (const char* tag : ToSpan(tags, num_tags)) wanted.insert(ToText(tag));
    if (meta_graph_def != nullptr && meta_graph_def->data != nullptr)
      throw InvalidArgument("meta_graph_def must be empty");
    LoadedModel loaded = LoadSavedModel(
        Required(graph, "a graph").graph, ToText(directory), wanted, ToOptions(options),
        run_options != nullptr ? DecodeRunOptions(ToBytes(run_options)) : RunOptions());
    auto session = std::make_unique<TF_Session>(TF_Session{std::move(loaded.session)});
    if (meta_graph_def != nullptr) FillBuffer(meta_graph_def, loaded.meta_graph_def);
    return session.release();
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&] { ToSession(session).Close(); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&] { delete session; });
}

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return Guard(status, [&] { return new TF_DeviceList{ToSession(session).ListDevices()}; });
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) {
  return list != nullptr ? static_cast<int>(list->entries.size()) : 0;
}

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index).name.c_str(); });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index).type.c_str(); });
}

const char* HR_DeviceListHardware(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index).hardware.c_str(); });
}

void HR_SurveyGpus(TF_Buffer* text, TF_Status* status) {
  Guard(status, [&] { FillBuffer(text, gpu::SurveyGpus()); });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, int64_t{-1}, [&] { return DeviceAt(list, index).memory_bytes; });
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index).incarnation; });
}
