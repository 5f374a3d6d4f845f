add_pool_library(PoolToLinalg
  PoolToLinalg.cpp

  LINK
  PoolLoweringCommon
)
target_include_directories(PoolToLinalg PRIVATE ${PROJECT_SOURCE_DIR}/lib)
