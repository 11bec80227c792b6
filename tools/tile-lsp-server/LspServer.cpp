//===- LspServer.cpp - tile-lsp-server ------------------------------------===//

#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Tools/Main.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int mlir::tile::runLspServer(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  return failed(MlirLspServerMain(argc, argv, registry)) ? EXIT_FAILURE
                                                         : EXIT_SUCCESS;
}
