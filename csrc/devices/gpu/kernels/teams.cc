#include "devices/gpu/kernels/teams.h"

#include <algorithm>
#include <bit>

#include "devices/kernel_registry.h"
#include "devices/window.h"

namespace headrace::gpu {
namespace {

constexpr int64_t kWarp = 32;
// About what keeps a large GPU busy.
constexpr int64_t kEnoughGroups = 512;
constexpr int64_t kLeastForEachLane = 16;

constexpr const char* kAcrossTeam = R"(
#define ACROSS_TEAM(pool, value, rule) \
  pool[THREAD] = value; \
  BARRIER; \
  for (int reach = lanes / 2; reach > 0; reach /= 2) { \
    if (lane < reach) { \
      const T a = pool[THREAD], b = pool[THREAD + reach * lane_step]; \
      pool[THREAD] = rule; \
    } \
    BARRIER; \
  } \
  value = pool[THREAD - lane * lane_step]
)";

int64_t PowerOfTwoFor(int64_t count, int64_t most) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(count, 1, most)));
}

// Some of an array's axes, merged where they are neighbours.
struct AxisSet {
  AxisSet(const Shape& shape, const Dims& is_reduced, bool reduced) {
    const Window whole = Window::Of(shape);
    Window chosen;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if ((is_reduced[axis] != 0) != reduced) continue;
      chosen.sizes.push_back(whole.sizes[axis]);
      chosen.strides.push_back(whole.strides[axis]);
      count *= whole.sizes[axis];
    }
    axes = CollapseAxes(chosen, chosen, 1);
    if (axes.empty()) axes.emplace_back();
  }

  // Statements that define `name` as the offset of element `index` of these axes.
  std::string Locate(KernelText& text, const std::string& name, std::string_view index) const {
    std::vector<std::string> sizes;
    std::vector<std::string> terms;
    for (size_t i = 0; i < axes.size(); ++i) {
      sizes.push_back(StrCat(name, "_size", i));
      if (i > 0) text.Size(sizes.back(), std::max<int64_t>(axes[i].count, 1));
      text.Size(StrCat(name, "_step", i), axes[i].from_step);
      terms.push_back(StrCat(name, "_at", i, " * ", name, "_step", i));
    }
    return StrCat(Unravel(index, name + "_at", sizes), "const Index ", name, " = ",
                  StrJoin(terms, " + "), ";\n");
  }

  std::vector<CopyAxis> axes;
  int64_t count = 1;
};

}  // namespace

std::string_view Extreme(DType dtype, bool lowest) {
  switch (dtype) {
    case DType::kBool: return lowest ? "0" : "1";
    case DType::kInt32: return lowest ? "(int)(1u << 31)" : "(int)(~0u >> 1)";
    case DType::kInt64: return lowest ? "(i64)((u64)1 << 63)" : "(i64)(~(u64)0 >> 1)";
    default: return lowest ? "-INF" : "INF";
  }
}

// A maximum or a minimum passes over NaN, as on the CPU.
std::string RuleText(Reduction::Rule rule, DType dtype) {
  const bool is_float = kGpuFloatTypes.contains(dtype);
  const auto define = [](std::string_view identity, std::string_view combination) {
    return StrCat("#define IDENTITY ", identity, "\n#define COMBINED (", combination, ')');
  };
  switch (rule) {
    case Reduction::Rule::kSum: return define("0", is_float ? "a + b" : "(T)((u64)a + (u64)b)");
    case Reduction::Rule::kProduct: return define("1", is_float ? "a * b" : "(T)((u64)a * (u64)b)");
    case Reduction::Rule::kMax: return define(Extreme(dtype, true), "a < b ? b : a");
    default: return define(Extreme(dtype, false), "b < a ? b : a");
  }
}

Teams::Teams(int64_t count, int64_t length, bool along_rows)
    : count_(count),
      lanes_(PowerOfTwoFor(CeilDivide(length, 4), kGroupSize)),
      along_rows_(along_rows) {
  if (!along_rows) lanes_ = std::min(lanes_, kGroupSize / PowerOfTwoFor(count, kWarp));
}

void Teams::DeclareIn(KernelText& text) const {
  text.Define(kAcrossTeam).Size("teams", count_);
  text.Number("lanes", DType::kInt32, static_cast<double>(lanes_));
  text.Number("lane_step", DType::kInt32,
              static_cast<double>(along_rows_ ? 1 : kGroupSize / lanes_));
}

// NOLINTNEXTLINE(misc-no-recursion): for the parts of a reduction that has been split.
Kernel Reduction::Bind(BindContext& b, KernelText text, Place result) const {
  const AxisSet kept(shape, is_reduced, false);
  const AxisSet reduced(shape, is_reduced, true);
  const Teams teams(kept.count, reduced.count, reduced.axes.back().from_step == 1);
  if (kept.count == 0) return InTurn({});
  const int64_t parts = std::max<int64_t>(
      std::min(kEnoughGroups / teams.groups(), reduced.count / teams.lanes() / kLeastForEachLane),
      1);
  const Place target = parts > 1 ? Place::Scratch(b, result.dtype, parts * kept.count) : result;

  const bool is_float = kGpuFloatTypes.contains(result.dtype);
  const int64_t last_divisor = is_float ? divisor : std::max<int64_t>(divisor, 1);
  teams.DeclareIn(text);
  text.Define(RuleText(rule, result.dtype)).Writes("y", target);
  text.Size("parts", parts).Size("length", reduced.count);
  text.Number("divisor", is_float ? result.dtype : DType::kInt64,
              parts > 1 ? 1 : static_cast<double>(last_divisor));
  const std::string first = kept.Locate(text, "first", "team");
  const std::string further = reduced.Locate(text, "further", "j");
  Launch launch = text.InGroups(
      parts * teams.groups(),
      StrCat(R"(
SHARED T pool[GROUP_SIZE];
const Index group = GROUP / parts, part = GROUP % parts;)",
             kFindTeam, R"(
T total = IDENTITY;
if (team < teams) {
)",
             first, "for (Index j = part * lanes + lane; j < length; j += parts * lanes) {\n",
             further, "const Index at = first + further;\nconst T a = total, b = ", element, R"(;
total = COMBINED;
}
}
ACROSS_TEAM(pool, total, COMBINED);
if (team < teams && lane == 0) y[part * teams + team] = (T)(total / divisor);)"));
  if (parts == 1) return launch;
  const Reduction rest = {
      .rule = rule, .shape = {parts, kept.count}, .is_reduced = {1, 0}, .divisor = divisor};
  return InTurn({launch, rest.Bind(b, KernelText(b, result.dtype).Reads("x", target), result)});
}

}  // namespace headrace::gpu
