//===- WidenAccesses.cpp - Move a thread's elements in few accesses -------===//
//
// Before:
//   for lane in [0, 4): if (i + lane < n) Y[i + lane] = f(X[i + lane])
// After:
//   if (i + 3 < n) {
//     X_in = 16 bytes of X
//     for lane in [0, 4): Y_out[lane] = f(X_in[lane])
//     16 bytes of Y = Y_out
//   } else the loop as it was
//
// No `tile_machine.copy_element` is left. One that is `async` becomes
// `cp.async`, or gets a remark that says that it cannot.
//
// Runs after distribution, which makes the short loops, and after guards.
//
//===----------------------------------------------------------------------===//

#include "Memory/ByteIndices.h"
#include "Memory/ElementCopies.h"
#include "Memory/VectorLoop.h"
#include "Memory/WideAccesses.h"
#include "Memory/WidthRemarks.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/Host/Fallback.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENACCESSES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using ContiguousAccesses = SmallVector<ContiguousAccess, 0>;
using Filter = function_ref<bool(const ContiguousAccess &)>;

/// The condition under which `contiguous` are aligned and straddle no edge.
/// Notes in `checked` the vector widths for which it checks a tensor's strides.
static Value buildIsPlain(KernelBuilder &b, VectorLoop &nest,
                          ArrayRef<ContiguousAccess> contiguous,
                          DenseMap<Value, int64_t> &checked) {
  Value isPlain;
  DenseSet<std::pair<Value, int>> tested;
  SmallVector<Value> counters = nest.getCounters();
  for (const ContiguousAccess &wide : contiguous) {
    Value buffer = wide.access.region;
    checked[buffer] = std::max(checked[buffer], wide.vectorWidth);
    for (auto [declared, stride] : llvm::zip(
             cast<MemRefType>(buffer.getType()).getStridesAndOffset().first,
             buildStrides(b, buffer)))
      if (ShapedType::isDynamic(declared) &&
          getTrailingZeros(b.materialize(stride)) <
              llvm::Log2_64(wide.vectorWidth))
        isPlain =
            b.both(isPlain, b.equal(b.binary<arith::AndIOp>(
                                        stride, b.number(wide.vectorWidth - 1)),
                                    b.number(0)));
    for (auto [edge, holds] : wide.edges) {
      if (!tested.insert({edge, holds}).second)
        continue;
      IRMapping corner;
      for (auto [loop, counter] : llvm::enumerate(counters))
        corner.map(counter, b.constant(counter.getType(),
                                       nest.failsFirstAtEnd({edge, holds}, loop)
                                           ? nest.getTrips(loop) - 1
                                           : 0));
      Value outcome = recompute(b, edge, nest.getRoot(), corner);
      isPlain = b.both(isPlain, holds ? outcome : b.negate(outcome));
    }
  }
  return isPlain;
}

/// Inlines the branches in `loop` whose conditions have become constant.
static void foldBranches(scf::ForOp loop) {
  RewritePatternSet patterns(loop.getContext());
  scf::IfOp::getCanonicalizationPatterns(patterns, loop.getContext());
  SmallVector<Operation *> ops = collect<Operation *>(loop);
  llvm::erase_if(ops, llvm::IsaPred<scf::ForOp, arith::ConstantOp>);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

static ContiguousAccesses findAccesses(VectorLoop &nest, Filter isAllowed) {
  ContiguousAccesses contiguous = nest.findContiguousAccesses();
  llvm::erase_if(contiguous, [&](const ContiguousAccess &wide) {
    return !isAllowed(wide);
  });
  return contiguous;
}

/// Takes apart the copies among `contiguous` that cannot move whole vectors, so
/// that either side can be wide by itself. Updates `nest` and `contiguous`.
static void expandUnevenCopies(VectorLoop &nest, ContiguousAccesses &contiguous,
                               Filter isAllowed) {
  while (true) {
    SetVector<CopyElementOp> uneven;
    for (const ContiguousAccess &wide : contiguous)
      if (auto copy = dyn_cast<CopyElementOp>(wide.access.op);
          copy && !canCopyVectors(nest, copy, contiguous))
        uneven.insert(copy);
    if (uneven.empty())
      return;
    llvm::for_each(uneven, expandToLoadAndStore);
    nest = VectorLoop(nest.getLoops());
    contiguous = findAccesses(nest, isAllowed);
  }
}

static void widen(VectorLoop &nest, ContiguousAccesses contiguous,
                  Filter isAllowed, WidthRemarks &remarks) {
  expandUnevenCopies(nest, contiguous, isAllowed);
  remarks.reportWide(nest, contiguous);
  scf::ForOp root = nest.getRoot();
  KernelBuilder b(root);
  DenseMap<Value, int64_t> checked;
  Value isPlain = buildIsPlain(b, nest, contiguous, checked);
  if (!isPlain) {
    emitWideAccesses(nest, contiguous);
    return;
  }

  auto branch = scf::IfOp::create(b, b.named(isPlain, "is_whole"),
                                  /*withElseRegion=*/true);
  IRMapping mapping;
  b.setInsertionPointToStart(branch.thenBlock());
  auto copy = cast<scf::ForOp>(b.clone(*root, mapping));
  root->moveBefore(branch.elseYield());
  b.setInsertionPoint(copy);
  for (const ContiguousAccess &wide : contiguous)
    for (auto [edge, holds] : wide.edges)
      replaceAllUsesInRegionWith(mapping.lookupOrDefault(edge),
                                 b.boolean(holds), copy.getRegion());
  foldBranches(copy);

  VectorLoop plain(llvm::map_to_vector(nest.getLoops(), [&](scf::ForOp loop) {
    return cast<scf::ForOp>(mapping.lookup(loop.getOperation()));
  }));
  auto isChecked = [&](const ContiguousAccess &wide) {
    return isAllowed(wide) && wide.edges.empty() &&
           wide.vectorWidth <= checked.lookup(wide.access.region);
  };
  contiguous = findAccesses(plain, isChecked);
  expandUnevenCopies(plain, contiguous, isChecked);
  emitWideAccesses(plain, contiguous);
}

/// The loop that `loop` is all of, apart from arithmetic.
static scf::ForOp getOuter(scf::ForOp loop) {
  auto outer = dyn_cast<scf::ForOp>(loop->getParentOp());
  bool isNest =
      outer && outer.getNumResults() == 0 && VectorLoop::isShort(outer) &&
      llvm::all_of(outer.getBody()->without_terminator(), [&](Operation &op) {
        return &op == loop || isMemoryEffectFree(&op);
      });
  return isNest ? outer : scf::ForOp();
}

static void widenLoops(KernelOp kernel, Filter isAllowed,
                       WidthRemarks &remarks) {
  for (scf::ForOp loop : collect<scf::ForOp>(kernel)) {
    if (loop.getNumResults() != 0 || !VectorLoop::isShort(loop))
      continue;
    if (scf::ForOp outer = getOuter(loop)) {
      VectorLoop pair({outer, loop});
      ContiguousAccesses contiguous = findAccesses(pair, isAllowed);
      if (llvm::any_of(contiguous, [](const ContiguousAccess &wide) {
            return wide.loop == 0;
          })) {
        widen(pair, std::move(contiguous), isAllowed, remarks);
        continue;
      }
    }
    VectorLoop single(loop);
    if (ContiguousAccesses contiguous = findAccesses(single, isAllowed);
        !contiguous.empty())
      widen(single, std::move(contiguous), isAllowed, remarks);
  }
}

/// The line and the tile of each op under `kernel` that starts a copy.
static SetVector<std::pair<Location, Value>> findAsyncCopies(KernelOp kernel) {
  SetVector<std::pair<Location, Value>> copies;
  for (const Access &access : getAccesses(kernel))
    if (access.writes &&
        getSynchronization(access.op).asynchrony == Asynchrony::Starts)
      copies.insert({withoutName(access.op->getLoc()), access.storage});
  return copies;
}

/// Which tensors start at a multiple of the widest access. Tiles always do.
enum class Aligned : uint8_t { All, None };

static void widen(func::FuncOp program, Aligned aligned) {
  auto isAllowed = [&](const ContiguousAccess &wide) {
    return aligned == Aligned::All ||
           getScope(wide.access.storage) != Scope::Global;
  };
  for (KernelOp kernel : collect<KernelOp>(program)) {
    // Remarks describe the program's own kernels, and not their fallbacks.
    KernelOp described = aligned == Aligned::All ? kernel : KernelOp();
    WidthRemarks remarks(described);
    SetVector<std::pair<Location, Value>> lost;
    if (described && wantsRemarks(kernel))
      lost = findAsyncCopies(kernel);

    widenLoops(kernel, isAllowed, remarks);
    llvm::for_each(collect<CopyElementOp>(kernel), expandToLoadAndStore);

    if (!lost.empty())
      lost.set_subtract(findAsyncCopies(kernel));
    for (auto [loc, tile] : lost)
      reportSynchronous(loc, tile,
                        "cp.async needs 4 or more neighbouring bytes in each "
                        "thread, aligned in the tensor and in the tile");
    remarks.reportNarrow();
    extractByteIndices(kernel);
    eraseDeadOps(kernel);
  }
}

/// Whether `op` maps a tensor whose strides, or the length of whose rows, only
/// a call tells.
static bool mayHaveOddRows(Operation *op) {
  auto map = dyn_cast<TensorMapOp>(op);
  if (!map)
    return false;
  MemRefType type = map.getTensor().getType();
  return ShapedType::isDynamic(type.getShape().back()) ||
         llvm::any_of(type.getStridesAndOffset().first, ShapedType::isDynamic);
}

namespace {

struct WidenAccessesPass : tile::impl::WidenAccessesBase<WidenAccessesPass> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    DenseSet<Operation *> done;
    for (func::FuncOp program : getPrograms(getOperation())) {
      if (done.contains(program))
        continue;
      if (func::FuncOp twin = getFallback(symbols, program)) {
        widen(program, Aligned::All);
        // Wide accesses would seldom serve a twin that is called only for
        // misaligned, empty or huge tensors.
        if (!contains(program, mayHaveOddRows) && done.insert(twin).second)
          widen(twin, Aligned::None);
        continue;
      }
      OwningOpRef<func::FuncOp> twin = fallback ? program.clone() : nullptr;
      widen(program, Aligned::All);
      // The attributes differ if a wide access relies on a tensor's alignment.
      if (!twin || twin->getArgAttrsAttr() == program.getArgAttrsAttr())
        continue;
      addFallback(symbols, program, *twin, "_unaligned");
      widen(twin.release(), Aligned::None);
    }
  }
};

} // namespace
