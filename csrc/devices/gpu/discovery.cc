#include "devices/gpu/discovery.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <ranges>
#include <set>

#include "base/environment.h"
#include "devices/gpu/self_test.h"

namespace headrace::gpu {
namespace {

struct Candidate {
  Hardware hardware;
  std::unique_ptr<Stream> stream;  // once it has passed
  std::string failure;             // once it has failed
};

// The devices of one driver, which is loaded when they are first asked for.
struct Family {
  const char* driver;
  std::vector<Hardware> (*list)();
  bool is_listed = false;
  std::string failure;
  std::vector<Candidate> candidates;
};

struct Findings {
  std::mutex mutex;
  Family cuda{"cuda", ListCudaHardware};
  Family opencl{"opencl", ListOpenClHardware};
  std::set<std::string> warnings;
};

// Never destroyed: drivers may be gone by then, and other threads may still be running.
Findings& Found() {
  static auto* const kFindings = new Findings;
  return *kFindings;
}

std::string Mode() {
  std::string mode = Environment("HEADRACE_GPU").value_or("");
  if (mode.empty()) return "off";
  if (mode == "off" || mode == "cuda" || mode == "opencl" || mode == "opencl-any") return mode;
  throw InvalidArgument("HEADRACE_GPU must be off, cuda, opencl or opencl-any, but is '", mode,
                        "'");
}

void Warn(const std::string& text) {
  (void)std::fputs(StrCat("headrace: ", text, '\n').c_str(), stderr);
}

void WarnOnce(const std::string& text) {
  if (Found().warnings.insert(text).second) Warn(text);
}

// Whether a process that this one was forked from had loaded a driver, whose threads are now gone.
// It may also have held the lock.
bool IsForked() {
  static const uint64_t kDepth = ForkDepth();
  return ForkDepth() != kDepth;
}

constexpr const char* kAfterFork =
    "a process cannot use GPUs if it was forked after its parent had";

void List(Family& family) {
  if (std::exchange(family.is_listed, true)) return;
  try {
    for (Hardware& hardware : family.list()) family.candidates.push_back({std::move(hardware)});
    if (family.candidates.empty()) family.failure = "the driver has no devices";
  } catch (const Error& error) {
    family.failure = error.message();
  }
}

bool Open(Candidate& candidate) {
  if (candidate.stream != nullptr || !candidate.failure.empty()) return candidate.failure.empty();
  try {
    auto stream = std::make_unique<Stream>(candidate.hardware.open());
    SelfTest(*stream);
    candidate.stream = std::move(stream);
  } catch (const Error& error) {
    candidate.failure = error.message();
  }
  return candidate.failure.empty();
}

// CUDA's driver obeys this variable itself. For OpenCL it means the same: numbers, up to the first
// that names no device.
std::vector<Candidate*> Visible(const std::vector<Candidate*>& all) {
  const std::optional<std::string> list = Environment("CUDA_VISIBLE_DEVICES");
  if (!list) return all;
  std::vector<Candidate*> visible;
  for (const auto entry : std::views::split(*list, ',')) {
    const std::string_view text = Trim({entry.begin(), entry.end()});
    size_t number = all.size();
    std::from_chars(text.begin(), text.end(), number);
    if (number >= all.size() || std::ranges::count(visible, all[number]) > 0) break;
    visible.push_back(all[number]);
  }
  return visible;
}

// What the mode chooses of the family, tested or not.
std::vector<Candidate*> Chosen(Family& family, const std::string& mode) {
  if (!mode.starts_with(family.driver)) return {};
  List(family);
  std::vector<Candidate*> chosen;
  for (Candidate& candidate : family.candidates) {
    if (candidate.hardware.is_gpu || mode == "opencl-any") chosen.push_back(&candidate);
  }
  return mode == "cuda" ? chosen : Visible(chosen);
}

std::string WhyNotChosen(const Family& family, const Candidate& candidate,
                         const std::string& mode) {
  if (!candidate.hardware.is_gpu && mode != "opencl-any")
    return "it is not a GPU, so only HEADRACE_GPU=opencl-any would use it";
  if (!mode.starts_with(family.driver))
    return StrCat("HEADRACE_GPU=", family.driver, " would use it");
  return "CUDA_VISIBLE_DEVICES hides it";
}

std::string Survey(Family& family, const std::string& mode) {
  List(family);
  std::string text =
      StrCat(family.driver, ": ", family.failure.empty() ? "found" : family.failure, '\n');
  std::vector<Candidate*> used = Chosen(family, mode);
  std::erase_if(used, [](Candidate* each) { return !Open(*each); });
  for (const Candidate& candidate : family.candidates) {
    const Hardware& hardware = candidate.hardware;
    text += StrCat("  ", hardware.name, ", ", hardware.memory_bytes >> 20, " MB, ",
                   hardware.details, hardware.has_float64 ? "" : ", no float64", "\n    ");
    if (const auto found = std::ranges::find(used, &candidate); found != used.end()) {
      const std::string blas = candidate.stream->blas();
      text += StrCat("/device:GPU:", found - used.begin(), ", with ",
                     blas.empty() ? "no library for matrix products" : blas, '\n');
    } else {
      text += StrCat(
          "not used: ",
          candidate.failure.empty() ? WhyNotChosen(family, candidate, mode) : candidate.failure,
          '\n');
    }
  }
  return text;
}

}  // namespace

std::vector<Gpu> FindGpus() {
  const std::string mode = Mode();
  if (mode == "off") return {};
  if (IsForked()) {
    static const bool kHasWarned [[maybe_unused]] =
        (Warn(StrCat("using the CPU: ", kAfterFork)), true);
    return {};
  }
  const std::scoped_lock lock(Found().mutex);
  Family& family = mode == "cuda" ? Found().cuda : Found().opencl;
  std::vector<Gpu> gpus;
  for (Candidate* candidate : Chosen(family, mode)) {
    if (Open(*candidate)) {
      gpus.push_back({family.driver, &candidate->hardware, candidate->stream.get()});
    } else {
      WarnOnce(StrCat("leaving out ", candidate->hardware.name, ": ", candidate->failure));
    }
  }
  if (!family.failure.empty())
    WarnOnce(StrCat("HEADRACE_GPU=", mode, " finds no GPU: ", family.failure));
  return gpus;
}

std::string SurveyGpus() {
  const std::string mode = Mode();
  if (IsForked()) throw FailedPrecondition(kAfterFork);
  const std::scoped_lock lock(Found().mutex);
  return Survey(Found().cuda, mode) + Survey(Found().opencl, mode);
}

}  // namespace headrace::gpu
