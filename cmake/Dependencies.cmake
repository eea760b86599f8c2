find_package(Threads REQUIRED)

# Eigen 5 if it is installed. Otherwise 3.4, for preference from the Python package cmeel-eigen,
# which pip installs as a build requirement.
if(NOT HEADRACE_FALLBACK_EIGEN)
  find_package(Eigen3 5 QUIET NO_MODULE)
endif()
if(NOT Eigen3_FOUND)
  find_package(Python QUIET COMPONENTS Interpreter)
  if(Python_FOUND)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c
              "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
      OUTPUT_VARIABLE cmeel_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  if(cmeel_prefix)
    set(only_cmeel PATHS ${cmeel_prefix} NO_DEFAULT_PATH)
  endif()
  find_package(Eigen3 3.4 REQUIRED NO_MODULE ${only_cmeel})
endif()
message(STATUS "Using Eigen ${Eigen3_VERSION} from ${Eigen3_DIR}")

# Links a test or benchmark program to a prebuilt C++ library. One from conda needs the newer
# libstdc++ that lies beside it. Only such programs look there: nothing that is shipped does.
function(headrace_link_prebuilt program library)
  target_link_libraries(${program} PRIVATE ${library})
  get_target_property(file ${library} LOCATION)
  cmake_path(GET file PARENT_PATH folder)
  target_link_directories(${program} PRIVATE ${folder})
endfunction()
