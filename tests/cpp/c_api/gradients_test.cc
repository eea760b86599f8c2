#include "fixture.h"

namespace headrace {
namespace {

std::string NameOf(TF_Output output) { return TF_OperationName(output.oper); }

TEST_F(CApi, GradientsStartFromOnesOrFromWhatIsGiven) {
  TF_Output x = Constant(Vector({1, 2}));
  TF_Output y = Op("Square", {x});
  TF_Output weights = Constant(Vector({10, -1}));
  TF_Output plain{};
  TF_Output weighted{};
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status_, &plain);
  TF_AddGradients(graph_, &y, 1, &x, 1, &weights, status_, &weighted);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_EQ(Take(Fetch(plain)), Floats({2, 4}));
  EXPECT_EQ(Take(Fetch(weighted)), Floats({20, -4}));
  EXPECT_TRUE(NameOf(plain).starts_with("gradients/"));
  EXPECT_TRUE(NameOf(weighted).starts_with("gradients_1/"));
}

TEST_F(CApi, APrefixForGradientsMustBeFree) {
  TF_Output x = Placeholder();
  TF_Output y = Op("Neg", {x});
  TF_Output gradient{};
  TF_AddGradientsWithPrefix(graph_, "back", &y, 1, &x, 1, nullptr, status_, &gradient);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_TRUE(NameOf(gradient).starts_with("back/"));
  TF_AddGradientsWithPrefix(graph_, "back", &y, 1, &x, 1, nullptr, status_, &gradient);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
}

TEST_F(CApi, AMissingGradientIsAnError) {
  TF_Output x = Constant(Vector({1, 2}));
  TF_Output unrelated = Placeholder();
  TF_Output distinct = Op("Unique", {x});
  TF_Output gradient{};
  TF_AddGradients(graph_, &unrelated, 1, &x, 1, nullptr, status_, &gradient);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_AddGradients(graph_, &distinct, 1, &x, 1, nullptr, status_, &gradient);
  EXPECT_EQ(code(), TF_NOT_FOUND);
}

}  // namespace
}  // namespace headrace
