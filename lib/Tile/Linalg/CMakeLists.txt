add_tile_library(TileLinalg
  ConvertLinalgToTile.cpp
  Kernels.cpp
  Nest.cpp

  LINK
  TileIR
  TileUtils
  MLIRLinalgDialect
  )
