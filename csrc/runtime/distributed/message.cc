#include "runtime/distributed/message.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>

#include "base/wire.h"
#include "graph/tensor_proto.h"
#include "runtime/distributed/errors.h"
#include "runtime/recycling.h"

namespace headrace {
namespace {

static_assert(std::endian::native == std::endian::little);

// clang-format off
namespace header {
enum Field {
  kKind = 1, kSubject = 2, kStep = 3, kStage = 4, kFlags = 5, kTicket = 6, kBody = 7, kError = 8,
  kAbsent = 9, kNumbers = 10, kStrings = 11,
};
}
namespace error_def { enum Field { kCode = 1, kText = 2, kNode = 3 }; }
// clang-format on

constexpr size_t kSizeBytes = sizeof(uint32_t);
constexpr char kZeros[16] = {};
// The most tensors in one message. Each takes far more memory than its header has bytes.
constexpr size_t kMostTensors = size_t{1} << 20;

void CheckSize(size_t bytes, size_t most_bytes) {
  if (bytes <= most_bytes) return;
  throw ResourceExhausted("A tensor or a header on its way between tasks has ", bytes,
                          " bytes, where ", most_bytes,
                          " are allowed. HEADRACE_MAX_MESSAGE_MB sets the limit");
}

void DescribeTensor(const Tensor& tensor, WireWriter& writer) {
  if (!tensor.present()) {
    writer.Int(header::kAbsent, 0);
  } else if (tensor.dtype() == DType::kString) {
    writer.Bytes(header::kStrings, EncodeTensor(tensor));
  } else if (IsPlain(tensor.dtype())) {
    std::string type;
    AppendVarint(type, static_cast<uint64_t>(tensor.dtype()));
    writer.Bytes(header::kNumbers, type + EncodeShape(tensor.shape()));
  } else {
    throw Unimplemented("A tensor of ", tensor.dtype(), " cannot leave its task");
  }
}

std::string EncodeHeader(const Message& message) {
  WireWriter writer;
  writer.Int(header::kKind, static_cast<int>(message.kind))
      .Int(header::kSubject, static_cast<int64_t>(message.subject))
      .Int(header::kStep, static_cast<int64_t>(message.step))
      .Int(header::kStage, message.stage)
      .Int(header::kFlags, message.flags)
      .Int(header::kTicket, static_cast<int64_t>(message.ticket))
      .Bytes(header::kBody, message.body);
  if (message.error) {
    WireWriter error;
    error.Int(error_def::kCode, static_cast<int>(message.error->code()))
        .Bytes(error_def::kText, message.error->message())
        .Bytes(error_def::kNode, message.error->node());
    writer.Bytes(header::kError, error.Finish());
  }
  for (const Tensor& tensor : message.tensors) DescribeTensor(tensor, writer);
  return writer.Finish();
}

Error DecodeError(std::string_view bytes) {
  int64_t code = 0;
  std::string text;
  std::string node;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == error_def::kCode) code = reader.Int();
    if (reader.field() == error_def::kText) text = reader.Bytes();
    if (reader.field() == error_def::kNode) node = reader.Bytes();
  }
  return {ErrorCodeNumbered(code), std::move(text), std::move(node)};
}

Tensor AllocateNumbers(std::string_view description, size_t most_bytes) {
  const DType dtype = DTypeFromEnum(static_cast<int64_t>(ConsumeVarint(description)));
  if (!IsPlain(dtype) || IsRef(dtype)) throw InvalidArgument("A message cannot hold ", dtype);
  const TensorType type{dtype, DecodeShape(description)};
  CheckSize(type.bytes(), most_bytes);
  return RecycledTensor(type);
}

Message DecodeHeader(std::string_view bytes, size_t most_bytes) {
  Message message;
  DecodeBudget budget{most_bytes};
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case header::kKind:
        if (reader.Int() < 0 || reader.Int() > static_cast<int>(Message::Kind::kSessionLost))
          throw InvalidArgument("A message is of no known kind");
        message.kind = static_cast<Message::Kind>(reader.Int());
        break;
      case header::kSubject: message.subject = reader.Int(); break;
      case header::kStep: message.step = reader.Int(); break;
      case header::kStage: message.stage = static_cast<int>(reader.Int()); break;
      case header::kFlags: message.flags = static_cast<int>(reader.Int()); break;
      case header::kTicket: message.ticket = reader.Int(); break;
      case header::kBody: message.body = reader.Bytes(); break;
      case header::kError: message.error = DecodeError(reader.Bytes()); break;
      case header::kAbsent: message.tensors.emplace_back(); break;
      case header::kNumbers:
        message.tensors.push_back(AllocateNumbers(reader.Bytes(), most_bytes));
        break;
      case header::kStrings:
        if (message.tensors.emplace_back(DecodeTensor(reader.Bytes(), budget)).dtype() !=
            DType::kString)
          throw InvalidArgument("A message has numbers in the place of strings");
        break;
      default: break;
    }
    if (message.tensors.size() > kMostTensors)
      throw ResourceExhausted("A message has more than ", kMostTensors, " tensors");
  }
  return message;
}

size_t PaddingAfter(size_t bytes) { return -bytes % sizeof kZeros; }

Tensor Bytes(const char* data, size_t size, std::shared_ptr<void> owner = nullptr) {
  return Tensor::Borrow({DType::kUInt8, {static_cast<int64_t>(size)}}, data, std::move(owner));
}

bool HasElements(const Tensor& tensor) {
  return tensor.present() && IsPlain(tensor.dtype()) && tensor.num_elements() > 0;
}

}  // namespace

std::vector<Tensor> EncodeMessage(const Message& message, size_t most_bytes) {
  const auto start = std::make_shared<std::string>(kSizeBytes, '\0');
  *start += EncodeHeader(message);
  const size_t size = start->size() - kSizeBytes;
  CheckSize(size, std::min<size_t>(most_bytes, UINT32_MAX));
  std::memcpy(start->data(), &size, kSizeBytes);
  start->append(PaddingAfter(start->size()), '\0');
  std::vector<Tensor> pieces = {Bytes(start->data(), start->size(), start)};
  for (const Tensor& tensor : message.tensors) {
    if (!HasElements(tensor)) continue;
    CheckSize(pieces.emplace_back(tensor).bytes(), most_bytes);
    if (const size_t padding = PaddingAfter(tensor.bytes()))
      pieces.push_back(Bytes(kZeros, padding));
  }
  return pieces;
}

void MessageReader::SkipPadding(std::string_view& bytes) {
  padding_ -= ConsumeBytes(bytes, std::min(padding_, bytes.size())).size();
}

void MessageReader::Read(std::string_view bytes, FunctionRef<void(Message)> deliver) {
  while ((message_ || ReadHeader(bytes)) && ReadElements(bytes))
    deliver(*std::exchange(message_, std::nullopt));
}

bool MessageReader::ReadHeader(std::string_view& bytes) {
  SkipPadding(bytes);
  // It grows as its bytes come, so that a size alone takes no memory.
  const auto fill_to = [&](size_t size) {
    if (header_.size() < size)
      header_ += ConsumeBytes(bytes, std::min(size - header_.size(), bytes.size()));
    return header_.size() >= size;
  };
  if (!fill_to(kSizeBytes)) return false;
  uint32_t size = 0;
  std::memcpy(&size, header_.data(), kSizeBytes);
  CheckSize(size, most_bytes_);
  if (!fill_to(kSizeBytes + size)) return false;
  const std::string whole = std::exchange(header_, {});
  message_ = DecodeHeader(std::string_view(whole).substr(kSizeBytes), most_bytes_);
  tensor_ = filled_ = 0;
  padding_ = PaddingAfter(whole.size());
  return true;
}

bool MessageReader::ReadElements(std::string_view& bytes) {
  for (; tensor_ < message_->tensors.size(); ++tensor_, filled_ = 0) {
    const Tensor& tensor = message_->tensors[tensor_];
    if (!HasElements(tensor)) continue;
    SkipPadding(bytes);
    const size_t copied = bytes.copy(tensor.data<char>() + filled_, tensor.bytes() - filled_);
    bytes.remove_prefix(copied);
    filled_ += copied;
    if (filled_ < tensor.bytes()) return false;
    padding_ = PaddingAfter(filled_);
  }
  return true;
}

}  // namespace headrace
