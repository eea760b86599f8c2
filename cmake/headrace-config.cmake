# find_package(headrace) gives the target headrace::headrace.
include("${CMAKE_CURRENT_LIST_DIR}/headrace-targets.cmake")
