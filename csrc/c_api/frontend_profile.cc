// The front end's hooks for the profile.
#include "c_api/handles.h"
#include "headrace/frontend_debugging.h"
#include "runtime/options_proto.h"
#include "runtime/profile.h"

using namespace headrace;

void HR_StartProfile() {
  Guard(nullptr, [] { Profile::Start(); });
}

size_t HR_ReadProfile(TF_Buffer* totals, TF_Buffer* run_metadata, TF_Status* status) {
  return Guard(status, [&] {
    if (Profile::Active() == nullptr) throw FailedPrecondition("No profile has been started");
    const Profile::Findings findings = Profile::Active()->Read();
    std::string fields;
    for (const auto& [key, total] : findings.totals)
      fields += StrCat(key.first, '\0', key.second, '\0', total.calls, '\0', total.nanos, '\0');
    FillBuffer(totals, fields);
    FillBuffer(run_metadata, EncodeRunMetadata({{findings.latest.begin(), findings.latest.end()}}));
    return findings.largest_arena;
  });
}
