#include "headrace/frontend_records.h"

#include <mutex>
#include <string>

#include "base/fork.h"
#include "c_api/handles.h"
#include "io/records.h"

using namespace headrace;

struct HR_RecordReader {
  RecordReader records;
  std::string record;
};

struct HR_RecordWriter {
  OutputStream output;
  std::mutex mutex;
};

namespace {

void WithOutput(HR_RecordWriter* writer, TF_Status* status, const auto& use) {
  Guard(status, [&] {
    const ForkSafeLock lock(writer->mutex);
    use(writer->output);
  });
}

}  // namespace

HR_RecordReader* HR_NewRecordReader(const char* path, size_t path_length, const char* compression,
                                    TF_Status* status) {
  return Guard(status, [&] {
    return new HR_RecordReader{
        RecordReader(InputStream::Open({path, path_length}, CompressionNamed(compression)))};
  });
}

void HR_DeleteRecordReader(HR_RecordReader* reader) { delete reader; }

const char* HR_ReadRecord(HR_RecordReader* reader, size_t* length, TF_Status* status) {
  return Guard(status, [&]() -> const char* {
    if (!reader->records.Next(reader->record)) return nullptr;
    *length = reader->record.size();
    return reader->record.data();
  });
}

HR_RecordWriter* HR_NewRecordWriter(const char* path, size_t path_length, const char* compression,
                                    int level, int window_bits, int memory_level, int strategy,
                                    TF_Status* status) {
  return Guard(status, [&] {
    return new HR_RecordWriter{OutputStream({path, path_length}, CompressionNamed(compression),
                                            {level, window_bits, memory_level, strategy})};
  });
}

void HR_DeleteRecordWriter(HR_RecordWriter* writer) { delete writer; }

void HR_WriteRecord(HR_RecordWriter* writer, const char* record, size_t length, TF_Status* status) {
  WithOutput(writer, status, [&](OutputStream& output) { WriteRecord({record, length}, output); });
}

void HR_FlushRecordWriter(HR_RecordWriter* writer, TF_Status* status) {
  WithOutput(writer, status, [](OutputStream& output) { output.Flush(); });
}

void HR_CloseRecordWriter(HR_RecordWriter* writer, TF_Status* status) {
  WithOutput(writer, status, [](OutputStream& output) { output.Close(); });
}
