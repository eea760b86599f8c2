# The same sources, once for each instruction set: see module.h.
file(GLOB sources CONFIGURE_DEPENDS *.cc)

function(headrace_simd_module isa)
  set(module headrace_cpu_${isa})
  add_library(${module} MODULE ${sources})
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/csrc)
  target_compile_definitions(${module} PRIVATE HEADRACE_ISA_NAME="${isa}")
  # These let the compiler vectorize the loops that ask for it, and change no result.
  target_compile_options(${module} PRIVATE -fopenmp-simd -fno-trapping-math ${ARGN})
  target_link_libraries(${module} PRIVATE Eigen3::Eigen)
  target_link_options(${module} PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  install(TARGETS ${module} LIBRARY DESTINATION ${HEADRACE_LIBRARY_DIR})
  add_dependencies(headrace_engine ${module})
endfunction()

headrace_simd_module(baseline)
# Instrumented modules are slow to build and share their source, so sanitizers get baseline alone.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT HEADRACE_SANITIZE)
  set(avx2 -mavx2 -mfma -mf16c)
  headrace_simd_module(avx2 ${avx2})
  headrace_simd_module(avx512 ${avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprfchw)
  # Assemblers from before 2021 do not know AMX.
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles("int main() { asm(\"tilerelease\"); }" HEADRACE_AMX)
  if(HEADRACE_AMX)
    target_sources(headrace_cpu_avx512 PRIVATE amx/split_products.cc)
    target_compile_definitions(headrace_cpu_avx512 PRIVATE HEADRACE_AMX)
  endif()
endif()
