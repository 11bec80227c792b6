add_tile_library(TileChecks
  CheckBarriers.cpp
  CheckBounds.cpp
  CheckInitialized.cpp
  CheckLimits.cpp
  CheckMapped.cpp
  CheckOps.cpp
  CheckRaces.cpp
  CheckThreads.cpp
  UnsetReads.cpp

  LINK
  TileAnalysis
  TileIR
  TileMachine
  TileNVIDIA
  TileUtils
  )
