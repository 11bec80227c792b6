//===- Evaluator.h - Follow one run of a kernel in the abstract -*- C++ -*-===//
//
// The checks refuse only what they can show to happen. They pick concrete
// block, thread and loop indices, and ask what each value then is. Whatever
// depends on arguments or memory stays a symbol, so that `n + 1` is still known
// to differ from `n`, and `A[3]` to be the same wherever it appears.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_EVALUATOR_H
#define TILE_ANALYSIS_EVALUATOR_H

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Ops.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::tile {

/// `symbol + offset`, where the symbol hashes an expression and 0 means none.
struct SymbolicInt {
  uint64_t symbol = 0;
  int64_t offset = 0;

  bool isConstant() const { return symbol == 0; }
  bool operator==(const SymbolicInt &other) const {
    return symbol == other.symbol && offset == other.offset;
  }
  bool operator!=(const SymbolicInt &other) const { return !(*this == other); }
};

llvm::hash_code hash_value(const SymbolicInt &term);

class Evaluator {
public:
  /// `loop` is the op whose iterations are being compared, if any are.
  explicit Evaluator(Operation *loop = nullptr) : loop(loop) {}

  /// A counter that is not set is on its first trip.
  void set(Value value, SymbolicInt term) { terms[value] = term; }
  /// Puts a counter on a later trip. Set the counters around it first.
  void setTrip(Value counter, int64_t trip);
  void setThread(int64_t linearId) { thread = linearId; }

  /// Nothing if the value is unknown, such as the contents of a variable.
  std::optional<SymbolicInt> evaluate(Value value);

  /// Identifies the element of `region` that `op` touches, or the first of
  /// them. Nothing if that is unknown, or lies outside its buffer.
  std::optional<uint64_t> locate(Operation *op, Value region);
  std::optional<uint64_t> locate(AccessOpInterface access) {
    return locate(access, access.getBuffer());
  }

  /// Whether the sample reaches `op`: a constant, or a symbol for the
  /// conditions that it depends on.
  std::optional<SymbolicInt> reaches(Operation *op);

  /// Whether the symbols that two iterations give for `value` could stand for
  /// one number, as those of `(n + 1) / 16` and `(n + 2) / 16` can.
  bool isAmbiguous(Value value) const { return ambiguities.contains(value); }

private:
  std::optional<SymbolicInt> compute(Value value);
  std::optional<SymbolicInt> apply(Operation *op);
  std::optional<SymbolicInt> enters(Block *block);

  Operation *loop;
  std::optional<int64_t> thread;
  bool ambiguous = false;
  DenseSet<Value> ambiguities;
  DenseMap<Value, std::optional<SymbolicInt>> terms;
};

/// The buffer that `op` reaches through its operand `region`, and the indices
/// of the first element that it touches. A whole buffer has none.
std::pair<Value, ValueRange> getOrigin(Operation *op, Value region);

/// A counter, and the last trip that it can make, counting from zero.
struct Trips {
  Value counter;
  int64_t last;
};

/// The counters around `op` that may make several trips, outermost first.
SmallVector<Trips> getTripsAround(IndexAnalysis &analysis, Operation *op);

/// The threads of the first block that provably do not reach `op` while others
/// may. Nothing if that cannot be told.
std::optional<llvm::BitVector> getAbsentThreads(Operation *op);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_EVALUATOR_H
