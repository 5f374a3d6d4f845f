add_pool_library(PoolSupport
  HostTensor.cpp
  Npy.cpp
  Output.cpp

  LINK
  PoolIR
)
