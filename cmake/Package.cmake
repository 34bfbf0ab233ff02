# The CMake and pkg-config files for consumers, the tarball and the .deb.
add_library(reblas::reblas ALIAS reblas)
add_executable(reblas::command ALIAS reblas_command)
install(EXPORT reblas FILE reblasConfig.cmake NAMESPACE reblas:: DESTINATION lib/cmake/reblas)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(reblasConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/reblasConfigVersion.cmake" DESTINATION lib/cmake/reblas)

configure_file(cmake/reblas.pc.in reblas.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/reblas.pc" DESTINATION lib/pkgconfig)
install(FILES docs/reblas.1 DESTINATION share/man/man1)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TXZ DEB)
  set(CPACK_PACKAGE_FILE_NAME "reblas-${PROJECT_VERSION}-cuda${CUDA_MAJOR}-x86_64")
  set(CPACK_PACKAGE_CONTACT "The reblas project")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS OFF)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libc6)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0, libjansson4")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It runs under programs that cannot be changed.")
  include(CPack)
endif()
