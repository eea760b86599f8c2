// Where instructions run and values lie, in a program that uses a GPU.
#pragma once

#include <vector>

#include "compiler/program.h"

namespace headrace {

// Whether a GPU has a kernel for the node, or takes it and leaves the work to its host.
bool MayBePlacedOnGpu(const NodeInfo& node);

class Sites {
 public:
  // Moves each instruction to the device on which it is to run. Doing so again changes nothing.
  explicit Sites(Program& program);

  static bool AreNeeded(const Program& program);

  // The GPU that holds a value, or null for the host, which has every feed and constant.
  const Device* Of(ValueId value) const { return homes_[value]; }
  // Whether the input must be anywhere in particular.
  bool IsRead(const Instruction& instruction, int input) const;
  // The GPU that must hold it then, or null. Not for a loop's markers.
  const Device* Wanted(const Instruction& instruction, int input) const;

 private:
  bool Locate(std::vector<const Device*>& chosen);
  const Device* Choose(const Instruction& instruction);
  const Device* GpuWithData(const Instruction& instruction, const KernelDef& kernel) const;
  bool CanRun(const Instruction& instruction, const Device& gpu) const;
  bool OnlyKeepsCount(const Instruction& instruction) const;
  bool IsPassedOn(const Instruction& instruction) const;

  Program& program_;
  std::vector<const Device*> homes_;
  std::vector<const Device*> contents_;  // by handle: the GPU with its stack's or array's elements
};

}  // namespace headrace
