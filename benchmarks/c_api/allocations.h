// Counts the heap allocations of a process, by standing in front of glibc's allocator. Include it
// in one file of a program. A sanitizer has an allocator of its own, and then nothing is counted.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace headrace {
inline std::atomic<int64_t> num_allocations = 0;
}  // namespace headrace

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(bugprone-reserved-identifier, misc-definitions-in-headers, readability-*)
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  ++headrace::num_allocations;
  return __libc_malloc(size);
}
void* calloc(size_t count, size_t size) noexcept {
  ++headrace::num_allocations;
  return __libc_calloc(count, size);
}
void* realloc(void* block, size_t size) noexcept {
  ++headrace::num_allocations;
  return __libc_realloc(block, size);
}
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++headrace::num_allocations;
  return __libc_memalign(alignment, size);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, misc-definitions-in-headers, readability-*)
#endif
