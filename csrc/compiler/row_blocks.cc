#include "compiler/row_blocks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "compiler/plan.h"
#include "devices/cpu/loops.h"

namespace headrace {
namespace {

// A block's largest value should fit the first-level cache, and all that are live the second.
constexpr int64_t kValueBytes = 32 << 10;
constexpr int64_t kLiveBytes = 512 << 10;
constexpr int64_t kFewestBlocks = 4;
// A sum over one row would be a view, with no memory of its own.
constexpr int64_t kFewestRows = 2;
constexpr double kNanosPerByte = 0.05;
// Each task keeps its own sums, so there are no more than it takes to share the work evenly.
constexpr double kSummingTaskNanos = 200'000;
constexpr int64_t kFewestSummingTasks = 8;
constexpr int64_t kMostSummingTasks = 64;

size_t Aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

// Zero for a value that is not cut.
int64_t RowBytes(const RowGroup& group, ValueId id) {
  if (!group.is_cut[id]) return 0;
  return static_cast<int64_t>(group.program.values[id].type().bytes()) / group.rows;
}

int64_t RowsInBlock(const RowGroup& group) {
  const Program& program = group.program;
  std::vector<bool> is_live(program.values.size());
  int64_t widest = 1;
  int64_t live = 0;
  int64_t most_live = 1;
  for (size_t i = program.code.size(); i-- > 0;) {
    const auto use = [&](ValueId id) {
      if (!is_live[id]) live += RowBytes(group, id);
      is_live[id] = true;
      widest = std::max(widest, RowBytes(group, id));
    };
    std::ranges::for_each(program.code[i].inputs, use);
    std::ranges::for_each(program.code[i].outputs, use);
    most_live = std::max(most_live, live);
    for (const ValueId output : program.code[i].outputs) live -= RowBytes(group, output);
  }
  const auto rows = static_cast<uint64_t>(
      std::min({kValueBytes / widest, kLiveBytes / most_live, group.rows / kFewestBlocks}));
  // A round number keeps blocks aligned, and their packets whole.
  const uint64_t unit = std::max<uint64_t>(1, std::bit_floor(rows) / 2);
  return static_cast<int64_t>(rows / unit * unit);
}

std::shared_ptr<const Plan> PlanBlock(const RowGroup& group, int64_t rows) {
  auto plan = std::make_shared<Plan>();
  plan->program = group.program;
  for (size_t id = 0; id < group.is_cut.size(); ++id) {
    Shape& shape = plan->program.values[id].facts.shape;
    if (group.is_cut[id]) shape = Shape{shape.dim(0) / group.rows * rows}.Concat(shape.Slice(1));
  }
  plan->storage = ResolveStorage(plan->program);
  PlanMemory(*plan, BindPlan(*plan), /*in_place=*/true);
  return plan;
}

// Runs a plan of plain calls on the calling thread, in a frame: its slots, and then its arena.
class BlockRunner final : public KernelContext {
 public:
  static size_t FrameBytes(const Plan& plan) { return SlotBytes(plan) + plan.arena_bytes; }

  BlockRunner(const Plan& plan, char* frame)
      : plan_(plan), table_(reinterpret_cast<void**>(frame)) {
    static auto* const kNoHelpers = new ThreadPool(1, 1);
    pool_ = kNoHelpers;
    slots_ = table_;
    char* arena = frame + SlotBytes(plan);
    for (size_t slot = 0; slot < plan.storage.size(); ++slot) {
      const Storage& storage = plan.storage[slot];
      if (storage.kind == Storage::Kind::kArena) table_[slot] = arena + storage.offset;
      if (storage.kind == Storage::Kind::kFixed)
        table_[slot] = plan.program.values[slot].tensor.data();
    }
  }

  void Point(ValueId value, const void* data) { table_[value] = const_cast<void*>(data); }

  void Run() {
    for (const Step& step : plan_.steps) {
      inputs_ = step.inputs;
      outputs_ = step.outputs;
      scratch_ = step.scratch;
      try {
        step.kernel(*this);
      } catch (const Error& error) {
        const Program& program = plan_.program;
        const Instruction& failed = program.code[step.instruction];
        std::vector<Shape> shapes;
        shapes.reserve(failed.inputs.size());
        for (const ValueId input : failed.inputs)
          shapes.push_back(program.values[input].facts.shape);
        throw program.Blame(error, failed, shapes);
      }
    }
  }

  void SetOutput(int /*i*/, Tensor /*value*/) override { Refuse(); }
  void Await(Poll /*poll*/) override { Refuse(); }
  Waker waker() override { Refuse(); }
  Rendezvous& rendezvous() override { Refuse(); }

 private:
  static size_t SlotBytes(const Plan& plan) { return Aligned(plan.storage.size() * sizeof(void*)); }
  [[noreturn]] static void Refuse() { throw Internal("This kernel cannot run on a block of rows"); }

  const Plan& plan_;
  void** table_;
};

// The scratch memory holds the sums of each task, and then for each thread the terms that one block
// adds to them, and a frame.
class RowBlocks {
 public:
  RowBlocks(RowGroup group, int64_t block_rows)
      : group_(std::move(group)),
        block_rows_(block_rows),
        blocks_((group_.rows - kFewestRows) / block_rows + 1),
        tasks_(blocks_),
        plan_(PlanBlock(group_, block_rows)) {
    const Program& program = group_.program;
    const int64_t last_rows = group_.rows - (blocks_ - 1) * block_rows;
    last_plan_ = last_rows == block_rows ? plan_ : PlanBlock(group_, last_rows);
    for (ValueId id = 0; id < std::ssize(program.values); ++id) {
      row_bytes_.push_back(RowBytes(group_, id));
      nanos_ += kNanosPerByte * static_cast<double>(row_bytes_.back() * group_.rows);
    }
    for (int i = 0; i < std::ssize(program.fetches); ++i) {
      const ValueId id = program.fetches[i];
      if (group_.is_cut[id]) continue;
      const TensorType type = program.values[id].type();
      sums_.push_back({i, sums_bytes_, type.bytes(), type.shape.num_elements(),
                       FindLoop("Add", type.dtype, type.dtype).loop});
      sums_bytes_ += Aligned(type.bytes());
    }
    if (!sums_.empty()) {
      const auto wanted = static_cast<int64_t>(nanos_ / kSummingTaskNanos);
      tasks_ = std::min(blocks_, std::clamp(wanted, kFewestSummingTasks, kMostSummingTasks));
    }
    thread_bytes_ = sums_bytes_ +
                    std::max(BlockRunner::FrameBytes(*plan_), BlockRunner::FrameBytes(*last_plan_));
  }

  bool is_bound() const {
    const auto has_kernel = [](const Step& step) { return step.kernel != nullptr; };
    return std::ranges::all_of(plan_->steps, has_kernel) &&
           std::ranges::all_of(last_plan_->steps, has_kernel);
  }

  size_t ScratchBytes(int threads) const {
    return tasks_ * sums_bytes_ + std::min<int64_t>(threads, tasks_) * thread_bytes_;
  }

  void Run(const KernelContext& k) const {
    char* scratch = k.scratch<char>();
    try {
      k.pool().ParallelFor(tasks_, nanos_ / static_cast<double>(tasks_),
                           [&](int64_t task, int thread) {
                             RunTask(k, task, scratch + task * sums_bytes_,
                                     scratch + tasks_ * sums_bytes_ + thread * thread_bytes_);
                           });
    } catch (const Error&) {
      // Taken all at once, the rows fail in the same way whatever the threads, and count from zero.
      const std::shared_ptr<const Plan> whole = PlanBlock(group_, group_.rows);
      const std::shared_ptr<void> frame = AllocateBytes(BlockRunner::FrameBytes(*whole));
      RunBlock(k, *whole, 0, scratch, static_cast<char*>(frame.get()));
      throw;
    }
    for (const Sum& sum : sums_) {
      std::memcpy(k.output(sum.output), scratch + sum.offset, sum.bytes);
      for (int64_t task = 1; task < tasks_; ++task)
        sum.Add(k.output(sum.output), scratch + task * sums_bytes_ + sum.offset);
    }
  }

 private:
  struct Sum {
    int output;
    size_t offset;  // among the sums of a task
    size_t bytes;
    int64_t count;
    simd::Loop loop;

    void Add(void* total, const void* term) const { loop(total, total, term, nullptr, count); }
  };

  void RunTask(const KernelContext& k, int64_t task, char* sums, char* terms) const {
    const int64_t first = task * blocks_ / tasks_;
    for (int64_t block = first; block < (task + 1) * blocks_ / tasks_; ++block) {
      RunBlock(k, block + 1 < blocks_ ? *plan_ : *last_plan_, block * block_rows_,
               block == first ? sums : terms, terms + sums_bytes_);
      if (block == first) continue;
      for (const Sum& sum : sums_) sum.Add(sums + sum.offset, terms + sum.offset);
    }
  }

  void RunBlock(const KernelContext& k, const Plan& plan, int64_t row, char* terms,
                char* frame) const {
    BlockRunner runner(plan, frame);
    const std::vector<ValueId>& feeds = plan.program.feeds;
    const std::vector<ValueId>& fetches = plan.program.fetches;
    for (int i = 0; i < std::ssize(feeds); ++i)
      runner.Point(feeds[i], k.input<char>(i) + row * row_bytes_[feeds[i]]);
    for (int i = 0; i < std::ssize(fetches); ++i)
      runner.Point(fetches[i], k.output<char>(i) + row * row_bytes_[fetches[i]]);
    for (const Sum& sum : sums_) runner.Point(fetches[sum.output], terms + sum.offset);
    runner.Run();
  }

  RowGroup group_;
  int64_t block_rows_;
  int64_t blocks_;
  int64_t tasks_;  // each of which is some consecutive blocks
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const Plan> last_plan_;
  std::vector<int64_t> row_bytes_;  // by value
  std::vector<Sum> sums_;
  size_t sums_bytes_ = 0;
  size_t thread_bytes_ = 0;
  double nanos_ = 0;
};

}  // namespace

std::shared_ptr<const BoundKernel> BindRowBlocks(RowGroup group) {
  const int64_t block_rows = RowsInBlock(group);
  if (block_rows < kFewestRows) return nullptr;
  const int threads = group.program.code.front().device->pool().intra_op_threads();
  const auto blocks = std::make_shared<const RowBlocks>(std::move(group), block_rows);
  if (!blocks->is_bound()) return nullptr;
  return std::make_shared<BoundKernel>(
      BoundKernel{[blocks](KernelContext& k) { blocks->Run(k); }, blocks->ScratchBytes(threads)});
}

}  // namespace headrace
