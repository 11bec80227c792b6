add_tile_library(TileNVIDIA
  Instructions.cpp
  MMASync.cpp
  Ops.cpp
  PTX.cpp

  LINK
  TileIR
  TileMachine
  MLIRNVVMDialect
  )
