add_pool_library(PoolLoweringCommon
  Axis.cpp
  Index.cpp

  LINK
  PoolTransforms
)
