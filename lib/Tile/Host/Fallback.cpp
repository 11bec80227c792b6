//===- Fallback.cpp - A program's twin for misaligned tensors -------------===//

#include "Tile/Host/Fallback.h"

using namespace mlir;

/// Holds a string, because a program that a symbol refers to is not outlined.
constexpr StringLiteral fallbackAttr = "tile.fallback";

void tile::addFallback(SymbolTable &symbols, func::FuncOp program,
                       func::FuncOp twin) {
  twin.setName((program.getName() + "_unaligned").str());
  twin.setPrivate();
  program->setAttr(fallbackAttr,
                   symbols.insert(twin, std::next(program->getIterator())));
}

func::FuncOp tile::takeFallback(SymbolTable &symbols, func::FuncOp program) {
  auto name =
      dyn_cast_if_present<StringAttr>(program->removeAttr(fallbackAttr));
  auto twin = name ? symbols.lookup<func::FuncOp>(name) : func::FuncOp();
  bool isTwin = twin && twin != program && !twin.isExternal() &&
                twin.getFunctionType() == program.getFunctionType();
  return isTwin ? twin : func::FuncOp();
}
