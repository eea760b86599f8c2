// Datasets that read files, and the op that writes one.
#include <utility>

#include "devices/cpu/data/arguments.h"
#include "io/csv.h"
#include "io/lines.h"
#include "io/records.h"

namespace headrace::data {
namespace {

Compression CompressionOf(const Arguments& a) {
  return CompressionNamed(a.Has("compression_type") ? a.Scalar<std::string>("compression_type")
                                                    : "");
}

// The elements of each file in turn. A file that cannot be opened is an error in their place.
DatasetPtr FromFiles(const Arguments& a, const std::function<Cursor(InputStream)>& read) {
  a.NotNegative("buffer_size");
  return MakeDataset(kUnknownCount, [read, paths = a.List("filenames")[0],
                                     compression = CompressionOf(a)](const Scope&) {
    return Cursor::Of(
        [=, file = Cursor(), next = int64_t{0}](Caller& caller, Element& element) mutable {
          while (!file.Next(caller, element)) {
            if (next == paths.num_elements()) return false;
            file = read(InputStream::Open(paths.data<std::string>()[next++], compression));
          }
          return true;
        });
  });
}

// `next` reads one string. Nothing can be found past the damage in a file, so an error ends it.
template <typename Next>
Cursor Strings(Next next) {
  return Cursor::Of([next = std::move(next), failed = false](Caller&, Element& element) mutable {
    if (std::exchange(failed, true)) return false;
    if (!next(*element.emplace_back(DType::kString, Shape()).data<std::string>())) return false;
    failed = false;
    return true;
  });
}

template <typename Reader>
DatasetPtr FromReader(const Arguments& a) {
  return FromFiles(a, [](InputStream input) {
    return Strings(
        [reader = Reader(std::move(input))](std::string& to) mutable { return reader.Next(to); });
  });
}

DatasetPtr FixedLengthRecords(const Arguments& a) {
  const FixedLengthLayout layout{a.Int("record_bytes"), a.Int("header_bytes"),
                                 a.Int("footer_bytes")};
  layout.Validate();
  return FromFiles(a, [layout](InputStream input) {
    std::string name = input.name();
    return Strings([reader = FixedLengthReader(std::move(input), layout), name = std::move(name),
                    layout](std::string& record) mutable {
      if (reader.Next(record)) return true;
      if (reader.leftover_bytes() == 0) return false;
      throw InvalidArgument(
          "The body of ", name,
          " is not an exact multiple of the record length: ", reader.leftover_bytes(),
          " bytes are left after records of ", layout.record_bytes);
    });
  });
}

DatasetPtr Csv(const Arguments& a) {
  const auto delimiter = a.Scalar<std::string>("field_delim");
  if (delimiter.size() != 1) throw InvalidArgument("field_delim should be only 1 char");
  const CsvDialect dialect{delimiter[0], a.Flag("use_quote_delim")};
  const Element defaults = a.List("record_defaults");
  const Dims selected = a.List("select_cols")[0].ToInts();
  const CsvParser parser(dialect, defaults, a.Scalar<std::string>("na_value"),
                         {selected.begin(), selected.end()});
  return FromFiles(a, [=, has_header = a.Flag("header")](InputStream input) {
    LineReader lines(std::move(input));
    if (std::string header; has_header && !NextCsvRow(lines, dialect, header))
      throw InvalidArgument("Can't read the header of ", lines.name(), ", which is empty");
    Cursor rows = Strings([lines = std::move(lines), dialect](std::string& row) mutable {
      return NextCsvRow(lines, dialect, row);
    });
    return Cursor::Of([rows = std::move(rows), parser = CsvParser(parser), defaults,
                       row = Element()](Caller& caller, Element& element) mutable {
      if (!rows.Next(caller, row)) return false;
      std::vector<void*> columns;
      for (const Tensor& column : defaults)
        columns.push_back(element.emplace_back(column.dtype(), Shape()).data());
      parser.Parse(*row[0].data<std::string>(), columns, 0);
      return true;
    });
  });
}

void WriteRecords(const Arguments& a, KernelContext& k) {
  Cursor cursor = a.Input()->open(Scope::ForNewIterator(a.device()));
  OutputStream output(a.Scalar<std::string>("filename"), CompressionOf(a));
  for (Element element; cursor.Next(CallerOf(k), element);)
    WriteRecord(*AsScalar(element, DType::kString, "A record").data<std::string>(), output);
  output.Close();
}

void AddKernels(KernelRegistry& kernels) {
  AddDataset<FromReader<LineReader>>(kernels, "TextLineDataset");
  AddDataset<FromReader<RecordReader>>(kernels, "TFRecordDataset");
  AddDataset<FixedLengthRecords>(kernels, "FixedLengthRecordDataset");
  AddDataset<FixedLengthRecords>(kernels, "FixedLengthRecordDatasetV2");
  AddDataset<Csv>(kernels, "CSVDataset");
  AddAction<WriteRecords>(kernels, "DatasetToTFRecord");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::data
