// Kernels of the reader ops.
#include <memory>
#include <string>
#include <utility>

#include "devices/cpu/state/file_reader.h"
#include "devices/cpu/state/shared_handles.h"
#include "devices/cpu/strings/string_vector.h"
#include "devices/kernel_registry.h"
#include "io/lines.h"
#include "io/records.h"

namespace headrace {
namespace {

using Records = FileReader::Records;

Kernel OutputReader(const BindContext& b, const FileReader::Format& format) {
  return OutputHandle(b, b.device().resources().FindOrCreate<FileReader>(b.node(), [&]() -> Handle {
    return std::make_shared<FileReader>(format);
  }));
}

// A reader whose files each have the one record `value_of(name)`.
Kernel OutputWholeReader(const BindContext& b, std::string (*value_of)(const std::string&)) {
  const Records only = [value_of](std::string& key, std::string& value) {
    value = value_of(key);
    return true;
  };
  return OutputReader(b, {[only](const std::string&) { return Records(only); }, true});
}

Kernel BindWholeFile(BindContext& b) { return OutputWholeReader(b, ReadFile); }

Kernel BindIdentity(BindContext& b) {
  return OutputWholeReader(b, [](const std::string& name) { return name; });
}

// A key ends in the number of its line, from 1.
Kernel BindTextLine(BindContext& b) {
  const int64_t skipped = b.attr("skip_header_lines").AsInt();
  if (skipped < 0) throw InvalidArgument("skip_header_lines cannot be ", skipped);
  const auto open = [skipped](const std::string& name) -> Records {
    return [lines = std::make_shared<LineReader>(InputStream::Open(name)), skipped](
               std::string& key, std::string& value) {
      do {
        if (!lines->Next(value)) return false;
      } while (lines->count() <= skipped);
      key += StrCat(':', lines->count());
      return true;
    };
  };
  return OutputReader(b, {open});
}

// A key ends in the offset of its record.
Kernel BindTfRecord(BindContext& b) {
  const Compression compression = CompressionNamed(b.attr("compression_type").AsString());
  const auto open = [compression](const std::string& name) -> Records {
    return [records = std::make_shared<RecordReader>(InputStream::Open(name, compression))](
               std::string& key, std::string& value) {
      key += StrCat(':', records->offset());
      return records->Next(value);
    };
  };
  return OutputReader(b, {open});
}

// A key ends in the number of its record, from 0.
Kernel BindFixedLength(BindContext& b) {
  const Compression compression = CompressionNamed(b.attr("encoding").AsString());
  const FixedLengthLayout layout = {b.attr("record_bytes").AsInt(), b.attr("header_bytes").AsInt(),
                                    b.attr("footer_bytes").AsInt(), b.attr("hop_bytes").AsInt()};
  layout.Validate();
  const auto open = [compression, layout](const std::string& name) -> Records {
    return [records =
                std::make_shared<FixedLengthReader>(InputStream::Open(name, compression), layout),
            count = int64_t{0}](std::string& key, std::string& value) mutable {
      key += StrCat(':', count++);
      return records->Next(value);
    };
  };
  return OutputReader(b, {open});
}

HandleInput<FileReader> ReaderInput(const BindContext& b) { return {b, "reader"}; }

void Deliver(KernelContext& k, FileReader::Read& read, bool batched) {
  if (batched) {
    k.SetOutput(0, StringVector(std::move(read.keys)));
    k.SetOutput(1, StringVector(std::move(read.values)));
  } else {
    *k.output<std::string>(0) = std::move(read.keys[0]);
    *k.output<std::string>(1) = std::move(read.values[0]);
  }
}

Kernel BindRead(BindContext& b) {
  return [reader_of = ReaderInput(b), queue_of = HandleInput<Queue>(b, "queue", 1),
          batched = b.num_inputs() == 3](KernelContext& k) {
    FileReader::Read read = {queue_of(k), batched ? *k.input<int64_t>(2) : 1};
    const std::vector<TensorType>& components = read.names->components();
    if (components.size() != 1 || components[0].dtype != DType::kString) {
      throw InvalidArgument("A reader needs a queue of file names, not ", read.names->Describe());
    }
    if (read.wanted < 0) throw InvalidArgument("Cannot read ", read.wanted, " records");
    k.Await(
        [reader = reader_of(k), read = std::move(read), batched](KernelContext& resumed) mutable {
          if (!reader->Advance(read, resumed)) return false;
          Deliver(resumed, read, batched);
          return true;
        });
  };
}

template <void (*kUse)(FileReader&, KernelContext&)>
Kernel Bind(BindContext& b) {
  return [reader_of = ReaderInput(b)](KernelContext& k) { kUse(*reader_of(k), k); };
}

void CountRecords(FileReader& reader, KernelContext& k) {
  *k.output<int64_t>(0) = reader.num_records();
}
void CountFiles(FileReader& reader, KernelContext& k) {
  *k.output<int64_t>(0) = reader.num_files();
}
void Serialize(FileReader& reader, KernelContext& k) {
  *k.output<std::string>(0) = reader.SerializeState();
}
void Restore(FileReader& reader, KernelContext& k) {
  reader.RestoreState(*k.input<std::string>(1));
}
void Reset(FileReader& reader, KernelContext&) { reader.Reset(); }

void AddKernels(KernelRegistry& kernels) {
  const auto add = [&](std::string_view op, Binder bind) {
    kernels.Add(op, kAllTypes, bind);
    kernels.Add(StrCat(op, "V2"), kAllTypes, bind);
  };
  add("WholeFileReader", BindWholeFile);
  add("IdentityReader", BindIdentity);
  add("TextLineReader", BindTextLine);
  add("TFRecordReader", BindTfRecord);
  add("FixedLengthRecordReader", BindFixedLength);
  add("ReaderRead", BindRead);
  add("ReaderReadUpTo", BindRead);
  add("ReaderNumRecordsProduced", Bind<CountRecords>);
  add("ReaderNumWorkUnitsCompleted", Bind<CountFiles>);
  add("ReaderSerializeState", Bind<Serialize>);
  add("ReaderRestoreState", Bind<Restore>);
  add("ReaderReset", Bind<Reset>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
