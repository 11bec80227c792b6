//===- File.h - Rewrite one source file's functions as emitc ----*- C++ -*-===//

#ifndef TILE_CONVERSION_TOEMITC_FILE_H
#define TILE_CONVERSION_TOEMITC_FILE_H

#include "Prelude.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"

namespace mlir::tile::source {

/// The struct and the function through which the runtime calls a range of
/// blocks.
struct Task {
  std::string arguments;
  std::string function;
};

/// The author's own CUDA, if a function of the `gpu.module` may call it.
StringRef getImportedSource(Operation *module);
/// The identifiers in `text`, which no generated definition may take.
llvm::StringSet<> getWords(StringRef text);
/// Puts `text` before the functions in `file`.
void importSource(Block &file, StringRef text, Location loc);

class File {
public:
  /// `module` is a `builtin.module` or a `gpu.module`.
  explicit File(Operation *module);

  /// Appends the prelude and the converted functions to `output`, each after
  /// those that it calls.
  LogicalResult convert(Block &output);

  Prelude &getPrelude() { return prelude; }
  emitc::FuncOp lookup(StringRef symbol) const {
    return converted.lookup(symbols.lookup(symbol));
  }
  Task lookupTask(StringRef symbol) const { return tasks.lookup(symbol); }

private:
  LogicalResult convertFunction(FunctionOpInterface function);
  FailureOr<emitc::FuncOp> declare(FunctionOpInterface function);
  SmallVector<std::string> getSpecifiers(FunctionOpInterface function);
  bool isOnlyRead(Value buffer);
  Task createTask(emitc::FuncOp callee, unsigned argumentCount);

  Operation *module;
  SymbolTable symbols;
  Prelude prelude;
  Block functions;
  /// Null while a function's callees are being converted.
  DenseMap<Operation *, emitc::FuncOp> converted;
  llvm::StringMap<Task> tasks;
};

} // namespace mlir::tile::source

#endif // TILE_CONVERSION_TOEMITC_FILE_H
