#include "devices/gpu/kernels/implicit_product.h"

#include <algorithm>

#include "devices/gpu/kernels/teams.h"

namespace headrace::gpu {
namespace {

constexpr int kTileSide = 64;
constexpr int kTileDepth = 16;
// A result that is narrower would leave most of a tile empty, as a depthwise convolution's would.
constexpr int64_t kNarrowestTiled = 8;
// A deep product with few tiles, such as a filter's gradient, is cut along its depth.
constexpr int64_t kEnoughGroups = 256;
constexpr int64_t kShallowestPart = 256;

// A group takes a tile of the result, and each thread 4x4 elements of that. They bring a slice of
// each operand into shared memory, from which every element is then used 64 times. Loads are
// clamped and not skipped, so that a compiler can work out a row's coordinates ahead of the loop.
constexpr const char* kInTiles = R"(
SHARED T a_tile[DEPTH][SIDE + 1], b_tile[DEPTH][SIDE + 1];
const Index across = (columns + SIDE - 1) / SIDE, down = (rows + SIDE - 1) / SIDE;
const Index left = GROUP % across * SIDE, top = GROUP / across % down * SIDE;
const Index batch = GROUP / across / down % count, part = GROUP / across / down / count;
const Index end = min((part + 1) * span, depth);
const int x_lane = THREAD % 16, y_lane = THREAD / 16;
T sums[4][4];
UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n) sums[m][n] = 0;
for (Index start = part * span; start < end; start += DEPTH) {
  UNROLL for (int turn = 0; turn < SIDE * DEPTH / GROUP_SIZE; ++turn) {
    const int slot = turn * GROUP_SIZE + THREAD;
    T value;
    {
      const int d = a_in_depth ? slot % DEPTH : slot / SIDE, r = a_in_depth ? slot / DEPTH : slot % SIDE;
      const Index row = min(top + r, rows - 1), k = min(start + d, end - 1);
      LOAD_A
      a_tile[d][r] = start + d < end ? value : 0;
    }
    {
      const int d = b_in_depth ? slot % DEPTH : slot / SIDE, c = b_in_depth ? slot / DEPTH : slot % SIDE;
      const Index column = min(left + c, columns - 1), k = min(start + d, end - 1);
      LOAD_B
      b_tile[d][c] = start + d < end ? value : 0;
    }
  }
  BARRIER;
  UNROLL for (int d = 0; d < DEPTH; ++d) {
    UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n)
      sums[m][n] = fma(a_tile[d][y_lane + 16 * m], b_tile[d][x_lane + 16 * n], sums[m][n]);
  }
  BARRIER;
}
UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n) {
  const Index row = top + y_lane + 16 * m, column = left + x_lane + 16 * n;
  if (row < rows && column < columns) STORE(sums[m][n]);
})";

// A thread for each element of the result.
constexpr const char* kOneByOne = R"(
const Index column = i % columns, batch = i / columns % count;
const Index row = i / columns / count % rows, part = i / columns / count / rows;
T sum = 0;
for (Index k = part * span; k < min((part + 1) * span, depth); ++k) {
  T value;
  { LOAD_A }
  const T factor = value;
  { LOAD_B }
  sum = fma(factor, value, sum);
}
STORE(sum);)";

std::string Macro(std::string_view name, std::string statements) {
  std::ranges::replace(statements, '\n', ' ');
  return StrCat("#define ", name, ' ', statements);
}

}  // namespace

Kernel ImplicitProduct::Bind(BindContext& b, KernelText text) const {
  const bool is_tiled = std::min(rows, columns) >= kNarrowestTiled;
  const int64_t results = count * rows * columns;
  const int64_t groups = is_tiled
                             ? count * CeilDivide(rows, kTileSide) * CeilDivide(columns, kTileSide)
                             : CeilDivide(results, kGroupSize);
  const int64_t parts =
      adds_to_output
          ? 1
          : std::max<int64_t>(std::min(kEnoughGroups / groups, depth / kShallowestPart), 1);
  const Place output = Place::Output(b);
  const Place sums = parts > 1 ? Place::Scratch(b, output.dtype, parts * results) : output;

  text.Writes("out", sums).Size("results", results).Size("count", count).Size("rows", rows);
  text.Size("columns", columns).Size("depth", depth).Size("span", CeilDivide(depth, parts));
  text.Define(Macro("LOAD_A", load_a)).Define(Macro("LOAD_B", load_b));
  text.Define(Macro("STORE(sum)", StrCat("out[part * results + ", target,
                                         adds_to_output ? "] += sum" : "] = sum")));
  Kernel multiply;
  if (is_tiled) {
    text.Define(StrCat("#define SIDE ", kTileSide, "\n#define DEPTH ", kTileDepth));
    text.Size("a_in_depth", a_runs_in_depth).Size("b_in_depth", b_runs_in_depth);
    multiply = text.InGroups(parts * groups, kInTiles);
  } else {
    multiply = text.ForEach(parts * results, kOneByOne);
  }
  if (parts == 1) return multiply;
  const Reduction total = {.shape = {parts, results}, .is_reduced = {1, 0}};
  return InTurn({multiply, total.Bind(b, KernelText(b, output.dtype).Reads("x", sums), output)});
}

}  // namespace headrace::gpu
