add_pool_library(PoolFromLinalg
  LinalgToPool.cpp
  MatchAverage.cpp
  MatchPool.cpp
  ScalarEvaluator.cpp

  LINK
  PoolRaisingCommon
)
