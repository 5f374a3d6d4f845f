add_pool_executable(pool-translate pool-translate.cpp
  LINK
  PoolCoreML
  PoolFormat
  PoolONNX
  PoolPipelines
  PoolSupport
  PoolTFLite
)
