#include "headrace/frontend_cluster.h"

#include <array>

#include "c_api/host_functions.h"
#include "c_api/session.h"
#include "runtime/distributed/errors.h"
#include "runtime/distributed/master_protocol.h"
#include "runtime/distributed/remote_session.h"
#include "runtime/distributed/server.h"

using namespace headrace;

struct HR_Server {
  std::shared_ptr<Server> server;
};

struct HR_Link {
  std::shared_ptr<Link> link;
};

namespace {

Server& ToServer(HR_Server* handle) {
  Server& server = *Required(handle, "a server").server;
  server.master()->CheckUsable();
  return server;
}

Link& ToLink(const HR_Link* link) { return *Required(link, "a link").link; }

}  // namespace

HR_Server* HR_NewServer(const void* server_def, size_t length, size_t most_message_bytes,
                        int64_t patience_ms, int64_t idle_ms, TF_Status* status) {
  return Guard(status, [&] {
    ServerOptions options = DecodeServerDef(ToBytes(server_def, length));
    options.most_message_bytes = most_message_bytes;
    options.patience = std::chrono::milliseconds(patience_ms);
    options.most_idle_time = std::chrono::milliseconds(idle_ms);
    return new HR_Server{Server::Start(options)};
  });
}

void HR_StopServer(HR_Server* server) {
  Guard(nullptr, [&] { ToServer(server).Stop(); });
}

void HR_DeleteServer(HR_Server* server) {
  // The child of a fork leaves it as it is.
  Guard(nullptr, [&] {
    ToServer(server).Stop();
    delete server;
  });
}

void HR_ServerCall(HR_Server* server, const char* method, const void* request, size_t length,
                   HR_Cancellation* cancellation, TF_Buffer* response, TF_Status* status) {
  Guard(status, [&] {
    try {
      FillBuffer(response, ToServer(server).service().Call(
                               ToText(method), ToBytes(request, length),
                               Required(cancellation, "a cancellation").cancellation));
    } catch (const Error& error) {
      throw Error(error.code(), master_protocol::TextOf(error));
    }
  });
}

void HR_ServerCloseIdleSessions(HR_Server* server) {
  Guard(nullptr, [&] { ToServer(server).service().CloseIdleSessions(); });
}

HR_Link* HR_ServerAccept(HR_Server* server, const char* address, TF_Status* status) {
  return Guard(status,
               [&] { return new HR_Link{ToServer(server).network().Accept(ToText(address))}; });
}

HR_Link* HR_ServerNextToDial(HR_Server* server) {
  return Guard(nullptr, [&] {
    std::shared_ptr<Link> link = ToServer(server).network().NextToDial();
    return link != nullptr ? new HR_Link{std::move(link)} : nullptr;
  });
}

const char* HR_LinkAddress(const HR_Link* link) {
  return Guard(nullptr, [&] { return ToLink(link).address().c_str(); });
}

size_t HR_LinkWait(HR_Link* link) {
  return Guard(nullptr, [&] { return ToLink(link).WaitForOutput(); });
}

void HR_LinkRead(HR_Link* link, void* bytes, size_t length, TF_Status* status) {
  Guard(status, [&] {
    ToLink(link).TakeOutput(ToSpan(static_cast<char*>(bytes), static_cast<int64_t>(length)));
  });
}

void HR_LinkWrite(HR_Link* link, const void* bytes, size_t length) {
  Guard(nullptr, [&] { ToLink(link).PutInput(ToBytes(bytes, length)); });
}

void HR_LinkClose(HR_Link* link, TF_Code code, const char* message) {
  Guard(nullptr, [&] { ToLink(link).Close({ErrorCodeNumbered(code), ToText(message)}); });
}

void HR_LinkStatus(HR_Link* link, TF_Status* status) {
  Guard(status, [&] {
    if (const std::optional<Error> fault = ToLink(link).fault()) throw Error(*fault);
  });
}

void HR_DeleteLink(HR_Link* link) { delete link; }

TF_Session* HR_NewServerSession(TF_Graph* graph, HR_Server* server, const char* target,
                                const void* config, size_t length, TF_Status* status) {
  return Guard(status, [&] {
    return new TF_Session{ClusterSession::Open(ToServer(server).master(),
                                               Required(graph, "a graph").graph, ToText(target),
                                               ToBytes(config, length), true)};
  });
}

TF_Session* HR_NewRemoteSession(TF_Graph* graph, const char* target, const void* config,
                                size_t length, HR_HostFunction call, void* arg,
                                void (*release)(void*), TF_Status* status) {
  return Guard(status, [&] {
    auto channel = [function = ToHostFunction(call, arg, release)](
                       std::string_view method, std::string request, int64_t timeout_ms) {
      const std::array inputs = {Tensor::Scalar(std::string(method)),
                                 Tensor::Scalar(std::move(request)), Tensor::Scalar(timeout_ms)};
      Tensor response;
      function(inputs, {&response, 1});
      if (response.type() != TensorType{DType::kString, {}})
        throw Internal("A response must be one string");
      return std::move(*response.data<std::string>());
    };
    return new TF_Session{
        std::make_unique<RemoteSession>(Required(graph, "a graph").graph, ToText(target),
                                        std::string(ToBytes(config, length)), std::move(channel))};
  });
}
