#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "devices/cpu/state/waiters.h"

namespace headrace {

// Sums gradients row by row. A dense gradient is a single row, with the index 0.
class Accumulator : public Resource {
 public:
  struct Settings {
    TensorType type;  // float32 or float64, and perhaps not fully known
    bool is_sparse = false;
    bool averages = true;

    bool operator==(const Settings&) const = default;
  };
  struct Result {
    std::vector<int64_t> indices;
    Tensor rows;
  };

  explicit Accumulator(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }
  int32_t count() const;
  void SetStep(int64_t step);
  // Adds a row for each index, unless `step` is earlier than the accumulator's.
  void Apply(int64_t step, std::span<const int64_t> indices, const Tensor& rows);
  // A poll, which succeeds once there are `required` gradients, and advances the step.
  std::optional<Result> Take(int32_t required, KernelContext& k);

 private:
  struct Row {
    Tensor sum;
    int64_t count = 0;
  };

  Settings settings_;

  mutable std::mutex mutex_;
  std::map<int64_t, Row> rows_;
  Shape row_shape_;
  int32_t count_ = 0;
  int64_t step_ = 0;
  Waiters waiters_;
};

}  // namespace headrace
