#include "devices/cpu/tape.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "devices/cpu/simd/module.h"

namespace headrace {
namespace {

// What a tile's buffers may take of the first-level cache.
constexpr int64_t kCacheBudget = 24 << 10;
constexpr int64_t kMinTile = 256;
constexpr int64_t kMaxTile = 8192;
// A build without optimization recurses once for each link of a chain.
constexpr size_t kMaxChain = 64;
// A thread takes tiles for about this long at a time.
constexpr double kTaskNanos = 8000;
constexpr double kStreamNanosPerByte = 0.015;

size_t Aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

struct Temporaries {
  int count = 0;
  size_t element_bytes = 0;  // the largest
};

// Gives a slot, from `first` on, to each result that has none, and reuses those that fall free.
Temporaries AssignTemporaries(const LoopProgram& program, int first, std::vector<int>& slots) {
  Temporaries temporaries;
  std::vector<int> free;
  std::vector<int> uses;
  for (const LoopProgram::Value& value : program.values()) uses.push_back(value.uses);

  for (const LoopProgram::Call& call : program.calls()) {
    const size_t bytes = SizeOf(program.dtype(call.result));
    const auto release = [&](bool same_size) {
      for (const int operand : call.operands) {
        if ((SizeOf(program.dtype(operand)) == bytes) != same_size) continue;
        if (--uses[operand] == 0 && slots[operand] >= first) free.push_back(slots[operand]);
      }
    };
    release(/*same_size=*/true);  // which the result may overwrite
    if (slots[call.result] < 0) {
      if (free.empty()) free.push_back(first + temporaries.count++);
      slots[call.result] = free.back();
      free.pop_back();
      temporaries.element_bytes = std::max(temporaries.element_bytes, bytes);
    }
    release(/*same_size=*/false);
  }
  return temporaries;
}

int64_t TileLimit(const LoopProgram& program, int64_t count, const Temporaries& temporaries) {
  std::vector<bool> is_buffered(program.values().size());
  size_t buffered_bytes = temporaries.count * temporaries.element_bytes;
  bool has_objects = false;
  for (const LoopProgram::Call& call : program.calls()) {
    for (const int operand : call.operands) {
      const LoopProgram::Value& value = program.values()[operand];
      const int64_t size = value.shape.num_elements();
      const bool repeats =
          size != count && (operand < program.num_inputs() || value.constant.present());
      has_objects |= !IsPlain(value.dtype);
      // A chain reads a scalar where it is.
      if (!repeats || is_buffered[operand] || (size == 1 && call.def->step != nullptr)) continue;
      is_buffered[operand] = true;
      buffered_bytes += SizeOf(value.dtype);
    }
  }
  if (buffered_bytes == 0) return kMaxTile;
  // Strings cannot be kept in raw buffers, and a tile of one element needs none.
  if (has_objects) return 1;
  // The input and the output that are being streamed pass through the cache too.
  const auto limit = static_cast<int64_t>(std::bit_floor(kCacheBudget / (buffered_bytes + 8)));
  const int64_t tile = std::max(limit, kMinTile);
  return count <= 2 * tile ? count : tile;
}

}  // namespace

Tape::Tape(const LoopProgram& program, const Shape& shape)
    : chains_(&simd::ActiveModule().elementwise->chains), num_inputs_(program.num_inputs()) {
  const std::vector<LoopProgram::Value>& values = program.values();

  std::vector<int> streams;
  std::vector<Shape> shapes;
  std::vector<int> slots(values.size(), -1);
  const auto add_stream = [&](int value, const Shape& stream_shape) {
    slots[value] = num_streams_++;
    streams.push_back(value);
    shapes.push_back(stream_shape);
  };
  for (int value = 0; value < num_inputs_; ++value) add_stream(value, values[value].shape);
  for (const int value : program.outputs()) add_stream(value, shape);
  for (int value = num_inputs_; std::cmp_less(value, values.size()); ++value) {
    if (!values[value].constant.present()) continue;
    add_stream(value, Shape());
    constants_.push_back(values[value].constant);
  }
  const Temporaries temporaries = AssignTemporaries(program, num_streams_, slots);
  num_slots_ = num_streams_ + temporaries.count;

  const Tiling tiling(shape, shapes, TileLimit(program, shape.num_elements(), temporaries));
  outer_ = tiling.outer;
  num_tiles_ = tiling.num_tiles;
  rows_ = tiling.rows;
  row_size_ = tiling.row_size;
  // After the slots, a frame notes for each stream what its buffer holds.
  table_bytes_ = Aligned((num_slots_ + num_streams_) * sizeof(void*));
  temporary_bytes_ = Aligned(tiling.tile_size() * temporaries.element_bytes);
  frame_bytes_ = table_bytes_ + temporaries.count * temporary_bytes_;
  AddInstructions(program, slots, tiling);
  PlaceStreams(program, streams, tiling);
}

void Tape::AddInstructions(const LoopProgram& program, const std::vector<int>& slots,
                           const Tiling& tiling) {
  const auto is_broadcast_scalar = [&](int value) {
    return slots[value] < num_streams_ && tiling.Repeats(slots[value]) &&
           tiling.IsUniform(slots[value]);
  };
  for (std::span<const LoopProgram::Call> rest = program.calls(); !rest.empty();) {
    const LoopProgram::Call& call = rest.front();
    size_t length = 0;
    while (length < std::min(rest.size(), kMaxChain) && rest[length].def->step != nullptr) ++length;
    // On its own an op is quicker as a loop, unless a chain spares it the expansion of a scalar.
    if (length > 1 || (length == 1 && std::any_of(call.operands.begin(), call.operands.end(),
                                                  is_broadcast_scalar))) {
      AddChain(program, rest.first(length), slots, tiling);
    } else {
      length = 1;
      Instruction instruction = {call.def->loop, slots[call.result], {}};
      instruction.operands.fill(slots[call.operands.front()]);  // for those that the loop ignores
      std::transform(call.operands.begin(), call.operands.end(), instruction.operands.begin(),
                     [&](int operand) { return slots[operand]; });
      instructions_.push_back(instruction);
    }
    blamed_.push_back(call.blamed);
    rest = rest.subspan(length);
  }
  for (const LoopProgram::Call& call : program.calls()) {
    tile_nanos_ += call.def->nanos * static_cast<double>(tiling.tile_size());
  }
}

void Tape::AddChain(const LoopProgram& program, std::span<const LoopProgram::Call> calls,
                    const std::vector<int>& slots, const Tiling& tiling) {
  const auto is_uniform = [&](int slot) { return slot < num_streams_ && tiling.IsUniform(slot); };
  instructions_.push_back({nullptr, static_cast<int32_t>(links_.size())});
  int held = -1;  // the value in the registers
  for (const LoopProgram::Call& call : calls) {
    const std::vector<int>& operands = call.operands;
    const int position = operands.size() == 2 && operands[1] == held ? 1 : 0;
    const bool continues = operands[position] == held;
    if (held >= 0 && (!continues || program.values()[held].uses > 1)) {
      links_.push_back({chains_->store, slots[held]});
    }
    if (!continues) {
      const int first = slots[operands[0]];
      links_.push_back({is_uniform(first) ? chains_->load_uniform : chains_->load, first});
    }
    const int other = slots[position == 0 ? operands.back() : operands.front()];
    links_.push_back({call.def->step(position, is_uniform(other)), other});
    held = call.result;
  }
  links_.push_back({chains_->finish, slots[held]});
}

void Tape::PlaceStreams(const LoopProgram& program, const std::vector<int>& values,
                        const Tiling& tiling) {
  std::vector<bool> is_read_by_loop(num_slots_);
  for (const Instruction& instruction : instructions_) {
    if (instruction.loop == nullptr) continue;
    for (const int32_t slot : instruction.operands) is_read_by_loop[slot] = true;
  }
  strides_.resize(outer_.size() * num_streams_);
  for (int slot = 0; slot < num_streams_; ++slot) {
    const auto element_bytes = static_cast<int64_t>(SizeOf(program.dtype(values[slot])));
    const int64_t tile_bytes = tiling.tile_size() * element_bytes;
    for (size_t axis = 0; axis < outer_.size(); ++axis) {
      strides_[axis * num_streams_ + slot] = tiling.strides[slot][axis] * element_bytes;
    }
    if (!tiling.Repeats(slot)) {
      tile_nanos_ += kStreamNanosPerByte * static_cast<double>(tile_bytes);
    } else if (is_read_by_loop[slot] || !tiling.IsUniform(slot)) {
      expanded_.push_back({slot, frame_bytes_, tiling.Expand(slot, element_bytes)});
      frame_bytes_ += Aligned(tile_bytes + simd::kOverrun);
    }
  }
}

simd::Loop Tape::only_loop() const {
  if (num_tiles_ > 1 || instructions_.size() > 1 || !expanded_.empty() || !constants_.empty()) {
    return nullptr;
  }
  const Instruction& instruction = instructions_.front();
  for (int i = 0; std::cmp_less(i, instruction.operands.size()); ++i) {
    if (instruction.operands[i] != (i < num_inputs_ ? i : 0)) return nullptr;
  }
  return instruction.loop;
}

size_t Tape::ScratchBytes(const ThreadPool& pool) const {
  return num_tiles_ == 1 ? frame_bytes_ : table_bytes_ + frame_bytes_ * pool.intra_op_threads();
}

inline void Tape::PointAtTemporaries(void** slots) const {
  char* buffer = reinterpret_cast<char*>(slots) + table_bytes_;
  for (int slot = num_streams_; slot < num_slots_; ++slot, buffer += temporary_bytes_) {
    slots[slot] = buffer;
  }
}

inline void Tape::Execute(void* const* slots, int64_t count) const {
  for (const Instruction& next : instructions_) {
    if (next.loop == nullptr) {
      chains_->run(&links_[next.result], slots, count);
      continue;
    }
    try {
      const auto& [a, b, c] = next.operands;
      next.loop(slots[next.result], slots[a], slots[b], slots[c], count);
    } catch (const Error& error) {
      const NodeInfo* node = blamed_[&next - instructions_.data()].get();
      if (node == nullptr) throw;
      throw Error(error.code(), error.message(), node->name);  // the plan knows its shapes
    }
  }
}

void Tape::RunTiles(void* const* bases, void** slots, int64_t begin, int64_t end) const {
  PointAtTemporaries(slots);
  void** held = slots + num_slots_;
  std::fill_n(held, num_streams_, nullptr);

  const size_t cut = outer_.size() - 1;
  const int64_t tiles_along = (outer_[cut] + rows_ - 1) / rows_;
  Dims position(outer_.size());
  position[cut] = begin % tiles_along * rows_;
  int64_t rest = begin / tiles_along;
  for (size_t axis = cut; axis-- > 0; rest /= outer_[axis]) position[axis] = rest % outer_[axis];

  for (int64_t tile = begin; tile < end; ++tile) {
    const int64_t rows = std::min(rows_, outer_[cut] - position[cut]);
    const int streams = num_streams_;
    const int64_t* strides = strides_.data();
    void* const* from = bases;
    for (const int64_t index : position) {
      for (int slot = 0; slot < streams; ++slot) {
        slots[slot] = static_cast<char*>(from[slot]) + index * strides[slot];
      }
      strides += streams;
      from = slots;
    }
    for (const auto& [slot, offset, expansion] : expanded_) {
      // A scalar or a row is written out once, and serves every tile.
      void* buffer = reinterpret_cast<char*>(slots) + offset;
      if (held[slot] != slots[slot]) {
        expansion.Run(buffer, slots[slot], rows);
        held[slot] = rows == rows_ ? slots[slot] : nullptr;
      }
      slots[slot] = buffer;
    }
    Execute(slots, rows * row_size_);

    position[cut] += rows;
    for (size_t axis = cut; axis > 0 && position[axis] == outer_[axis]; --axis) {
      position[axis] = 0;
      ++position[axis - 1];
    }
  }
}

void Tape::Run(void** scratch, ThreadPool& pool) const {
  void** next_constant = scratch + num_streams_ - constants_.size();
  for (const Tensor& constant : constants_) *next_constant++ = constant.data();
  char* memory = reinterpret_cast<char*>(scratch);

  if (num_tiles_ == 1) {
    PointAtTemporaries(scratch);
    for (const auto& [slot, offset, expansion] : expanded_) {
      expansion.Run(memory + offset, scratch[slot], rows_);
      scratch[slot] = memory + offset;
    }
    Execute(scratch, rows_ * row_size_);
    return;
  }

  const int64_t tiles_per_task = pool.intra_op_threads() == 1
                                     ? num_tiles_
                                     : static_cast<int64_t>(kTaskNanos / tile_nanos_) + 1;
  const int64_t tasks = (num_tiles_ - 1) / tiles_per_task + 1;
  const double task_nanos =
      tile_nanos_ * static_cast<double>(num_tiles_) / static_cast<double>(tasks);
  pool.ParallelFor(tasks, task_nanos, [&](int64_t task, int thread) {
    RunTiles(scratch, reinterpret_cast<void**>(memory + table_bytes_ + thread * frame_bytes_),
             task * num_tiles_ / tasks, (task + 1) * num_tiles_ / tasks);
  });
}

}  // namespace headrace
