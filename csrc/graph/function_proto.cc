#include "graph/function_proto.h"

#include <algorithm>
#include <map>

#include "graph/attr_proto.h"
#include "graph/op_def_proto.h"

namespace headrace {
namespace {

// clang-format off
namespace library { enum Field { kFunction = 1 }; }
namespace function_def {
enum Field { kSignature = 1, kNode = 3, kResult = 4, kAttr = 5, kControlResult = 6 };
}
// clang-format on

// Gives each function of a file the others that it refers to.
// NOLINTBEGIN(misc-no-recursion): kMaxFunctionDepth bounds it.
class Linker {
 public:
  void Declare(FunctionDef function) {
    Entry& entry = entries_[function.name];
    if (entry.function && EncodeFunctionDef(*entry.function) != EncodeFunctionDef(function)) {
      throw InvalidArgument("Two different functions are named '", function.name, "'");
    }
    function.callees = {};
    entry.function = std::make_shared<FunctionDef>(std::move(function));
  }

  FunctionLibrary Finish() {
    FunctionLibrary library;
    for (auto& [name, entry] : entries_) {
      Link(entry, 1);
      library.Add(entry.function);
    }
    return library;
  }

 private:
  struct Entry {
    std::shared_ptr<FunctionDef> function;
    bool started = false;
    int height = 0;  // the longest chain of functions from this one; 0 until it is linked
  };

  void Link(Entry& entry, int depth) {
    FunctionDef& function = *entry.function;
    if (depth + std::max(entry.height - 1, 0) > kMaxFunctionDepth) {
      throw InvalidArgument("Functions nest more than ", kMaxFunctionDepth, " deep at '",
                            function.name, "'");
    }
    if (entry.height > 0) return;
    if (std::exchange(entry.started, true)) {
      throw InvalidArgument("The function '", function.name, "' is recursive");
    }
    int below = 0;
    const auto refer = [&](const std::string& name) {
      const auto callee = entries_.find(name);
      if (callee == entries_.end()) return;
      Link(callee->second, depth + 1);
      below = std::max(below, callee->second.height);
      function.callees.AddAlone(callee->second.function);
    };
    for (const NodeDef& node : function.nodes) {
      refer(node.op);
      ForEachFunction(node.attrs, [&](const NamedFunction& named) { refer(named.name); });
    }
    entry.height = below + 1;
  }

  std::map<std::string, Entry> entries_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string EncodeFunctionDef(const FunctionDef& function) {
  WireWriter writer;
  writer.Bytes(function_def::kSignature, EncodeSignature(function));
  for (const NodeDef& node : function.nodes) writer.Bytes(function_def::kNode, EncodeNodeDef(node));
  for (const auto& [output, tensor] : function.results) {
    writer.Bytes(function_def::kResult, EncodeMapEntry(output, tensor));
  }
  WriteAttrs(writer, function_def::kAttr, function.annotations);
  for (const auto& [output, node] : function.control_results) {
    writer.Bytes(function_def::kControlResult, EncodeMapEntry(output, node));
  }
  return writer.Finish();
}

FunctionDef DecodeFunctionDef(std::string_view bytes, DecodeBudget& budget) {
  FunctionDef function;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case function_def::kSignature: DecodeSignature(reader.Bytes(), function, budget); break;
      case function_def::kNode:
        function.nodes.push_back(DecodeNodeDef(reader.Bytes(), budget));
        break;
      case function_def::kResult: function.results.emplace(ReadMapEntry(reader.Bytes())); break;
      case function_def::kAttr: ReadAttr(reader.Bytes(), function.annotations, budget); break;
      case function_def::kControlResult:
        function.control_results.emplace(ReadMapEntry(reader.Bytes()));
        break;
      default: break;
    }
  }
  return function;
}

std::string EncodeFunctionLibrary(const FunctionLibrary& library) {
  WireWriter writer;
  for (const auto& [name, function] : library.functions()) {
    writer.Bytes(library::kFunction, EncodeFunctionDef(*function));
  }
  return writer.Finish();
}

FunctionLibrary DecodeFunctionLibrary(std::string_view bytes, DecodeBudget& budget) {
  Linker linker;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == library::kFunction) {
      linker.Declare(DecodeFunctionDef(reader.Bytes(), budget));
    }
  }
  return linker.Finish();
}

FunctionLibrary LinkedWith(FunctionLibrary library, const FunctionDef& function) {
  for (const auto& [name, callee] : function.callees.functions()) library.Add(callee);
  Linker linker;
  for (const auto& [name, each] : library.functions()) linker.Declare(*each);
  linker.Declare(function);
  return linker.Finish();
}

}  // namespace headrace
