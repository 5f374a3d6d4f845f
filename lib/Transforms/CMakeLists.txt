add_pool_library(PoolTransforms
  InferShapes.cpp
  Optimize/DecomposeL2.cpp
  Optimize/Elementwise.cpp
  Optimize/Optimize.cpp
  ShapeRefinement.cpp

  LINK
  PoolIR
)
