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
// each operand into shared memory, from which every element is then used 64 times, and read four at
// once. The next slice is on its way to registers meanwhile. Loads are clamped and not skipped, so
// that a compiler can work out a row's coordinates ahead of the loop.
constexpr const char* kInTiles = R"(
SHARED T a_tile[DEPTH][SIDE + 4] ALIGNED, b_tile[DEPTH][SIDE + 4] ALIGNED;
const Index across = (columns + SIDE - 1) / SIDE, down = (rows + SIDE - 1) / SIDE;
const Index left = GROUP % across * SIDE, top = GROUP / across % down * SIDE;
const Index batch = GROUP / across / down % count, part = GROUP / across / down / count;
const Index begin = part * span, end = min(begin + span, depth);
const int x_lane = THREAD % 16 * 4, y_lane = THREAD / 16 * 4;
T sums[4][4], a_next[TURNS], b_next[TURNS];
UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n) sums[m][n] = 0;
for (Index start = begin; start < end + DEPTH; start += DEPTH) {
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    T value;
    {
      const Index row = min(top + ALONG(A_IN_DEPTH), rows - 1);
      const Index k = min(start + DOWN(A_IN_DEPTH), end - 1);
      LOAD_A
      a_next[turn] = start + DOWN(A_IN_DEPTH) < end ? value : 0;
    }
    {
      const Index column = min(left + ALONG(B_IN_DEPTH), columns - 1);
      const Index k = min(start + DOWN(B_IN_DEPTH), end - 1);
      LOAD_B
      b_next[turn] = start + DOWN(B_IN_DEPTH) < end ? value : 0;
    }
  }
  if (start > begin) {
    UNROLL for (int d = 0; d < DEPTH; ++d) {
      UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n)
        sums[m][n] = fma(a_tile[d][y_lane + m], b_tile[d][x_lane + n], sums[m][n]);
    }
  }
  BARRIER;
  UNROLL for (int turn = 0; turn < TURNS; ++turn) {
    a_tile[DOWN(A_IN_DEPTH)][ALONG(A_IN_DEPTH)] = a_next[turn];
    b_tile[DOWN(B_IN_DEPTH)][ALONG(B_IN_DEPTH)] = b_next[turn];
  }
  BARRIER;
}
UNROLL for (int m = 0; m < 4; ++m) UNROLL for (int n = 0; n < 4; ++n) {
  const Index row = top + y_lane + m, column = left + x_lane + n;
  if (row < rows && column < columns) STORE(sums[m][n]);
})";

// Which element of a slice a thread loads in each turn: its neighbours' lie beside it in memory.
constexpr const char* kTurns = R"(
#define ALIGNED __attribute__((aligned(16)))
#define TURNS (SIDE * DEPTH / GROUP_SIZE)
#define DOWN(in_depth) (in_depth ? THREAD % DEPTH : THREAD / SIDE + turn * (GROUP_SIZE / SIDE))
#define ALONG(in_depth) (in_depth ? THREAD / DEPTH + turn * (GROUP_SIZE / DEPTH) : THREAD % SIDE))";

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
  const bool is_tiled = std::min(rows, columns) >= kNarrowestTiled && depth > 0;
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
    text.Define(kTurns).Define(
        StrCat("#define A_IN_DEPTH ", a_runs_in_depth, "\n#define B_IN_DEPTH ", b_runs_in_depth));
    multiply = text.InGroups(parts * groups, kInTiles);
  } else {
    multiply = text.ForEach(parts * results, kOneByOne);
  }
  if (parts == 1) return multiply;
  const Reduction total = {.shape = {parts, results}, .is_reduced = {1, 0}};
  return InTurn({multiply, total.Bind(b, KernelText(b, output.dtype).Reads("x", sums), output)});
}

}  // namespace headrace::gpu
