add_pool_library(PoolPipelines
  Registration.cpp

  LINK
  PoolFromLinalg
  PoolFromTosa
  PoolIR
  PoolToTosa
  PoolToAffine
  PoolToLinalg
  PoolTransforms
)
