add_pool_library(PoolToTosa
  PoolToTosa.cpp
  TosaBuilder.cpp
  Windows.cpp

  LINK
  PoolRaisingCommon
)
