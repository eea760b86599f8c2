# Each C example checks its own result, so running it tests the public header and the library.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_options(${name} PRIVATE -pedantic)
  target_link_libraries(${name} PRIVATE headrace m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Never built: pytest builds it outside the project. This tells clang-tidy how it compiles.
add_library(digits_source OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/digits/classify.cc)
target_link_libraries(digits_source PRIVATE headrace)

find_package(GTest CONFIG QUIET)

# One program from the .cc files of `folder`. Without GoogleTest, ctest lists it as skipped.
function(headrace_test_program name folder library)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    return()
  endif()
  if(NOT GTest_FOUND)
    message(NOTICE "GoogleTest was not found: skipping ${name} (tests/${folder})")
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E false)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 1)
    return()
  endif()
  add_executable(${name} ${sources})
  # Optimizing GoogleTest's macros takes far longer than running them.
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE HEADRACE_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
  target_link_libraries(${name} PRIVATE ${library} Threads::Threads)
  headrace_link_prebuilt(${name} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

headrace_test_program(engine_tests cpp headrace_engine)
headrace_test_program(c_api_tests cpp/c_api headrace)
add_subdirectory(fuzz)
add_subdirectory(gpu/cuda_emulator)

file(GLOB sources CONFIGURE_DEPENDS op_calls/*.cc)
add_executable(op_calls ${sources})
target_compile_options(op_calls PRIVATE -O1)
target_compile_definitions(op_calls PRIVATE HEADRACE_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(op_calls PRIVATE headrace_engine)
# It has one thread, and sanitizers of memory get a longer pass from `make check-asan`.
if(NOT HEADRACE_SANITIZE)
  add_test(NAME op_calls COMMAND op_calls 200)
endif()
