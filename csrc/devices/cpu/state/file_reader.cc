#include "devices/cpu/state/file_reader.h"

#include "base/wire.h"

namespace headrace {
namespace {

enum StateField { kFilesStarted = 1, kFilesFinished = 2, kRecords = 3 };

}  // namespace

bool FileReader::Advance(Read& read, KernelContext& k) {
  const ForkSafeLock lock(mutex_);
  while (read.values.empty() && read.wanted > 0) {
    if (!records_ && !OpenNext(read, k)) return false;
    ReadOpenFile(read);
  }
  return true;
}

bool FileReader::OpenNext(Read& read, KernelContext& k) {
  read.request = request_.lock();
  if (!read.request) {
    read.request =
        std::make_shared<Queue::Request>(read.names, Queue::Request::Kind::kDequeue, ElementList(),
                                         1, [waiters = waiters_] { waiters->WakeAll(); });
  }
  request_.reset();  // if the request has failed, the next read makes another
  if (!read.request->Finished()) {
    waiters_->Add(k);
    if (!read.request->Finished()) {
      request_ = read.request;
      return false;
    }
  }
  const ElementList& taken = read.request->elements();
  const TensorType type = taken.front_types()[0];
  const Tensor name = taken.Join(0, {}, type);
  read.request->MarkDelivered();
  if (name.num_elements() != 1) throw InvalidArgument("The name of a file cannot be a ", type);
  name_ = *name.data<std::string>();
  records_ = format_.open(name_);
  return true;
}

void FileReader::ReadOpenFile(Read& read) {
  Records records = std::exchange(records_, nullptr);
  for (bool has_more = true; has_more; has_more = !format_.has_one_record) {
    if (std::ssize(read.values) == read.wanted) {
      records_ = std::move(records);
      return;
    }
    std::string key = name_;
    std::string value;
    if (!records(key, value)) break;
    read.keys.push_back(std::move(key));
    read.values.push_back(std::move(value));
    ++num_records_;
  }
  ++num_files_;
}

int64_t FileReader::num_records() const {
  const ForkSafeLock lock(mutex_);
  return num_records_;
}

int64_t FileReader::num_files() const {
  const ForkSafeLock lock(mutex_);
  return num_files_;
}

void FileReader::Reset() {
  const ForkSafeLock lock(mutex_);
  records_ = nullptr;
  num_records_ = num_files_ = 0;
}

void FileReader::RequireSerializable() const {
  if (!format_.has_one_record) throw Unimplemented("This kind of reader cannot save its state");
}

std::string FileReader::SerializeState() const {
  RequireSerializable();
  const ForkSafeLock lock(mutex_);
  return WireWriter()
      .Int(kFilesStarted, num_files_)
      .Int(kFilesFinished, num_files_)
      .Int(kRecords, num_records_)
      .Finish();
}

void FileReader::RestoreState(std::string_view state) {
  RequireSerializable();
  int64_t files = 0;
  int64_t records = 0;
  for (WireReader reader(state); reader.Next();) {
    if (reader.field() == kFilesFinished) files = reader.Int();
    if (reader.field() == kRecords) records = reader.Int();
  }
  constexpr int64_t kMaxCount = int64_t{1} << 62;
  if (files < 0 || records < 0 || files > kMaxCount || records > kMaxCount) {
    throw InvalidArgument("The reader's state is damaged");
  }
  const ForkSafeLock lock(mutex_);
  num_files_ = files;
  num_records_ = records;
}

}  // namespace headrace
