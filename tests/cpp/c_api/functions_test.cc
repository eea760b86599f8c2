// Functions and loops. But for the tests named Ours, these pass on libtensorflow too.
#include <array>
#include <utility>

#include "fixture.h"

namespace headrace {
namespace {

using FunctionPtr = std::unique_ptr<TF_Function, decltype(&TF_DeleteFunction)>;

class Functions : public CApi {
 protected:
  // Has `build` add its operations to another graph.
  auto Within(TF_Graph* graph, const auto& build) {
    TF_Graph* outer = std::exchange(graph_, graph);
    auto result = build();
    graph_ = outer;
    return result;
  }

  FunctionPtr ToFunction(const char* name, const std::vector<TF_Output>& inputs, TF_Output output,
                         const std::vector<TF_Operation*>& body = {},
                         const char* output_name = nullptr) {
    return {TF_GraphToFunction(graph_, name, 0, body.empty() ? -1 : static_cast<int>(body.size()),
                               body.data(), static_cast<int>(inputs.size()), inputs.data(), 1,
                               &output, output_name != nullptr ? &output_name : nullptr, nullptr,
                               "what it does", status_),
            TF_DeleteFunction};
  }

  // name(x) = op(x), whose graph is gone by the time that it is used.
  FunctionPtr Unary(const char* name, const char* op) {
    TF_Graph* body = TF_NewGraph();
    FunctionPtr function = Within(body, [&] {
      const TF_Output x = Placeholder();
      return ToFunction(name, {x}, Op(op, {x}));
    });
    TF_DeleteGraph(body);
    return function;
  }

  TF_Code Copy(const FunctionPtr& function) {
    TF_GraphCopyFunction(graph_, function.get(), nullptr, status_);
    return code();
  }

  TF_Output Scalar(float value) {
    const TensorPtr tensor = Own(TF_AllocateTensor(TF_FLOAT, nullptr, 0, sizeof value));
    *static_cast<float*>(TF_TensorData(tensor.get())) = value;
    return Constant(tensor);
  }

  // Starts a loop that squares x three times.
  TF_WhileParams Squarings(TF_Output x) {
    first_ = {Scalar(0), x};
    TF_WhileParams loop = TF_NewWhile(graph_, first_.data(), 2, status_);
    loop.name = "loop";
    loop.cond_output =
        Within(loop.cond_graph, [&] { return Op("Less", {loop.cond_inputs[0], Scalar(3)}); });
    loop.body_outputs[0] =
        Within(loop.body_graph, [&] { return Op("Add", {loop.body_inputs[0], Scalar(1)}); });
    loop.body_outputs[1] =
        Within(loop.body_graph, [&] { return Op("Square", {loop.body_inputs[1]}); });
    return loop;
  }

  std::array<TF_Output, 2> first_{};  // libtensorflow reads these when the loop is finished
  std::array<TF_Output, 2> last_{};
};

TEST_F(Functions, AreCalledByName) {
  const FunctionPtr square = Unary("square", "Square");
  EXPECT_STREQ(TF_FunctionName(square.get()), "square");
  ASSERT_EQ(Copy(square), TF_OK);
  const TF_Output x = Constant(Vector({2, 3}));
  const TF_Output twice = Op("square", {Op("square", {x})});
  EXPECT_EQ(TF_GraphOperationByName(graph_, TF_OperationName(twice.oper)), twice.oper);
  EXPECT_EQ(Take(Fetch(twice)), Floats({16, 81}));

  TF_OperationDescription* wrong = Begin("square", {Placeholder(TF_INT32)});
  EXPECT_EQ(TF_FinishOperation(wrong, status_), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(Functions, SurviveSerializationWithTheirAttributes) {
  const FunctionPtr negate = Unary("negate", "Neg");
  const std::string seven = "\x18\x07";
  TF_FunctionSetAttrValueProto(negate.get(), "mark", seven.data(), seven.size(), status_);
  const BufferPtr bytes = Own(TF_NewBuffer());
  TF_FunctionToFunctionDef(negate.get(), bytes.get(), status_);
  EXPECT_NE(BytesOf(*bytes).find("what it does"), std::string::npos);

  const FunctionPtr again(TF_FunctionImportFunctionDef(bytes->data, bytes->length, status_),
                          TF_DeleteFunction);
  const BufferPtr mark = Own(TF_NewBuffer());
  TF_FunctionGetAttrValueProto(again.get(), "mark", mark.get(), status_);
  EXPECT_EQ(BytesOf(*mark), seven);
  TF_FunctionGetAttrValueProto(again.get(), "absent", Own(TF_NewBuffer()).get(), status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  ASSERT_EQ(Copy(again), TF_OK);
  EXPECT_EQ(Take(Fetch(Op("negate", {Scalar(2)}))), Floats{-2});

  EXPECT_EQ(TF_FunctionImportFunctionDef(bytes->data, 9, status_), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(Functions, HaveOneDefinitionForEachName) {
  const FunctionPtr f = Unary("f", "Neg");
  EXPECT_EQ(Copy(f), TF_OK);
  EXPECT_EQ(Copy(f), TF_OK);
  EXPECT_EQ(Copy(Unary("f", "Square")), TF_INVALID_ARGUMENT);
  EXPECT_EQ(Copy(Unary("Neg", "Square")), TF_INVALID_ARGUMENT);
  ASSERT_EQ(TF_GraphNumFunctions(graph_), 1);
  std::array<TF_Function*, 2> copies{};
  ASSERT_EQ(TF_GraphGetFunctions(graph_, copies.data(), 2, status_), 1);
  EXPECT_STREQ(TF_FunctionName(FunctionPtr(copies[0], TF_DeleteFunction).get()), "f");
}

TEST_F(Functions, MayBeAnyClosedPartOfAGraph) {
  const TF_Output x = Placeholder();
  const TF_Output inner = Op("Exp", {x});
  const TF_Output y = Op("Neg", {inner});
  EXPECT_EQ(ToFunction("open", {x}, y, {y.oper}), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  EXPECT_EQ(ToFunction("twice", {inner, inner}, y, {y.oper}), nullptr);
  ASSERT_EQ(Copy(ToFunction("tail", {inner}, y, {y.oper}, "Result")), TF_OK);
  EXPECT_EQ(Take(Fetch(Op("tail", {Scalar(4)}))), Floats{-4});
}

TEST_F(Functions, ServeAsTheBranchesOfAnIf) {
  Copy(Unary("yes", "Square"));
  Copy(Unary("no", "Neg"));
  const TF_Output x = Scalar(3);
  for (const auto& [test, expected] : {std::pair{"Greater", 9.0F}, {"Less", -3.0F}}) {
    TF_OperationDescription* desc = Begin("If", {Op(test, {x, Scalar(0)})});
    TF_AddInputList(desc, &x, 1);
    const TF_DataType dtype = TF_FLOAT;
    TF_SetAttrTypeList(desc, "Tout", &dtype, 1);
    TF_SetAttrFuncName(desc, "then_branch", "yes", 3);
    TF_SetAttrFuncName(desc, "else_branch", "no", 2);
    EXPECT_EQ(Take(Fetch(Finish(desc))), Floats{expected});
  }
}

TEST_F(Functions, OursAreDifferentiatedThroughTheirBodies) {
  const FunctionPtr square = Unary("square", "Square");
  TF_GraphCopyFunction(graph_, square.get(), square.get(), status_);
  EXPECT_EQ(code(), TF_UNIMPLEMENTED);
  Copy(square);
  TF_Output x = Constant(Vector({2, 3}));
  TF_Output y = Op("square", {x});
  TF_Output slope{};
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status_, &slope);
  EXPECT_EQ(Take(Fetch(slope)), Floats({4, 6}));
}

TEST_F(Functions, OursRefuseAnOutputNameThatNoCallerCouldUse) {
  const TF_Output x = Placeholder();
  EXPECT_EQ(ToFunction("misnamed", {x}, Op("Neg", {x}), {}, "y:0"), nullptr);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(Functions, MakeALoop) {
  const TF_WhileParams loop = Squarings(Constant(Vector({1, 2})));
  TF_FinishWhile(&loop, status_, last_.data());
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(Take(Fetch(last_[0])), Floats{3});
  EXPECT_EQ(Take(Fetch(last_[1])), Floats({1, 256}));
}

TEST_F(Functions, OursMakeLoopsThatNestAndHaveGradients) {
  TF_Output x = Placeholder();
  std::array inputs = {Scalar(0), x};
  TF_WhileParams outer = TF_NewWhile(graph_, inputs.data(), 2, status_);
  outer.name = "loop";
  outer.cond_output =
      Within(outer.cond_graph, [&] { return Op("Less", {outer.cond_inputs[0], Scalar(4)}); });
  Within(outer.body_graph, [&] {
    const TF_WhileParams inner = Squarings(outer.body_inputs[1]);
    TF_FinishWhile(&inner, status_, last_.data());
    outer.body_outputs[1] = last_[1];
    return outer.body_outputs[0] = Op("Add", {outer.body_inputs[0], last_[0]});
  });
  TF_FinishWhile(&outer, status_, last_.data());
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  TF_Output slope{};
  TF_AddGradients(graph_, &last_[1], 1, &x, 1, nullptr, status_, &slope);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(Take(Fetch(slope, x, Vector({1, -1}).get())), Floats({64, -64}));
}

TEST_F(Functions, RefuseALoopThatIsIncomplete) {
  const TF_Output x = Scalar(2);
  for (int mistake = 0; mistake < 4; ++mistake) {
    TF_WhileParams loop = Squarings(x);
    if (mistake == 0) loop.cond_output = {};
    if (mistake == 1) loop.body_outputs[1] = {};
    if (mistake == 2) loop.name = nullptr;
    if (mistake == 3) loop.cond_output = loop.cond_inputs[0];
    TF_FinishWhile(&loop, status_, last_.data());
    EXPECT_EQ(code(), TF_INVALID_ARGUMENT) << mistake;
  }
  const TF_WhileParams abandoned = Squarings(x);
  TF_AbortWhile(&abandoned);
  EXPECT_EQ(TF_NewWhile(graph_, nullptr, 0, status_).ninputs, 0);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace headrace
