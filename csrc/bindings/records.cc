#include "records.h"

#include <string_view>

#include "gil.h"
#include "headrace/frontend_records.h"

namespace headrace::bindings {
namespace {

class RecordReader {
 public:
  RecordReader(std::string_view path, const char* compression) {
    CallWithoutGil([&](TF_Status* status) {
      reader_.reset(HR_NewRecordReader(path.data(), path.size(), compression, status));
    });
  }

  py::object Read() {
    const char* record = nullptr;
    size_t length = 0;
    CallWithoutGil(
        [&](TF_Status* status) { record = HR_ReadRecord(reader_.get(), &length, status); });
    if (record == nullptr) return py::none();
    return py::bytes(record, length);
  }

 private:
  Owned<HR_RecordReader, HR_DeleteRecordReader> reader_;
};

class RecordWriter {
 public:
  RecordWriter(std::string_view path, const char* compression, int level, int window_bits,
               int memory_level, int strategy) {
    CallWithoutGil([&](TF_Status* status) {
      writer_.reset(HR_NewRecordWriter(path.data(), path.size(), compression, level, window_bits,
                                       memory_level, strategy, status));
    });
  }

  void Write(std::string_view record) {
    CallWithoutGil(HR_WriteRecord, writer_.get(), record.data(), record.size());
  }
  void Flush() { CallWithoutGil(HR_FlushRecordWriter, writer_.get()); }
  void Close() { CallWithoutGil(HR_CloseRecordWriter, writer_.get()); }

 private:
  Owned<HR_RecordWriter, HR_DeleteRecordWriter> writer_;
};

}  // namespace

void BindRecords(py::module_& module) {
  py::class_<RecordReader>(module, "RecordReader")
      .def(py::init<std::string_view, const char*>())
      .def("read", &RecordReader::Read);
  py::class_<RecordWriter>(module, "RecordWriter")
      .def(py::init<std::string_view, const char*, int, int, int, int>())
      .def("write", &RecordWriter::Write)
      .def("flush", &RecordWriter::Flush)
      .def("close", &RecordWriter::Close);
}

}  // namespace headrace::bindings
