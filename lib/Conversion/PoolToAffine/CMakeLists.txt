add_pool_library(PoolToAffine
  AxisTile.cpp
  Band.cpp
  Borders.cpp
  Kernel.cpp
  KernelFunction.cpp
  LaneRow.cpp
  LineSchedule.cpp
  Loops.cpp
  Memory.cpp
  Nest.cpp
  Plan.cpp
  PlanAcrossChannels.cpp
  PlanAlongRows.cpp
  PlanBuffers.cpp
  PoolToAffine.cpp
  ReduceSchedule.cpp
  RowWalk.cpp
  ScanSchedule.cpp
  SlideSchedule.cpp
  TapLoop.cpp
  TileSchedule.cpp
  VectorTarget.cpp

  LINK
  PoolLoweringCommon
)
target_include_directories(PoolToAffine PRIVATE ${PROJECT_SOURCE_DIR}/lib)
