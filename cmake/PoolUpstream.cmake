# PoolDialect::Upstream is the MLIR that the project's libraries link. A program
# must hold one copy of MLIR only, so the host makes the choice, and an installed
# package reads this file too.

option(POOL_LINK_MLIR_DYLIB "Link libMLIR.so instead of MLIR's archives" ON)

if(NOT TARGET PoolDialect::Upstream)
  add_library(PoolDialect::Upstream INTERFACE IMPORTED GLOBAL)
  target_include_directories(PoolDialect::Upstream INTERFACE
    ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_compile_features(PoolDialect::Upstream INTERFACE cxx_std_17)
  if(POOL_LINK_MLIR_DYLIB)
    target_link_libraries(PoolDialect::Upstream INTERFACE MLIR LLVM)
  else()
    # The linker takes only what is used. The JIT is named by its file, because
    # its target would bring libMLIR.so along.
    target_link_libraries(PoolDialect::Upstream INTERFACE
      $<TARGET_FILE:MLIRExecutionEngine> MLIRExecutionEngineUtils
      MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses
      MLIRToLLVMIRTranslationRegistration MLIRCAPIIR MLIROptLib
      MLIRTranslateLib MLIRLspServerLib LLVM)
  endif()
endif()
