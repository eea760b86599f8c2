// The compiler's passes, in the order that compile.cc runs them. Each has a file of its own name.
#pragma once

#include <span>
#include <vector>

#include "compiler/program.h"
#include "graph/signature.h"

namespace headrace {

class Caller;

// The nodes that the fetches and targets need, short of the feeds, each after its inputs. Writes
// to variables come as late as they can, which spares most reads a copy. Throws on a cycle that no
// NextIteration closes, and on placeholders that are not fed.
std::vector<Node*> Prune(const Signature& signature);

// The device of each node: the first GPU, if it has a kernel and nothing else is asked. Without
// `soft`, a request that cannot be met is an error.
std::vector<const Device*> Place(std::span<Node* const> nodes, std::span<const Device> devices,
                                 bool soft);

// Turns nodes into instructions. Conditionals become guards, frames become loops, and refs and
// handles become the variables that they name. In a `partial` run the feeds are received, and the
// fetches and targets sent, over the rendezvous: the signature's entries take its first channels,
// in that order.
Program Lower(const Signature& signature, std::span<Node* const> nodes,
              std::span<const Device* const> placement, const Device& host, bool partial);

// For a cluster: moves to one task the instructions that share state, as a loop's do and those that
// pass a handle. Throws if their state lies on several.
void AssignTasks(Program& program);

// Gives each use of a variable's value a _Read, placed after the writes that the use depends on
// and before all others.
void OrderReads(Program& program);

// Replaces each edge between two CPUs with a _Send and a _Recv. A loop stays on one CPU.
void Partition(Program& program);

// Has a checkpoint's tensor that is only assigned to a variable land in that variable's memory.
void RestoreInPlace(Program& program);

// Sets `loops_with_effects`, which keeps an instruction behind an assertion in its loop.
void NoteEffects(Program& program);

// Groups instructions by their device and the blocking ops that they wait for.
void CutSegments(Program& program);

// Moves what every iteration of a loop would compute alike in front of the loop.
void HoistInvariants(Program& program);

// Infers every shape, given those of the feeds, and marks what must be bound late. With `fold`,
// also computes what is constant and drops branches that are never taken. That can be much of a
// run's work, so the `caller`, if any, is checked as it goes.
void Specialize(Program& program, bool fold, Caller* caller);
// The same, once the feeds' shapes are exact: also pins the variables' memory and shapes.
void SpecializeOnVariables(Program& program, bool fold, Caller* caller);

// Replaces each op that has an expansion with its pieces, unless it is late. Returns whether it
// replaced any, in which case the program must be specialized again.
bool Expand(Program& program);

// Folds an inference batch norm, or a product with a constant for each channel, into the constant
// filter and biases of the convolution or matrix product before it. This changes the rounding.
void FoldBatchNorms(Program& program);

// Drops views that change nothing, and computes equal instructions once.
void Simplify(Program& program);

// Makes one of two loop variables that start equal, and take the same elementwise step.
void MergeCounters(Program& program);

// Drops stateless instructions whose results nothing uses, and renumbers the values that remain.
// A late one stays, since its inputs have not been checked, or were found not to fit.
void RemoveDeadCode(Program& program);

// Decides which of the instructions that are placed on a GPU run there. The others move to its
// host: those without a kernel, and those that only keep count of shapes and iterations.
void ChooseSites(Program& program);

// Sets the memory of each value, and copies it to any other in which it is needed.
void InsertTransfers(Program& program);

// Gives elementwise instructions the small value in place of a tiled, broadcast or filled one.
void FoldBroadcasts(Program& program);

// Moves a reshape from between two elementwise instructions to behind them, so that they can fuse,
// if the second has only scalars for its other operands.
void SinkViews(Program& program);

// Tells each tensor array whether its handle leaves its segment. If not, it needs no lock.
void MarkSharedArrays(Program& program);

// Drops the stacks that only loops use, and from which they pop nothing of use.
void RemoveUnusedStacks(Program& program);

// Reads the rows of a tensor where they are, in place of an array that it was unstacked into. What
// a loop computes from small rows elementwise is computed for all of them, in front of it.
void ReadRows(Program& program);

// Leaves it to matrix products to transpose their operands, and with `of_results` their results,
// which on a matrix unit changes the rounding. Returns whether there may now be dead code.
bool FoldTransposes(Program& program, bool of_results);

// Joins elementwise instructions of one shape into _Fused groups.
void Fuse(Program& program);
// Whether the instruction may be in one.
bool IsFusable(const Program& program, const Instruction& instruction);

// Joins instructions that treat each row of large values by itself, or sum over the rows, into
// _Rows groups, which run block by block. Sums over rows and products may then round differently.
void FuseRows(Program& program);

// Has a shallow matrix product add itself to the other term of its sum. It leaves dead code.
void AddToProducts(Program& program);
// Gathers such products of a loop's iterations into fewer and deeper ones, which round differently.
void PileProducts(Program& program);
// Has a product compute only the columns that a slice takes of it, which may round differently.
void NarrowProducts(Program& program);

}  // namespace headrace
