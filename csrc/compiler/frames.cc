#include "compiler/frames.h"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace headrace {
namespace {

// Passes recurse on the depth of frames.
constexpr int kDeepest = 256;

enum class Part : uint8_t { kHead, kBody, kTail };

class FrameFinder {
 public:
  FrameFinder(const Signature& signature, std::span<Node* const> nodes)
      : nodes_(nodes), fed_(signature.feeds.begin(), signature.feeds.end()), units_(nodes.size()) {
    for (int i = 0; i < std::ssize(nodes); ++i) {
      positions_.emplace(nodes[i], i);
      units_[i] = {.flow = FlowOf(*nodes[i]), .position = i};
    }
    ForEachNode(&FrameFinder::Assign);
    ForEachNode(&FrameFinder::Link);
    for (int i = static_cast<int>(nodes.size()); i-- > 0;) NoteWaits(i);
    for (const Output& fetch : signature.fetches) RequireOutside(Source(fetch), "fetched");
    for (const Node* target : signature.targets) RequireOutside(Source(target), "run");
  }

  std::vector<Frame> Schedule() {
    std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>>
        ready;
    for (int i = 0; i < std::ssize(units_); ++i) {
      if (units_[i].inputs_left == 0) ready.emplace(Rank(i), i);
    }
    while (!ready.empty()) {
      const int index = ready.top().second;
      ready.pop();
      Append(index);
      for (const auto& [consumer, part] : units_[index].consumers) {
        Follow(consumer, units_[index].part);
        Follow(consumer, part);
        if (--units_[consumer].inputs_left == 0) ready.emplace(Rank(consumer), consumer);
      }
    }
    for (int frame = 1; frame < std::ssize(frames_); ++frame) {
      if (units_[UnitOfFrame(frame)].inputs_left > 0)
        throw InvalidArgument("The graph has a cycle through or before ", Describe(frame));
    }
    return std::move(frames_);
  }

 private:
  // What is scheduled as one: a node or, after those, a frame.
  struct Unit {
    Flow flow = Flow::kNone;
    int position = 0;  // of a frame: that of its last node
    int frame = 0;     // that it is part of
    Part part = Part::kHead;
    bool is_variable = false;
    bool dequeues = false;
    bool leads_to_enqueue = false;
    int inputs_left = 0;
    std::vector<std::pair<int, Part>> consumers;
  };
  struct Identity {
    std::string name;
    int depth = 0;
  };

  void ForEachNode(void (FrameFinder::*visit)(int)) {
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      try {
        (this->*visit)(i);
      } catch (const Error& error) {
        throw Blame(error, *nodes_[i]->info());
      }
    }
  }

  int UnitOfFrame(int frame) const { return static_cast<int>(nodes_.size()) + frame - 1; }
  // A loop waits as a whole. So a dequeue goes last, after any enqueue that might let it go on, and
  // after any other dequeue that such an enqueue needs.
  int Rank(int index) const {
    const Unit& unit = units_[index];
    if (unit.frame == 0 || !unit.dequeues) return unit.position;
    return unit.position + static_cast<int>(nodes_.size()) * (unit.leads_to_enqueue ? 1 : 2);
  }
  int Outer(int frame) const { return units_[UnitOfFrame(frame)].frame; }
  std::string Describe(int frame) const {
    return frame == 0 ? "no loop" : StrCat("the loop '", identities_[frame].name, "'");
  }

  // The position of a node, or -1 for what is fed.
  int Source(const Node* node) const {
    const auto found = positions_.find(node);
    return found != positions_.end() ? found->second : -1;
  }
  int Source(Output tensor) const { return fed_.contains(tensor) ? -1 : Source(tensor.node); }
  bool Is(int source, Flow flow) const { return source >= 0 && units_[source].flow == flow; }
  int FrameOfResult(int source) const {
    if (source < 0) return 0;
    return Is(source, Flow::kExit) ? Outer(units_[source].frame) : units_[source].frame;
  }

  // Calls `visit` with the source of each input, and the output of it that is used, or -1.
  void ForEachInput(int position, const auto& visit) const {
    for (const Output& input : nodes_[position]->inputs()) visit(Source(input), input.index);
    for (const Node* input : nodes_[position]->control_inputs()) visit(Source(input), -1);
  }

  void RequireOutside(int source, const char* verb) const {
    if (FrameOfResult(source) == 0) return;
    throw Blame(InvalidArgument("'", nodes_[source]->name(), "' cannot be ", verb,
                                ", because it is inside ", Describe(FrameOfResult(source))),
                *nodes_[source]->info());
  }

  // A feed belongs to no loop, so it is the likely reason why a node's frame makes no sense.
  void RejectFeeds(int position) const {
    for (const Output& input : nodes_[position]->inputs()) {
      if (fed_.contains(input))
        throw InvalidArgument("'", input.name(), "' cannot be fed, because it is inside a loop");
    }
  }

  int FrameOfInputs(int position) const {
    std::optional<int> frame;
    ForEachInput(position, [&](int source, int /*output*/) {
      if (Is(source, Flow::kNextIteration)) return;
      if (frame.value_or(FrameOfResult(source)) != FrameOfResult(source)) {
        RejectFeeds(position);
        throw InvalidArgument("The node has inputs from different frames: one is in ",
                              Describe(*frame), " and one in ", Describe(FrameOfResult(source)));
      }
      frame = FrameOfResult(source);
    });
    return frame.value_or(0);
  }

  int InnerFrame(int outer, const std::string& name) {
    const auto [entry, added] = by_name_.try_emplace({outer, name}, frames_.size());
    if (added) {
      const int depth = identities_[outer].depth + 1;
      if (depth > kDeepest) throw InvalidArgument("Loops are nested more than ", kDeepest, " deep");
      frames_.emplace_back();
      identities_.push_back({name, depth});
      units_.push_back({.frame = outer});
    }
    return entry->second;
  }

  void Assign(int position) {
    const Flow flow = units_[position].flow;
    int frame = FrameOfInputs(position);
    if (flow == Flow::kEnter) {
      frame = InnerFrame(frame, nodes_[position]->attr("frame_name").AsString());
      frames_[frame].enters.push_back(position);
    } else if (frame == 0 && (flow == Flow::kExit || flow == Flow::kNextIteration)) {
      RejectFeeds(position);
      throw InvalidArgument("The node is in no loop");
    } else if (frame != 0 && flow == Flow::kLoopCond) {
      if (frames_[frame].loop_cond >= 0)
        throw InvalidArgument("There is more than one LoopCond in ", Describe(frame));
      frames_[frame].loop_cond = position;
    }
    units_[position].frame = frame;
    for (; frame != 0; frame = Outer(frame)) units_[UnitOfFrame(frame)].position = position;
  }

  void AddVariable(int position) {
    Node* merge = nodes_[position];
    const int frame = units_[position].frame;
    const std::vector<Output>& inputs = merge->inputs();
    if (units_[position].flow != Flow::kMerge || inputs.size() != 2)
      throw InvalidArgument("A NextIteration can lead only to a Merge of two inputs");
    const int back = Is(Source(inputs[0]), Flow::kNextIteration) ? 0 : 1;
    const int next = Source(inputs[back]);
    if (!Is(Source(inputs[1 - back]), Flow::kEnter) || !Is(next, Flow::kNextIteration) ||
        units_[next].frame != frame) {
      RejectFeeds(position);
      throw InvalidArgument("A loop variable must merge an Enter and a NextIteration of one frame");
    }
    if (frames_[frame].loop_cond < 0)
      throw InvalidArgument("No LoopCond that is not fed ends ", Describe(frame));
    frames_[frame].variables.push_back({merge, inputs[1 - back], inputs[back]});
    units_[position].is_variable = true;
  }

  // The part of its frame to which an output leads.
  Part PartAfter(int source, int output) const {
    if (output < 0 || !Is(source, Flow::kSwitch)) return Part::kHead;
    const int predicate = Source(nodes_[source]->inputs()[1]);
    if (predicate < 0 || predicate != frames_[units_[source].frame].loop_cond) return Part::kHead;
    return output == 1 ? Part::kBody : Part::kTail;
  }

  void Link(int position) {
    bool closes_cycle = false;
    ForEachInput(position, [&](int source, int /*output*/) {
      closes_cycle |= Is(source, Flow::kNextIteration);
    });
    if (closes_cycle) return AddVariable(position);
    const int consumer =
        Is(position, Flow::kEnter) ? UnitOfFrame(units_[position].frame) : position;
    ForEachInput(position, [&](int source, int output) {
      if (source < 0) return;
      const int producer = Is(source, Flow::kExit) ? UnitOfFrame(units_[source].frame) : source;
      units_[producer].consumers.emplace_back(consumer, PartAfter(source, output));
      ++units_[consumer].inputs_left;
    });
  }

  // Its consumers have been noted. A frame counts as all that is in it.
  void NoteWaits(int position) {
    Unit& unit = units_[position];
    if (unit.frame == 0) return;
    const bool waits = nodes_[position]->op().has(Trait::kBlocking);
    unit.dequeues = waits && nodes_[position]->num_outputs() > 0;
    unit.leads_to_enqueue |= waits && !unit.dequeues;
    for (int frame = unit.frame; frame != 0; frame = Outer(frame)) {
      units_[UnitOfFrame(frame)].dequeues |= unit.dequeues;
      units_[UnitOfFrame(frame)].leads_to_enqueue |= unit.leads_to_enqueue;
    }
    ForEachInput(position, [&](int source, int /*output*/) {
      if (source >= 0 && source < position)
        units_[source].leads_to_enqueue |= unit.leads_to_enqueue;
    });
  }

  void Follow(int index, Part part) {
    Unit& unit = units_[index];
    if (part == Part::kHead) return;
    if (unit.part != Part::kHead && unit.part != part) {
      throw Blame(InvalidArgument("The node needs a value from the body of ", Describe(unit.frame),
                                  ", but runs after it"),
                  *nodes_[unit.position]->info());
    }
    unit.part = part;
  }

  void Append(int index) {
    const Unit& unit = units_[index];
    if (unit.flow == Flow::kEnter || unit.is_variable) return;
    if (unit.flow == Flow::kNextIteration) Follow(index, Part::kBody);
    if (unit.flow == Flow::kExit) Follow(index, Part::kTail);
    Frame& frame = frames_[unit.frame];
    const int count = static_cast<int>(nodes_.size());
    (unit.part == Part::kHead   ? frame.head
     : unit.part == Part::kBody ? frame.body
                                : frame.tail)
        .push_back(index < count ? Frame::Item{.node = index}
                                 : Frame::Item{.frame = index - count + 1});
  }

  std::span<Node* const> nodes_;
  std::unordered_set<Output, OutputHash> fed_;
  std::unordered_map<const Node*, int> positions_;
  std::vector<Unit> units_;
  std::vector<Frame> frames_{1};
  std::vector<Identity> identities_{1};
  std::map<std::pair<int, std::string>, int> by_name_;
};

}  // namespace

Flow FlowOf(const Node& node) {
  std::string_view op = node.type();
  if (op.starts_with("Ref")) op.remove_prefix(3);
  if (op == "Switch") return Flow::kSwitch;
  if (op == "Merge") return Flow::kMerge;
  if (op == "Enter") return Flow::kEnter;
  if (op == "Exit") return Flow::kExit;
  if (op == "NextIteration") return Flow::kNextIteration;
  return op == "LoopCond" ? Flow::kLoopCond : Flow::kNone;
}

std::vector<Frame> FindFrames(const Signature& signature, std::span<Node* const> nodes) {
  return FrameFinder(signature, nodes).Schedule();
}

}  // namespace headrace
