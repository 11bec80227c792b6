//===- Emitter.h - Rewrite one function's body as emitc ---------*- C++ -*-===//
//
// The emitter builds a new function beside the old one, an op at a time. The C
// type of a converted value depends on where it came from, so a user asks for
// the type it needs and gets a cast only if they differ.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TOEMITC_EMITTER_H
#define TILE_CONVERSION_TOEMITC_EMITTER_H

#include "Helpers.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "Variables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::source {

class File;

/// What a call may do besides returning its result.
enum class Effect : uint8_t { None, Reads, Writes };

/// The C type of a buffer's elements.
CType getElementType(Prelude &p, MemRefType buffer);

/// The C type for a value of `type` that comes from elsewhere; null if none.
Type getPassedType(Prelude &p, Type type);

/// Whether `op` says that it reads `buffer`, and not that it writes it.
bool onlyReads(Operation *op, Value buffer);

/// Erases what nothing uses, and marks unused parameters, so that a C compiler
/// has nothing to warn about.
void removeDeadCode(emitc::FuncOp function);

class Emitter {
public:
  Emitter(File &file, FunctionOpInterface from, emitc::FuncOp to);

  LogicalResult emitBody();

private:
  // ControlFlow.cpp
  LogicalResult emitBlock(Block &block);
  LogicalResult emit(Operation *op);
  LogicalResult emitFor(scf::ForOp op);
  LogicalResult emitWhile(scf::WhileOp op);
  LogicalResult emitIf(scf::IfOp op);
  LogicalResult emitCall(func::CallOp op);
  void emitReturn(Operation *op);
  /// Starts `if (!condition)`, and inserts inside it.
  void enterUnless(Value condition);
  void declare(Value value);
  void assignAll(ValueRange targets, ValueRange sources);
  /// Records `emitted` as the conversion of `value`.
  void bind(Value value, Value emitted);

  // Values.cpp: `get` takes a value of mapped IR, and the others emitted ones.
  Value get(Value value);
  Value get(Value value, CType type);
  /// For where C converts by itself: an argument, or a store to memory.
  Value getPassed(Value value, Type type);
  /// The type in which `value` is held.
  CType getHeldType(Value value);
  /// The type to operate on `values` in, if signedness does not matter.
  CType getCommonType(ValueRange values);
  CType getUsualType(Value value) { return *p.getUsualType(value.getType()); }
  CType typeOf(Value emitted) { return p.describe(emitted.getType()); }
  /// The same bits or, for a mask, the same lanes.
  Value coerce(Value emitted, CType type);
  Value emitConstant(Attribute value, CType type);
  Value emitInteger(int64_t value, CType type);
  Value emitFloat(const APFloat &value, CType type);
  Value emitLanes(ArrayRef<Attribute> lanes, CType type);
  /// Gives a literal the suffix of its type, where it would be taken as `int`.
  Value withSuffix(Value emitted);
  Value literal(const Twine &text, Type type);
  Value cast(Value emitted, Type type);
  Value cast(Value emitted, CType type) {
    return cast(emitted, p.getType(type));
  }
  Value implicitCast(Value emitted, Type type);
  Value call(StringRef callee, Type result, ValueRange operands,
             Effect effect = Effect::None);
  Value call(StringRef callee, CType result, ValueRange operands,
             Effect effect = Effect::None) {
    return call(callee, p.getType(result), operands, effect);
  }
  Value braces(const Twine &prefix, Type result, ValueRange operands);
  Value createVariable(Type type, StringRef name);
  Value load(Value lvalue);

  // Arithmetic.cpp. These return null for an op that is not theirs.
  Value emitArithmetic(Operation *op);
  Value emitInteger(Operation *op, Operator kind, std::optional<bool> isSigned);
  Value emitLogic(Operation *op);
  Value emitMinMax(Operation *op, bool isMax, bool isSigned);
  Value emitCompare(arith::CmpIOp op);
  Value emitCompare(arith::CmpFOp op);
  Value emitSelect(arith::SelectOp op);
  Value emitMath(Operation *op);
  Value binary(Operator kind, Value lhs, Value rhs);
  /// `-x` of a float, and the complement of anything else.
  Value negate(Value emitted);

  // Device.cpp
  Value emitOnDevice(Operation *op);
  Value emitDeviceFloat(Operation *op);
  Value convertOnDevice(Value emitted, CType to);

  // Hardware.cpp
  Value emitSharedTile(AllocOp op);
  Value emitLockWord(LockWordOp op);
  LogicalResult emitInstruction(Operation *op,
                                const ptx::Instruction &instruction);
  void appendAddress(const ptx::Address &address,
                     SmallVectorImpl<Value> &arguments);

  // ForeignOps.cpp
  class Facade;
  /// Returns nothing for an op that does not translate itself.
  std::optional<LogicalResult> emitForeign(Operation *op);

  // ExternCalls.cpp
  LogicalResult emitExtern(ExternOp op);

  // Packed.cpp
  Value emitPacked(Operation *op);

  // Casts.cpp
  Value emitCast(Operation *op);
  /// The same value.
  Value convert(Value emitted, CType to);
  Value bitcast(Value emitted, CType to);

  // Vectors.cpp
  Value emitVector(Operation *op);
  Value emitShuffle(vector::ShuffleOp op);
  Value shuffle(ArrayRef<Value> pieces, ArrayRef<int64_t> lanes, CType type);
  Value splat(Value emitted, CType type);
  Value getLane(OpFoldResult position);

  // Memory.cpp
  Value emitAlloca(memref::AllocaOp op);
  Value emitView(memref::ViewOp op);
  Value emitRead(ReadOp op);
  LogicalResult emitWrite(WriteOp op);
  Value emitElement(ElementOp op);
  Value emitUpdate(UpdateOp op);
  Value emitAtomicRead(AtomicReadOp op);
  Value emitCompareSwap(CompareSwapOp op);
  Pointee getPointee(Value buffer);
  CType getAccessType(Value buffer, Value value);
  /// The variable that holds all of `buffer`, or null.
  Value getVariable(Value buffer);
  Value getPointer(Value buffer);
  Value getElement(Value buffer, Value offset, CType type);
  Value getAddress(Value buffer, Value offset, CType type);
  Value getAlignedVector(Value buffer, Value offset, Value vector);
  SmallVector<Value> getMaskedOperands(Value buffer, Value offset, Value mask,
                                       CType type);

  // Reports.cpp
  void emitPrint(PrintOp op);
  void emitAssert(AssertOp op);
  Value emitString(StringRef text);

  // Host.cpp
  Value emitArgument(ArgumentOp op);
  void emitRequire(RequireOp op);
  Value emitDescription(DescribeTensorOp op);
  Value emitLaunch(LaunchOp op);
  Value emitLaunch(LaunchGPUOp op);

  File &file;
  Prelude &p;
  FunctionOpInterface from;
  emitc::FuncOp to;
  ImplicitLocOpBuilder b;
  Variables variables;
  DenseMap<Value, Value> converted;
  /// The scalar behind each vector of equal lanes.
  DenseMap<Value, Value> splats;
  /// Ops that a loop's header has computed.
  DenseSet<Operation *> absorbed;
};

} // namespace mlir::tile::source

#endif // TILE_CONVERSION_TOEMITC_EMITTER_H
