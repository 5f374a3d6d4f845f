find_package(Protobuf REQUIRED GLOBAL)
find_package(ONNX REQUIRED GLOBAL)

add_pool_library(PoolONNX
  ConstantReader.cpp
  ConvertNeighbours.cpp
  ConvertPooling.cpp
  ElementwiseShapes.cpp
  Graph.cpp
  GraphReader.cpp
  Importer.cpp
  LayerShapes.cpp
  LayoutShapes.cpp
  ShapeInference.cpp
  Size.cpp

  LINK
  PoolIR
)
target_link_libraries(PoolONNX PRIVATE onnx_proto)
