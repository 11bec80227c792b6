//===- ArgumentChecker.h - Build the checks of a packed call ----*- C++ -*-===//

#ifndef TILE_LIB_HOST_ARGUMENTCHECKER_H
#define TILE_LIB_HOST_ARGUMENTCHECKER_H

#include "Tile/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Whether `address` is a multiple of `bytes`, which is a power of two.
Value buildIsAligned(KernelBuilder &b, Value address, int64_t bytes);

/// Emits, into a function that takes cells, the code that checks a program's
/// arguments and solves its sizes.
class ArgumentChecker {
public:
  ArgumentChecker(KernelBuilder &b, func::FuncOp program, Value cells,
                  Value count)
      : b(b), program(program), cells(cells), count(count) {}

  /// Checks all that the inputs alone decide. Fails, with a diagnostic, if they
  /// leave a size unknown.
  LogicalResult checkInputs();

  /// Checks outputs and workspace, and how the tensors lie in memory.
  void checkOutputs();

  /// The value in this function of a parameter, or of a size made from them.
  Value getValue(OpFoldResult value);

  void require(Value condition, const Twine &message, ValueRange values = {});

  /// The parameter's name, safe to put in a message.
  std::string getLabel(Value parameter) const;

  /// Whether the caller allocates this parameter for the program to fill.
  bool isOutput(BlockArgument parameter);

private:
  Value read(BlockArgument parameter, ArgumentField field, Type type,
             std::optional<int32_t> dim = {});
  void checkScalar(BlockArgument scalar);
  void checkKind(BlockArgument tensor);
  void checkLayout(BlockArgument tensor);
  void checkOverlap(BlockArgument written, BlockArgument other);

  // Defined in ArgumentSizes.cpp.
  bool isKnown(Value value);
  bool solve(Value expr, function_ref<Value()> actual, bool isDirect,
             const Twine &source);
  bool solveFrom(BlockArgument tensor, bool isDirect);
  void solveFromAll(ArrayRef<BlockArgument> tensors);
  bool isNeeded(Value size);
  void solveFromFirstGiven(BlockArgument size, ArrayRef<BlockArgument> tensors);

  /// Where a tensor lies, in bytes, and its shape and strides.
  struct Placement {
    Value start;
    Value end;
    Value isEmpty;
    SmallVector<Value> layout;
  };

  KernelBuilder &b;
  func::FuncOp program;
  Value cells;
  Value count;
  /// The program's values, as this function computes them.
  IRMapping known;
  DenseMap<Value, Placement> placements;
  BlockArgument firstTensor;
  /// For each tensor that the program never accesses, whether it is None.
  DenseMap<Value, Value> absences;
  /// While set, a requirement holds wherever this is true.
  Value waiver;
};

} // namespace mlir::tile

#endif // TILE_LIB_HOST_ARGUMENTCHECKER_H
