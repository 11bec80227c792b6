//===- Atomics.cpp - Lower tile_machine.update to LLVM --------------------===//
//
// Most updates are one `atomicrmw`. Types with no such instruction get our own
// compare-and-swap loop, because LLVM's calls compiler-rt on a CPU, and on a
// GPU starts with a racing load and touches the neighbour of a 16-bit element.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Numerics/NarrowFloats.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

static LLVM::AtomicOrdering convertOrder(MemoryOrder order) {
  switch (order) {
  case MemoryOrder::Relaxed:
    return LLVM::AtomicOrdering::monotonic;
  case MemoryOrder::Acquire:
    return LLVM::AtomicOrdering::acquire;
  case MemoryOrder::Release:
    return LLVM::AtomicOrdering::release;
  case MemoryOrder::AcqRel:
    return LLVM::AtomicOrdering::acq_rel;
  case MemoryOrder::SeqCst:
    return LLVM::AtomicOrdering::seq_cst;
  }
  llvm_unreachable("unknown memory order");
}

static LLVM::AtomicBinOp convertCombiner(UpdateOp op) {
  using Kind = LLVM::AtomicBinOp;
  auto choose = [&](Kind onFloat, Kind onSigned, Kind onUnsigned) {
    if (isa<FloatType>(op.getType()))
      return onFloat;
    return op.getIsUnsigned() ? onUnsigned : onSigned;
  };
  switch (op.getCombiner()) {
  case Combiner::Add:
    return choose(Kind::fadd, Kind::add, Kind::add);
  case Combiner::Min:
    return choose(Kind::fmin, Kind::min, Kind::umin);
  case Combiner::Max:
    return choose(Kind::fmax, Kind::max, Kind::umax);
  case Combiner::Minimum:
    return choose(Kind::fminimum, Kind::min, Kind::umin);
  case Combiner::Maximum:
    return choose(Kind::fmaximum, Kind::max, Kind::umax);
  case Combiner::And:
    return Kind::_and;
  case Combiner::Or:
    return Kind::_or;
  case Combiner::Xor:
    return Kind::_xor;
  case Combiner::Exchange:
    return Kind::xchg;
  }
  llvm_unreachable("unknown combiner");
}

static Value combine(ImplicitLocOpBuilder &b, Combiner combiner, Value lhs,
                     Value rhs) {
  switch (combiner) {
  case Combiner::Min:
    return arith::MinNumFOp::create(b, lhs, rhs);
  case Combiner::Max:
    return arith::MaxNumFOp::create(b, lhs, rhs);
  case Combiner::Minimum:
    return arith::MinimumFOp::create(b, lhs, rhs);
  case Combiner::Maximum:
    return arith::MaximumFOp::create(b, lhs, rhs);
  default:
    assert(combiner == Combiner::Add && "floats have no bitwise combiners");
    return arith::AddFOp::create(b, lhs, rhs);
  }
}

static Value combineIntegers(ImplicitLocOpBuilder &b, LLVM::AtomicBinOp kind,
                             Value lhs, Value rhs) {
  using Kind = LLVM::AtomicBinOp;
  switch (kind) {
  case Kind::min:
    return arith::MinSIOp::create(b, lhs, rhs);
  case Kind::umin:
    return arith::MinUIOp::create(b, lhs, rhs);
  case Kind::max:
    return arith::MaxSIOp::create(b, lhs, rhs);
  case Kind::umax:
    return arith::MaxUIOp::create(b, lhs, rhs);
  case Kind::_and:
    return arith::AndIOp::create(b, lhs, rhs);
  case Kind::_or:
    return arith::OrIOp::create(b, lhs, rhs);
  case Kind::_xor:
    return arith::XOrIOp::create(b, lhs, rhs);
  default:
    assert(kind == Kind::add && "an exchange combines nothing");
    return arith::AddIOp::create(b, lhs, rhs);
  }
}

namespace {

class UpdateLowering {
public:
  explicit UpdateLowering(UpdateOp op)
      : op(op), b(op.getLoc(), op), target(TargetAttr::lookup(op)),
        isGPU(op->getParentOfType<gpu::GPUModuleOp>()),
        scope(isGPU ? "device" : ""), order(convertOrder(op.getOrder())) {}

  /// Returns the previous value.
  Value lower() {
    address = LLVM::GEPOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                  getBitsType(), op.getBuffer(),
                                  ValueRange(op.getOffset()));
    if (!isGPU)
      return update();

    // NVPTX ignores the order of an `atomicrmw`, so fences carry it.
    Ordering wanted = std::exchange(order, Ordering::monotonic);
    if (wanted != Ordering::monotonic && wanted != Ordering::acquire)
      LLVM::FenceOp::create(b, wanted, scope);
    Value previous = update();
    if (wanted != Ordering::monotonic && wanted != Ordering::release)
      LLVM::FenceOp::create(b, Ordering::acquire, scope);
    return previous;
  }

private:
  using Ordering = LLVM::AtomicOrdering;

  Type getBitsType() {
    return b.getIntegerType(8 * getElementBytes(op.getType()));
  }

  bool needsLoop() {
    Type type = op.getType();
    if (!isGPU)
      return type.isF16() || type.isBF16();
    if (isa<FloatType>(type))
      return op.getCombiner() != Combiner::Add ||
             (type.isBF16() && target.getComputeCapability() < 90);
    // LLVM widens a byte's bitwise update to one instruction on its word.
    return type.isInteger(16) ||
           (type.isInteger(8) &&
            !llvm::is_contained({Combiner::And, Combiner::Or, Combiner::Xor},
                                op.getCombiner()));
  }

  Value update() {
    if (!needsLoop())
      return LLVM::AtomicRMWOp::create(b, convertCombiner(op), address,
                                       op.getValue(), order, scope);

    if (op.getType().isInteger(8))
      return updateByte();
    Type bits = getBitsType();
    auto bitcast = [&](Value value, Type type) {
      return b.createOrFold<arith::BitcastOp>(type, value);
    };
    auto getNext = [&](Value old) {
      return bitcast(getNewValue(bitcast(old, op.getType())), bits);
    };
    return bitcast(swapUntilDone(bits, getNext), op.getType());
  }

  /// A GPU swaps no single byte, so this swaps the word around it.
  Value updateByte() {
    Type word = b.getI32Type();
    auto number = [&](int value) -> Value {
      return arith::ConstantIntOp::create(b, word, value);
    };
    Value offset = arith::AndIOp::create(
        b, LLVM::PtrToIntOp::create(b, word, address), number(3));
    Value back = arith::SubIOp::create(b, number(0), offset);
    address = LLVM::GEPOp::create(b, address.getType(), op.getType(), address,
                                  ValueRange(back));
    Value shift = arith::ShLIOp::create(b, offset, number(3));
    auto getByte = [&](Value whole) -> Value {
      return arith::TruncIOp::create(b, op.getType(),
                                     arith::ShRUIOp::create(b, whole, shift));
    };
    auto getNext = [&](Value whole) -> Value {
      Value old = getByte(whole);
      Value change = arith::ExtUIOp::create(
          b, word, arith::XOrIOp::create(b, old, getNewValue(old)));
      return arith::XOrIOp::create(b, whole,
                                   arith::ShLIOp::create(b, change, shift));
    };
    return getByte(swapUntilDone(word, getNext));
  }

  /// Replaces the `bits` at `address` by `getNext` of them, and returns them.
  Value swapUntilDone(Type bits, function_ref<Value(Value)> getNext) {
    auto first = LLVM::LoadOp::create(b, bits, address, getElementBytes(bits));
    first.setOrdering(Ordering::monotonic);
    if (isGPU)
      first.setSyncscope(scope);
    auto attempt = [&](OpBuilder &body, Location, ValueRange expected) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(body.getInsertionBlock());
      Value seen = compareAndSwap(expected[0], getNext(expected[0]));
      Value lost =
          arith::CmpIOp::create(b, arith::CmpIPredicate::ne, seen, expected[0]);
      scf::ConditionOp::create(b, lost, seen);
    };
    auto retry = [](OpBuilder &body, Location loc, ValueRange seen) {
      scf::YieldOp::create(body, loc, seen);
    };
    auto loop = scf::WhileOp::create(b, bits, first.getRes(), attempt, retry);
    return loop.getResult(0);
  }

  Value getNewValue(Value old) {
    if (op.getCombiner() == Combiner::Exchange)
      return op.getValue();
    if (isa<IntegerType>(op.getType()))
      return combineIntegers(b, convertCombiner(op), old, op.getValue());
    if (isGPU)
      return combine(b, op.getCombiner(), old, op.getValue());
    Value lhs = buildDecodedFloat(b, op.getLoc(), target, old);
    Value rhs = buildDecodedFloat(b, op.getLoc(), target, op.getValue());
    return buildEncodedFloat(b, op.getLoc(), target,
                             combine(b, op.getCombiner(), lhs, rhs),
                             cast<FloatType>(op.getType()));
  }

  /// Returns what was there.
  Value compareAndSwap(Value expected, Value desired) {
    if (isGPU && expected.getType().isInteger(16))
      return LLVM::InlineAsmOp::create(
                 b, expected.getType(), {address, expected, desired},
                 "atom.cas.b16 $0, [$1], $2, $3;", "=h,l,h,h,~{memory}",
                 /*has_side_effects=*/true, /*is_align_stack=*/false,
                 LLVM::TailCallKind::None, {}, {})
          .getRes();
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        b, address, expected, desired, order, Ordering::monotonic, scope);
    return LLVM::ExtractValueOp::create(b, outcome, 0);
  }

  UpdateOp op;
  ImplicitLocOpBuilder b;
  TargetAttr target;
  bool isGPU;
  StringRef scope;
  Ordering order;
  Value address;
};

} // namespace

void tile::lowerAtomics(FunctionOpInterface function) {
  function->walk([](UpdateOp op) {
    // A vector takes inline PTX, as the hardware ops do.
    if (isa<VectorType>(op.getType()))
      return;
    op.replaceAllUsesWith(UpdateLowering(op).lower());
    op.erase();
  });
}
