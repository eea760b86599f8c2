// Batched products of column-major matrices, with the checks that cuBLAS documents.
#include <algorithm>

#include "emulator.h"

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's API.
namespace emulator {
namespace {

using namespace headrace::gpu::cuda;

struct Blas {
  Object stream = nullptr;
};

template <typename T>
int Gemm(Object handle, int a_form, int b_form, int m, int n, int k, T alpha, const T* a, int lda,
         int64_t a_step, const T* b, int ldb, int64_t b_step, T beta, T* c, int ldc, int64_t c_step,
         int count) {
  const bool turns_a = a_form == kTransposed;
  const bool turns_b = b_form == kTransposed;
  if (lda < std::max(turns_a ? k : m, 1) || ldb < std::max(turns_b ? n : k, 1) ||
      ldc < std::max(m, 1) || a_step == 0 || b_step == 0 || c_step == 0)
    return kInvalidValue;
  return Enqueue(static_cast<Blas*>(handle)->stream, [=] {
    for (int64_t at = 0; at < int64_t{count} * m * n; ++at) {
      const int64_t i = at % m;
      const int64_t j = at / m % n;
      const int64_t matrix = at / m / n;
      T sum = 0;
      for (int64_t d = 0; d < k; ++d) {
        sum += a[matrix * a_step + (turns_a ? d + i * lda : i + d * lda)] *
               b[matrix * b_step + (turns_b ? j + d * ldb : d + j * ldb)];
      }
      T& result = c[matrix * c_step + i + j * ldc];
      result = alpha * sum + (beta == 0 ? 0 : beta * result);
    }
  });
}

}  // namespace

int cublasCreate_v2(Object* handle) {
  if (!HasContext()) return kInvalidContext;
  *handle = new Blas;
  return kBlasSuccess;
}

int cublasSetStream_v2(Object handle, Object stream) {
  static_cast<Blas*>(handle)->stream = stream;
  return kBlasSuccess;
}

int cublasSgemmStridedBatched(Object handle, int a_form, int b_form, int m, int n, int k,
                              const float* alpha, const float* a, int lda, int64_t a_step,
                              const float* b, int ldb, int64_t b_step, const float* beta, float* c,
                              int ldc, int64_t c_step, int count) {
  return Gemm(handle, a_form, b_form, m, n, k, *alpha, a, lda, a_step, b, ldb, b_step, *beta, c,
              ldc, c_step, count);
}

int cublasDgemmStridedBatched(Object handle, int a_form, int b_form, int m, int n, int k,
                              const double* alpha, const double* a, int lda, int64_t a_step,
                              const double* b, int ldb, int64_t b_step, const double* beta,
                              double* c, int ldc, int64_t c_step, int count) {
  return Gemm(handle, a_form, b_form, m, n, k, *alpha, a, lda, a_step, b, ldb, b_step, *beta, c,
              ldc, c_step, count);
}

}  // namespace emulator
// NOLINTEND(readability-identifier-naming)
