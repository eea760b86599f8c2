// What bindings link but headrace does not do.
#include "headrace/unimplemented.h"

#include "c_api/handles.h"

namespace {

constexpr std::string_view kPlugins = "plug-ins: all of its ops and devices are built in";
constexpr std::string_view kEager = "eager execution: build a graph and run it in a session";

template <typename T = void>
T Refuse(std::string_view what, TF_Status* status) {
  return headrace::Guard(status,
                         [&]() -> T { throw headrace::Unimplemented("headrace has no ", what); });
}

}  // namespace

TF_Library* TF_LoadLibrary(const char*, TF_Status* status) {
  return Refuse<TF_Library*>(kPlugins, status);
}
TF_Buffer TF_GetOpList(TF_Library*) { return {}; }
void TF_DeleteLibraryHandle(TF_Library*) {}
TF_Library* TF_LoadPluggableDeviceLibrary(const char*, TF_Status* status) {
  return Refuse<TF_Library*>(kPlugins, status);
}
void TF_DeletePluggableDeviceLibraryHandle(TF_Library*) {}

TFE_ContextOptions* TFE_NewContextOptions() { return nullptr; }
void TFE_DeleteContextOptions(TFE_ContextOptions*) {}
void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char) {}
void TFE_ContextOptionsSetConfig(TFE_ContextOptions*, const void*, size_t, TF_Status* status) {
  Refuse(kEager, status);
}
TFE_Context* TFE_NewContext(const TFE_ContextOptions*, TF_Status* status) {
  return Refuse<TFE_Context*>(kEager, status);
}
void TFE_DeleteContext(TFE_Context*) {}
void TFE_ContextClearCaches(TFE_Context*) {}
TF_DeviceList* TFE_ContextListDevices(TFE_Context*, TF_Status* status) {
  return Refuse<TF_DeviceList*>(kEager, status);
}

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor*, TF_Status* status) {
  return Refuse<TFE_TensorHandle*>(kEager, status);
}
void TFE_DeleteTensorHandle(TFE_TensorHandle*) {}
TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle*) { return HR_NO_DATA_TYPE; }
int TFE_TensorHandleNumDims(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<int>(kEager, status);
}
int64_t TFE_TensorHandleDim(TFE_TensorHandle*, int, TF_Status* status) {
  return Refuse<int64_t>(kEager, status);
}
int64_t TFE_TensorHandleNumElements(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<int64_t>(kEager, status);
}
const char* TFE_TensorHandleDeviceName(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<const char*>(kEager, status);
}
const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<const char*>(kEager, status);
}
TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<TF_Tensor*>(kEager, status);
}
TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle*, TF_Status* status) {
  return Refuse<TFE_TensorHandle*>(kEager, status);
}
TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle*, TFE_Context*, const char*,
                                               TF_Status* status) {
  return Refuse<TFE_TensorHandle*>(kEager, status);
}

TFE_Op* TFE_NewOp(TFE_Context*, const char*, TF_Status* status) {
  return Refuse<TFE_Op*>(kEager, status);
}
void TFE_DeleteOp(TFE_Op*) {}
const char* TFE_OpGetName(const TFE_Op*, TF_Status* status) {
  return Refuse<const char*>(kEager, status);
}
TFE_Context* TFE_OpGetContext(const TFE_Op*, TF_Status* status) {
  return Refuse<TFE_Context*>(kEager, status);
}
const char* TFE_OpGetDevice(const TFE_Op*, TF_Status* status) {
  return Refuse<const char*>(kEager, status);
}
void TFE_OpSetDevice(TFE_Op*, const char*, TF_Status* status) { Refuse(kEager, status); }
void TFE_OpAddInput(TFE_Op*, TFE_TensorHandle*, TF_Status* status) { Refuse(kEager, status); }
void TFE_OpAddInputList(TFE_Op*, TFE_TensorHandle**, int, TF_Status* status) {
  Refuse(kEager, status);
}
void TFE_OpSetAttrString(TFE_Op*, const char*, const void*, size_t) {}
void TFE_OpSetAttrStringList(TFE_Op*, const char*, const void* const*, const size_t*, int) {}
void TFE_OpSetAttrInt(TFE_Op*, const char*, int64_t) {}
void TFE_OpSetAttrIntList(TFE_Op*, const char*, const int64_t*, int) {}
void TFE_OpSetAttrFloat(TFE_Op*, const char*, float) {}
void TFE_OpSetAttrFloatList(TFE_Op*, const char*, const float*, int) {}
void TFE_OpSetAttrBool(TFE_Op*, const char*, unsigned char) {}
void TFE_OpSetAttrBoolList(TFE_Op*, const char*, const unsigned char*, int) {}
void TFE_OpSetAttrType(TFE_Op*, const char*, TF_DataType) {}
void TFE_OpSetAttrTypeList(TFE_Op*, const char*, const TF_DataType*, int) {}
void TFE_OpSetAttrShape(TFE_Op*, const char*, const int64_t*, int, TF_Status* status) {
  Refuse(kEager, status);
}
void TFE_OpSetAttrShapeList(TFE_Op*, const char*, const int64_t**, const int*, int,
                            TF_Status* status) {
  Refuse(kEager, status);
}
void TFE_OpSetAttrTensor(TFE_Op*, const char*, TF_Tensor*, TF_Status* status) {
  Refuse(kEager, status);
}
void TFE_Execute(TFE_Op*, TFE_TensorHandle**, int*, TF_Status* status) { Refuse(kEager, status); }
