//===- Bytecode.h - The stored form of the dialect --------------*- C++ -*-===//

#ifndef TILE_LIB_IR_BYTECODE_H
#define TILE_LIB_IR_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::tile {

/// Records the version of the encoding, and refuses a later one.
struct BytecodeVersions : BytecodeDialectInterface {
  explicit BytecodeVersions(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final;
};

} // namespace mlir::tile

#endif // TILE_LIB_IR_BYTECODE_H
