#include "devices/gpu/kernels/row_updates.h"

#include <algorithm>
#include <bit>

namespace headrace::gpu {
namespace {

// Keys that one group sorts in its shared memory.
constexpr int64_t kBlock = 2048;

// Batcher's bitonic sort. For each `run` of 2, 4, 8... keys, and each `reach` from half of that
// down to 1, it orders the pairs that lie `reach` apart, upward in one run and downward in the
// next.
constexpr const char* kOrderPair = R"(
#define ORDER_PAIR(array, first, pair, run, reach) { \
  const Index low = (pair) + ((pair) & ~((reach) - 1)); \
  const u64 a = array[low], b = array[low + reach]; \
  if ((a > b) == (((first + low) & run) == 0)) { array[low] = b; array[low + reach] = a; } \
})";

// All the steps of the runs from `shortest` to `longest` that stay within a block.
constexpr const char* kSortBlocks = R"(
SHARED u64 held[BLOCK];
const Index first = GROUP * block;
for (Index j = THREAD; j < block; j += GROUP_SIZE) held[j] = keys[first + j];
BARRIER;
for (Index run = shortest; run <= longest; run *= 2) {
  for (Index reach = min(run, block) / 2; reach > 0; reach /= 2) {
    for (Index pair = THREAD; pair < block / 2; pair += GROUP_SIZE)
      ORDER_PAIR(held, first, pair, run, reach)
    BARRIER;
  }
}
for (Index j = THREAD; j < block; j += GROUP_SIZE) keys[first + j] = held[j];)";

}  // namespace

// A key is a row's number above the update's. One of all ones, which sorts last, stands for none.
RowUpdates::RowUpdates(BindContext& b, const Indices& indices, KernelText text,
                       std::string_view update)
    : count_(indices.count),
      depth_(indices.depth),
      padded_(static_cast<int64_t>(std::bit_ceil<uint64_t>(count_))) {
  if (count_ == 0) return;
  const Place keys = Place::Scratch(b, DType::kUInt64, padded_);
  const int bits = std::countr_zero<uint64_t>(padded_);

  KernelText keying(b, DType::kUInt64);
  keying.Input("indices", indices.input)
      .Writes("keys", keys)
      .Size("count", count_)
      .Size("bits", bits);
  std::string body = "keys[i] = ~(u64)0;\nif (i >= count) return;\nu64 row = 0;\n";
  for (int64_t axis = 0; axis < depth_; ++axis) {
    const std::string size = StrCat("size", axis);
    keying.Word(size);
    body += StrCat("{\nconst Index pick = i * ", depth_, " + ", axis,
                   ";\nconst i64 index = indices[pick];\n",
                   indices.skips_negative ? "if (index < 0) return;\n" : "",
                   "if (index < 0 || index >= ", size, ") { ",
                   keying.Report({b.shared_node(), DescribeBadIndex}, "pick", "index", size),
                   " return; }\nrow = row * ", size, " + index;\n}\n");
  }
  make_keys_ = keying.ForEach(padded_, body + "keys[i] = row << bits | (u64)i;");

  KernelText sorting(b, DType::kUInt64);
  sorting.Define(kOrderPair).Writes("keys", keys);
  if (padded_ > kBlock) {
    sort_across_ = KernelText(sorting).Word("run").Word("reach").ForEach(
        padded_ / 2, "ORDER_PAIR(keys, 0, i, run, reach)");
  }
  sorting.Define(StrCat("#define BLOCK ", kBlock)).Size("block", std::min(padded_, kBlock));
  sort_blocks_ =
      sorting.Word("shortest").Word("longest").InGroups(CeilDivide(padded_, kBlock), kSortBlocks);

  // The size of a variable is not known yet.
  text.Widen()
      .Reads("keys", keys)
      .Size("count", count_)
      .Size("bits", bits)
      .Word("width")
      .SkipAfterFault();
  update_ = text.InGroups(1, StrCat(R"(
const Index i = GROUP * GROUP_SIZE + THREAD, first = i / width, column = i % width;
if (first >= count || keys[first] == ~(u64)0) return;
const u64 row = keys[first] >> bits;
if (first > 0 && keys[first - 1] >> bits == row) return;
const Index at = row * width + column;
for (Index j = first; j < count && keys[j] >> bits == row; ++j) {
const Index pick = keys[j] - (row << bits);
)",
                                    update, "\n}"));
}

void RowUpdates::Sort(KernelContext& k) const {
  sort_blocks_.Run(&k, {.words = std::array{int64_t{2}, std::min(padded_, kBlock)}});
  for (int64_t run = 2 * kBlock; run <= padded_; run *= 2) {
    for (int64_t reach = run / 2; reach >= kBlock; reach /= 2)
      sort_across_.Run(&k, {.words = std::array{run, reach}});
    sort_blocks_.Run(&k, {.words = std::array{run, run}});
  }
}

void RowUpdates::Run(KernelContext& k, const Shape& shape,
                     std::span<const void* const> passed) const {
  if (count_ == 0) return;
  const Shape rows = shape.Slice(0, depth_);
  if (rows.num_elements() > INT64_MAX / padded_)
    throw ResourceExhausted("There are too many updates of too many rows");
  make_keys_.Run(&k, {.words = rows.dims()});
  Sort(k);
  const int64_t width = shape.Slice(depth_).num_elements();
  update_.Run(&k, {passed, std::array{width}, CeilDivide(count_ * width, kGroupSize)});
}

}  // namespace headrace::gpu
