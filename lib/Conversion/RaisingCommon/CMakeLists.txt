add_pool_library(PoolRaisingCommon
  Raising.cpp

  LINK
  PoolIR
)
