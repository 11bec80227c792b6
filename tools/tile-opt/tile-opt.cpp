//===- tile-opt.cpp - Runs passes on tile IR ------------------------------===//

#include "Tile/Tools/Main.h"

int main(int argc, char **argv) { return mlir::tile::runOpt(argc, argv); }
