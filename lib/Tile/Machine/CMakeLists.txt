add_tile_library(TileMachine
  Ops.cpp

  LINK
  TileIR
  )
