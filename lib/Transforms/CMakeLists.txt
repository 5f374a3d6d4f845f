add_pool_library(PoolTransforms
  Optimize/DecomposeL2.cpp
  Optimize/Elementwise.cpp
  Optimize/Optimize.cpp

  LINK
  PoolIR
)
