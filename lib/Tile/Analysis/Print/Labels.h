//===- Labels.h - What printed facts call values and ops --------*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_PRINT_LABELS_H
#define TILE_LIB_ANALYSIS_PRINT_LABELS_H

#include "Tile/IR/Names.h"
#include "Tile/IR/Ops.h"
#include "Tile/IR/Walk.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {

/// The author's name for `value`, or else its number in the printed IR.
inline std::string getLabel(Value value) {
  std::string label = getName(value).str();
  if (label.empty()) {
    llvm::raw_string_ostream os(label);
    value.printAsOperand(os, OpPrintingFlags());
  }
  return label;
}

/// The kind of `op`, and the name or else the line in its location.
inline std::string getLabel(Operation *op) {
  std::string label = op->getName().getStringRef().str();
  if (auto named = dyn_cast<NameLoc>(op->getLoc()))
    return label + " " + named.getName().str();
  if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>())
    return label + " at line " + std::to_string(place.getLine());
  return label;
}

/// Prints the facts of each kernel to standard error, under its function's
/// name.
inline void printKernels(Operation *root,
                         function_ref<void(KernelOp, raw_ostream &)> print) {
  for (KernelOp kernel : collect<KernelOp>(root)) {
    llvm::errs() << "a kernel of @"
                 << kernel->getParentOfType<FunctionOpInterface>().getName()
                 << ":\n";
    print(kernel, llvm::errs());
  }
}

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_PRINT_LABELS_H
