add_subdirectory(pool-opt)
