add_tile_library(TileHost
  ArgumentChecker.cpp
  ArgumentSizes.cpp
  BuildHostEntry.cpp
  DLPack.cpp
  Fallback.cpp
  GuardSizes.cpp
  MarkParameters.cpp
  ResolveSignature.cpp

  LINK
  TileAnalysis
  TileChecks
  TileIR
  TileMachine
  TileUtils
  )
