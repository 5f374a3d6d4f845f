# What pool-run and pool-compile share. Its headers are private.
add_pool_library(PoolDriver
  Describe.cpp
  Files.cpp
  InputSizes.cpp
  Report.cpp
  Run.cpp

  LINK
  PoolExecution
  PoolReference
)
