add_tile_library(TileTools
  LspServer.cpp
  Opt.cpp
  Reduce.cpp
  Translate.cpp

  LINK
  TileIR
  TilePipelines
  TileTargetLLVM
  TileTargetSource
  TileTransforms
  MLIRLspServerLib
  MLIROptLib
  MLIRReduceLib
  LLVMSupportLSP
  )
