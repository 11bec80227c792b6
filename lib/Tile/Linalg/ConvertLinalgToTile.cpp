//===- ConvertLinalgToTile.cpp - Make programs of linalg ops --------------===//
//
// Before: linalg.add ins(%a, %b : ...) outs(%c : memref<64x64xf32>)
// After, in a function that can be a program:
//   tile.kernel (%bx) in (1) threads(128) { ... }
// After, in any other function @f:
//   call @f_add(%a, %b, %c)
//
//===----------------------------------------------------------------------===//

#include "Nest.h"
#include "Tile/Linalg/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/PassBase.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTLINALGTOTILE
#include "Tile/Linalg/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t defaultMatmulTile[] = {128, 128, 32};

/// The ops of `function` that can become kernels, without the fills that join
/// them. Those in another op's isolated region are that op's business.
static SmallVector<Nest> findNests(func::FuncOp function) {
  SmallVector<Nest> nests;
  DenseSet<Operation *> joined;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (std::optional<Nest> nest = Nest::match(op)) {
      joined.insert(nest->fill);
      nests.push_back(std::move(*nest));
    }
    return op->hasTrait<OpTrait::IsIsolatedFromAbove>() ||
                   isa<linalg::LinalgOp, KernelOp, gpu::LaunchOp>(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  llvm::erase_if(nests, [&](Nest &nest) { return joined.contains(nest.op); });
  return nests;
}

static bool isContiguous(Value buffer) {
  return isParameterType(buffer.getType()) &&
         cast<MemRefType>(buffer.getType()).getLayout().isIdentity();
}

static bool isAllocated(Value buffer) {
  return isa_and_present<memref::AllocOp, EmptyOp>(buffer.getDefiningOp());
}

/// Whether `op` is, or can become, part of a program.
static bool fitsProgram(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case([](memref::AllocOp alloc) { return isContiguous(alloc); })
      .Case(
          [](memref::DeallocOp free) { return isAllocated(free.getMemref()); })
      .Case(
          [](memref::DimOp dim) { return dim.getConstantIndex().has_value(); })
      .Case([](memref::CopyOp copy) {
        return isAllocated(copy.getTarget()) || isAllocated(copy.getSource());
      })
      .Case<memref::ExpandShapeOp, memref::CollapseShapeOp>([](auto reshape) {
        return isContiguous(reshape.getSrc()) && isContiguous(reshape) &&
               reshape.getType().hasStaticShape();
      })
      .Case([](func::ReturnOp exit) {
        DenseSet<Value> seen;
        return llvm::all_of(exit.getOperands(), [&](Value result) {
          return isAllocated(result) && seen.insert(result).second;
        });
      })
      .Default([](Operation *other) {
        return isa_and_present<TileDialect>(other->getDialect()) ||
               isScalarArithmetic(other) || Nest::match(other).has_value();
      });
}

static bool canBeProgram(func::FuncOp function) {
  return function.getBody().hasOneBlock() &&
         llvm::all_of(function.getArgumentTypes(), isParameterType) &&
         llvm::all_of(llvm::make_pointer_range(function.front()), fitsProgram);
}

static void convertStorage(func::FuncOp program) {
  for (Operation &op : llvm::make_early_inc_range(program.front())) {
    KernelBuilder b(&op);
    b.setLoc(op.getLoc());
    if (auto alloc = dyn_cast<memref::AllocOp>(op))
      op.replaceAllUsesWith(
          EmptyOp::create(b, alloc.getType(), alloc.getDynamicSizes()));
    else if (isa<memref::ExpandShapeOp, memref::CollapseShapeOp>(op))
      op.replaceAllUsesWith(ViewOp::create(b, op.getResultTypes()[0],
                                           op.getOperand(0), ValueRange()));
    else if (auto copy = dyn_cast<memref::CopyOp>(op))
      linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
    else if (!isa<memref::DeallocOp>(op))
      continue;
    op.erase();
  }
}

/// Moves the nest into a new private function, and calls that.
static func::FuncOp outline(Nest &nest, func::FuncOp host,
                            SymbolTable &symbols) {
  SmallVector<Operation *> ops{nest.op};
  if (nest.fill)
    ops.insert(ops.begin(), nest.fill);
  SetVector<Value> used;
  for (Operation *op : ops) {
    used.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), used);
  }
  auto isConstant = [](Value value) {
    return !isa<MemRefType>(value.getType()) &&
           value.getDefiningOp<arith::ConstantOp>();
  };
  SmallVector<Value> inputs =
      llvm::filter_to_vector(used, std::not_fn(isConstant));

  KernelBuilder b(nest.op);
  auto program = func::FuncOp::create(
      b.getLoc(),
      (host.getName() + "_" + nest.op->getName().stripDialect()).str(),
      b.getFunctionType(ValueRange(inputs).getTypes(), {}));
  program.setPrivate();
  symbols.insert(program, host->getIterator());
  func::CallOp::create(b, program, inputs);

  b.setInsertionPointToStart(program.addEntryBlock());
  IRMapping mapping;
  for (auto [input, argument] : llvm::zip(inputs, program.getArguments())) {
    argument.setLoc(input.getLoc());
    mapping.map(input, argument);
  }
  for (Value constant : llvm::make_filter_range(used, isConstant))
    b.clone(*constant.getDefiningOp(), mapping);
  for (Operation *op : ops) {
    b.clone(*op, mapping);
    op->erase();
  }
  func::ReturnOp::create(b);
  return program;
}

namespace {

struct ConvertLinalgToTilePass
    : tile::impl::ConvertLinalgToTileBase<ConvertLinalgToTilePass> {
  using Base::Base;

  void makeProgram(func::FuncOp function) {
    SmallVector<int64_t> tile(matmulTile.begin(), matmulTile.end());
    if (tile.empty())
      llvm::append_range(tile, defaultMatmulTile);
    for (Nest &nest : findNests(function))
      replaceWithKernel(nest, tile);
    eraseDeadOps(function);
  }

  void runOnOperation() override {
    if (!matmulTile.empty() &&
        (matmulTile.size() != 3 || llvm::any_of(matmulTile, [](int64_t size) {
           return size < 1 || size > 1024;
         }))) {
      emitError(UnknownLoc::get(&getContext()))
          << "matmul-tile takes three sizes from 1 to 1024: M, N and K";
      return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      SmallVector<Nest> nests = findNests(function);
      if (nests.empty())
        continue;
      if (canBeProgram(function)) {
        convertStorage(function);
        makeProgram(function);
      } else {
        for (Nest &nest : nests)
          makeProgram(outline(nest, function, symbols));
      }
    }
  }
};

} // namespace
