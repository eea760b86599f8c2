cmake_minimum_required(VERSION 3.24)
project(headrace VERSION 0.1.0 LANGUAGES C CXX)

option(HEADRACE_PYTHON "Build the Python extension" ${SKBUILD})
option(HEADRACE_TESTS "Build the C++ tests and the C example" OFF)
option(HEADRACE_BENCHMARKS "Build the C++ microbenchmarks" OFF)
option(HEADRACE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The library looks for its kernel modules beside itself, and so do the programs that embed it.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/out)

# The compiler may not contract a * b + c on its own: a result would then depend on inlining.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    $<$<BOOL:${HEADRACE_WERROR}>:-Werror>)

find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
if(HEADRACE_PYTHON)
  set(HEADRACE_LIBRARY_DIR headrace/lib)
else()
  set(HEADRACE_LIBRARY_DIR lib)
endif()

add_subdirectory(csrc)
