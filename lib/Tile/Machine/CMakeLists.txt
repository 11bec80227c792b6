add_tile_library(TileMachine
  GemmOps.cpp
  Ops.cpp
  PipelineOps.cpp
  ScheduleOps.cpp

  LINK
  TileIR
  )
