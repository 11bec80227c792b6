//===- KernelBuilder.h - Build scalar code and loops briefly ----*- C++ -*-===//

#ifndef TILE_UTILS_KERNELBUILDER_H
#define TILE_UTILS_KERNELBUILDER_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// A builder whose arithmetic folds as it goes. Integers are signed, and where
/// two widths meet the narrower is extended.
class KernelBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Predicate = arith::CmpIPredicate;

  /// Inserts before `op`, at its line.
  explicit KernelBuilder(Operation *op);

  /// An integer, a float or a splat.
  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value boolean(bool value) { return constant(getI1Type(), value); }

  /// A constant becomes an `i32` if it fits.
  Value materialize(OpFoldResult value);
  /// Extends or truncates an integer, or each lane of a vector.
  Value resize(OpFoldResult value, Type element);
  /// Repeats a scalar in `lanes` lanes. A vector stays as it is.
  Value splat(Value value, int64_t lanes);

  template <typename Op>
  Value binary(OpFoldResult lhs, OpFoldResult rhs) {
    auto [a, b] = unify(lhs, rhs);
    return createOrFold<Op>(a, b);
  }
  Value add(OpFoldResult a, OpFoldResult b) {
    return binary<arith::AddIOp>(a, b);
  }
  Value sub(OpFoldResult a, OpFoldResult b) {
    return binary<arith::SubIOp>(a, b);
  }
  Value mul(OpFoldResult a, OpFoldResult b) {
    return binary<arith::MulIOp>(a, b);
  }
  Value div(OpFoldResult a, OpFoldResult b) {
    return binary<arith::DivSIOp>(a, b);
  }
  Value rem(OpFoldResult a, OpFoldResult b) {
    return binary<arith::RemSIOp>(a, b);
  }
  Value ceilDiv(OpFoldResult a, OpFoldResult b) {
    return binary<arith::CeilDivSIOp>(a, b);
  }
  Value min(OpFoldResult a, OpFoldResult b) {
    return binary<arith::MinSIOp>(a, b);
  }
  Value max(OpFoldResult a, OpFoldResult b) {
    return binary<arith::MaxSIOp>(a, b);
  }
  Value compare(Predicate predicate, OpFoldResult lhs, OpFoldResult rhs);
  Value equal(OpFoldResult a, OpFoldResult b) {
    return compare(Predicate::eq, a, b);
  }
  Value less(OpFoldResult a, OpFoldResult b) {
    return compare(Predicate::slt, a, b);
  }
  /// A null condition counts as true.
  Value both(Value a, Value b);
  Value either(Value a, Value b) { return binary<arith::OrIOp>(a, b); }
  Value negate(Value condition);
  Value select(Value condition, Value then, Value otherwise) {
    return createOrFold<arith::SelectOp>(condition, then, otherwise);
  }
  OpFoldResult number(int64_t value) { return getIndexAttr(value); }

  /// Splits a linear index into coordinates, of which the last is fastest.
  SmallVector<Value> delinearize(Value index, ArrayRef<OpFoldResult> extents);

  /// Casts between two buffers' element types, as the language does.
  Value convert(Value value, Type from, Type to);
  /// `element` is a buffer's element type, which says whether it is unsigned.
  Value combine(Combiner combiner, Type element, Value lhs, Value rhs);
  Value identity(Combiner combiner, Type element);
  /// Of two integers or two floats.
  Value product(Value lhs, Value rhs);

  Value alloc(ArrayRef<int64_t> shape, Type element, Scope scope,
              const Twine &name);
  Value load(Value buffer, ValueRange indices = {});
  void store(Value value, Value buffer, ValueRange indices = {});
  AtomicOp atomic(Combiner combiner, Value value, Value buffer,
                  ValueRange indices = {});
  AccumulateOp accumulate(Combiner combiner, Value value, Value buffer,
                          ValueRange indices = {});

  scf::ForOp loop(OpFoldResult first, OpFoldResult limit, const Twine &name,
                  function_ref<void(Value)> body);
  ParallelOp parallel(ArrayRef<OpFoldResult> extents,
                      function_ref<void(ValueRange)> body);
  /// The same, where no extents make a loop of one iteration.
  ParallelOp forEach(ArrayRef<OpFoldResult> extents,
                     function_ref<void(ValueRange)> body);
  /// Emits only the body if the condition is null.
  void when(Value condition, function_ref<void()> body);

  /// Waits for the whole block.
  void barrier();

  /// Gives `value` a name for the generated source, unless it has one.
  Value named(Value value, const Twine &name);

  /// Moves a block's ops, without its terminator, to the insertion point.
  void take(Block *block);

private:
  std::pair<Value, Value> unify(OpFoldResult lhs, OpFoldResult rhs);
};

} // namespace mlir::tile

#endif // TILE_UTILS_KERNELBUILDER_H
