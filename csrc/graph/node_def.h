// A node as a file describes it: by names, none of which has been checked.
#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "graph/tensor_proto.h"

namespace headrace {

struct NodeDef {
  std::string name;
  std::string op;
  // "node", "node:1" and, last, "^node". In a function's body, a tensor is an "argument" or else
  // "node:output_name:1".
  std::vector<std::string> inputs;
  Attrs attrs;
  std::string device;
};

// One of a graph's NodeDef::inputs, taken apart.
struct EdgeName {
  static constexpr int kControl = -1;
  static EdgeName Parse(std::string_view input);

  std::string node;
  int index = 0;

  bool is_control() const { return index == kControl; }
  auto operator<=>(const EdgeName&) const = default;
};

// "node:0" or "^node".
void AppendTo(std::string& text, const EdgeName& edge);
inline bool IsControlInput(std::string_view input) { return input.starts_with('^'); }

NodeDef ToNodeDef(const Node& node);
std::string EncodeNodeDef(const NodeDef& node);
NodeDef DecodeNodeDef(std::string_view bytes, DecodeBudget& budget);

// `error`, with the node added to its message.
Error Blame(const Error& error, const NodeDef& node);

}  // namespace headrace
