// Kernels that decode CSV rows, compressed strings and JSON.
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/host_functions.h"
#include "devices/cpu/strings/each_string.h"
#include "devices/kernel_registry.h"
#include "io/csv.h"

namespace headrace {
namespace {

Kernel BindCsv(BindContext& b) {
  const std::string& delimiter = b.attr("field_delim").AsString();
  if (delimiter.size() != 1)
    throw InvalidArgument("field_delim must be one byte, not '", delimiter, "'");
  std::vector<TensorType> types;
  for (int i = 1; i < b.num_inputs(); ++i) types.push_back(b.input(i));
  return [dialect = CsvDialect{delimiter[0], b.attr("use_quote_delim").AsBool()}, types,
          missing = b.attr("na_value").AsString(), selected = b.attr("select_cols").AsInts(),
          count = b.input_shape(0).num_elements()](KernelContext& k) {
    std::vector<void*> columns(types.size());
    std::vector<Tensor> defaults(types.size());
    for (int i = 0; i < std::ssize(types); ++i) {
      columns[i] = k.output(i);
      defaults[i] = Tensor::Borrow(types[i], k.input(i + 1));
    }
    CsvParser parser(dialect, std::move(defaults), missing, selected);
    for (int64_t i = 0; i < count; ++i) {
      const std::string& row = k.input<std::string>(0)[i];
      if (row.empty())
        throw InvalidArgument("Expect ", types.size(), " fields but have 0 in the row ''");
      parser.Parse(row, columns, i);
    }
  };
}

Kernel BindCompressed(BindContext& b) {
  const Compression compression = CompressionNamed(b.attr("compression_type").AsString());
  return ForEachString(b, [compression](const std::string& packed) {
    InputStream input = InputStream::Over(packed, compression);
    std::string bytes(input.Peek());
    input.Consume(bytes.size());
    input.Append(kMaxItemBytes - bytes.size(), bytes);
    if (!input.Peek().empty()) throw ResourceExhausted("A string decompresses to more than 2 GiB");
    return bytes;
  });
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("DecodeCSV", kAllTypes, BindCsv);
  kernels.Add("DecodeCompressed", kAllTypes, BindCompressed);
  kernels.Add("DecodeJSONExample", kAllTypes, BindHostKernel);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
