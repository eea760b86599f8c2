// Tensors, attributes, edges and serialized messages.
#include <array>
#include <string_view>

#include "fixture.h"

namespace headrace {
namespace {

using namespace std::string_literals;
using Dims = std::vector<int64_t>;

std::string_view TextOf(const TF_TString& string) {
  return {TF_StringGetDataPointer(&string), TF_StringGetSize(&string)};
}

TEST(TString, HasLibtensorflowsLayout) {
  static_assert(sizeof(TF_TString) == 24);
  TF_TString string;
  TF_StringInit(&string);
  TF_StringCopy(&string, "abc", 3);
  EXPECT_EQ(std::string(reinterpret_cast<char*>(&string), 5), "\14abc\0"s);

  const std::string long_text(23, 'x');
  TF_StringCopy(&string, long_text.data(), long_text.size());
  EXPECT_EQ(string.opaque[0], (23U << 2) | TF_TSTR_LARGE);
  EXPECT_EQ(string.opaque[2], reinterpret_cast<size_t>(TF_StringGetDataPointer(&string)));
  TF_StringCopy(&string, TF_StringGetDataPointer(&string) + 1, 22);
  EXPECT_EQ(TF_StringGetType(&string), TF_TSTR_SMALL);
  EXPECT_EQ(TextOf(string), long_text.substr(1));

  TF_StringAssignView(&string, long_text.data(), 5);
  EXPECT_EQ(string.opaque[1], reinterpret_cast<size_t>(long_text.data()));
  EXPECT_EQ(TextOf(string), "xxxxx");
  TF_StringDealloc(&string);
  EXPECT_EQ(TextOf(string), "");
}

TEST(NewTensor, ReleasesItsDataExactlyOnce) {
  alignas(float) std::array<char, 16> bytes{};
  int releases = 0;
  const auto make = [&](TF_DataType dtype, int64_t size, int offset) {
    const auto count = [](void*, size_t, void* counter) { ++*static_cast<int*>(counter); };
    releases = 0;
    return Own(TF_NewTensor(dtype, &size, 1, bytes.data() + offset, 8, count, &releases));
  };
  TensorPtr borrowed = make(TF_FLOAT, 2, 0);
  EXPECT_EQ(TF_TensorData(borrowed.get()), bytes.data());
  EXPECT_EQ(releases, 0);
  borrowed.reset();
  EXPECT_EQ(releases, 1);

  EXPECT_EQ(Take(make(TF_FLOAT, 2, 1).release()), (Floats{0, 0}));
  EXPECT_EQ(releases, 1);
  for (const int64_t size : {int64_t{3}, int64_t{-1}, INT64_MAX}) {
    EXPECT_EQ(make(TF_FLOAT, size, 0), nullptr);
    EXPECT_EQ(releases, 1);
  }
  EXPECT_EQ(make(TF_RESOURCE, 0, 0), nullptr);
  EXPECT_EQ(make(static_cast<TF_DataType>(99), 1, 0), nullptr);
}

// Names that start with an underscore are free for any op to carry.
TEST_F(CApi, ListAttributesAreReadBack) {
  TF_OperationDescription* desc = Begin("NoOp");
  const void* const texts[] = {"a\0b", ""};
  const size_t lengths[] = {3, 0};
  TF_SetAttrStringList(desc, "_strings", texts, lengths, 2);
  const Dims matrix = {2, -1};
  const int64_t* const shapes[] = {matrix.data(), nullptr, nullptr};
  const int ranks[] = {2, -1, 0};
  TF_SetAttrShapeList(desc, "_shapes", shapes, ranks, 3);
  const TensorPtr tensor = Vector({1, 2});
  TF_Tensor* const tensors[] = {tensor.get()};
  TF_SetAttrTensorList(desc, "_tensors", tensors, 1, status_);
  const unsigned char flags[] = {0, 7};
  TF_SetAttrBoolList(desc, "_flags", flags, 2);
  TF_Operation* op = Finish(desc).oper;
  static_cast<float*>(TF_TensorData(tensor.get()))[0] = 9;

  EXPECT_EQ(TF_OperationGetAttrMetadata(op, "_strings", status_).total_size, 3);
  void* starts[2];
  size_t sizes[2];
  char text[3];
  TF_OperationGetAttrStringList(op, "_strings", starts, sizes, 2, text, 3, status_);
  EXPECT_EQ(std::string(static_cast<char*>(starts[0]), sizes[0]), "a\0b"s);
  TF_OperationGetAttrStringList(op, "_strings", starts, sizes, 2, text, 2, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  int64_t* dims[3];
  std::vector<int> found_ranks(3);
  Dims storage(2);
  TF_OperationGetAttrShapeList(op, "_shapes", dims, found_ranks.data(), 3, storage.data(), 2,
                               status_);
  EXPECT_EQ(found_ranks, (std::vector{2, -1, 0}));
  EXPECT_EQ(storage, matrix);

  TF_Tensor* copy = nullptr;
  TF_OperationGetAttrTensorList(op, "_tensors", &copy, 1, status_);
  EXPECT_EQ(Take(copy), (Floats{1, 2}));

  std::vector<unsigned char> found_flags = {5, 5, 5};
  TF_OperationGetAttrBoolList(op, "_flags", found_flags.data(), 3, status_);
  EXPECT_EQ(found_flags, (std::vector<unsigned char>{0, 1, 5}));
  TF_OperationGetAttrIntList(op, "_flags", storage.data(), 2, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);

  ASSERT_EQ(TF_OperationGetNumAttrs(op), 4);
  std::string name(TF_OperationGetAttrNameLength(op, 0), ' ');
  TF_OperationGetAttrName(op, 0, name.data(), status_);
  EXPECT_EQ(name, "_flags");
}

TEST_F(CApi, SingleAttributesAreReadBackWithTheirDefaults) {
  const TF_Output x = Placeholder();
  TF_OperationDescription* desc = Begin("MatMul", {x, x});
  TF_SetAttrBool(desc, "transpose_a", 1);
  TF_SetAttrFloat(desc, "_float", 0.25F);
  TF_SetAttrInt(desc, "_int", INT64_MIN);
  TF_SetAttrString(desc, "_string", "abc", 3);
  TF_Operation* op = Finish(desc).oper;

  unsigned char flags[2];
  TF_OperationGetAttrBool(op, "transpose_a", &flags[0], status_);
  TF_OperationGetAttrBool(op, "transpose_b", &flags[1], status_);
  EXPECT_TRUE(flags[0] == 1 && flags[1] == 0);
  TF_DataType type{};
  TF_OperationGetAttrType(op, "T", &type, status_);
  EXPECT_EQ(type, TF_FLOAT);
  float real = 0;
  TF_OperationGetAttrFloat(op, "_float", &real, status_);
  EXPECT_EQ(real, 0.25F);
  int64_t integer = 0;
  TF_OperationGetAttrInt(op, "_int", &integer, status_);
  EXPECT_EQ(integer, INT64_MIN);
  std::string text = "---";
  TF_OperationGetAttrString(op, "_string", text.data(), 2, status_);
  EXPECT_EQ(text, "ab-");
  const TF_AttrMetadata shape = TF_OperationGetAttrMetadata(x.oper, "shape", status_);
  EXPECT_TRUE(shape.type == TF_ATTR_SHAPE && !shape.is_list && shape.total_size == -1);
  TF_OperationGetAttrInt(op, "absent", &integer, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(CApi, ShapesAreRefinedAndPassedOn) {
  const TF_Output x = Placeholder();
  EXPECT_EQ(TF_GraphGetTensorNumDims(graph_, x, status_), -1);
  const Dims known = {-1, 7};
  TF_GraphSetTensorShape(graph_, x, known.data(), 2, status_);
  Dims found(2);
  TF_GraphGetTensorShape(graph_, Op("Neg", {x}), found.data(), 2, status_);
  EXPECT_EQ(found, known);
  TF_GraphGetTensorShape(graph_, x, found.data(), 1, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_GraphSetTensorShape(graph_, x, known.data(), 1, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(CApi, EdgesAreSeenFromBothEnds) {
  const TF_Output x = Placeholder();
  TF_Operation* gate = Op("NoOp", {}).oper;
  TF_OperationDescription* desc = Begin("Neg", {x});
  TF_AddControlInput(desc, gate);
  TF_SetDevice(desc, "/device:CPU:0");
  TF_Operation* op = Finish(desc).oper;
  EXPECT_STREQ(TF_OperationDevice(op), "/device:CPU:0");
  EXPECT_EQ(TF_GraphOperationByName(graph_, TF_OperationName(op)), op);
  EXPECT_EQ(TF_OperationInput({op, 0}).oper, x.oper);
  EXPECT_EQ(TF_OperationInputType({op, 0}), TF_FLOAT);
  TF_Operation* other = nullptr;
  EXPECT_EQ(TF_OperationGetControlInputs(op, &other, 1), 1);
  EXPECT_EQ(other, gate);
  EXPECT_EQ(TF_OperationGetControlOutputs(gate, &other, 1), 1);
  EXPECT_EQ(other, op);
}

TEST_F(CApi, TheOpListHoldsEveryPublicOpDef) {
  const std::string all = BytesOf(*Own(TF_GetAllOpList()));
  const BufferPtr one = Own(TF_NewBuffer());
  TF_GraphGetOpDef(graph_, "Absent", one.get(), status_);
  EXPECT_EQ(code(), TF_NOT_FOUND);
  TF_GraphGetOpDef(graph_, "MatMul", one.get(), status_);
  EXPECT_TRUE(BytesOf(*one).starts_with("\x0a\x06MatMul"));
  EXPECT_NE(all.find(BytesOf(*one)), std::string::npos);
  EXPECT_EQ(all.find("_Fused"), std::string::npos);
}

TEST_F(CApi, MistakesInADescriptionAreReportedAtItsEnd) {
  const TF_Output x = Placeholder();
  const auto refusal = [&](TF_OperationDescription* desc) {
    EXPECT_EQ(TF_FinishOperation(desc, status_), nullptr);
    return code();
  };
  EXPECT_EQ(refusal(Begin("Absent", {x})), TF_NOT_FOUND);
  EXPECT_EQ(refusal(Begin("Neg", {x, x})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Begin("Neg", {{nullptr, 0}})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Begin("Neg", {{x.oper, 1}})), TF_OUT_OF_RANGE);
  EXPECT_EQ(refusal(Begin("AddN", {x})), TF_INVALID_ARGUMENT);
  TF_OperationDescription* desc = Begin("NoOp");
  TF_SetAttrIntList(desc, "_list", nullptr, -1);
  EXPECT_EQ(refusal(desc), TF_INVALID_ARGUMENT);

  size_t position = 1;
  EXPECT_EQ(TF_GraphNextOperation(graph_, &position), nullptr);
  EXPECT_EQ(TF_OperationInput({x.oper, 0}).oper, nullptr);
  EXPECT_EQ(TF_OperationOutputNumConsumers({x.oper, -1}), 0);
}

TEST_F(CApi, ListsOfInputsAndColocation) {
  const TF_Output x = Placeholder();
  const std::vector inputs = {x, x, x};
  TF_OperationDescription* desc = Begin("AddN");
  TF_AddInputList(desc, inputs.data(), 3);
  TF_ColocateWith(desc, x.oper);
  TF_ColocateWith(desc, x.oper);
  TF_Operation* sum = Finish(desc).oper;
  EXPECT_EQ(TF_OperationInputListLength(sum, "inputs", status_), 3);
  EXPECT_EQ(TF_OperationInputListLength(sum, "absent", status_), -1);
  EXPECT_EQ(TF_OperationGetAttrMetadata(sum, "_class", status_).list_size, 1);
  TF_Input first{};
  EXPECT_EQ(TF_OperationOutputConsumers(x, &first, 1), 3);
  EXPECT_EQ(first.oper, sum);
}

TEST_F(CApi, ConstantsAreEvaluatedWithoutASession) {
  const TF_Output two = Constant(Vector({2}));
  TF_Tensor* value = nullptr;
  EXPECT_TRUE(TF_TryEvaluateConstant(graph_, Op("Mul", {two, two}), &value, status_));
  EXPECT_EQ(Take(value), Floats{4});
  EXPECT_FALSE(TF_TryEvaluateConstant(graph_, Op("Mul", {two, Placeholder()}), &value, status_));
  EXPECT_EQ(code(), TF_OK);
}

TEST_F(CApi, AGraphIsSerializedIntoAnEmptyBuffer) {
  Finish(Begin("NoOp"));
  const BufferPtr buffer = Own(TF_NewBuffer());
  TF_GraphToGraphDef(graph_, buffer.get(), status_);
  EXPECT_EQ(BytesOf(*buffer), "\x0a\x0d\x0a\x05NoOp0\x12\x04NoOp\x22\x03\x08\x86\x01");
  TF_GraphToGraphDef(graph_, buffer.get(), status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

class AttrProtos : public CApi {
 protected:
  // The AttrValue as the engine writes it again, or nothing if it was refused.
  std::string RoundTrip(const std::string& proto) {
    TF_OperationDescription* desc = Begin("NoOp");
    TF_SetAttrValueProto(desc, "_value", proto.data(), proto.size(), status_);
    TF_Operation* op = TF_FinishOperation(desc, status_);
    if (op == nullptr) return {};
    const BufferPtr buffer = Own(TF_NewBuffer());
    TF_OperationGetAttrValueProto(op, "_value", buffer.get(), status_);
    return BytesOf(*buffer);
  }

  static std::string Field(char tag, const std::string& bytes) {
    return std::string{tag, static_cast<char>(bytes.size())} + bytes;
  }
  static std::string Tensor(char dtype, char size, const std::string& values) {
    return Field(
        '\x42', std::string{'\x08', dtype} + Field('\x12', Field('\x12', {'\x08', size})) + values);
  }

  const std::vector<std::string> samples_ = {
      Field('\x12', "text"),
      "\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
      "\x25\x00\x00\xc0\x3f"s,
      "\x28\x00"s,
      "\x30\x09",
      Field('\x3a', "\x18\x01"),
      Field('\x0a', ""),
      Field('\x0a', Field('\x1a', "\x01\x82\x01")),
      Field('\x0a', Field('\x22', "\x00\x00\xc0\x3f"s)),
      Field('\x0a', Field('\x32', "\x01\x07")),
      Field('\x0a', Field('\x3a', "") + Field('\x3a', Field('\x12', "\x08\x02"))),
      Tensor(TF_INT8, 2, Field('\x22', "\x01\xff")),
      Tensor(TF_INT8, 1, Field('\x3a', "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")),
      Tensor(TF_HALF, 2, Field('\x6a', "\x80\x78\x01")),
      Tensor(TF_STRING, 2, Field('\x42', "a") + Field('\x42', "")),
  };
};

TEST_F(AttrProtos, SurviveARoundTrip) {
  for (const std::string& proto : samples_) EXPECT_EQ(RoundTrip(proto), proto);
}

TEST_F(AttrProtos, OtherSpellingsAreUnderstood) {
  const std::string sevens = Tensor(TF_UINT8, 3, Field('\x22', "\x01\x07\x07"));
  EXPECT_EQ(RoundTrip(Tensor(TF_UINT8, 3, "\x38\x01\x38\x07")), sevens);
  EXPECT_EQ(RoundTrip(Tensor(TF_UINT8, 2, "")), Tensor(TF_UINT8, 2, Field('\x22', "\0\0"s)));
  EXPECT_EQ(RoundTrip(Tensor(TF_STRING, 2, Field('\x22', "\x01\x00"s + "a"))), samples_.back());
  EXPECT_EQ(RoundTrip("\x78\x01\x30\x09"), "\x30\x09");  // after an unknown field
}

TEST_F(AttrProtos, ValuesMustFitTheirShape) {
  for (const std::string& proto :
       {Tensor(TF_UINT8, 1, "\x38\x01\x38\x07"), Tensor(TF_FLOAT, 2, Field('\x22', "1234")),
        Tensor(TF_COMPLEX64, 1, Field('\x4a', "1234")),
        Tensor(TF_STRING, 1, Field('\x22', "\x05z")), Tensor(TF_RESOURCE, 1, ""),
        Tensor(0, 1, "")}) {
    EXPECT_EQ(RoundTrip(proto), "");
    EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  }
}

// Whatever is accepted must be a value in its own right, which is written the same way twice.
TEST_F(AttrProtos, DamageIsRefusedOrHarmless) {
  for (const std::string& proto : samples_) {
    for (size_t i = 0; i < proto.size(); ++i) {
      EXPECT_EQ(RoundTrip(proto.substr(0, i)), "");
      for (int bit = 0; bit < 8; ++bit) {
        std::string damaged = proto;
        damaged[i] = static_cast<char>(damaged[i] ^ (1 << bit));
        const std::string accepted = RoundTrip(damaged);
        if (accepted.empty()) {
          EXPECT_TRUE(code() == TF_INVALID_ARGUMENT || code() == TF_UNIMPLEMENTED)
              << TF_Message(status_);
        } else {
          EXPECT_EQ(RoundTrip(accepted), accepted);
        }
      }
    }
  }
}

}  // namespace
}  // namespace headrace
