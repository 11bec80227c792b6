add_tile_library(TileCAPI
  Tile.cpp

  LINK
  TileLinalg
  TilePipelines
  TileTargetLLVM
  TileTargetSource
  MLIRCAPIIR
  )
