add_pool_library(PoolFromTosa
  TosaToPool.cpp

  LINK
  PoolRaisingCommon
)
