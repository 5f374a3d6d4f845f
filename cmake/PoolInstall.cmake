# Installs the headers and the CMake package, and describes the .deb. Libraries
# and tools install themselves (AddPool.cmake).

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/
  TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td
  PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/PoolDialect)
configure_package_config_file(cmake/PoolDialectConfig.cmake.in
  cmake/PoolDialectConfig.cmake INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(cmake/PoolDialectConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  cmake/PoolUpstream.cmake
  ${PROJECT_BINARY_DIR}/cmake/PoolDialectConfig.cmake
  ${PROJECT_BINARY_DIR}/cmake/PoolDialectConfigVersion.cmake
  DESTINATION ${package_dir})
install(EXPORT PoolDialectTargets NAMESPACE PoolDialect::
  DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The PoolDialect project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# pool-compile links with clang, and threads need libomp. The rest is for hosts.
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${llvm}, lld-${llvm}, libomp-${llvm}-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libmlir-${llvm}-dev, llvm-${llvm}-dev, \
mlir-${llvm}-tools, libonnx-dev, libprotobuf-dev")
include(CPack)
