add_pool_library(PoolPipelines
  Registration.cpp

  LINK
  PoolIR
  PoolTransforms
)
