// Whole, prepared and partial runs, and host functions.
#include <thread>
#include <utility>

#include "fixture.h"

namespace headrace {
namespace {

class Sessions : public CApi {
 protected:
  // A run that waits for ever.
  HR_PreparedRun* PrepareDequeue() {
    const TF_DataType type = TF_FLOAT;
    TF_OperationDescription* desc = Begin("FIFOQueueV2");
    TF_SetAttrTypeList(desc, "component_types", &type, 1);
    desc = Begin("QueueDequeueV2", {Finish(desc)});
    TF_SetAttrTypeList(desc, "component_types", &type, 1);
    const TF_Operation* dequeue = Finish(desc).oper;
    return HR_SessionPrepare(session(), nullptr, 0, nullptr, 0, &dequeue, 1, status_);
  }

  TF_Code RunDequeue(const HR_RunControl& control) {
    HR_PreparedRun* run = PrepareDequeue();
    HR_SessionRunPrepared(session(), run, &control, nullptr, nullptr, status_);
    HR_DeletePreparedRun(run);
    return code();
  }

  TF_Output HostCall(const std::string& token, TF_Output input) {
    const TF_DataType type = TF_FLOAT;
    TF_OperationDescription* desc = Begin("PyFunc");
    TF_AddInputList(desc, &input, 1);
    TF_SetAttrString(desc, "token", token.data(), token.size());
    TF_SetAttrTypeList(desc, "Tout", &type, 1);
    return Finish(desc);
  }
};

TEST_F(Sessions, AFailedRunBlamesItsOperationAndFetchesNothing) {
  const TF_Output x = Placeholder();
  const TF_Output sum = Op("Add", {x, Constant(Vector({1, 2}))});
  EXPECT_EQ(Fetch(sum, x, Vector({1, 2, 3}).get()), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  EXPECT_STREQ(HR_StatusOperationName(status_), TF_OperationName(sum.oper));
  EXPECT_EQ(Take(Fetch(sum, x, Vector({10}).get())), (Floats{11, 12}));
  EXPECT_STREQ(HR_StatusOperationName(status_), "");
  EXPECT_STREQ(TF_Message(status_), "");
}

TEST_F(Sessions, FetchedTensorsShareNothing) {
  const TF_Output x = Placeholder();
  const TF_Output constant = Constant(Vector({1}));
  const TF_Output outputs[] = {x, constant, constant};
  const TensorPtr fed = Vector({5});
  TF_Tensor* feed = fed.get();
  TF_Tensor* results[3];
  TF_SessionRun(session(), nullptr, &x, &feed, 1, outputs, results, 3, nullptr, 0, nullptr,
                status_);
  ASSERT_EQ(code(), TF_OK);
  *static_cast<float*>(TF_TensorData(feed)) = 0;
  *static_cast<float*>(TF_TensorData(results[1])) = 7;
  EXPECT_EQ(Take(results[0]), Floats{5});
  EXPECT_EQ(Take(results[1]), Floats{7});
  EXPECT_EQ(Take(results[2]), Floats{1});
  EXPECT_EQ(Take(Fetch(constant)), Floats{1});
}

TEST_F(Sessions, StringsGoInAndOut) {
  const std::string text(100, 'x');
  const int64_t count = 2;
  const TensorPtr fed = Own(TF_AllocateTensor(TF_STRING, &count, 1, 2 * sizeof(TF_TString)));
  TF_StringCopy(static_cast<TF_TString*>(TF_TensorData(fed.get())) + 1, text.data(), text.size());
  const TF_Output x = Placeholder(TF_STRING);
  const TensorPtr result = Own(Fetch(Op("Identity", {x}), x, fed.get()));
  ASSERT_EQ(code(), TF_OK);
  const auto* strings = static_cast<const TF_TString*>(TF_TensorData(result.get()));
  EXPECT_EQ(TF_StringGetSize(strings), 0U);
  EXPECT_EQ(TF_StringGetDataPointer(strings + 1), text);
}

TEST_F(Sessions, APreparedRunTakesAnyShapeAndChecksItsViews) {
  const TF_Output x = Placeholder();
  const TF_Output y = Op("Neg", {x});
  HR_PreparedRun* prepared = HR_SessionPrepare(session(), &x, 1, &y, 1, nullptr, 0, status_);
  const auto run = [&](TF_DataType dtype, int64_t size, const void* data) {
    const HR_TensorView view = {dtype, 1, &size, data};
    TF_Tensor* result = nullptr;
    HR_SessionRunPrepared(session(), prepared, nullptr, &view, &result, status_);
    return Take(result);
  };
  const Floats values = {1, 2, 3};
  EXPECT_EQ(run(TF_FLOAT, 3, values.data()), (Floats{-1, -2, -3}));
  EXPECT_EQ(run(TF_FLOAT, 1, values.data()), Floats{-1});
  run(TF_FLOAT, 0, nullptr);
  EXPECT_EQ(code(), TF_OK);
  const auto refuses = [&](TF_DataType dtype, int64_t size, const void* data) {
    return run(dtype, size, data).empty() && code() == TF_INVALID_ARGUMENT;
  };
  EXPECT_TRUE(refuses(TF_INT32, 3, values.data()));
  EXPECT_TRUE(refuses(TF_FLOAT, -1, values.data()));
  EXPECT_TRUE(refuses(TF_FLOAT, 1, nullptr));
  EXPECT_TRUE(refuses(TF_FLOAT, 1, reinterpret_cast<const char*>(values.data()) + 1));
  HR_DeletePreparedRun(prepared);
}

TEST_F(Sessions, AWaitingRunIsCancelledFromAnotherThread) {
  HR_Cancellation* cancellation = HR_NewCancellation();
  std::thread other([&] { HR_Cancel(cancellation); });
  EXPECT_EQ(RunDequeue({.cancellation = cancellation}), TF_CANCELLED);
  other.join();
  HR_DeleteCancellation(cancellation);
}

TEST_F(Sessions, AWaitingRunIsInterruptedOrTimesOut) {
  EXPECT_EQ(RunDequeue({.interrupted = [](void*) { return true; }}), TF_CANCELLED);
  const TF_Buffer one_millisecond = {"\x10\x01", 2};
  EXPECT_EQ(RunDequeue({.run_options = &one_millisecond}), TF_DEADLINE_EXCEEDED);
  const TF_Buffer damaged = {"\x10", 1};
  EXPECT_EQ(RunDequeue({.run_options = &damaged}), TF_INVALID_ARGUMENT);
}

TEST_F(Sessions, APartialRunKeepsEarlierFeeds) {
  const TF_Output inputs[] = {Placeholder(), Placeholder()};
  const TF_Output outputs[] = {Op("Neg", {inputs[0]}), Op("Sub", {inputs[0], inputs[1]})};
  const char* handle = nullptr;
  TF_SessionPRunSetup(session(), inputs, 2, outputs, 2, nullptr, 0, &handle, status_);
  const std::string copy = handle;
  const auto step = [&](int i, float value) {
    const TensorPtr fed = Vector({value});
    TF_Tensor* feed = fed.get();
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session(), copy.c_str(), inputs + i, &feed, 1, outputs + i, &result, 1, nullptr,
                   0, status_);
    *static_cast<float*>(TF_TensorData(feed)) = 0;
    return Take(result);
  };
  EXPECT_EQ(step(0, 5), Floats{-5});
  EXPECT_EQ(step(1, 2), Floats{3});
  EXPECT_EQ(step(1, 2), Floats{});
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_DeletePRunHandle(handle);
  EXPECT_EQ(step(0, 5), Floats{});
  EXPECT_TRUE(std::string(TF_Message(status_)).starts_with("No partial run"));
}

TEST_F(Sessions, DevicesHaveIncarnationsOfTheirOwn) {
  const auto incarnation = [&](TF_Session* of) {
    TF_DeviceList* devices = TF_SessionListDevices(of, status_);
    const uint64_t number = TF_DeviceListIncarnation(devices, 0, status_);
    TF_DeleteDeviceList(devices);
    return number;
  };
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* other = TF_NewSession(graph_, options, status_);
  EXPECT_EQ(incarnation(session()), incarnation(session()));
  EXPECT_NE(incarnation(session()), incarnation(other));
  TF_DeleteSession(other, status_);
  TF_DeleteSessionOptions(options);
}

TEST_F(Sessions, KernelsAreListedWithTheirTypes) {
  // Neg on the CPU, where T is one of a list that has float32 and float64.
  const std::string neg = BytesOf(*Own(TF_GetRegisteredKernelsForOp("Neg", status_)));
  EXPECT_NE(neg.find("\x03Neg\x12\x03"
                     "CPU"),
            std::string::npos);
  EXPECT_NE(neg.find("\x01T"), std::string::npos);
  EXPECT_NE(neg.find("\x01\x02\x03"), std::string::npos);
  EXPECT_NE(BytesOf(*Own(TF_GetAllRegisteredKernels(status_))).find(neg), std::string::npos);
  EXPECT_EQ(Own(TF_GetRegisteredKernelsForOp("Absent", status_))->length, 0U);
  EXPECT_EQ(code(), TF_OK);
}

TEST_F(Sessions, OptionsAreCheckedAndApplied) {
  TF_SessionOptions* options = TF_NewSessionOptions();
  const std::string two_cpus =
      "\x0a\x07\x0a\x03"
      "CPU\x10\x02";
  TF_SetConfig(options, two_cpus.data(), two_cpus.size() - 1, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_SetConfig(options, two_cpus.data(), two_cpus.size(), status_);
  TF_SetTarget(options, "elsewhere");
  EXPECT_EQ(TF_NewSession(graph_, options, status_), nullptr);
  EXPECT_EQ(code(), TF_UNIMPLEMENTED);

  TF_SetTarget(options, "");
  TF_Session* own = TF_NewSession(graph_, options, status_);
  TF_DeleteSessionOptions(options);
  TF_DeviceList* devices = TF_SessionListDevices(own, status_);
  TF_DeleteSession(own, status_);
  EXPECT_STREQ(TF_DeviceListName(devices, 1, status_),
               "/job:localhost/replica:0/task:0/device:CPU:1");
  EXPECT_EQ(TF_DeviceListName(devices, 2, status_), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_DeleteDeviceList(devices);
}

TEST_F(Sessions, ASessionKeepsItsGraphAlive) {
  const TF_Output constant = Constant(Vector({1}));
  session();
  TF_DeleteGraph(std::exchange(graph_, nullptr));
  EXPECT_EQ(Take(Fetch(constant)), Floats{1});
}

void DoubleIfPositive(void* /*arg*/, const HR_TensorView* inputs, int /*num_inputs*/,
                      TF_Tensor** outputs, int /*num_outputs*/, TF_Status* status) {
  const float value = *static_cast<const float*>(inputs[0].data);
  if (value < 0) TF_SetStatus(status, TF_OUT_OF_RANGE, "negative");
  if (value > 0) outputs[0] = Vector({2 * value}).release();
}

TEST_F(Sessions, AHostFunctionServesItsTokenUntilItIsUnregistered) {
  int releases = 0;
  const auto count = [](void* counter) { ++*static_cast<int*>(counter); };
  HR_RegisterHostFunction("double", DoubleIfPositive, &releases, count, status_);
  HR_RegisterHostFunction("double", DoubleIfPositive, &releases, count, status_);
  EXPECT_EQ(code(), TF_ALREADY_EXISTS);
  EXPECT_EQ(releases, 1);

  const TF_Output x = Placeholder();
  const TF_Output y = HostCall("double", x);
  EXPECT_EQ(Take(Fetch(y, x, Vector({4}).get())), Floats{8});
  EXPECT_EQ(Fetch(y, x, Vector({-1}).get()), nullptr);
  EXPECT_EQ(code(), TF_OUT_OF_RANGE);
  EXPECT_EQ(Fetch(y, x, Vector({0}).get()), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  HR_UnregisterHostFunction("double");
  EXPECT_EQ(releases, 2);
  EXPECT_EQ(Fetch(y, x, Vector({4}).get()), nullptr);
  EXPECT_EQ(code(), TF_NOT_FOUND);
}

}  // namespace
}  // namespace headrace
