// Matrix products whose rows and depth each run over several axes of an array. That is what a
// convolution and both of its gradients are, with no copy of the patches.
#pragma once

#include <algorithm>
#include <cstdint>

#include "devices/cpu/images/images.h"

namespace headrace {

// The right operand, b[group][depth][columns], and its copy in the panels that kernels read.
template <typename T>
class Panels {
 public:
  struct Source {
    Window depth;  // has a last stride of 1, unless the columns are adjacent
    int64_t columns = 1;
    int64_t column_step = 1;
    int64_t groups = 1;
    int64_t group_step = 0;
  };

  // Each row of a panel has `pitch` successive elements of the depth for each column: either one,
  // or a packet of them, which must then divide the last axis of the depth.
  Panels(Source source, int64_t width, int64_t pitch = 1);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return source_.columns; }
  int64_t groups() const { return source_.groups; }
  int64_t width() const { return width_; }
  int64_t pitch() const { return pitch_; }
  // In elements, as are the next two.
  int64_t size() const { return groups() * depth_ * padded_columns_; }
  // Of the panel that starts at `column`.
  int64_t Offset(int64_t group, int64_t column) const {
    return (group * padded_columns_ + column) * depth_;
  }
  int64_t RowSize(int64_t column) const { return std::min(width_, padded_columns_ - column); }

  // Whether b is its own copy.
  bool is_packed() const;
  void Pack(const T* b, T* packed, ThreadPool& pool) const;

 private:
  void PackLayer(const T* b, int64_t column, int64_t first, int64_t count, T* to) const;

  Source source_;
  int64_t width_;
  int64_t pitch_;
  int64_t depth_;
  int64_t padded_columns_;
};

// c[c_rows(i) + j] = sum over k of a[a_rows(i) + a_depth(k)] * b[k][j], where a window numbers its
// elements in row-major order. Each group has its own columns of c, and starts `a_group_step`
// further on in a. No size is zero.
template <typename T>
class ImplicitGemm {
 public:
  struct Layout {
    Window a_rows;
    Window a_depth;
    int64_t a_group_step;
    Panels<T>::Source b;
    Window c_rows;
    // Whether threads may take parts of the depth. The rows must then cover all of c.
    bool may_split_depth = false;
  };

  explicit ImplicitGemm(const Layout& layout);

  const Panels<T>& panels() const { return panels_; }
  // In elements.
  int64_t scratch_size() const { return chunks_ > 1 ? chunks_ * CSize() : 0; }
  void Run(const T* a, const T* packed, T* c, T* scratch, ThreadPool& pool) const;

 private:
  int64_t CSize() const { return rows_ * panels_.groups() * panels_.columns(); }
  void RunBlock(const T* a, const T* packed, T* c, int64_t row_blocks, int64_t block,
                int64_t chunk) const;

  // Groups of one column each are computed side by side, as the columns of one group.
  bool is_lanewise_;
  Panels<T> panels_;
  Window a_rows_;
  Window a_depth_;
  Window c_rows_;
  int64_t a_group_step_;
  int64_t rows_;

  int64_t block_columns_;
  int64_t column_blocks_;
  int64_t chunks_ = 1;  // of the depth
};

extern template class Panels<float>;
extern template class Panels<double>;
extern template class ImplicitGemm<float>;
extern template class ImplicitGemm<double>;

}  // namespace headrace
