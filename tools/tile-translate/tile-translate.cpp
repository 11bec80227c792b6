//===- tile-translate.cpp - Prints lowered IR as C, CUDA, PTX or LLVM IR --===//

#include "Tile/Tools/Main.h"

int main(int argc, char **argv) { return mlir::tile::runTranslate(argc, argv); }
