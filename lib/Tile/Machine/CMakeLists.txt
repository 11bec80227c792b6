add_tile_library(TileMachine
  Ops.cpp
  PipelineOps.cpp

  LINK
  TileIR
  )
