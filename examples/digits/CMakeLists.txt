cmake_minimum_required(VERSION 3.16)
project(digits LANGUAGES CXX)

find_package(headrace REQUIRED)
add_executable(classify classify.cc)
target_compile_features(classify PRIVATE cxx_std_14)
target_link_libraries(classify PRIVATE headrace::headrace)
