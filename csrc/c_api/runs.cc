// Whole, prepared and partial runs.
#include <algorithm>
#include <new>
#include <type_traits>

#include "c_api/session.h"
#include "runtime/cancellation.h"
#include "runtime/options_proto.h"

using namespace headrace;

struct HR_Cancellation {
  Cancellation cancellation;
};

struct HR_PreparedRun {
  std::shared_ptr<PreparedRun> run;
  int num_inputs = 0;
  int num_outputs = 0;
};

namespace {

// Callers know it by the address of its text.
struct PartialRunHandle {
  char text[sizeof "partial run"] = "partial run";
  std::shared_ptr<PartialRun> run;
};
static_assert(std::is_standard_layout_v<PartialRunHandle>);

const PartialRunHandle* ToPartialRun(const char* handle) {
  return reinterpret_cast<const PartialRunHandle*>(handle);
}

Signature ToSignature(const TF_Output* inputs, int num_inputs, const TF_Output* outputs,
                      int num_outputs, const TF_Operation* const* targets, int num_targets) {
  Signature signature{ToOutputs(inputs, num_inputs), ToOutputs(outputs, num_outputs)};
  for (const TF_Operation* target : ToSpan(targets, num_targets)) {
    signature.targets.push_back(ToNode(target));
  }
  return signature;
}

// From TF_Tensors or HR_TensorViews.
template <typename Feed>
std::vector<Tensor> ToFeeds(const Feed* values, int count) {
  std::vector<Tensor> feeds;
  feeds.reserve(ToSpan(values, count).size());
  for (const Feed& value : ToSpan(values, count)) feeds.push_back(ToTensor(value));
  return feeds;
}

RunOptions ToRunOptions(const HR_RunControl& control) {
  RunOptions options;
  if (const TF_Buffer* proto = control.run_options) {
    options = DecodeRunOptions(ToBytes(proto->data, proto->length));
  }
  if (control.cancellation != nullptr) options.cancellation = &control.cancellation->cancellation;
  if (control.interrupted != nullptr) {
    options.interrupted = [ask = control.interrupted, arg = control.interrupted_arg] {
      return ask(arg);
    };
  }
  return options;
}

// Leaves every output null, until a run has succeeded.
std::span<TF_Tensor*> Cleared(TF_Tensor** outputs, int count) {
  std::ranges::fill(ToSpan(outputs, count), nullptr);
  return ToSpan(outputs, count);
}

void Run(Session& session, PreparedRun& prepared, const HR_RunControl& control,
         std::span<const Tensor> feeds, std::span<TF_Tensor*> outputs) {
  std::vector<Tensor> fetches(outputs.size());
  if (control.run_metadata == nullptr) {
    session.Run(prepared, feeds, fetches, ToRunOptions(control));
  } else {
    if (control.run_metadata->data != nullptr) throw InvalidArgument("run_metadata must be empty");
    RunReport report;
    session.Run(prepared, feeds, fetches, ToRunOptions(control), &report);
    FillBuffer(control.run_metadata, EncodeRunMetadata(report));
  }
  ToHandles(fetches, outputs.data());
}

void Continue(Session& session, const char* handle, const HR_RunControl& control,
              const Signature& part, std::span<const Tensor> feeds, std::span<TF_Tensor*> outputs) {
  if (handle == nullptr) throw InvalidArgument("Expected a partial run, but got NULL");
  std::vector<Tensor> fetches(outputs.size());
  session.ContinuePartialRun(*ToPartialRun(handle)->run, part, feeds, fetches,
                             ToRunOptions(control));
  ToHandles(fetches, outputs.data());
}

constexpr HR_RunControl kNoControl = {};

}  // namespace

HR_Cancellation* HR_NewCancellation() { return new (std::nothrow) HR_Cancellation; }

void HR_DeleteCancellation(HR_Cancellation* cancellation) { delete cancellation; }

void HR_Cancel(HR_Cancellation* cancellation) {
  Guard(nullptr, [&] { cancellation->cancellation.Cancel(); });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    const std::shared_ptr<PreparedRun> prepared = session->session.Prepare(
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets));
    Run(session->session, *prepared, {run_options, run_metadata}, ToFeeds(input_values, num_inputs),
        results);
  });
}

HR_PreparedRun* HR_SessionPrepare(TF_Session* session, const TF_Output* inputs, int num_inputs,
                                  const TF_Output* outputs, int num_outputs,
                                  const TF_Operation* const* targets, int num_targets,
                                  TF_Status* status) {
  return Guard(status, [&] {
    const Signature signature =
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets);
    return new HR_PreparedRun{session->session.Prepare(signature), num_inputs, num_outputs};
  });
}

void HR_DeletePreparedRun(HR_PreparedRun* prepared) { delete prepared; }

void HR_SessionRunPrepared(TF_Session* session, HR_PreparedRun* prepared,
                           const HR_RunControl* control, const HR_TensorView* input_values,
                           TF_Tensor** output_values, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, prepared->num_outputs);
    Run(session->session, *prepared->run, control != nullptr ? *control : kNoControl,
        ToFeeds(input_values, prepared->num_inputs), results);
  });
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int num_inputs,
                         const TF_Output* outputs, int num_outputs,
                         const TF_Operation* const* targets, int num_targets, const char** handle,
                         TF_Status* status) {
  *handle = Guard(status, [&] {
    const Signature signature =
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets);
    return reinterpret_cast<const char*>(
        new PartialRunHandle{.run = session->session.StartPartialRun(signature)});
  });
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                    int num_targets, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    Continue(session->session, handle, kNoControl,
             ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets),
             ToFeeds(input_values, num_inputs), results);
  });
}

void HR_SessionPRun(TF_Session* session, const char* handle, const HR_RunControl* control,
                    const TF_Output* inputs, const HR_TensorView* input_values, int num_inputs,
                    const TF_Output* outputs, TF_Tensor** output_values, int num_outputs,
                    const TF_Operation* const* targets, int num_targets, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    Continue(session->session, handle, control != nullptr ? *control : kNoControl,
             ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets),
             ToFeeds(input_values, num_inputs), results);
  });
}

void TF_DeletePRunHandle(const char* handle) { delete ToPartialRun(handle); }
