pool_tablegen(Canonicalization.td Canonicalization.inc -gen-rewriters)

add_pool_library(PoolIR
  Canonicalization.cpp
  ElementTypes.cpp
  Geometry.cpp
  ModelOps.cpp
  PoolAttrs.cpp
  PoolDialect.cpp
  PoolingOps.cpp
  Rewriting.cpp
  ShapeInference.cpp
  StructuredOps.cpp
)
