// A server and its links, for the transport in headrace._distributed.
#include "cluster.h"

#include <algorithm>
#include <optional>
#include <string>

#include "gil.h"
#include "session.h"

namespace headrace::bindings {
namespace {

struct Cancellation {
  Owned<HR_Cancellation, HR_DeleteCancellation> handle{Allocated(HR_NewCancellation())};
};

class Link {
 public:
  explicit Link(HR_Link* link) : link_(link) {}

  const char* address() const { return HR_LinkAddress(link_.get()); }

  // Up to `least` bytes, or an eighth of those that wait if that is more, but never over `most`.
  // Empty once the link is closed.
  py::object Read(size_t least, size_t most) const {
    constexpr size_t kLargestCopyUnderGil = size_t{64} << 10;
    size_t length = 0;
    {
      const WithoutGil released;
      const size_t waiting = HR_LinkWait(link_.get());
      length = std::min({waiting, std::max(least, waiting / 8 / 1024 * 1024), most});
    }
    py::object bytes = Steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(length)));
    const Status status;
    {
      std::optional<WithoutGil> released;
      if (length > kLargestCopyUnderGil) released.emplace();
      HR_LinkRead(link_.get(), PyBytes_AS_STRING(bytes.ptr()), length, status.get());
    }
    status.Check();
    return bytes;
  }

  void Write(std::string_view bytes) const {
    const WithoutGil released;
    HR_LinkWrite(link_.get(), bytes.data(), bytes.size());
  }

  void Close(int code, const std::string& message) const {
    const WithoutGil released;
    HR_LinkClose(link_.get(), static_cast<TF_Code>(code), message.c_str());
  }

  void Check() const { CallWithoutGil(HR_LinkStatus, link_.get()); }

 private:
  Owned<HR_Link, HR_DeleteLink> link_;
};

class Server {
 public:
  Server(std::string_view server_def, size_t most_message_bytes, int64_t patience_ms,
         int64_t idle_ms) {
    CallWithoutGil([&](TF_Status* status) {
      server_ = HR_NewServer(server_def.data(), server_def.size(), most_message_bytes, patience_ms,
                             idle_ms, status);
    });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    const WithoutGil released;
    HR_DeleteServer(server_);
  }

  HR_Server* get() const { return server_; }

  py::bytes Call(const char* method, std::string_view request,
                 const Cancellation& cancelled) const {
    const Buffer response;
    CallWithoutGil(HR_ServerCall, server_, method, request.data(), request.size(),
                   cancelled.handle.get(), response.get());
    return response.bytes();
  }

  Link Accept(const char* address) const {
    HR_Link* link = nullptr;
    CallWithoutGil([&](TF_Status* status) { link = HR_ServerAccept(server_, address, status); });
    return Link(link);
  }

  py::object NextToDial() const {
    HR_Link* link = nullptr;
    CallWithoutGil([&](TF_Status*) { link = HR_ServerNextToDial(server_); });
    return link != nullptr ? py::cast(Link(link)) : py::none();
  }

  void CloseIdleSessions() const {
    const WithoutGil released;
    HR_ServerCloseIdleSessions(server_);
  }

  void Stop() const {
    const WithoutGil released;
    HR_StopServer(server_);
  }

 private:
  HR_Server* server_ = nullptr;
};

}  // namespace

TF_Session* NewClusterSession(TF_Graph* graph, const char* target, std::string_view config,
                              const py::object& master) {
  const Status status;
  TF_Session* session =
      py::isinstance<Server>(master)
          ? HR_NewServerSession(graph, master.cast<const Server&>().get(), target, config.data(),
                                config.size(), status.get())
          : HR_NewRemoteSession(graph, target, config.data(), config.size(), CallPython,
                                master.inc_ref().ptr(), ReleasePython, status.get());
  status.Check();
  return session;
}

void BindCluster(py::module_& module) {
  py::class_<Cancellation>(module, "Cancellation")
      .def(py::init())
      .def("cancel", [](const Cancellation& self) { HR_Cancel(self.handle.get()); });
  py::class_<Link>(module, "Link")
      .def_property_readonly("address", &Link::address)
      .def("read", &Link::Read)
      .def("write", &Link::Write)
      .def("close", &Link::Close)
      .def("check", &Link::Check);
  py::class_<Server>(module, "Server")
      .def(py::init<std::string_view, size_t, int64_t, int64_t>())
      .def("call", &Server::Call)
      .def("accept", &Server::Accept)
      .def("next_to_dial", &Server::NextToDial)
      .def("close_idle_sessions", &Server::CloseIdleSessions)
      .def("stop", &Server::Stop);
}

}  // namespace headrace::bindings
