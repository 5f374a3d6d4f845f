find_package(FlatBuffers REQUIRED CONFIG)

add_custom_command(OUTPUT Schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums
    ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
add_custom_target(PoolTFLiteSchema DEPENDS Schema_generated.h)
add_dependencies(PoolGeneratedHeaders PoolTFLiteSchema)

add_pool_library(PoolTFLite
  Export.cpp
  ExportOps.cpp
  ExportPools.cpp
  FunctionExporter.cpp
  GraphBuilder.cpp
  Import.cpp
  ImportOperators.cpp
  ImportPools.cpp
  Metadata.cpp
  Operators.cpp
  RawTable.cpp
  Reader.cpp
  Records.cpp
  Resize.cpp
  Sequences.cpp
  Types.cpp
  Windows.cpp
  Writer.cpp
  Zip.cpp

  LINK
  PoolIR
)
# Only the library's headers are used, so hosts need not link it.
target_include_directories(PoolTFLite SYSTEM PRIVATE
  $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
