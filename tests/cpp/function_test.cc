#include "graph/function.h"

#include <gtest/gtest.h>

#include "graph/function_proto.h"

namespace headrace {
namespace {

std::shared_ptr<const FunctionDef> SquarePlusOne() {
  Graph body;
  const Builder b(body);
  const Output x = b.Op("Placeholder", {}, {{"dtype", DType::kInt32}});
  const Output y = b.Op("Add", {b.Op("Square", {x}), b.Int(1)});
  return MakeFunction("f", body, {{x}}, {{y, x}}, {});
}

TEST(Function, IsInstantiatedAfterARoundTrip) {
  const auto made = SquarePlusOne();
  FunctionLibrary library;
  library.Add(made);
  DecodeBudget budget;
  const auto read = DecodeFunctionLibrary(EncodeFunctionLibrary(library), budget).Find(made->name);

  Graph graph;
  const Builder b(graph);
  const Output argument = b.Ints({2, 3});
  const Instance f = Instantiate(b, {made->name, {}, read}, {{argument}});
  EXPECT_EQ(graph.EvaluateConstant(f.results.at(0)).ToInts(), (Dims{5, 10}));
  EXPECT_EQ(f.results.at(1), argument);
}

TEST(Function, RefusesArgumentsThatDoNotFit) {
  const NamedFunction f{"f", {}, SquarePlusOne()};
  Graph graph;
  const Builder b(graph);
  EXPECT_THROW(Instantiate(b, f, {}), Error);
  EXPECT_THROW(Instantiate(b, f, {{b.Scalar(1, DType::kFloat32)}}), Error);
  EXPECT_EQ(graph.num_nodes(), 1);
}

TEST(Function, ComesWithTheNodeThatNamesIt) {
  const auto function = SquarePlusOne();
  Graph graph;
  graph.library().Add(function);
  const Node* node =
      Builder(graph).AddNode("NoOp", {}, {{"_f", NamedFunction{.name = function->name}}});
  EXPECT_EQ(node->attr("_f").AsFunction().definition, function);

  Graph other;
  Builder(other).AddNode("NoOp", {}, node->attrs());
  EXPECT_EQ(other.library().Find(function->name), function);
}

}  // namespace
}  // namespace headrace
