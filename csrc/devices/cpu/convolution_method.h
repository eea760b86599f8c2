// The ways to compute one pass of a convolution. The shapes alone choose among them.
#pragma once

#include <cstddef>
#include <memory>

#include "base/thread_pool.h"
#include "ops/sliding_window.h"

namespace headrace {

// By their operands a and b, and their result c. Images have their channels last.
enum class ConvolutionPass : uint8_t {
  kForward,   // input, filter -> output
  kToInput,   // output's gradient, filter -> input's gradient
  kToFilter,  // input, output's gradient -> filter's gradient
};

// No operand or result is empty.
template <typename T>
class ConvolutionMethod {
 public:
  virtual ~ConvolutionMethod() = default;

  // Of the form that b is given before a run. Zero if b serves as it is.
  size_t packed_bytes() const { return packed_bytes_; }
  // For either of the calls below.
  size_t scratch_bytes() const { return scratch_bytes_; }

  virtual void Pack(const T* /*b*/, T* /*packed*/, T* /*scratch*/, ThreadPool& /*pool*/) const {}
  virtual void Run(const T* a, const T* packed, T* c, T* scratch, ThreadPool& pool) const = 0;

 protected:
  size_t packed_bytes_ = 0;
  size_t scratch_bytes_ = 0;
};

template <typename T>
std::shared_ptr<const ConvolutionMethod<T>> DirectMethod(const Convolution& convolution,
                                                         ConvolutionPass pass);

// Null unless it applies and is the quicker. The pool will have at most `threads`.
std::shared_ptr<const ConvolutionMethod<float>> WinogradMethod(const Convolution& convolution,
                                                               ConvolutionPass pass, int threads);

// The method for `given`, out of one for `wide`, which differs only in having more channels. Those
// are a multiple of 16.
std::shared_ptr<const ConvolutionMethod<float>> WithWiderChannels(
    std::shared_ptr<const ConvolutionMethod<float>> inner, const Convolution& given,
    const Convolution& wide, ConvolutionPass pass);

}  // namespace headrace
