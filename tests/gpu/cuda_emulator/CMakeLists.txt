# One library, under the names of NVIDIA's three.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(cuda_emulator SHARED EXCLUDE_FROM_ALL ${sources})
target_include_directories(cuda_emulator PRIVATE ${PROJECT_SOURCE_DIR}/csrc)
target_link_libraries(cuda_emulator PRIVATE ${CMAKE_DL_LIBS})
set(folder ${PROJECT_BINARY_DIR}/cuda_emulator)
set_target_properties(cuda_emulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
foreach(name libcuda.so.1 libnvrtc.so.13 libcublas.so.13)
  add_custom_command(TARGET cuda_emulator POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda_emulator.so ${folder}/${name})
endforeach()
