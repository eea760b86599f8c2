// The fields of an encoded program. Values are not listed, but numbered as they come into being:
// first the leaves, and then the outputs and the `done` of each instruction. So a program cannot
// use a value before it has one.
#pragma once

namespace headrace::program_fields {

// clang-format off
namespace program_def {
enum Field { kLibrary = 1, kLeaf = 2, kInstruction = 3, kFetch = 4, kTarget = 5, kLent = 6 };
}
namespace leaf_def {
enum Field { kFeed = 1, kReadFrom = 2, kConstant = 3, kVariable = 4, kReshapable = 5, kAsHandle = 6 };
}
namespace node_use {
enum Field { kNode = 1, kOrigin = 2, kInput = 3, kGuard = 4, kAfter = 5 };
}
// clang-format on

}  // namespace headrace::program_fields
