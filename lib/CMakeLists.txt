add_subdirectory(Conversion)
add_subdirectory(IR)
add_subdirectory(Pipelines)
add_subdirectory(Transforms)
