add_tile_library(TileAnalysis
  Accesses.cpp
  Exclusive.cpp
  Hazards.cpp
  InPlace.cpp
  IndexAnalysis.cpp
  Inputs.cpp
  Lanes.cpp
  LinearExpr.cpp
  Progression.cpp
  Ranges.cpp
  Sample.cpp
  Uniformity.cpp

  LINK
  TileIR
  MLIRTransformUtils
  )
