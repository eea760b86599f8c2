// Strided copies. Neighbouring threads write neighbouring elements. Where those are far apart in
// the source, a group turns a tile round in its shared memory, so that reads are side by side too.
#include "devices/gpu/kernels/copies.h"

#include <algorithm>

#include "devices/gpu/kernel_text.h"

namespace headrace::gpu {
namespace {

// A concatenation or a split takes one launch for this many parts.
constexpr size_t kPartsAtOnce = 4;
constexpr int kTileSide = 32;
constexpr int64_t kNarrowestTile = 8;

struct Part {
  Place from;
  Place to;
  int64_t from_offset;
  int64_t to_offset;
  std::vector<CopyAxis> axes;
  int64_t count = 1;
};

// Elements are only moved, so one kernel serves all the types of a size.
Place AsBits(Place place) {
  const size_t size = SizeOf(place.dtype);
  place.dtype = size == 8 ? DType::kInt64 : size == 4 ? DType::kInt32 : DType::kUInt8;
  return place;
}

// Declares a part, with its axes padded in front to `rank`. Returns statements that find the
// offsets `from` and `to` of element `index` of those axes.
std::string Declare(KernelText& text, const Part& part, std::span<const CopyAxis> axes, size_t rank,
                    size_t number, std::string_view index) {
  text.Reads(StrCat('x', number), part.from).Writes(StrCat('y', number), part.to);
  text.Size(StrCat("from_offset", number), part.from_offset)
      .Size(StrCat("to_offset", number), part.to_offset);
  std::vector<std::string> sizes;
  std::string from = StrCat("from_offset", number);
  std::string to = StrCat("to_offset", number);
  for (size_t i = 0; i < rank; ++i) {
    const CopyAxis axis = i + axes.size() < rank ? CopyAxis() : axes[i + axes.size() - rank];
    const std::string suffix = StrCat(number, '_', i);
    sizes.push_back("size" + suffix);
    text.Size(sizes.back(), axis.count)
        .Size("from_step" + suffix, axis.from_step)
        .Size("to_step" + suffix, axis.to_step);
    from += StrCat(" + at", i, " * from_step", suffix);
    to += StrCat(" + at", i, " * to_step", suffix);
  }
  return StrCat(Unravel(index, "at", sizes), "const Index from = ", from,
                ";\nconst Index to = ", to, ";\n");
}

// Ranks are rounded up, which makes fewer kernels to compile.
size_t UsualRank(size_t rank) { return std::max<size_t>(rank + rank % 2, 2); }

// Each part has a stretch of the groups.
Launch CopyParts(const BindContext& b, std::vector<Part> parts) {
  size_t rank = 0;
  for (const Part& part : parts) rank = std::max(rank, UsualRank(part.axes.size()));
  if (parts.size() > 1) {
    Part empty = parts.back();
    empty.count = 0;
    parts.resize(kPartsAtOnce, empty);
  }
  KernelText text(b, parts[0].to.dtype);
  std::string body;
  int64_t groups = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    text.Size(StrCat("first_group", i), groups).Size(StrCat("count", i), parts[i].count);
    groups += CeilDivide(parts[i].count, kGroupSize);
    body = StrCat("if (GROUP >= first_group", i, ") {\nconst Index i = (GROUP - first_group", i,
                  ") * GROUP_SIZE + THREAD;\nif (i >= count", i, ") return;\n",
                  Declare(text, parts[i], parts[i].axes, rank, i, "i"), 'y', i, "[to] = x", i,
                  "[from];\nreturn;\n}\n", body);
  }
  return text.InGroups(groups, body);
}

// The axis along which the source is contiguous, if the copy is worth turning round in tiles.
std::optional<size_t> TurnedAxis(const Part& part) {
  if (part.axes.empty()) return std::nullopt;
  const CopyAxis& last = part.axes.back();
  if (last.to_step != 1 || std::abs(last.from_step) <= 1 || last.count < kNarrowestTile)
    return std::nullopt;
  for (size_t i = 0; i + 1 < part.axes.size(); ++i) {
    if (part.axes[i].from_step == 1 && part.axes[i].count >= kNarrowestTile) return i;
  }
  return std::nullopt;
}

Launch TurnTiles(const BindContext& b, const Part& part, size_t turned) {
  const CopyAxis rows = part.axes[turned];
  const CopyAxis columns = part.axes.back();
  std::vector<CopyAxis> outer(part.axes.begin(), part.axes.end() - 1);
  outer.erase(outer.begin() + static_cast<ptrdiff_t>(turned));
  KernelText text(b, part.to.dtype);
  text.Define(StrCat("#define SIDE ", kTileSide));
  text.Size("rows", rows.count).Size("row_step", rows.to_step);
  text.Size("columns", columns.count).Size("column_step", columns.from_step);
  const std::string offsets =
      Declare(text, part, outer, UsualRank(outer.size()), 0, "GROUP / across / down");
  const int64_t matrices = part.count / rows.count / columns.count;
  return text.InGroups(
      matrices * CeilDivide(rows.count, kTileSide) * CeilDivide(columns.count, kTileSide),
      StrCat(R"(
SHARED T tile[SIDE][SIDE + 1];
const Index across = (columns + SIDE - 1) / SIDE, down = (rows + SIDE - 1) / SIDE;
const Index left = GROUP % across * SIDE, top = GROUP / across % down * SIDE;
const int lane = THREAD % SIDE;
)",
             offsets, R"(
for (int j = THREAD / SIDE; j < SIDE; j += GROUP_SIZE / SIDE) {
  if (top + lane < rows && left + j < columns)
    tile[j][lane] = x0[from + (left + j) * column_step + top + lane];
}
BARRIER;
for (int j = THREAD / SIDE; j < SIDE; j += GROUP_SIZE / SIDE) {
  if (top + j < rows && left + lane < columns)
    y0[to + (top + j) * row_step + left + lane] = tile[lane][j];
})"));
}

// Whether no step reads or overwrites what another has written.
bool AreIndependent(const BindContext& b, std::span<const Copies::Step> steps) {
  int64_t unwritten = 0;
  for (int i = 0; i < b.num_outputs(); ++i) unwritten += b.output_shape(i).num_elements();
  for (const Copies::Step& step : steps) {
    if (step.source == Copies::kOutput || step.source == Copies::kScratch) return false;
    unwritten -= Shape(step.to.sizes).num_elements();
  }
  return unwritten == 0;
}

}  // namespace

Kernel BindCopies(const BindContext& b, std::span<const Copies::Step> steps,
                  const Tensor& constant) {
  const size_t most_parts = AreIndependent(b, steps) ? kPartsAtOnce : 1;
  std::vector<Launch> launches;
  std::vector<Part> waiting;
  for (const Copies::Step& step : steps) {
    const Place scratch = {Place::Kind::kScratch, b.output(0).dtype};
    const Place to = step.output == Copies::kScratch ? scratch : Place::Output(b, step.output);
    const Place from = step.source >= 0                   ? Place::Input(b, step.source)
                       : step.source == Copies::kConstant ? Place::Passed(to.dtype)
                       : step.source == Copies::kOutput   ? to
                                                          : scratch;
    const Part part = {AsBits(from),
                       AsBits(to),
                       step.from.offset,
                       step.to.offset,
                       CollapseAxes(step.from, step.to, 1),
                       Shape(step.to.sizes).num_elements()};
    if (part.count == 0) continue;
    if (const std::optional<size_t> turned = TurnedAxis(part)) {
      launches.push_back(TurnTiles(b, part, *turned));
      continue;
    }
    waiting.push_back(part);
    if (waiting.size() == most_parts) launches.push_back(CopyParts(b, std::exchange(waiting, {})));
  }
  if (!waiting.empty()) launches.push_back(CopyParts(b, waiting));
  return [launches,
          scalar = constant.present() ? b.memory()->Mirror(constant) : nullptr](KernelContext& k) {
    std::array<const void*, kPartsAtOnce> addresses;
    addresses.fill(scalar.get());
    for (const Launch& launch : launches) launch.Run(&k, {addresses});
  };
}

}  // namespace headrace::gpu
