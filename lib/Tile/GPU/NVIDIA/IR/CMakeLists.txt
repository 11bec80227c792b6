add_tile_library(TileNVIDIA
  Ops.cpp

  LINK
  TileIR
  TileMachine
  )
