#include "devices/cpu/linalg/decompositions.h"

namespace headrace::linalg {
namespace {

const KernelFamily kFamily(kCpu, Decompositions<Complex>::AddKernels);

}  // namespace
}  // namespace headrace::linalg
