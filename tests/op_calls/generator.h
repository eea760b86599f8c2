#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "call.h"

namespace headrace {

// Makes calls from the signatures in the registry, and spoils calls that work.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Call Invent(const OpDef& op, int depth = 0);
  Call Spoil(Call call);
  size_t Below(size_t count) { return random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }

 private:
  template <typename Items>
  auto Pick(const Items& items) {
    return items[Below(std::size(items))];
  }

  int64_t Int();
  float Float();
  std::string String();
  DType Type(const AttrDef& attr);
  Shape NewShape();
  Shape SpoiledShape(const Shape& shape);
  void SetElement(const Tensor& tensor, int64_t index);
  Tensor NewTensor(DType dtype, const Shape& shape);
  Tensor SpoiledTensor(const Tensor& tensor);
  AttrValue NewAttr(const OpDef& op, const AttrDef& attr);
  void SpoilAttr(Call& call);
  Call::Input NewInput(const OpDef& op, const ArgDef& arg, DType dtype, const Shape& usual,
                       int depth);

  std::mt19937_64 random_;
};

}  // namespace headrace
