add_pool_library(PoolFormat Format.cpp)
add_subdirectory(CoreML)
add_subdirectory(ONNX)
add_subdirectory(TFLite)
