add_pool_library(PoolLoweringCommon
  Axis.cpp
  CompensatedSum.cpp
  Index.cpp

  LINK
  PoolTransforms
)
target_include_directories(PoolLoweringCommon PRIVATE ${PROJECT_SOURCE_DIR}/lib)
