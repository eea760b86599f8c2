// Short ways to build and run a graph through the C API.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "headrace/c_api.h"

namespace headrace {

using TensorPtr = std::unique_ptr<TF_Tensor, decltype(&TF_DeleteTensor)>;
using BufferPtr = std::unique_ptr<TF_Buffer, decltype(&TF_DeleteBuffer)>;
using Floats = std::vector<float>;

inline TensorPtr Own(TF_Tensor* tensor) { return {tensor, TF_DeleteTensor}; }
inline BufferPtr Own(TF_Buffer* buffer) { return {buffer, TF_DeleteBuffer}; }

inline std::string BytesOf(const TF_Buffer& buffer) {
  return {static_cast<const char*>(buffer.data), buffer.length};
}

inline TensorPtr Vector(const Floats& values) {
  const int64_t size = std::ssize(values);
  TensorPtr tensor = Own(TF_AllocateTensor(TF_FLOAT, &size, 1, values.size() * sizeof(float)));
  std::copy(values.begin(), values.end(), static_cast<float*>(TF_TensorData(tensor.get())));
  return tensor;
}

inline Floats ValuesOf(const TF_Tensor* tensor) {
  const auto* data = static_cast<const float*>(TF_TensorData(tensor));
  return {data, data + TF_TensorElementCount(tensor)};
}

// Deletes the tensor. Null gives nothing.
inline Floats Take(TF_Tensor* tensor) {
  return tensor != nullptr ? ValuesOf(Own(tensor).get()) : Floats();
}

class CApi : public testing::Test {
 protected:
  ~CApi() override {
    TF_DeleteSession(session_, status_);
    TF_DeleteGraph(graph_);
    TF_DeleteStatus(status_);
  }

  TF_Code code() const { return TF_GetCode(status_); }

  TF_OperationDescription* Begin(const char* type, const std::vector<TF_Output>& inputs = {}) {
    const std::string name = type + std::to_string(count_++);
    TF_OperationDescription* desc = TF_NewOperation(graph_, type, name.c_str());
    for (const TF_Output input : inputs) TF_AddInput(desc, input);
    return desc;
  }

  TF_Output Finish(TF_OperationDescription* desc) {
    const TF_Output output = {TF_FinishOperation(desc, status_), 0};
    EXPECT_EQ(code(), TF_OK) << TF_Message(status_);
    return output;
  }

  TF_Output Op(const char* type, const std::vector<TF_Output>& inputs) {
    return Finish(Begin(type, inputs));
  }

  TF_Output Placeholder(TF_DataType dtype = TF_FLOAT) {
    TF_OperationDescription* desc = Begin("Placeholder");
    TF_SetAttrType(desc, "dtype", dtype);
    return Finish(desc);
  }

  TF_Output Constant(const TensorPtr& value) {
    TF_OperationDescription* desc = Begin("Const");
    TF_SetAttrType(desc, "dtype", TF_TensorType(value.get()));
    TF_SetAttrTensor(desc, "value", value.get(), status_);
    return Finish(desc);
  }

  TF_Session* session() {
    if (session_ == nullptr) {
      TF_SessionOptions* options = TF_NewSessionOptions();
      session_ = TF_NewSession(graph_, options, status_);
      TF_DeleteSessionOptions(options);
    }
    return session_;
  }

  TF_Tensor* Fetch(TF_Output output, TF_Output input = {}, TF_Tensor* value = nullptr) {
    TF_Tensor* result = nullptr;
    TF_SessionRun(session(), nullptr, &input, &value, value != nullptr ? 1 : 0, &output, &result, 1,
                  nullptr, 0, nullptr, status_);
    return result;
  }

  TF_Status* status_ = TF_NewStatus();
  TF_Graph* graph_ = TF_NewGraph();

 private:
  TF_Session* session_ = nullptr;
  int count_ = 0;
};

}  // namespace headrace
