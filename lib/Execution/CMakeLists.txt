add_pool_library(PoolExecution
  CodeGen.cpp
  Compiler.cpp
  Entries.cpp
  Header.cpp
  JIT.cpp
  Loading.cpp
  Target.cpp
  X86Selection.cpp
  X86Shuffles.cpp
  X86Steering.cpp

  LINK
  PoolFormat
  PoolONNX
  PoolPipelines
  PoolSupport
  PoolTFLite
)
set_property(SOURCE Compiler.cpp JIT.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  POOL_CLANG_PATH="${LLVM_TOOLS_BINARY_DIR}/clang"
  POOL_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}")
