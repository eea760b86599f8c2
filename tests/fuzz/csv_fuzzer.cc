// Text files, as lines and as CSV rows with a column of each dtype.
#include <string>
#include <vector>

#include "input_fuzzing.h"
#include "io/csv.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  FuzzInput input(data, size);
  const CsvDialect dialect = {input.Choose(2) == 0 ? ',' : static_cast<char>(input.Choose(256)),
                              input.Choose(4) != 0};
  const std::vector<Tensor> defaults = {Tensor::Scalar(std::string("?")), Tensor::Scalar(1.0F),
                                        Tensor::Scalar(1.0), Tensor::Scalar(int64_t{1}),
                                        Tensor(DType::kInt32, {0})};
  std::vector<Tensor> values(defaults.size());
  std::vector<void*> columns(defaults.size());
  for (size_t i = 0; i < defaults.size(); ++i) {
    values[i] = Tensor(defaults[i].dtype(), {});
    columns[i] = values[i].data();
  }
  const std::vector<int64_t> selected = {0, 1, 2, 4, 5};
  CsvParser parser(dialect, defaults, "NA",
                   input.Choose(2) == 0 ? selected : std::vector<int64_t>());
  AllowingErrors([&] {
    LineReader lines(input.Stream());
    for (std::string row; NextCsvRow(lines, dialect, row);) {
      AllowingErrors([&] { parser.Parse(row, columns, 0); });
    }
  });
  return 0;
}
