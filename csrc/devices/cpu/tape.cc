#include "devices/cpu/tape.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace headrace {
namespace {

// What a tile's buffers may take of the first-level cache.
constexpr int64_t kCacheBudget = 24 << 10;
constexpr int64_t kMinTile = 256;
constexpr int64_t kMaxTile = 8192;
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

int64_t TileLimit(const LoopProgram& program, const std::vector<int>& streams, int64_t count,
                  const Temporaries& temporaries) {
  size_t buffered_bytes = temporaries.count * temporaries.element_bytes;
  bool has_objects = false;
  for (const int stream : streams) {
    const LoopProgram::Value& value = program.values()[stream];
    const bool is_operand = stream < program.num_inputs() || value.constant.present();
    if (is_operand && value.shape.num_elements() != count) buffered_bytes += SizeOf(value.dtype);
    has_objects |= !IsPlain(value.dtype);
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

Tape::Tape(LoopProgram program, const Shape& shape) : num_inputs_(program.num_inputs()) {
  program.FormCompounds();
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

  const Tiling tiling(shape, shapes,
                      TileLimit(program, streams, shape.num_elements(), temporaries));
  outer_ = tiling.outer;
  num_tiles_ = tiling.num_tiles;
  rows_ = tiling.rows;
  row_size_ = tiling.row_size;
  // After the slots, a frame notes for each stream what its buffer holds.
  table_bytes_ = Aligned((num_slots_ + num_streams_) * sizeof(void*));
  temporary_bytes_ = Aligned(tiling.tile_size() * temporaries.element_bytes);
  frame_bytes_ = table_bytes_ + temporaries.count * temporary_bytes_;
  PlaceStreams(program, streams, tiling);

  for (const LoopProgram::Call& call : program.calls()) {
    Instruction instruction = {call.def->loop, slots[call.result], {}};
    for (size_t i = 0; i < call.operands.size(); ++i) {
      instruction.operands.at(i) = slots[call.operands[i]];
    }
    instructions_.push_back(instruction);
    blamed_.push_back(call.blamed);
    tile_nanos_ += call.def->nanos * static_cast<double>(tiling.tile_size());
  }
}

void Tape::PlaceStreams(const LoopProgram& program, const std::vector<int>& values,
                        const Tiling& tiling) {
  for (int slot = 0; slot < num_streams_; ++slot) {
    const size_t element_bytes = SizeOf(program.dtype(values[slot]));
    const size_t tile_bytes = tiling.tile_size() * element_bytes;
    Stream& stream = streams_.emplace_back();
    for (size_t axis = 0; axis < outer_.size(); ++axis) {
      stream.strides.push_back(tiling.strides[slot][axis] * static_cast<int64_t>(element_bytes));
    }
    if (tiling.Repeats(slot)) {
      expanded_.push_back({slot, frame_bytes_, tiling.Expand(slot, element_bytes)});
      frame_bytes_ += Aligned(tile_bytes + simd::kOverrun);
    } else {
      tile_nanos_ += kStreamNanosPerByte * static_cast<double>(tile_bytes);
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
    try {
      const auto& [a, b, c] = next.operands;
      next.loop(slots[next.result], slots[a], slots[b], slots[c], count);
    } catch (const Error& error) {
      const NodeInfo* node = blamed_[&next - instructions_.data()].get();
      if (node == nullptr) throw;
      throw Blame(error, *node);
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
    for (int slot = 0; slot < num_streams_; ++slot) {
      const int64_t* strides = streams_[slot].strides.data();
      char* address = static_cast<char*>(bases[slot]);
      for (size_t axis = 0; axis <= cut; ++axis) address += position[axis] * strides[axis];
      slots[slot] = address;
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
