// What each pass makes of a small graph. Python's tests check the results that plans give.

#include <algorithm>

#include "compiler/compile.h"
#include "graph/autodiff.h"
#include "graph/while_loop.h"
#include "graph_fixture.h"

namespace headrace {
namespace {

class CompilerTest : public GraphFixture {
 public:
  CompilerTest() {
    for (const char* name : {"/device:CPU:0", "/device:CPU:1"})
      devices.emplace_back(DeviceName::Parse(name), pool, resources);
  }

  void Initialize(Output variable) {
    const Tensor ones = Floats(variable.shape(), 1);
    resources
        .FindOrCreate<Variable>(
            *variable.node->info(),
            [&] { return std::make_shared<Variable>(variable.node->name(), DType::kFloat32); })
        ->Assign(ones.type(), ones.data(), true);
  }

  // The plan for feeds of their static shapes.
  const Plan& PlanFor(const Signature& signature, Optimization level = Optimization::kAll) {
    std::vector<Tensor> feeds;
    feeds.reserve(signature.feeds.size());
    for (const Output& feed : signature.feeds) feeds.emplace_back(feed.dtype(), feed.shape());
    plan = MakePlan(Compile(*graph, signature, {.devices = devices, .optimization = level}), feeds,
                    level);
    return *plan;
  }

  // Its steps, with segments apart: "MatMul (Neg Exp) | Identity? Reshape*". A group is in
  // parentheses, a guarded step has a question mark, and one that is bound late has a star.
  std::string Steps(const Signature& signature, Optimization level = Optimization::kAll) {
    std::vector<std::string> segments;
    for (const Plan::Stretch& segment : PlanFor(signature, level).segments) {
      std::vector<std::string> names;
      for (int i = segment.begin; i < segment.end; ++i)
        names.push_back(Describe(plan->program.code[plan->steps[i].instruction]));
      segments.push_back(StrJoin(names, " "));
    }
    return StrJoin(segments, " | ");
  }

  static std::string Describe(const Instruction& instruction) {
    std::string text = instruction.node->op->name();
    if (instruction.group) {
      std::vector<std::string> members;
      for (const FusedGroup::Member& member : instruction.group->members)
        members.push_back(member.node->op->name());
      text = StrCat('(', StrJoin(members, " "), ')');
    }
    return StrCat(text, instruction.guard != kNoValue ? "?" : "", instruction.late ? "*" : "");
  }

  Output Square(Output x) const { return b.Op("MatMul", {x, x}); }

  // Applies `body` three times.
  Output Repeat(Output x, FunctionRef<Output(const Builder&, Output)> body) const {
    WhileContext& loop = *WhileContext::Add(b, {});
    const Builder inside = loop.Inside(b);
    const Output count = loop.DeclareVariable(b, b.Int(0), {});
    loop.DeclareVariable(b, x, x.shape());
    const std::vector<Output> now = loop.BeginBody(b, inside.Op("Less", {count, inside.Int(3)}));
    const Output next[] = {inside.Op("Add", {now[0], inside.Int(1)}), body(inside, now[1])};
    return loop.EndBody(b, next)[1];
  }

  ThreadPool pool{1, 1};
  ResourceStore resources;
  std::vector<Device> devices;
  std::shared_ptr<const Plan> plan;
};

TEST_F(CompilerTest, PruneStopsAtFeeds) {
  const Output middle = Square(Input({2, 2}));
  const Output result = b.Op("Neg", {middle});
  b.Op("Exp", {result});
  EXPECT_EQ(Steps({{middle}, {result}}), "Neg");
  EXPECT_EQ(CodeOf([&] { Steps({{}, {result}}); }), Code::kInvalidArgument);
}

TEST_F(CompilerTest, PruneRejectsACycle) {
  const Output first = b.Op("Neg", {b.Int(1)});
  const Output second = b.Op("Neg", {first});
  graph->ReplaceInput({first.node, 0}, second);
  EXPECT_EQ(CodeOf([&] { Steps({{}, {second}}); }), Code::kInvalidArgument);
}

TEST_F(CompilerTest, PartitionSendsEachValueOnceToEachDevice) {
  const Output x = Input({2, 2});
  const Output near = Square(x);
  const Builder far = On("/cpu:1");
  const Output sum = far.Op("Add", {far.Op("Neg", {near}), far.Op("Exp", {near})});
  EXPECT_EQ(Steps({{x}, {sum}}), "MatMul _Send | _Recv (Neg Exp Add)");
}

TEST_F(CompilerTest, AWriteRunsOnItsVariablesDevice) {
  const Output v =
      On("/cpu:1").Op("VariableV2", {}, {{"dtype", DType::kInt32}, {"shape", Shape()}});
  Node* assign = On("/gpu:3").AddNode("Assign", {v, b.Int(1)});
  EXPECT_EQ(PlanFor({{}, {}, {assign}}).program.code.at(0).device, &devices[1]);
}

TEST_F(CompilerTest, WorkThatNeedNotWaitIsInAnotherSegment) {
  const Output x = Input({2, 2});
  const Output waited = b.Op("Neg", {Dequeue(Queue())});
  EXPECT_EQ(Steps({{x}, {waited, Square(x)}}), "FIFOQueueV2 MatMul | QueueDequeueV2 Neg*");
}

TEST_F(CompilerTest, ShapeArithmeticFoldsAway) {
  const Output x = Input({4, 3});
  const Output doubled = b.Op("Mul", {b.Op("Shape", {b.Op("Exp", {x})}), b.Int(2)});
  const Output filled =
      b.Op("Sum", {b.Op("Fill", {doubled, b.Scalar(1, DType::kFloat32)}), b.Ints({0, 1})});
  const Signature signature = {{x}, {b.Op("Mul", {x, filled})}};
  EXPECT_EQ(Steps(signature), "Mul");
  EXPECT_EQ(Steps(signature, Optimization::kNone), "Exp Shape Mul Fill* Sum* Mul");
}

TEST_F(CompilerTest, ALargeConstantIsNotMadeFromSmallOnes) {
  EXPECT_EQ(Steps({{}, {b.Op("Fill", {b.Ints({1024, 1024}), b.Int(0)})}}), "Fill");
}

TEST_F(CompilerTest, ElementwiseOpsBroadcastForThemselves) {
  const Output x = Input({4, 6});
  const Output column = Input({4, 1});
  const Output half = Input({4, 3});
  const auto times = [&](const char* op, Output y, Output how) {
    return Steps({{x, column, half}, {b.Op("Mul", {x, b.Op(op, {y, how})})}});
  };
  EXPECT_EQ(times("Tile", column, b.Ints({1, 6})), "Mul");
  EXPECT_EQ(times("BroadcastTo", column, b.Ints({4, 6})), "Mul");
  EXPECT_EQ(times("Tile", half, b.Ints({1, 2})), "Tile Mul");
}

TEST_F(CompilerTest, AReshapeDoesNotPartOpsOnScalars) {
  const Output x = Input({4, 6});
  const Output y = Input({24});
  const Output flat = b.Op("Reshape", {b.Op("Exp", {x}), b.Ints({24})});
  EXPECT_EQ(Steps({{x}, {b.Op("Mul", {flat, b.Scalar(2, DType::kFloat32)})}}), "(Exp Mul)");
  EXPECT_EQ(Steps({{x, y}, {b.Op("Mul", {flat, y})}}), "Exp Mul");
}

TEST_F(CompilerTest, LargeValuesPassInBlocksOfRowsUntilAllAreNeeded) {
  const Output x = Input({1000, 16});
  const Output w = Input({16, 16});
  const Output y = b.Op("Tanh", {b.Op("MatMul", {x, w})});
  const Output total = b.Op("Sum", {y, b.Int(0)});
  EXPECT_EQ(Steps({{x, w}, {b.Op("Sum", {y, b.Int(1)}), total}}), "_Rows");
  EXPECT_EQ(Steps({{x, w}, {b.Op("Sub", {y, total})}}), "_Rows Sub");
}

TEST_F(CompilerTest, ATensorArrayIsSharedOnlyIfItsHandleLeavesItsSegment) {
  Node* array = b.AddNode("TensorArrayV3", {b.Int(1)}, {{"dtype", DType::kFloat32}});
  const auto is_shared = [&](Output value) {
    const Output flow = b.Op("TensorArrayWriteV3", {{array, 0}, b.Int(0), value, {array, 1}});
    const auto makes_array = [&](const Instruction& i) { return i.node->op == &array->op(); };
    const Program& program = PlanFor({{}, {flow}}).program;
    return std::ranges::find_if(program.code, makes_array)->node->attr("_is_shared").AsBool();
  };
  EXPECT_FALSE(is_shared(b.Scalar(1, DType::kFloat32)));
  EXPECT_TRUE(is_shared(Dequeue(Queue())));
}

TEST_F(CompilerTest, OnlyWhatDependsOnDataIsBoundLate) {
  const Output x = Input({6});
  const Output shape = Input({2}, DType::kInt32);
  const Output total = b.Op("Sum", {b.Op("Reshape", {x, shape}), b.Ints({0, 1})});
  EXPECT_EQ(Steps({{x, shape}, {b.Op("Neg", {total})}}), "Reshape* Sum* Neg");
}

TEST_F(CompilerTest, EqualInstructionsAreComputedOnceUnlessTheyAreStateful) {
  const Output x = Input({2, 2});
  const auto noise = [&] {
    return b.Op("RandomUniform", {b.Ints({2})}, {{"dtype", DType::kFloat32}});
  };
  EXPECT_EQ(Steps({{x},
                   {Square(x), Square(x), b.Op("MatMul", {x, x}, {{"transpose_a", true}}), noise(),
                    noise()}}),
            "MatMul MatMul RandomUniform RandomUniform");
}

TEST_F(CompilerTest, AnUnusedResultIsComputedOnlyIfItIsATarget) {
  const Output x = Input({2, 2});
  const Builder after_square = b.After({Square(x).node});
  EXPECT_EQ(Steps({{x}, {after_square.Op("Neg", {x})}}), "Neg");
  Node* group = after_square.After({b.AddNode("Exp", {x})}).AddNode("NoOp", {});
  EXPECT_EQ(Steps({{x}, {}, {group}}), "MatMul Exp");
}

TEST_F(CompilerTest, ViewsTakeNoStep) {
  const Output x = Input({1, 4});
  EXPECT_EQ(Steps({{x}, {Square(b.Op("Reshape", {b.Op("Sum", {x, b.Int(0)}), b.Ints({2, 2})}))}}),
            "MatMul");
}

TEST_F(CompilerTest, AGroupGivesOutWhatLaterStepsUse) {
  const Output x = Input({2, 2});
  const Output shared = b.Op("Exp", {b.Op("Neg", {x})});
  const Output tanh = b.Op("Tanh", {shared});
  EXPECT_EQ(Steps({{x}, {b.Op("MatMul", {tanh, shared})}}), "(Neg Exp Tanh) MatMul");
  EXPECT_EQ(plan->program.code[0].outputs.size(), 2U);
}

TEST_F(CompilerTest, AGroupDoesNotReachAroundAStepThatItFeeds) {
  const Output x = Input({2, 2});
  const Output first = b.Op("Neg", {x});
  EXPECT_EQ(Steps({{x}, {b.Op("Add", {first, Square(first)})}}), "Neg MatMul Add");
}

TEST_F(CompilerTest, BranchesAreGuardedAndWhatFollowsThemIsNot) {
  const Output x = Input({2, 2});
  const auto conditional = [&](Output predicate) {
    Node* fork = b.AddNode("Switch", {x, predicate});
    return Square(b.Op("Merge", {b.Op("Neg", {fork->output(0)}), b.Op("Exp", {fork->output(1)})}));
  };
  const Output predicate = Input({}, DType::kBool);
  EXPECT_EQ(Steps({{x, predicate}, {conditional(predicate)}}), "_Branch Neg? Exp? _Merge MatMul");
  EXPECT_EQ(Steps({{x}, {conditional(b.Const(Tensor::Scalar(true)))}}), "Exp _Merge MatMul");
}

TEST_F(CompilerTest, AReadIsCopiedOnlyIfAWriteLandsWhileItIsInUse) {
  const Output v = Var({2, 2});
  Initialize(v);
  Node* update = b.AddNode("AssignAdd", {v, Square(v)});
  const Output unordered = b.Op("Neg", {v});
  EXPECT_EQ(Steps({{}, {unordered}, {update}}), "MatMul Neg AssignAdd");
  const Output before = b.Op("Identity", {v});
  EXPECT_EQ(Steps({{}, {b.After({update}).Op("Neg", {before})}}), "_Read MatMul AssignAdd Neg");
}

TEST_F(CompilerTest, AChainNeedsTwoBuffersHoweverLongItIs) {
  const Output x = Input({16, 16});
  Output y = x;
  for (int i = 0; i < 50; ++i) y = b.Op("Transpose", {b.Op("Tanh", {y}), b.Ints({1, 0})});
  EXPECT_EQ(PlanFor({{x}, {y}}).arena_bytes, sizeof(float) * 2 * 16 * 16);
}

TEST_F(CompilerTest, ALoopComputesItsInvariantsAheadAndItsVariablesInPlace) {
  const Output x = Input({2, 2});
  const Output y = Repeat(x, [&](const Builder& in, Output state) {
    return in.Op("Tanh", {in.Op("Add", {state, in.Op("MatMul", {x, x})})});
  });
  EXPECT_EQ(Steps({{x}, {y}}), "MatMul _LoopBegin Less _LoopTest Add (Add Tanh) _LoopEnd");
  EXPECT_TRUE(plan->loops[0].next.empty());
  EXPECT_FALSE(plan->has_heap_values);
}

TEST_F(CompilerTest, AGradientLoopIsBoundAheadThoughTheGraphKnowsNoShapes) {
  const Output x = Input();
  const Output y = Repeat(x, [&](const Builder& in, Output state) {
    return in.Op("Tanh", {in.Op("Add", {state, x})});
  });
  const Output gradient = AddGradients(b, {.ys = {y}, .xs = {x}, .grad_ys = {{}}})[0].values;
  graph->RefineShape(x, {2, 2});
  EXPECT_EQ(Steps({{x}, {gradient}}).find('*'), std::string::npos);
  const auto is_pop = [](const Instruction& i) { return i.node->op->name() == "StackPopV2"; };
  EXPECT_EQ(std::ranges::count_if(plan->program.code, is_pop), 1);  // the shapes are constants
}

}  // namespace
}  // namespace headrace
