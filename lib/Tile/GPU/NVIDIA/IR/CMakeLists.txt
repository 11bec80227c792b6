add_tile_library(TileNVIDIA
  Instructions.cpp
  Ops.cpp
  PTX.cpp

  LINK
  TileIR
  TileMachine
  MLIRNVVMDialect
  )
