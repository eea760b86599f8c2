// Functions of the program that embeds the engine, which kernels call by token.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/tensor.h"

namespace headrace {

// Borrows the inputs, and sets every output or throws. Several threads may call it at once.
using HostFunction = std::function<void(std::span<const Tensor> inputs, std::span<Tensor> outputs)>;

// One table serves the whole process, so a token means the same in a copy of its graph.
void RegisterHostFunction(const std::string& token, HostFunction function);
void UnregisterHostFunction(const std::string& token);
bool HasHostFunction(const std::string& token);
// Throws NotFound. The result stays callable after the token is unregistered.
std::shared_ptr<const HostFunction> FindHostFunction(const std::string& token);

}  // namespace headrace
