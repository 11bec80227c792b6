//===- Fallback.cpp - A program's twin, which assumes less ----------------===//

#include "Tile/Host/Fallback.h"
#include "Tile/Utils/Remarks.h"

using namespace mlir;

/// Holds a string, because a program that a symbol refers to is not outlined.
constexpr StringLiteral fallbackAttr = "tile.fallback";

void tile::addFallback(SymbolTable &symbols, func::FuncOp program,
                       func::FuncOp twin, StringRef suffix) {
  twin.setName((program.getName() + suffix).str());
  twin.setPrivate();
  muteRemarks(twin);
  program->setAttr(fallbackAttr,
                   symbols.insert(twin, std::next(program->getIterator())));
}

func::FuncOp tile::getFallback(SymbolTable &symbols, func::FuncOp program) {
  auto name = program->getAttrOfType<StringAttr>(fallbackAttr);
  auto twin = name ? symbols.lookup<func::FuncOp>(name) : func::FuncOp();
  bool isTwin = twin && twin != program && !twin.isExternal() &&
                twin.getFunctionType() == program.getFunctionType();
  return isTwin ? twin : func::FuncOp();
}

func::FuncOp tile::takeFallback(SymbolTable &symbols, func::FuncOp program) {
  func::FuncOp twin = getFallback(symbols, program);
  program->removeAttr(fallbackAttr);
  return twin;
}
