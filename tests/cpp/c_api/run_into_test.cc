#include <array>

#include "c_api/allocations.h"
#include "fixture.h"

namespace headrace {
namespace {

class RunInto : public CApi {
 protected:
  ~RunInto() override { HR_DeletePreparedRun(prepared_); }

  void Prepare(TF_Output input, const std::vector<TF_Output>& outputs) {
    prepared_ = HR_SessionPrepare(session(), &input, 1, outputs.data(),
                                  static_cast<int>(outputs.size()), nullptr, 0, status_);
  }

  TF_Code Run(const TensorPtr& feed, std::initializer_list<TF_Tensor*> outputs) {
    const std::array dims = {TF_Dim(feed.get(), 0), TF_Dim(feed.get(), 1)};
    const HR_TensorView view = {TF_FLOAT, TF_NumDims(feed.get()), dims.data(),
                                TF_TensorData(feed.get())};
    HR_SessionRunInto(session(), prepared_, nullptr, &view, outputs.begin(), status_);
    return code();
  }

 private:
  HR_PreparedRun* prepared_ = nullptr;
};

TEST_F(RunInto, FillsEveryKindOfResult) {
  const TF_Output x = Placeholder();
  const TF_Output y = Op("Neg", {x});
  Prepare(x, {y, y, x, Op("Unique", {x})});
  const std::array results = {Vector({0, 0, 0}), Vector({0, 0, 0}), Vector({0, 0, 0}),
                              Vector({0, 0})};
  ASSERT_EQ(Run(Vector({1, 2, 1}),
                {results[0].get(), results[1].get(), results[2].get(), results[3].get()}),
            TF_OK);
  const std::array expected = {Floats{-1, -2, -1}, Floats{-1, -2, -1}, Floats{1, 2, 1},
                               Floats{1, 2}};
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(ValuesOf(results[i].get()), expected[i]);
}

TEST_F(RunInto, RefusesTensorsThatDoNotFit) {
  const TF_Output x = Placeholder();
  Prepare(x, {Op("Neg", {x}), Op("Unique", {x})});
  const TensorPtr feed = Vector({1, 2});
  const TensorPtr a = Vector({0, 0});
  const TensorPtr b = Vector({0, 0});
  const TensorPtr longer = Vector({0, 0, 0});
  const int64_t two = 2;
  float* const second = static_cast<float*>(TF_TensorData(longer.get())) + 1;
  const TensorPtr misaligned = Own(TF_NewTensor(TF_FLOAT, &two, 1, second, 8, nullptr, nullptr));
  const TensorPtr ints = Own(TF_AllocateTensor(TF_INT32, &two, 1, 8));
  for (TF_Tensor* wrong : {longer.get(), ints.get(), misaligned.get(), feed.get(), a.get()}) {
    EXPECT_EQ(Run(feed, {wrong, a.get()}), TF_INVALID_ARGUMENT);
    EXPECT_EQ(Run(feed, {a.get(), wrong}), TF_INVALID_ARGUMENT);
  }
  EXPECT_EQ(Run(feed, {a.get(), b.get()}), TF_OK);
}

TEST_F(RunInto, TakesNothingFromTheHeap) {
  const auto square = [](float value) {
    const std::array<int64_t, 2> dims = {128, 128};
    TensorPtr matrix = Own(TF_AllocateTensor(TF_FLOAT, dims.data(), 2, sizeof value * 128 * 128));
    std::fill_n(static_cast<float*>(TF_TensorData(matrix.get())), 128 * 128, value);
    return matrix;
  };
  const TF_Output x = Placeholder();
  const TF_Output weights = Constant(square(1));
  const TF_Output hidden = Op("Relu", {Op("MatMul", {x, weights})});
  Prepare(x, {Op("Softmax", {Op("MatMul", {hidden, weights})})});
  const TensorPtr feed = square(1);
  const TensorPtr result = square(0);
  ASSERT_EQ(Run(feed, {result.get()}), TF_OK);
  if (num_allocations == 0) GTEST_SKIP() << "A sanitizer has the allocator";

  // A thread of the pool may still be starting, so the best of several rounds counts.
  int64_t fewest = INT64_MAX;
  for (int round = 0; round < 5; ++round) {
    const int64_t before = num_allocations;
    for (int i = 0; i < 10; ++i) Run(feed, {result.get()});
    fewest = std::min(fewest, num_allocations - before);
  }
  EXPECT_EQ(fewest, 0);
  EXPECT_EQ(code(), TF_OK);
  EXPECT_FLOAT_EQ(ValuesOf(result.get())[0], 1.0F / 128);
}

}  // namespace
}  // namespace headrace
