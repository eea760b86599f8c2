// Whole, prepared and partial runs.
#include <algorithm>
#include <array>
#include <memory_resource>
#include <new>

#include "c_api/partial_runs.h"
#include "c_api/session.h"
#include "headrace/frontend_debugging.h"
#include "runtime/cancellation.h"
#include "runtime/options_proto.h"

using namespace headrace;

struct HR_PreparedRun {
  std::shared_ptr<PreparedSignature> run;
  int num_inputs = 0;
  int num_outputs = 0;
};

namespace {

Signature ToSignature(const TF_Output* inputs, int num_inputs, const TF_Output* outputs,
                      int num_outputs, const TF_Operation* const* targets, int num_targets) {
  Signature signature{ToOutputs(inputs, num_inputs), ToOutputs(outputs, num_outputs)};
  for (const TF_Operation* target : ToSpan(targets, num_targets)) {
    signature.targets.push_back(ToNode(target));
  }
  return signature;
}

// The feeds and the fetches of one call. Only very many need the heap.
class RunTensors {
 public:
  // From TF_Tensors or HR_TensorViews.
  template <typename Feed>
  RunTensors(const Feed* feeds, int num_feeds, size_t num_fetches) : num_fetches_(num_fetches) {
    tensors_.reserve(ToSpan(feeds, num_feeds).size() + num_fetches);
    for (const Feed& feed : ToSpan(feeds, num_feeds)) tensors_.push_back(ToTensor(feed));
    tensors_.resize(tensors_.size() + num_fetches);
  }

  std::span<Tensor> feeds() { return std::span(tensors_).first(tensors_.size() - num_fetches_); }
  std::span<Tensor> fetches() { return std::span(tensors_).last(num_fetches_); }

  // Has the run write the fetches into the caller's own tensors.
  void FetchInto(std::span<TF_Tensor* const> outputs) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& given = Required(outputs[i], "a tensor").storage;
      if (!IsPlain(given.dtype()) || reinterpret_cast<uintptr_t>(given.data()) % kAlignment != 0)
        throw InvalidArgument("Output ", i, " must hold numbers, and be aligned to 64 bytes");
      if (std::ranges::any_of(tensors_, [&](const Tensor& other) { return Overlap(given, other); }))
        throw InvalidArgument("Output ", i, " shares memory with an input or another output");
      fetches()[i] = ToTensor(outputs[i]);
    }
  }

 private:
  static constexpr size_t kMostOnStack = 64;

  static bool Overlap(const Tensor& a, const Tensor& b) {
    if (!b.present()) return false;
    const auto start = [](const Tensor& t) { return reinterpret_cast<uintptr_t>(t.data()); };
    return std::max(start(a), start(b)) < std::min(start(a) + a.bytes(), start(b) + b.bytes());
  }

  alignas(Tensor) std::array<std::byte, kMostOnStack * sizeof(Tensor)> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<Tensor> tensors_{&memory_};
  size_t num_fetches_;
};

RunOptions ToRunOptions(const HR_RunControl& control) {
  RunOptions options;
  if (control.run_options != nullptr) options = DecodeRunOptions(ToBytes(control.run_options));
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

constexpr HR_RunControl kNoControl = {};

const HR_RunControl& OrNone(const HR_RunControl* control) {
  return control != nullptr ? *control : kNoControl;
}

const HR_PreparedRun& ToPrepared(const HR_PreparedRun* prepared) {
  return Required(prepared, "a prepared run");
}

void Run(TF_Session* handle, PreparedSignature& prepared, const HR_RunControl& control,
         RunTensors& tensors) {
  AbstractSession& session = ToSession(handle);
  TF_Buffer* metadata = control.run_metadata;
  if (metadata == nullptr)
    return session.Run(prepared, tensors.feeds(), tensors.fetches(), ToRunOptions(control),
                       nullptr);
  if (metadata->data != nullptr) throw InvalidArgument("run_metadata must be empty");
  RunReport report;
  session.Run(prepared, tensors.feeds(), tensors.fetches(), ToRunOptions(control), &report);
  FillBuffer(metadata, EncodeRunMetadata(report));
}

template <typename Feed>
void Continue(TF_Session* session, const char* handle, const HR_RunControl& control,
              const Signature& part, const Feed* feeds, std::span<TF_Tensor*> outputs) {
  RunTensors tensors(feeds, static_cast<int>(part.feeds.size()), outputs.size());
  ToSession(session).ContinuePartialRun(*FindPartialRun(handle), part, tensors.feeds(),
                                        tensors.fetches(), ToRunOptions(control));
  ToHandles(tensors.fetches(), outputs.data());
}

}  // namespace

HR_Cancellation* HR_NewCancellation() { return new (std::nothrow) HR_Cancellation; }

void HR_DeleteCancellation(HR_Cancellation* cancellation) { delete cancellation; }

void HR_Cancel(HR_Cancellation* cancellation) {
  Guard(nullptr, [&] { Required(cancellation, "a cancellation").cancellation.Cancel(); });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    const std::shared_ptr<PreparedSignature> prepared = ToSession(session).Prepare(
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets),
        ToRunOptions({run_options}));
    RunTensors tensors(input_values, num_inputs, results.size());
    Run(session, *prepared, {run_options, run_metadata}, tensors);
    ToHandles(tensors.fetches(), output_values);
  });
}

HR_PreparedRun* HR_SessionPrepare(TF_Session* session, const TF_Output* inputs, int num_inputs,
                                  const TF_Output* outputs, int num_outputs,
                                  const TF_Operation* const* targets, int num_targets,
                                  TF_Status* status) {
  return HR_SessionPrepareUnder(session, nullptr, inputs, num_inputs, outputs, num_outputs, targets,
                                num_targets, status);
}

HR_PreparedRun* HR_SessionPrepareUnder(TF_Session* session, const HR_RunControl* control,
                                       const TF_Output* inputs, int num_inputs,
                                       const TF_Output* outputs, int num_outputs,
                                       const TF_Operation* const* targets, int num_targets,
                                       TF_Status* status) {
  return Guard(status, [&] {
    const Signature signature =
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets);
    return new HR_PreparedRun{ToSession(session).Prepare(signature, ToRunOptions(OrNone(control))),
                              num_inputs, num_outputs};
  });
}

void HR_DeletePreparedRun(HR_PreparedRun* prepared) { delete prepared; }

void HR_SessionRunPrepared(TF_Session* session, HR_PreparedRun* prepared,
                           const HR_RunControl* control, const HR_TensorView* input_values,
                           TF_Tensor** output_values, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, ToPrepared(prepared).num_outputs);
    RunTensors tensors(input_values, prepared->num_inputs, results.size());
    Run(session, *prepared->run, OrNone(control), tensors);
    ToHandles(tensors.fetches(), output_values);
  });
}

void HR_SessionRunInto(TF_Session* session, HR_PreparedRun* prepared, const HR_RunControl* control,
                       const HR_TensorView* input_values, TF_Tensor* const* output_values,
                       TF_Status* status) {
  Guard(status, [&] {
    const std::span results = ToSpan(output_values, ToPrepared(prepared).num_outputs);
    RunTensors tensors(input_values, prepared->num_inputs, results.size());
    tensors.FetchInto(results);
    Run(session, *prepared->run, OrNone(control), tensors);
  });
}

void HR_SessionExplain(TF_Session* session, const TF_Output* inputs,
                       const HR_TensorView* input_values, int num_inputs, const TF_Output* outputs,
                       int num_outputs, const TF_Operation* const* targets, int num_targets,
                       TF_Buffer* text, TF_Status* status) {
  Guard(status, [&] {
    const Signature signature =
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets);
    RunTensors tensors(input_values, num_inputs, 0);
    FillBuffer(text, ToSession(session).Explain(signature, tensors.feeds()));
  });
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int num_inputs,
                         const TF_Output* outputs, int num_outputs,
                         const TF_Operation* const* targets, int num_targets, const char** handle,
                         TF_Status* status) {
  Guard(status, [&] {
    Result(handle) = nullptr;
    const Signature signature =
        ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets);
    *handle = KeepPartialRun(ToSession(session).StartPartialRun(signature));
  });
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                    int num_targets, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    Continue(session, handle, kNoControl,
             ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets),
             input_values, results);
  });
}

void HR_SessionPRun(TF_Session* session, const char* handle, const HR_RunControl* control,
                    const TF_Output* inputs, const HR_TensorView* input_values, int num_inputs,
                    const TF_Output* outputs, TF_Tensor** output_values, int num_outputs,
                    const TF_Operation* const* targets, int num_targets, TF_Status* status) {
  Guard(status, [&] {
    const std::span results = Cleared(output_values, num_outputs);
    Continue(session, handle, OrNone(control),
             ToSignature(inputs, num_inputs, outputs, num_outputs, targets, num_targets),
             input_values, results);
  });
}

void TF_DeletePRunHandle(const char* handle) {
  Guard(nullptr, [&] { DropPartialRun(handle); });
}
