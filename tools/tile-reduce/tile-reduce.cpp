//===- tile-reduce.cpp - Shrinks IR that makes the compiler fail ----------===//

#include "Tile/Tools/Main.h"

int main(int argc, char **argv) { return mlir::tile::runReduce(argc, argv); }
