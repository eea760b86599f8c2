// Shapes, tensors, and the checks that a node passes on its way into a graph.
#include <cmath>

#include "devices/device_name.h"
#include "graph_fixture.h"

namespace headrace {
namespace {

constexpr int64_t kHuge = int64_t{1} << 40;

TEST(DimsTest, KeepsItsValuesWhenItOutgrowsItsOwnStorage) {
  Dims dims;
  for (int i = 0; i < 20; ++i) dims.insert(0, i);
  dims.erase(1);
  const Dims copy = dims;
  const Dims moved = std::move(dims);
  EXPECT_TRUE(copy == moved);
  EXPECT_EQ(StrCat(moved), "[19,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0]");
}

TEST(ShapeTest, BroadcastsWhatIsKnown) {
  EXPECT_EQ(StrCat(Shape{-1, 1, 3}.Broadcast({2, 1})), "[?,2,3]");
  EXPECT_EQ(StrCat(Shape{-1, -1, -1}.Broadcast({1, 5, 0})), "[?,5,0]");
  EXPECT_EQ(CodeOf([] { Shape{2}.Broadcast({3}); }), Code::kInvalidArgument);
}

TEST(ShapeTest, RejectsSizesThatOverflowEvenBesideAZero) {
  EXPECT_EQ(CodeOf([] { Shape{0, kHuge, kHuge}.rank(); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([] { Floats({kHuge, 1 << 20}, 0); }), Code::kResourceExhausted);
}

TEST(TensorTest, FillsShortFloatsWithTheNearestValue) {
  const auto bits = [](DType dtype, double value) {
    return *Tensor::Filled(dtype, {}, value).data<uint16_t>();
  };
  EXPECT_EQ(bits(DType::kFloat16, 0.0), 0x0000);
  EXPECT_EQ(bits(DType::kFloat16, -2.0), 0xc000);
  EXPECT_EQ(bits(DType::kFloat16, 0.1), 0x2e66);
  EXPECT_EQ(bits(DType::kFloat16, std::ldexp(1.0, -24)), 0x0001);
  EXPECT_EQ(bits(DType::kFloat16, 65520.0), 0x7c00);
  EXPECT_EQ(bits(DType::kBFloat16, 1.0), 0x3f80);
}

TEST(DeviceNameTest, ReadsEverySpelling) {
  const auto canonical = [](const char* text) { return DeviceName::Parse(text).ToString(); };
  EXPECT_EQ(canonical("cpu:1"), "/device:CPU:1");
  EXPECT_EQ(canonical("/task:2/job:ps/device:gpu:*"), "/job:ps/task:2/device:GPU:*");
  for (const char* bad : {"/cpu:x", "/task:-1", "/job:", "/nonsense:1", "/cpu:99999999999"}) {
    EXPECT_EQ(CodeOf([&] { canonical(bad); }), Code::kInvalidArgument) << bad;
  }
}

using GraphTest = GraphFixture;

TEST_F(GraphTest, InfersTypesAndListLengthsAndAddsDefaults) {
  const Output x = Input({2, 3});
  const Node* joined = b.AddNode("ConcatV2", {x, x, x, b.Int(0)});
  EXPECT_EQ(joined->attr("N").AsInt(), 3);
  EXPECT_EQ(joined->attr("T").AsType(), DType::kFloat32);
  EXPECT_FALSE(b.AddNode("MatMul", {x, Input()})->attr("transpose_a").AsBool());
}

TEST_F(GraphTest, ARejectedNodeLeavesNoTrace) {
  const Output x = Input({2, 3});
  const Output count = Input({}, DType::kInt32);
  EXPECT_EQ(CodeOf([&] { b.Op("MatMul", {x, x}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("Add", {x, count}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("Add", {x}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("Neg", {x}, {{"extra", 1}}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("Assign", {x, x}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("_Read", {x}); }), Code::kInvalidArgument);
  EXPECT_EQ(CodeOf([&] { b.Op("Nonsense", {x}); }), Code::kNotFound);
  EXPECT_EQ(graph->num_nodes(), 2);
  EXPECT_TRUE(x.node->consumers(0).empty());
}

TEST_F(GraphTest, ShapesFollowConstantsThroughAChainOfAnyDepth) {
  const Output one = b.Ints({1});
  Output size = one;
  for (int i = 1; i < 50000; ++i) size = b.Op("Add", {size, one});
  EXPECT_EQ(StrCat(b.Op("Fill", {size, b.Int(0)}).shape()), "[50000]");
  EXPECT_FALSE(graph->StaticValue(size).present());
}

TEST_F(GraphTest, ADefaultIsNotAConstant) {
  const Output size = b.Op("PlaceholderWithDefault", {b.Ints({3})}, {{"shape", Shape{1}}});
  EXPECT_EQ(StrCat(b.Op("Fill", {size, b.Int(0)}).shape()), "[?]");
}

}  // namespace
}  // namespace headrace
