// ParseExampleDataset: a map whose function is made here, of the ops that parse Examples.
#include <map>
#include <utility>

#include "devices/cpu/data/arguments.h"
#include "devices/cpu/data/combinators.h"
#include "graph/function.h"

namespace headrace::data {
namespace {

// From a batch of Examples to its features, in the order of their keys.
NamedFunction Parser(const Arguments& a) {
  const std::vector<std::string>& sparse = a.node().attr("sparse_keys").AsStrings();
  const std::vector<std::string>& dense = a.node().attr("dense_keys").AsStrings();
  Graph body;
  const Builder b(body);
  const Output batch = b.Op("Placeholder", {}, {{"dtype", DType::kString}});
  std::vector<Output> inputs = {b.Op("Reshape", {batch, b.Ints({-1})}),
                                b.Const(Tensor(DType::kString, {0}))};
  for (const auto* keys : {&sparse, &dense}) {
    for (const std::string& key : *keys) inputs.push_back(b.Const(Tensor::Scalar(key)));
  }
  for (const Tensor& fallback : a.List("dense_defaults")) inputs.push_back(b.Const(fallback));
  const int num_sparse = static_cast<int>(sparse.size());
  Attrs attrs = {{"Nsparse", num_sparse}, {"Ndense", static_cast<int>(dense.size())}};
  for (const char* name : {"sparse_types", "Tdense", "dense_shapes"})
    attrs.Set(name, a.node().attr(name));
  Node* const parsed = b.AddNode("ParseExample", std::move(inputs), std::move(attrs));

  std::map<std::string, Output> by_key;
  for (int i = 0; i < num_sparse; ++i) {
    by_key[sparse[i]] = b.Op(
        "SerializeSparse",
        {parsed->output(i), parsed->output(num_sparse + i), parsed->output(2 * num_sparse + i)},
        {{"out_type", DType::kVariant}});
  }
  for (int i = 0; i < std::ssize(dense); ++i) by_key[dense[i]] = parsed->output(3 * num_sparse + i);
  std::vector<Output> results;
  results.reserve(by_key.size());
  for (const auto& [key, feature] : by_key) results.push_back(feature);
  const auto function = MakeFunction("parse_examples", body, {&batch, 1}, results, {});
  return {function->name, {}, function};
}

DatasetPtr ParseExamples(const Arguments& a) {
  return Mapped(a.Input(), {Parser(a), {}}, a.Threads());
}

void AddKernels(KernelRegistry& kernels) {
  AddDataset<ParseExamples>(kernels, "ParseExampleDataset");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
