// Importing a GraphDef.
#include "fixture.h"

namespace headrace {
namespace {

// Has the graph Square1(Placeholder0), and its GraphDef.
class Import : public CApi {
 protected:
  Import() {
    Op("Square", {Placeholder()});
    TF_GraphToGraphDef(graph_, graph_def_.get(), status_);
  }
  ~Import() override { TF_DeleteImportGraphDefOptions(options_); }

  bool Has(const char* name) { return TF_GraphOperationByName(graph_, name) != nullptr; }

  BufferPtr graph_def_ = Own(TF_NewBuffer());
  TF_ImportGraphDefOptions* options_ = TF_NewImportGraphDefOptions();
};

TEST_F(Import, MapsInputsAndReturnsElements) {
  const TF_Output x = Constant(Vector({3}));
  TF_ImportGraphDefOptionsSetPrefix(options_, "copy");
  TF_ImportGraphDefOptionsSetDefaultDevice(options_, "/device:CPU:0");
  TF_ImportGraphDefOptionsAddInputMapping(options_, "Placeholder0", 0, x);
  TF_ImportGraphDefOptionsRemapControlDependency(options_, "absent", x.oper);
  TF_ImportGraphDefOptionsAddControlDependency(options_, x.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options_, "Square1", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options_, "Placeholder0");
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOutputs(options_), 1);
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOperations(options_), 1);
  TF_ImportGraphDefResults* results =
      TF_GraphImportGraphDefWithResults(graph_, graph_def_.get(), options_, status_);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);

  int count = 0;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  EXPECT_EQ(Take(Fetch(outputs[0])), Floats{9});
  TF_Operation** operations = nullptr;
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  EXPECT_STREQ(TF_OperationName(operations[0]), "copy/Placeholder0");
  EXPECT_STREQ(TF_OperationDevice(operations[0]), "/device:CPU:0");
  EXPECT_EQ(TF_OperationNumControlInputs(operations[0]), 1);
  const char** names = nullptr;
  int* indices = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indices);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(names[0], "absent");
  EXPECT_EQ(indices[0], -1);
  TF_DeleteImportGraphDefResults(results);
}

TEST_F(Import, TakesNamesThatAreTakenOnlyWithASuffix) {
  TF_GraphImportGraphDef(graph_, graph_def_.get(), options_, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_ImportGraphDefOptionsSetPrefix(options_, "Square1");
  TF_GraphImportGraphDef(graph_, graph_def_.get(), options_, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options_, 1);
  TF_GraphImportGraphDef(graph_, graph_def_.get(), options_, status_);
  EXPECT_TRUE(Has("Square1_1/Square1"));

  TF_ImportGraphDefOptionsSetPrefix(options_, "");
  TF_ImportGraphDefOptionsSetUniquifyNames(options_, 1);
  TF_ImportGraphDefOptionsAddReturnOutput(options_, "Square1", 0);
  TF_Output output{};
  TF_GraphImportGraphDefWithReturnOutputs(graph_, graph_def_.get(), options_, &output, 1, status_);
  ASSERT_EQ(code(), TF_OK) << TF_Message(status_);
  EXPECT_STREQ(TF_OperationName(output.oper), "Square1_2");
}

TEST_F(Import, AddsNothingFromADamagedGraphDef) {
  TF_ImportGraphDefOptionsSetPrefix(options_, "copy");
  const TF_Buffer cut{graph_def_->data, graph_def_->length - 1, nullptr};
  TF_GraphImportGraphDef(graph_, &cut, options_, status_);
  EXPECT_EQ(code(), TF_INVALID_ARGUMENT);
  EXPECT_FALSE(Has("copy/Placeholder0"));
}

}  // namespace
}  // namespace headrace
