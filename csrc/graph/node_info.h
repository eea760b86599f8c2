#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "graph/op_def.h"

namespace headrace {

// One use of an op, apart from its place in a graph. It is immutable, so plans and kernels share
// it with the graph and need no lock.
struct NodeInfo {
  const OpDef* op = nullptr;
  std::string name;
  Attrs attrs;         // complete: defaults and inferred types are filled in
  std::string origin;  // the line of the user's program that made the node, if known
  std::vector<InputUse> input_uses;
  std::vector<DType> output_types;

  const AttrValue& attr(std::string_view attr_name) const { return attrs.at(attr_name); }
  bool is(Trait trait) const { return op->has(trait); }
};

// Infers the type and length attributes that `input_types` imply, adds defaults, and checks the
// result against the op's signature. Throws InvalidArgument.
std::shared_ptr<const NodeInfo> MakeNodeInfo(const OpDef& op, std::string name, Attrs attrs,
                                             std::span<const DType> input_types,
                                             std::string origin = {});

// The types that complete attributes give to the inputs, of which there must be `count`.
std::vector<DType> DeclaredInputTypes(const OpDef& op, const Attrs& attrs, size_t count);

// `error`, with the node, its inputs' shapes and its origin added to the message. An error that
// already blames a node is returned as it is.
Error Blame(const Error& error, const NodeInfo& node, std::span<const Shape> input_shapes = {});

}  // namespace headrace
