// The version, statuses and buffers.
#include <cstdlib>
#include <cstring>
#include <new>

#include "c_api/handles.h"

namespace headrace {

void StoreCurrentError(TF_Status* status) noexcept {
  if (status == nullptr) return;
  try {
    const Error error = CurrentError();
    *status = {static_cast<TF_Code>(error.code()), error.message(), error.node()};
  } catch (...) {
    *status = {TF_RESOURCE_EXHAUSTED};  // no room even for the message
  }
}

void ThrowIfError(const TF_Status& status) {
  if (status.code != TF_OK)
    throw Error(static_cast<Code>(status.code), status.message, status.node);
}

void FillBuffer(TF_Buffer* buffer, std::string_view bytes) {
  if (Required(buffer, "a buffer").data != nullptr)
    throw InvalidArgument("A TF_Buffer must be empty to be filled");
  void* copy = std::malloc(bytes.empty() ? 1 : bytes.size());
  if (copy == nullptr) throw ResourceExhausted("OOM when allocating ", bytes.size(), " bytes");
  bytes.copy(static_cast<char*>(copy), bytes.size());
  *buffer = {copy, bytes.size(), [](void* data, size_t) { std::free(data); }};
}

TF_Buffer* NewBuffer(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  FillBuffer(buffer.get(), bytes);
  return buffer.release();
}

}  // namespace headrace

using namespace headrace;

const char* TF_Version() { return HEADRACE_VERSION; }

TF_Status* TF_NewStatus() { return new (std::nothrow) TF_Status; }

void TF_DeleteStatus(TF_Status* status) { delete status; }

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  Guard(status, [&] { Required(status, "a status") = {code, message != nullptr ? message : ""}; });
}

TF_Code TF_GetCode(const TF_Status* status) {
  return status != nullptr ? status->code : TF_INVALID_ARGUMENT;
}

const char* TF_Message(const TF_Status* status) {
  if (status == nullptr) return "Expected a status, but got NULL";
  return status->code == TF_OK ? "" : status->message.c_str();
}

const char* HR_StatusOperationName(const TF_Status* status) {
  return status == nullptr || status->code == TF_OK ? "" : status->node.c_str();
}

TF_Buffer* TF_NewBuffer() { return new (std::nothrow) TF_Buffer{}; }

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) {
  return Guard(nullptr, [&] { return NewBuffer(ToBytes(bytes, length)); });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return buffer != nullptr ? *buffer : TF_Buffer{}; }
