#pragma once

#include <memory>
#include <string>
#include <utility>

#include "base/thread_pool.h"
#include "devices/accelerator.h"
#include "devices/device_name.h"
#include "devices/resource_store.h"

namespace headrace {

// A place where kernels run. Its type selects them. The pool and the store are the session's.
class Device {
 public:
  Device(DeviceName name, ThreadPool& pool, ResourceStore& resources, bool calls_host = true)
      : parsed_name_(std::move(name)),
        name_(parsed_name_.ToString()),
        type_(parsed_name_.type.value_or("")),
        pool_(&pool),
        resources_(&resources),
        calls_host_(calls_host) {}
  // A GPU, whose kernels `host` launches.
  Device(DeviceName name, std::shared_ptr<Accelerator> memory, const Device& host)
      : Device(std::move(name), *host.pool_, *host.resources_, host.calls_host_) {
    memory_ = std::move(memory);
    host_ = &host;
  }

  // The same CPU, for nodes whose state lies elsewhere.
  Device With(ResourceStore& resources) const {
    return {parsed_name_, *pool_, resources, calls_host_};
  }

  const std::string& name() const { return name_; }
  const DeviceName& parsed_name() const { return parsed_name_; }
  const std::string& type() const { return type_; }
  ThreadPool& pool() const { return *pool_; }
  ResourceStore& resources() const { return *resources_; }
  // Whether its nodes may name functions of this process, as those of a remote graph may not.
  bool calls_host() const { return calls_host_; }

  // Null for a CPU.
  Accelerator* memory() const { return memory_.get(); }
  const std::shared_ptr<Accelerator>& shared_memory() const { return memory_; }
  // The CPU whose segments hold this device's steps: itself, if it is one.
  const Device& host() const { return host_ != nullptr ? *host_ : *this; }

 private:
  DeviceName parsed_name_;
  std::string name_;
  std::string type_;
  ThreadPool* pool_;
  ResourceStore* resources_;
  bool calls_host_;
  std::shared_ptr<Accelerator> memory_;
  const Device* host_ = nullptr;
};

}  // namespace headrace
