add_tile_library(TileTools
  tile-lsp-server/LspServer.cpp
  tile-opt/Opt.cpp
  tile-reduce/Reduce.cpp
  tile-translate/Translate.cpp

  LINK
  TileIR
  TilePipelines
  TileTargetLLVM
  TileTargetSource
  TileUtils
  MLIRLspServerLib
  MLIROptLib
  MLIRReduceLib
  LLVMSupportLSP
  )

# The whole compiler with MLIR and LLVM inside, shared by the tools and by Python.
add_library(Tile SHARED "${PROJECT_BINARY_DIR}/Precompiled.cpp"
  $<TARGET_OBJECTS:TileDriver> $<TARGET_OBJECTS:TileTools>)
target_link_libraries(Tile PRIVATE TileDriver TileTools)
# The build ID is part of the kernel cache's key.
target_link_options(Tile PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:--build-id=sha1)

foreach(tool IN LISTS TILE_TOOLS)
  add_executable(${tool} ${tool}/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE Tile)
endforeach()
