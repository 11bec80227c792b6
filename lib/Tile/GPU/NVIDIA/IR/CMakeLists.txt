add_tile_library(TileNVIDIA
  Architectures.cpp
  BulkOps.cpp
  Instructions.cpp
  MBarrierOps.cpp
  MMASync.cpp
  Ops.cpp
  PTX.cpp
  ScheduleOps.cpp
  TensorMapOps.cpp
  WGMMA.cpp
  WGMMAOps.cpp

  LINK
  TileIR
  TileMachine
  MLIRNVVMDialect
  )
