add_tile_library(TileTargetSource
  Expressions.cpp
  Nesting.cpp
  Source.cpp
  SourceOpInterface.cpp
  Statements.cpp
  Syntax.cpp
  Writer.cpp

  LINK
  TileIR
  MLIREmitCDialect
  )
