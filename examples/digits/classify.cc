// Classifies the digits that `examples/mnist.py --export FOLDER` held out, with its model. It
// prepares the run once and reuses one result, so the loop allocates nothing.
//
//   cmake -B build -DCMAKE_PREFIX_PATH="$(headrace config --prefix)" && cmake --build build
//   build/classify FOLDER
#include <headrace/c_api.h>

#include <array>
#include <fstream>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

constexpr int kPixels = 28 * 28;

template <typename T>
auto Own(T* object, void (*release)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(object, release);
}

void Classify(const std::string& folder) {
  const auto status = Own(TF_NewStatus(), TF_DeleteStatus);
  const auto check = [&] {
    if (TF_GetCode(status.get()) != TF_OK) throw std::runtime_error(TF_Message(status.get()));
  };
  const auto graph = Own(TF_NewGraph(), TF_DeleteGraph);
  const auto options = Own(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  const char* tag = "serve";
  const auto session = Own(
      TF_LoadSessionFromSavedModel(options.get(), nullptr, folder.c_str(), &tag, 1, graph.get(),
                                   nullptr, status.get()),
      +[](TF_Session* each) { TF_DeleteSession(each, nullptr); });
  check();
  const TF_Output images = {TF_GraphOperationByName(graph.get(), "images"), 0};
  const TF_Output digits = {TF_GraphOperationByName(graph.get(), "digits"), 0};
  const auto run =
      Own(HR_SessionPrepare(session.get(), &images, 1, &digits, 1, nullptr, 0, status.get()),
          HR_DeletePreparedRun);
  check();

  const std::array<int64_t, 2> dims = {1, kPixels};
  std::array<float, kPixels> pixels{};
  const HR_TensorView image = {TF_FLOAT, 2, dims.data(), pixels.data()};
  const auto digit =
      Own(TF_AllocateTensor(TF_INT64, dims.data(), 1, sizeof(int64_t)), TF_DeleteTensor);
  TF_Tensor* const result = digit.get();

  std::ifstream file(folder + "/digits.bin", std::ios::binary);
  if (!file) throw std::runtime_error("The folder has no digits.bin");
  std::array<unsigned char, 1 + kPixels> record{};  // a label, and then the pixels
  int count = 0;
  int right = 0;
  for (; file.read(reinterpret_cast<char*>(record.data()), record.size()); ++count) {
    for (int i = 0; i < kPixels; ++i) pixels[i] = record[1 + i] / 255.0F;
    HR_SessionRunInto(session.get(), run.get(), nullptr, &image, &result, status.get());
    check();
    right += *static_cast<const int64_t*>(TF_TensorData(result)) == record[0];
  }
  std::cout << right << " of " << count << " digits are right\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: classify FOLDER");
  Classify(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
