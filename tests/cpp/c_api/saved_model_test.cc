#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fixture.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

const fs::path kGraphs = fs::path(HEADRACE_TESTS_FOLDER) / "fixtures/graphs";
const fs::path kOwn = kGraphs / "headrace_0.1/saved_model";

class SavedModels : public CApi {
 protected:
  ~SavedModels() override {
    TF_DeleteSession(loaded_, status_);
    fs::remove_all(copy_);
  }

  TF_Code Load(const fs::path& folder, const char* tag = "serve", TF_Buffer* meta = nullptr) {
    TF_SessionOptions* options = TF_NewSessionOptions();
    loaded_ = TF_LoadSessionFromSavedModel(options, nullptr, folder.c_str(), &tag, 1, graph_, meta,
                                           status_);
    TF_DeleteSessionOptions(options);
    EXPECT_EQ(loaded_ != nullptr, code() == TF_OK);
    return code();
  }

  TF_Tensor* Serve(const char* input, const TensorPtr& value, const char* output, int index = 0) {
    const TF_Output from = {TF_GraphOperationByName(graph_, input), 0};
    const TF_Output to = {TF_GraphOperationByName(graph_, output), index};
    TF_Tensor* feed = value.get();
    TF_Tensor* result = nullptr;
    TF_SessionRun(loaded_, nullptr, &from, &feed, 1, &to, &result, 1, nullptr, 0, nullptr, status_);
    EXPECT_EQ(code(), TF_OK) << TF_Message(status_);
    return result;
  }

  const fs::path& Copy() {
    fs::remove_all(copy_);
    fs::copy(kOwn, copy_, fs::copy_options::recursive);
    return copy_;
  }

 private:
  TF_Session* loaded_ = nullptr;
  fs::path copy_ = fs::temp_directory_path() / ("saved [model] " + std::to_string(getpid()));
};

TEST_F(SavedModels, FillTheirTablesFromTheirAssets) {
  const BufferPtr meta = Own(TF_NewBuffer());
  ASSERT_EQ(Load(Copy(), "serve", meta.get()), TF_OK) << TF_Message(status_);
  EXPECT_NE(BytesOf(*meta).find("serving_default"), std::string::npos);
  const int64_t one = 1;
  const TensorPtr words = Own(TF_AllocateTensor(TF_STRING, &one, 1, sizeof(TF_TString)));
  TF_StringCopy(static_cast<TF_TString*>(TF_TensorData(words.get())), "race", 4);
  const TensorPtr ids = Own(Serve("words", words, "hash_table_Lookup/LookupTableFindV2"));
  ASSERT_NE(ids, nullptr);
  EXPECT_EQ(*static_cast<const int64_t*>(TF_TensorData(ids.get())), 1);
}

TEST_F(SavedModels, FromTensorFlow2KeepTheirState) {
  ASSERT_EQ(Load(kGraphs / "counter"), TF_OK) << TF_Message(status_);
  EXPECT_EQ(Take(Serve("serving_default_x", Vector({1}), "StatefulPartitionedCall", 1)), Floats{8});
  EXPECT_EQ(Take(Serve("serving_default_x", Vector({2}), "StatefulPartitionedCall", 1)),
            Floats{16});
}

TEST_F(SavedModels, ThatFailToLoadLeaveTheGraphAsItWas) {
  EXPECT_EQ(Load(kGraphs), TF_NOT_FOUND);
  EXPECT_EQ(Load(kOwn, "train"), TF_NOT_FOUND);
  EXPECT_NE(std::string(TF_Message(status_)).find("{ serve }"), std::string::npos);

  const fs::path& folder = Copy();
  fs::remove_all(folder / "assets");
  EXPECT_EQ(Load(folder), TF_NOT_FOUND);
  std::ofstream(folder / "variables/variables.data-00000-of-00001") << "damaged!";
  EXPECT_EQ(Load(folder), TF_DATA_LOSS);
  fs::remove_all(folder / "variables");
  EXPECT_EQ(Load(folder), TF_NOT_FOUND);
  fs::resize_file(folder / "saved_model.pb", 100);
  EXPECT_EQ(Load(folder), TF_INVALID_ARGUMENT);
  fs::rename(folder / "saved_model.pb", folder / "saved_model.pbtxt");
  EXPECT_EQ(Load(folder), TF_UNIMPLEMENTED);

  size_t position = 0;
  EXPECT_EQ(TF_GraphNextOperation(graph_, &position), nullptr);
  EXPECT_EQ(Load(kOwn), TF_OK) << TF_Message(status_);
}

TEST_F(SavedModels, CannotNameAnAssetOutsideTheirFolder) {
  // A MetaGraphDef with the tag "serve" and the asset "../x".
  const fs::path& folder = Copy();
  std::ofstream(folder / "saved_model.pb") << "\x12\x11\x0a\x07\x22\x05serve\x32\x06\x12\x04../x";
  EXPECT_EQ(Load(folder), TF_INVALID_ARGUMENT);
  EXPECT_NE(std::string(TF_Message(status_)).find("lies outside"), std::string::npos);
}

}  // namespace
}  // namespace headrace
