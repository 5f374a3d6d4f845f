add_pool_library(PoolSupport
  HostTensor.cpp
  Npy.cpp

  LINK
  PoolIR
)
