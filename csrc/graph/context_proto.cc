#include "graph/context_proto.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "graph/attr_proto.h"
#include "graph/while_loop.h"

namespace headrace {
namespace {

// clang-format off
namespace meta_graph_def { enum Field { kCollection = 4 }; }
namespace collection_def { enum Field { kBytesList = 2 }; enum ListField { kValue = 1 }; }
namespace values_def { enum Field { kValues = 1, kExternalValues = 2 }; }
namespace context_def { enum Field { kCond = 1, kWhile = 2 }; }
namespace cond_def {
enum Field { kName = 1, kPredicate = 2, kPivot = 3, kBranch = 4, kValues = 5, kNested = 6 };
}
namespace while_def {
enum Field { kName = 1, kParallelIterations = 2, kBackProp = 3, kSwapMemory = 4, kCondition = 5,
             kConditionPivot = 6, kBodyPivot = 7, kExits = 8, kValues = 9, kEnters = 10,
             kNested = 12 };
}
// clang-format on

struct Contents {
  std::set<std::string> values;
  std::map<std::string, std::string> stand_ins;  // for the values that lie outside
  std::vector<std::string> nested;               // serialized, the last first

  void Admit(Output outside, Output inside) {
    values.insert(outside.name());
    stand_ins.emplace(outside.name(), inside.name());
  }

  std::string EncodeValues() const {
    WireWriter writer;
    for (const std::string& value : values) writer.Bytes(values_def::kValues, value);
    for (const auto& [outside, inside] : stand_ins) {
      writer.Bytes(values_def::kExternalValues, EncodeMapEntry(outside, inside));
    }
    return writer.Finish();
  }

  std::string Finish(WireWriter& writer, int nested_field) const {
    for (const std::string& context : std::views::reverse(nested)) {
      writer.Bytes(nested_field, context);
    }
    return writer.Finish();
  }
};

using ContentsByContext = std::unordered_map<const ControlContext*, Contents>;

void Note(Node& node, ContentsByContext& all) {
  const NestedContext* context = AsNested(node.context());
  if (context == nullptr) return;
  Contents& contents = all[context];
  for (int i = 0; i < node.num_outputs(); ++i) contents.values.insert(node.output(i).name());
  const CondContext* branch = CondContext::Of(&node);
  if (IsConstantEnter(&node)) {
    contents.Admit(node.inputs()[0], node.output(0));
  } else if (branch != nullptr && IsFormOf(&node, "Switch") &&
             !branch->Contains(node.inputs()[0].node)) {
    contents.Admit(node.inputs()[0], node.output(branch->branch() ? 1 : 0));
  }
}

std::string EncodeBranch(const CondContext& branch, Contents& contents) {
  Node* pivot = branch.pivot();
  if (pivot->context() != &branch && contents.values.empty()) return {};  // it was pruned away
  const std::string scope = pivot->name().substr(0, pivot->name().rfind('/') + 1);
  const Output first = pivot->output(IsFormOf(pivot, "Switch") && branch.branch() ? 1 : 0);
  contents.Admit(branch.predicate(), branch.predicate());
  WireWriter writer;
  writer.Bytes(cond_def::kName, scope + (branch.branch() ? "cond_text" : "cond_text_1"))
      .Bytes(cond_def::kPredicate, branch.predicate().name())
      .Bytes(cond_def::kPivot, first.name())
      .Int(cond_def::kBranch, branch.branch())
      .Bytes(cond_def::kValues, contents.EncodeValues());
  return WireWriter()
      .Bytes(context_def::kCond, contents.Finish(writer, cond_def::kNested))
      .Finish();
}

std::string EncodeLoop(const WhileContext& loop, Contents& contents) {
  // TensorFlow leaves out the loops of gradients too.
  if (loop.IsGradient() || !loop.condition() || loop.pivot() == nullptr) return {};
  WireWriter writer;
  writer.Bytes(while_def::kName, loop.frame_name())
      .Int(while_def::kParallelIterations, loop.options().parallel_iterations)
      .Int(while_def::kBackProp, loop.options().back_prop)
      .Int(while_def::kSwapMemory, loop.options().swap_memory)
      .Bytes(while_def::kCondition, loop.condition().name())
      .Bytes(while_def::kConditionPivot, loop.variables().front().in_condition().name())
      .Bytes(while_def::kBodyPivot, loop.pivot()->output(0).name());
  for (const LoopVariable& variable : loop.variables()) {
    writer.Bytes(while_def::kEnters, variable.enter->output(0).name());
    if (variable.exit == nullptr) continue;
    // There an Exit belongs to its loop.
    writer.Bytes(while_def::kExits, variable.exit->output(0).name());
    contents.values.insert(variable.exit->output(0).name());
  }
  writer.Bytes(while_def::kValues, contents.EncodeValues());
  return WireWriter()
      .Bytes(context_def::kWhile, contents.Finish(writer, while_def::kNested))
      .Finish();
}

}  // namespace

std::string EncodeContextDefs(Graph& graph) {
  ContentsByContext all;
  for (int id = 0; id < graph.num_nodes(); ++id) Note(*graph.node(id), all);
  for (const std::unique_ptr<ControlContext>& owned : std::views::reverse(graph.contexts())) {
    const NestedContext* context = AsNested(owned.get());
    const auto* branch = dynamic_cast<const CondContext*>(context);
    std::string encoded = branch != nullptr ? EncodeBranch(*branch, all[context])
                                            : EncodeLoop(*context->loop(), all[context]);
    all.erase(context);
    if (!encoded.empty()) all[context->outer()].nested.push_back(std::move(encoded));
  }
  std::map<std::string_view, WireWriter> collections;
  for (const std::string& outermost : std::views::reverse(all[nullptr].nested)) {
    for (WireReader context(outermost); context.Next();) {
      collections[context.field() == context_def::kCond ? "cond_context" : "while_context"].Bytes(
          collection_def::kValue, context.Bytes());
    }
  }
  WireWriter writer;
  for (auto& [key, list] : collections) {
    const std::string collection =
        WireWriter().Bytes(collection_def::kBytesList, list.Finish()).Finish();
    writer.Bytes(meta_graph_def::kCollection, EncodeMapEntry(key, collection));
  }
  return writer.Finish();
}

}  // namespace headrace
