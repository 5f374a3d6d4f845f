# PoolDialect::Upstream is the MLIR that the project's libraries link. A program
# must hold one copy of MLIR only, so the host makes the choice, and an installed
# package reads this file too.

option(POOL_LINK_MLIR_DYLIB "Link libMLIR.so instead of MLIR's archives" ON)

if(NOT TARGET PoolDialect::Upstream)
  add_library(PoolDialect::Upstream INTERFACE IMPORTED GLOBAL)
  target_include_directories(PoolDialect::Upstream INTERFACE
    ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_compile_features(PoolDialect::Upstream INTERFACE cxx_std_17)
  # libMLIR.so lacks the C API. Its target would bring a second MLIR along, as
  # would the JIT's, so these two are named by their files.
  get_target_property(pool_mlir_capi MLIRCAPIIR LOCATION)
  if(POOL_LINK_MLIR_DYLIB)
    target_link_libraries(PoolDialect::Upstream INTERFACE
      ${pool_mlir_capi} MLIR LLVM)
  else()
    # The linker takes only what is used.
    get_target_property(pool_mlir_jit MLIRExecutionEngine LOCATION)
    target_link_libraries(PoolDialect::Upstream INTERFACE
      ${pool_mlir_capi} ${pool_mlir_jit} MLIRExecutionEngineUtils
      MLIRRegisterAllDialects MLIRRegisterAllExtensions MLIRRegisterAllPasses
      MLIRToLLVMIRTranslationRegistration MLIROptLib MLIRTranslateLib
      MLIRLspServerLib LLVM)
  endif()
endif()
