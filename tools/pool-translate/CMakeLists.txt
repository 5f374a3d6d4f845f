add_pool_executable(pool-translate pool-translate.cpp
  LINK
  PoolFormat
  PoolPipelines
)
