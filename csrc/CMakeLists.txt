# One object library for each layer, which takes every source file in its folder.
function(headrace_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/devices/cpu/simd/")
  add_library(headrace_${name} OBJECT ${sources})
  target_include_directories(headrace_${name} PRIVATE . ../include)
  # Parsing these would be a third of the build. `make lint` goes without, so it finds a file that
  # lacks an include.
  if(HEADRACE_FILE_BY_FILE)
    return()
  elseif(name STREQUAL base)
    set(headers <algorithm> <array> <atomic> <cmath> <complex> <cstring> <functional> <map> <memory>
      <mutex> <numeric> <optional> <span> <stdexcept> <string> <unordered_map> <vector>)
    target_precompile_headers(headrace_base PRIVATE ${headers})
    # GCC never writes the same bytes twice, so ccache goes by this list in their place.
    file(CONFIGURE OUTPUT CMakeFiles/headrace_base.dir/cmake_pch.hxx.gch.sum CONTENT "${headers}")
  else()
    target_precompile_headers(headrace_${name} REUSE_FROM headrace_base)
  endif()
endfunction()

add_library(headrace_engine INTERFACE)
target_include_directories(headrace_engine INTERFACE . ../include)
target_link_libraries(headrace_engine INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
foreach(layer base graph io ops devices compiler runtime)
  headrace_layer(${layer})
  target_link_libraries(headrace_engine INTERFACE
                        $<FILTER:$<TARGET_OBJECTS:headrace_${layer}>,EXCLUDE,[gp]ch$>)
endforeach()
target_link_libraries(headrace_devices PRIVATE Eigen3::Eigen)
# Op definitions run while graphs are built, never inside a step: build time matters more there.
target_compile_options(headrace_ops PRIVATE $<$<CONFIG:Release>:-O1>)
# Eigen's decompositions gain little from -O2, which takes much longer. At -O1, GCC warns in Eigen.
file(GLOB decompositions devices/cpu/linalg/*.cc)
set_source_files_properties(${decompositions} PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O1>;-Wno-unknown-warning-option;-Wno-maybe-uninitialized")

headrace_layer(c_api)
target_compile_definitions(headrace_c_api PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
add_library(headrace SHARED $<TARGET_OBJECTS:headrace_c_api>)
target_link_libraries(headrace PRIVATE headrace_engine)
add_library(headrace::headrace ALIAS headrace)
target_include_directories(headrace INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Its own calls to TF_* must not reach another library's. Its threads and fork handlers outlive a
# dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/c_api/exports.map)
target_link_options(headrace PRIVATE LINKER:--no-undefined,-Bsymbolic-functions,-z,nodelete
                    LINKER:--version-script=${exports})
set_target_properties(headrace PROPERTIES LINK_DEPENDS ${exports})
# A wheel cannot hold the links that go with these. There the symbols alone carry the version.
if(NOT HEADRACE_PYTHON)
  set_target_properties(headrace PROPERTIES SOVERSION 1 VERSION 1.${PROJECT_VERSION})
endif()

add_subdirectory(devices/cpu/simd)
if(HEADRACE_PYTHON)
  add_subdirectory(bindings)
endif()
