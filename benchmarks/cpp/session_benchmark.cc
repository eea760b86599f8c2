// What the engine itself costs: for each run, for each node, and to compile.

#include <benchmark/benchmark.h>

#include <array>

#include "graph/builder.h"
#include "runtime/session.h"

namespace headrace {
namespace {

// A chain of tiny matrix products, which no pass can fuse or fold.
struct Chain {
  explicit Chain(int64_t length) {
    const Builder b(*graph);
    const Output x = b.Op("Placeholder", {}, {{"dtype", DType::kFloat32}});
    const Output weight = b.Const(Tensor::Filled(DType::kFloat32, {1, 1}, 1));
    Output y = x;
    for (int64_t i = 0; i < length; ++i) y = b.Op("MatMul", {y, weight});
    signature = {{x}, {y}};
  }

  static Tensor Feed(int64_t rows) { return Tensor::Filled(DType::kFloat32, {rows, 1}, 1); }

  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Signature signature;
};

void ReportTimePerNode(benchmark::State& state) {
  state.counters["per_node"] = benchmark::Counter(
      static_cast<double>(state.range(0)),
      benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

// With one node this is the cost of a run, and with many the cost of a node.
void Replay(benchmark::State& state) {
  const Chain chain(state.range(0));
  Session session(chain.graph, {});
  const auto prepared = session.Prepare(chain.signature);
  const std::array feeds = {Chain::Feed(1)};
  std::array<Tensor, 1> fetches;
  for ([[maybe_unused]] auto iteration : state) session.Run(*prepared, feeds, fetches);
  ReportTimePerNode(state);
}

// More shapes in turn than the cache holds, so that every run needs a new plan.
void NewShape(benchmark::State& state) {
  const Chain chain(state.range(0));
  Session session(chain.graph, {});
  const auto prepared = session.Prepare(chain.signature);
  int64_t rows = 0;
  for ([[maybe_unused]] auto iteration : state) {
    rows = rows % 300 + 1;
    std::array<Tensor, 1> fetches;
    session.Run(*prepared, std::array{Chain::Feed(rows)}, fetches);
  }
  ReportTimePerNode(state);
}

void NewSignature(benchmark::State& state) {
  const Chain chain(state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(Session(chain.graph, {}).Prepare(chain.signature));
  }
  ReportTimePerNode(state);
}

BENCHMARK(Replay)->Arg(1)->Arg(1000);
BENCHMARK(NewShape)->Arg(1000);
BENCHMARK(NewSignature)->Arg(1000)->Arg(10000);

}  // namespace
}  // namespace headrace
