//===- tile-lsp-server.cpp - Serves tile IR to editors --------------------===//

#include "Tile/Tools/Main.h"

int main(int argc, char **argv) { return mlir::tile::runLspServer(argc, argv); }
