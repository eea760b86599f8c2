// Runs a LoopProgram tile by tile, so that the values between its loops stay in the nearest cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "devices/cpu/loop_program.h"
#include "devices/cpu/tiling.h"

namespace headrace {

class Tape {
 public:
  // Every input broadcasts to `shape`, which is that of the outputs and is not empty.
  Tape(const LoopProgram& program, const Shape& shape);

  // Not null if the whole tape is one call of this loop, on the inputs in their order.
  simd::Loop only_loop() const;

  size_t ScratchBytes(const ThreadPool& pool) const;
  // `scratch` is aligned, and the caller has written at its start the address of each input, and
  // then of each output. A sole output may be an input with as many elements, of the same size.
  void Run(void** scratch, ThreadPool& pool) const;

 private:
  // Loops find their tiles through a table of slots: first the streams (inputs, outputs and
  // constants), and then the temporaries. A frame is such a table and the buffers after it.
  struct Instruction {
    simd::Loop loop;  // null for a chain
    int32_t result;   // of a chain: its first link
    std::array<int32_t, 3> operands;
  };
  struct ExpandedStream {
    int32_t slot;
    size_t buffer;  // offset in the frame
    Expansion expansion;
  };

  void AddInstructions(const LoopProgram& program, const std::vector<int>& slots,
                       const Tiling& tiling);
  void AddChain(const LoopProgram& program, std::span<const LoopProgram::Call> calls,
                const std::vector<int>& slots, const Tiling& tiling);
  void PlaceStreams(const LoopProgram& program, const std::vector<int>& values,
                    const Tiling& tiling);
  void PointAtTemporaries(void** slots) const;
  void Execute(void* const* slots, int64_t count) const;
  void RunTiles(void* const* bases, void** slots, int64_t begin, int64_t end) const;

  const simd::ChainKernels* chains_;
  std::vector<Instruction> instructions_;
  std::vector<simd::Link> links_;
  std::vector<ExpandedStream> expanded_;
  std::vector<Tensor> constants_;
  int32_t num_streams_ = 0;
  int32_t num_slots_ = 0;
  size_t table_bytes_ = 0;
  size_t temporary_bytes_ = 0;
  size_t frame_bytes_ = 0;
  int64_t num_tiles_ = 0;
  int64_t rows_ = 0;
  int64_t row_size_ = 0;

  Dims outer_;
  std::vector<int64_t> strides_;  // in bytes, by outer axis and then by stream
  double tile_nanos_ = 0;
  int32_t num_inputs_ = 0;
  std::vector<std::shared_ptr<const NodeInfo>> blamed_;  // by instruction
};

}  // namespace headrace
