// The fusion tape, beside its two bounds: one hand-written loop, and one op at a time.
#include <benchmark/benchmark.h>

#include <memory>
#include <vector>

#include "devices/cpu/tape.h"

namespace headrace {
namespace {

// A chain of ops. Values are numbered: first the inputs, then the result of each op.
struct Chain {
  struct Op {
    const char* name;
    std::vector<int> operands;
  };

  std::vector<Shape> inputs;  // the first is also the shape of every result
  std::vector<Op> ops;
};

constexpr int64_t kWidth = 1024;
constexpr float kInputValue = 0.75F;

// With y = x * scale + bias: a * y * (b + squash(c * (y + d * y * y * y))), as GELU is written.
Chain Gelu(int64_t rows, const char* squash) {
  return {{{rows, kWidth}, {kWidth}, {kWidth}, {}, {}, {}, {}},
          {{"Mul", {0, 1}},
           {"Add", {7, 2}},
           {"Mul", {3, 8}},
           {"Mul", {6, 8}},
           {"Mul", {10, 8}},
           {"Mul", {11, 8}},
           {"Add", {8, 12}},
           {"Mul", {5, 13}},
           {squash, {14}},
           {"Add", {4, 15}},
           {"Mul", {9, 16}}}};
}

Tensor Floats(const Shape& shape) { return Tensor::Filled(DType::kFloat32, shape, kInputValue); }

// A tape with all that it needs to run on one thread.
class BoundTape {
 public:
  BoundTape(const std::vector<Chain::Op>& ops, std::vector<Tensor> inputs, const Tensor& output)
      : tape_(Lower(ops, inputs), output.shape()),
        scratch_(AllocateBytes(tape_.ScratchBytes(pool_))),
        tensors_(std::move(inputs)) {
    tensors_.push_back(output);
  }

  void Run() {
    auto** addresses = static_cast<void**>(scratch_.get());
    void** next = addresses;
    for (const Tensor& tensor : tensors_) *next++ = tensor.data();
    tape_.Run(addresses, pool_);
  }

 private:
  static LoopProgram Lower(const std::vector<Chain::Op>& ops, const std::vector<Tensor>& inputs) {
    LoopProgram program;
    int last = 0;
    for (const Tensor& input : inputs) program.AddInput(input.dtype(), input.shape());
    for (const Chain::Op& op : ops) last = program.Apply(op.name, op.operands, DType::kFloat32);
    program.MarkOutput(last);
    return program;
  }

  ThreadPool pool_{1, 1};
  Tape tape_;
  std::shared_ptr<void> scratch_;
  std::vector<Tensor> tensors_;
};

std::vector<Tensor> Inputs(const Chain& chain) {
  std::vector<Tensor> inputs(chain.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = Floats(chain.inputs[i]);
  return inputs;
}

void CountElements(benchmark::State& state, const Chain& chain) {
  state.SetItemsProcessed(state.iterations() * chain.inputs[0].num_elements());
}

void Fused(benchmark::State& state, const Chain& chain) {
  BoundTape tape(chain.ops, Inputs(chain), Floats(chain.inputs[0]));
  while (state.KeepRunning()) tape.Run();
  CountElements(state, chain);
}

void OpAtATime(benchmark::State& state, const Chain& chain) {
  std::vector<Tensor> values = Inputs(chain);
  std::vector<std::unique_ptr<BoundTape>> tapes;
  for (const Chain::Op& op : chain.ops) {
    Chain::Op alone = {op.name, {}};
    std::vector<Tensor> operands;
    for (const int operand : op.operands) {
      alone.operands.push_back(static_cast<int>(operands.size()));
      operands.push_back(values[operand]);
    }
    values.push_back(Floats(chain.inputs[0]));
    tapes.push_back(std::make_unique<BoundTape>(std::vector{alone}, operands, values.back()));
  }
  while (state.KeepRunning()) {
    for (const auto& tape : tapes) tape->Run();
  }
  CountElements(state, chain);
}

#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void SoftsignGeluRow(float* out, const float* in, const float* scales, const float* biases, float a,
                     float b, float c, float d) {
  using Vector [[gnu::vector_size(32)]] = float;
  for (int64_t i = 0; i < kWidth; i += 8) {
    const auto at = [i](const float* row) { return reinterpret_cast<const Vector*>(row + i); };
    const Vector y = *at(in) * *at(scales) + *at(biases);
    const Vector z = c * (y + d * y * y * y);
    *reinterpret_cast<Vector*>(out + i) = a * y * (b + z / (1 + (z < 0 ? -z : z)));
  }
}

void HandWritten(benchmark::State& state, const Chain& chain) {
  const std::vector<Tensor> in = Inputs(chain);
  const Tensor out = Floats(chain.inputs[0]);
  const auto scalar = [&](int i) { return *in[i].data<float>(); };
  while (state.KeepRunning()) {
    for (int64_t first = 0; first < out.num_elements(); first += kWidth) {
      SoftsignGeluRow(out.data<float>() + first, in[0].data<float>() + first, in[1].data<float>(),
                      in[2].data<float>(), scalar(3), scalar(4), scalar(5), scalar(6));
    }
    benchmark::ClobberMemory();
  }
  CountElements(state, chain);
}

Chain Residual(const Shape& shape) {
  return {{shape, shape, shape}, {{"Tanh", {0}}, {"Mul", {3, 1}}, {"Add", {2, 4}}}};
}

Chain Broadcast(const Shape& x, const Shape& y) { return {{x, y}, {{"Add", {0, 1}}}}; }

BENCHMARK_CAPTURE(HandWritten, softsign_gelu_32x1024, Gelu(32, "Softsign"));
BENCHMARK_CAPTURE(Fused, softsign_gelu_32x1024, Gelu(32, "Softsign"));
BENCHMARK_CAPTURE(OpAtATime, softsign_gelu_32x1024, Gelu(32, "Softsign"));
BENCHMARK_CAPTURE(HandWritten, softsign_gelu_2048x1024, Gelu(2048, "Softsign"));
BENCHMARK_CAPTURE(Fused, softsign_gelu_2048x1024, Gelu(2048, "Softsign"));
BENCHMARK_CAPTURE(OpAtATime, softsign_gelu_2048x1024, Gelu(2048, "Softsign"));
BENCHMARK_CAPTURE(Fused, tanh_gelu_2048x1024, Gelu(2048, "Tanh"));
BENCHMARK_CAPTURE(Fused, tanh_mul_add_1, Residual({}));
BENCHMARK_CAPTURE(Fused, tanh_mul_add_8, Residual({8}));
BENCHMARK_CAPTURE(Fused, add_row_100x10, Broadcast({100, 10}, {10}));
BENCHMARK_CAPTURE(Fused, add_column_128x10, Broadcast({128, 10}, {128, 1}));
BENCHMARK_CAPTURE(Fused, add_row_128x256, Broadcast({128, 256}, {256}));
BENCHMARK_CAPTURE(Fused, add_column_512x256, Broadcast({512, 256}, {512, 1}));
BENCHMARK_CAPTURE(Fused, add_128x256, Broadcast({128, 256}, {128, 256}));

}  // namespace
}  // namespace headrace
