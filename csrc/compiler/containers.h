#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "compiler/program.h"

namespace headrace {

// What a program's stacks and tensor arrays hold. No shape function can know that, since it sees
// what is read but not what was written. This watches every instruction, in order, and takes what
// is read to be like all that it has seen written, in this pass over the program and in earlier
// ones.
class Containers {
 public:
  static bool Creates(const Instruction& instruction);

  void BeginPass();
  // Whether no write of this pass has contradicted what an earlier read was told.
  bool consistent() const { return consistent_; }

  // Adds to the facts of the instruction's outputs. With `fold` some may become constants. Returns
  // whether the instruction is still needed.
  bool Visit(Program& program, Instruction& instruction, bool fold);
  void NoteCopy(ValueId copy, ValueId original);

 private:
  struct Container {
    std::optional<Shape> element;  // none until something is written
    Tensor constant;               // present if nothing else is ever written
    Tensor size;                   // present if it is fixed
    bool was_read = false;
  };

  Container* Find(ValueId handle) const;
  void Write(Container& container, const Shape& shape, const Tensor& constant = {});
  static Shape Read(Container& container);

  std::unordered_map<ValueId, Container> created_;  // by their first handles
  std::map<std::pair<const Container*, std::string>, Container> gradients_;  // by array and source
  std::unordered_map<ValueId, Container*> by_handle_;
  bool consistent_ = true;
};

}  // namespace headrace
