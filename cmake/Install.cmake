# The library with its headers, its CMake package and its pkg-config file. No file names the prefix,
# so it can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/ DESTINATION ${HEADRACE_PREFIX}include PATTERN "frontend*" EXCLUDE)
install(TARGETS headrace EXPORT headrace LIBRARY DESTINATION ${HEADRACE_LIBRARY_DIR}
        INCLUDES DESTINATION ${HEADRACE_PREFIX}include)

# Every release runs the programs of those before it.
write_basic_package_version_file(headrace-config-version.cmake COMPATIBILITY AnyNewerVersion)
set(package ${HEADRACE_LIBRARY_DIR}/cmake/headrace)
install(EXPORT headrace NAMESPACE headrace:: FILE headrace-targets.cmake DESTINATION ${package})
install(FILES cmake/headrace-config.cmake ${PROJECT_BINARY_DIR}/headrace-config-version.cmake
        DESTINATION ${package})

configure_file(cmake/headrace.pc.in headrace.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/headrace.pc DESTINATION ${HEADRACE_LIBRARY_DIR}/pkgconfig)
