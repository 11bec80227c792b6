//===- WidenAccesses.cpp - Move a thread's chunk in few accesses ----------===//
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
// A plain copy needs no loop, and in a pipeline it is asynchronous. Atomic
// additions are staged like writes, where the GPU adds vectors.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Memory/ByteIndices.h"
#include "Memory/VectorLoop.h"
#include "Memory/WidthRemarks.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/Host/Fallback.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENACCESSES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The branch that gives `value` in its first arm and zero in the other.
static scf::IfOp getZeroGuard(Value value) {
  auto branch = value.getDefiningOp<scf::IfOp>();
  if (!branch || branch.getNumResults() != 1 || !wouldOpBeTriviallyDead(branch))
    return {};
  Value otherwise = branch.elseYield().getOperand(0);
  return isZeroInteger(otherwise) || matchPattern(otherwise, m_PosZeroFloat())
             ? branch
             : scf::IfOp();
}

namespace {

class Widener {
public:
  explicit Widener(VectorLoop &chunk) : chunk(chunk), b(chunk.getRoot()) {}

  void widen(ArrayRef<ContiguousAccess> runs);

private:
  /// Calls `body` for each line of the chunk along `run`, with the counters'
  /// values at the line's start and the line's number.
  void forEachLine(const ContiguousAccess &run,
                   function_ref<void(IRMapping &, Value)> body);
  Value computeWhere(Value condition, ValueRange inputs, IRMapping &mapping,
                     function_ref<Value(IRMapping &)> compute);
  Value buildCondition(const ContiguousAccess &run, IRMapping &mapping);
  Value buildStart(const ContiguousAccess &run, int64_t element,
                   Value condition, IRMapping &mapping);
  Value read(const ContiguousAccess &run, int64_t piece, Value offset,
             Value condition);
  void write(Value vector, Value buffer, Value offset);
  void forward(const ContiguousAccess &load, const ContiguousAccess &store);
  void stage(const ContiguousAccess &run);

  VectorLoop &chunk;
  KernelBuilder b;
};

} // namespace

static VectorType getPieceType(const ContiguousAccess &run, int64_t piece) {
  Type element = getValueType(run.access.region.getType());
  return VectorType::get(piece, element.isInteger(1)
                                    ? IntegerType::get(element.getContext(), 8)
                                    : element);
}

static void rely(const ContiguousAccess &run, int64_t piece) {
  if (auto tensor = dyn_cast<BlockArgument>(run.access.storage))
    requireAlignment(tensor,
                     piece * getElementBytes(run.access.region.getType()));
}

void Widener::forEachLine(const ContiguousAccess &run,
                          function_ref<void(IRMapping &, Value)> body) {
  SmallVector<Value> counters = chunk.getCounters();
  unsigned other = 1 - run.loop;
  unrolled(b, chunk.countLines(run), "line", [&](Value line) {
    IRMapping mapping;
    if (counters.size() == 2)
      mapping.map(counters[other], b.resize(line, counters[other].getType()));
    body(mapping, line);
  });
}

/// Computes from `inputs`. If that reads memory, then only under `condition`.
Value Widener::computeWhere(Value condition, ValueRange inputs,
                            IRMapping &mapping,
                            function_ref<Value(IRMapping &)> compute) {
  if (!condition || llvm::all_of(inputs, [&](Value input) {
        return canRecompute(input, chunk.getRoot(), chunk.getCounters());
      }))
    return compute(mapping);
  auto arm = [](function_ref<Value()> build) {
    return [build](OpBuilder &inner, Location loc) {
      scf::YieldOp::create(inner, loc, build());
    };
  };
  Value result;
  IRMapping scoped = mapping;
  return scf::IfOp::create(b, condition,
                           arm([&] { return result = compute(scoped); }),
                           arm([&] { return b.constant(result.getType(), 0); }))
      .getResult(0);
}

Value Widener::buildCondition(const ContiguousAccess &run, IRMapping &line) {
  IRMapping mapping = line;
  Value counter = chunk.getCounters()[run.loop];
  mapping.map(counter, b.constant(counter.getType(), 0));
  Value all;
  for (const Condition &condition : run.conditions) {
    Value holds =
        computeWhere(all, condition.first, mapping, [&](IRMapping &scoped) {
          return recompute(b, condition.first, chunk.getRoot(), scoped);
        });
    all = b.both(all, condition.second ? holds : b.negate(holds));
  }
  return all;
}

/// The offset of the run's element number `element`.
Value Widener::buildStart(const ContiguousAccess &run, int64_t element,
                          Value condition, IRMapping &line) {
  IRMapping mapping = line;
  Value counter = chunk.getCounters()[run.loop];
  mapping.map(counter, b.constant(counter.getType(), element * run.repeat));
  OperandRange indices = run.access.getElement().getIndices();
  return computeWhere(condition, indices, mapping, [&](IRMapping &scoped) {
    return buildOffset(b, run.access.region,
                       recomputeAll(b, indices, chunk.getRoot(), scoped));
  });
}

Value Widener::read(const ContiguousAccess &run, int64_t piece, Value offset,
                    Value condition) {
  Operation *op =
      ReadOp::create(b, getPieceType(run, piece), run.access.storage, offset,
                     Value(), /*aligned=*/true);
  return (condition ? guard(op, condition) : op)->getResult(0);
}

void Widener::write(Value vector, Value buffer, Value offset) {
  WriteOp::create(b, vector, buffer, offset, Value(), /*aligned=*/true,
                  /*streaming=*/false);
}

void Widener::forward(const ContiguousAccess &load,
                      const ContiguousAccess &store) {
  int64_t piece = std::min(load.piece, store.piece);
  int64_t bytes = piece * getElementBytes(store.access.region.getType());
  Value source = load.access.storage;
  Value dest = store.access.storage;
  // Its offsets count the elements of the storage, not those of a view.
  bool isAsync = store.access.op->hasAttr(attr::async) && bytes >= bankBytes &&
                 getScope(source) == Scope::Global &&
                 getElementBytes(source.getType()) * piece == bytes;
  b.setLoc(withoutName(store.access.op->getLoc()));
  b.setInsertionPoint(chunk.getRoot());
  forEachLine(store, [&](IRMapping &line, Value) {
    b.when(buildCondition(store, line), [&] {
      Value inside = load.conditions == store.conditions
                         ? Value()
                         : buildCondition(load, line);
      for (int64_t element = 0; element < chunk.getWidth(store.loop);
           element += piece) {
        Value from = buildStart(load, element, inside, line);
        Value to = buildStart(store, element, {}, line);
        if (isAsync)
          AsyncCopyOp::create(b, source, from, dest,
                              b.resize(to, b.getI32Type()), bytes, inside);
        else
          write(read(load, piece, from, inside), dest, to);
      }
    });
  });
  rely(load, piece);
  rely(store, piece);
}

/// Takes an access to registers out of the branches that only guarded it.
static void dropGuards(Operation *op) {
  while (auto branch = dyn_cast<scf::IfOp>(op->getParentOp())) {
    bool isGuard =
        op->getNumResults() == 0
            ? !branch.elseBlock()
            : branch.getNumResults() == 1 &&
                  getZeroGuard(branch.getResult(0)) &&
                  branch.thenYield().getOperand(0) == op->getResult(0);
    if (!isGuard || !llvm::all_of(op->getOperands(), [&](Value operand) {
          return isDefinedOutside(operand, branch);
        }))
      return;
    op->moveBefore(branch);
    branch->replaceAllUsesWith(op->getResults());
  }
}

void Widener::stage(const ContiguousAccess &run) {
  const Access &access = run.access;
  int64_t length = chunk.getWidth(run.loop) / run.repeat;
  int64_t lines = chunk.countLines(run);
  b.setLoc(withoutName(access.op->getLoc()));
  b.setInsertionPoint(chunk.getRoot());
  Value registers = b.alloc(
      lines * length, getElementTypeOrSelf(access.region), Scope::Local,
      describe(access.storage, "tile") + (access.writes ? "_out" : "_in"));
  if (access.writes)
    b.setInsertionPointAfter(chunk.getRoot());
  forEachLine(run, [&](IRMapping &line, Value number) {
    Value condition = buildCondition(run, line);
    b.when(access.writes ? condition : Value(), [&] {
      for (int64_t element = 0; element < length; element += run.piece) {
        Value place = b.add(b.mul(number, b.number(length)), b.number(element));
        Value offset =
            buildStart(run, element, access.writes ? Value() : condition, line);
        if (!access.writes) {
          write(read(run, run.piece, offset, condition), registers, place);
          continue;
        }
        Value piece = ReadOp::create(b, getPieceType(run, run.piece), registers,
                                     place, Value(), /*aligned=*/true);
        if (access.isAtomic())
          UpdateOp::create(b, Combiner::Add, piece, access.storage, offset,
                           MemoryOrder::Relaxed, /*isUnsigned=*/false);
        else
          write(piece, access.storage, offset);
      }
    });
  });
  rely(run, run.piece);

  SmallVector<Value> counters = chunk.getCounters();
  b.setInsertionPointToStart(scf::ForOp(chunk.getLoops().back()).getBody());
  Value place = b.div(counters[run.loop], b.number(run.repeat));
  if (lines != 1)
    place = b.add(b.mul(counters[1 - run.loop], b.number(length)), place);
  access.getElement().getBufferMutable().set(registers);
  access.getElement().getIndicesMutable().assign(place);
  access.op->removeAttr(attr::async);
}

/// The load whose value, or zero where it does not happen, `store` writes.
static const ContiguousAccess *findSource(const ContiguousAccess &store,
                                          ArrayRef<ContiguousAccess> runs,
                                          Operation *root) {
  Value value = cast<StoreOp>(store.access.op).getValue();
  while (scf::IfOp branch =
             value.hasOneUse() ? getZeroGuard(value) : scf::IfOp())
    value = branch.thenYield().getOperand(0);
  const ContiguousAccess *load =
      llvm::find_if(runs, [&](const ContiguousAccess &run) {
        return run.access.op == value.getDefiningOp();
      });
  if (load == runs.end() || !value.hasOneUse() || load->loop != store.loop ||
      load->repeat != 1)
    return nullptr;
  // The write moves before the chunk, which nothing there may notice.
  SmallVector<Access> others = getAccesses(root);
  llvm::erase_if(others, [&](const Access &other) {
    return other.op == store.access.op ||
           (other.writes &&
            insideMutuallyExclusiveRegions(other.op, store.access.op));
  });
  return mayConflict(store.access, others) ? nullptr : load;
}

/// A staged atomic only leaves its operand in registers. Other ops stay.
static Operation *storeInstead(Operation *op) {
  auto atomic = dyn_cast<AccumulateOp>(op);
  if (!atomic)
    return op;
  KernelBuilder(op).store(atomic.getValue(), atomic.getBuffer(),
                          atomic.getIndices());
  Operation *store = op->getPrevNode();
  op->erase();
  return store;
}

void Widener::widen(ArrayRef<ContiguousAccess> runs) {
  SmallPtrSet<const ContiguousAccess *, 4> forwarded;
  SmallVector<std::pair<const ContiguousAccess *, const ContiguousAccess *>>
      copies;
  for (const ContiguousAccess &run : runs)
    if (const ContiguousAccess *load =
            isa<StoreOp>(run.access.op) ? findSource(run, runs, chunk.getRoot())
                                        : nullptr) {
      copies.emplace_back(load, &run);
      forwarded.insert_range(ArrayRef({load, &run}));
    }
  for (auto [load, store] : copies)
    forward(*load, *store);
  // Backwards: writes go directly after the chunk and so keep their order, and
  // an index is rebuilt before the load in it is staged.
  for (const ContiguousAccess &run : llvm::reverse(runs))
    if (!forwarded.contains(&run))
      stage(run);
  for (const ContiguousAccess &run : runs) {
    if (!forwarded.contains(&run))
      dropGuards(storeInstead(run.access.op));
    else if (run.access.writes)
      run.access.op->erase();
  }
  for (scf::ForOp loop : chunk.getLoops())
    loop->setAttr(attr::unroll, b.getUnitAttr());
}

/// The condition under which `runs` are aligned and straddle no edge. Notes in
/// `checked` the pieces for which it checks a tensor's strides.
static Value buildIsPlain(KernelBuilder &b, VectorLoop &chunk,
                          ArrayRef<ContiguousAccess> runs,
                          DenseMap<Value, int64_t> &checked) {
  Value isPlain;
  DenseSet<std::pair<Value, int>> tested;
  SmallVector<Value> counters = chunk.getCounters();
  for (const ContiguousAccess &run : runs) {
    Value buffer = run.access.region;
    checked[buffer] = std::max(checked[buffer], run.piece);
    for (auto [declared, stride] : llvm::zip(
             cast<MemRefType>(buffer.getType()).getStridesAndOffset().first,
             buildStrides(b, buffer)))
      if (ShapedType::isDynamic(declared) &&
          getTrailingZeros(b.materialize(stride)) < llvm::Log2_64(run.piece))
        isPlain = b.both(isPlain, b.equal(b.binary<arith::AndIOp>(
                                              stride, b.number(run.piece - 1)),
                                          b.number(0)));
    for (auto [edge, holds] : run.edges) {
      if (!tested.insert({edge, holds}).second)
        continue;
      IRMapping corner;
      for (auto [loop, counter] : llvm::enumerate(counters))
        corner.map(counter,
                   b.constant(counter.getType(),
                              chunk.failsFirstAtEnd({edge, holds}, loop)
                                  ? chunk.getWidth(loop) - 1
                                  : 0));
      Value outcome = recompute(b, edge, chunk.getRoot(), corner);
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

/// Which tensors start at a multiple of the widest access. Tiles always do.
enum class Aligned { All, None };

static SmallVector<ContiguousAccess, 0> findRuns(VectorLoop &chunk,
                                                 Aligned aligned) {
  SmallVector<ContiguousAccess, 0> runs = chunk.findRuns();
  if (aligned == Aligned::None)
    llvm::erase_if(runs, [](const ContiguousAccess &run) {
      return getScope(run.access.storage) == Scope::Global;
    });
  return runs;
}

static void widen(VectorLoop &chunk, ArrayRef<ContiguousAccess> runs,
                  Aligned aligned) {
  scf::ForOp root = chunk.getRoot();
  KernelBuilder b(root);
  DenseMap<Value, int64_t> checked;
  Value isPlain = buildIsPlain(b, chunk, runs, checked);
  if (!isPlain)
    return Widener(chunk).widen(runs);

  auto branch = scf::IfOp::create(b, b.named(isPlain, "is_whole"),
                                  /*withElseRegion=*/true);
  IRMapping mapping;
  b.setInsertionPointToStart(branch.thenBlock());
  auto copy = cast<scf::ForOp>(b.clone(*root, mapping));
  root->moveBefore(branch.elseYield());
  b.setInsertionPoint(copy);
  for (const ContiguousAccess &run : runs)
    for (auto [edge, holds] : run.edges)
      replaceAllUsesInRegionWith(mapping.lookupOrDefault(edge),
                                 b.boolean(holds), copy.getRegion());
  foldBranches(copy);

  VectorLoop plain(llvm::map_to_vector(chunk.getLoops(), [&](scf::ForOp loop) {
    return cast<scf::ForOp>(mapping.lookup(loop.getOperation()));
  }));
  SmallVector<ContiguousAccess, 0> plainRuns = findRuns(plain, aligned);
  llvm::erase_if(plainRuns, [&](const ContiguousAccess &run) {
    return !run.edges.empty() || run.piece > checked.lookup(run.access.region);
  });
  Widener(plain).widen(plainRuns);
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

static void widen(func::FuncOp program, Aligned aligned) {
  for (KernelOp kernel : collect<KernelOp>(program)) {
    WidthRemarks remarks(aligned == Aligned::All ? kernel : KernelOp());
    for (scf::ForOp loop : collect<scf::ForOp>(kernel)) {
      if (loop.getNumResults() != 0 || !VectorLoop::isShort(loop))
        continue;
      if (scf::ForOp outer = getOuter(loop)) {
        VectorLoop patch({outer, loop});
        SmallVector<ContiguousAccess, 0> runs = findRuns(patch, aligned);
        if (llvm::any_of(runs, [](const ContiguousAccess &run) {
              return run.loop == 0;
            })) {
          remarks.reportWide(patch, runs);
          widen(patch, runs, aligned);
          continue;
        }
      }
      VectorLoop chunk(loop);
      if (SmallVector<ContiguousAccess, 0> runs = findRuns(chunk, aligned);
          !runs.empty()) {
        remarks.reportWide(chunk, runs);
        widen(chunk, runs, aligned);
      }
    }
    remarks.reportNarrow();
    extractByteIndices(kernel);
    eraseDeadOps(kernel);
  }
}

namespace {

struct WidenAccessesPass : tile::impl::WidenAccessesBase<WidenAccessesPass> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation())) {
      OwningOpRef<func::FuncOp> twin = fallback ? program.clone() : nullptr;
      widen(program, Aligned::All);
      // The attributes differ if a wide access relies on a tensor's alignment.
      if (!twin || twin->getArgAttrsAttr() == program.getArgAttrsAttr())
        continue;
      addFallback(symbols, program, *twin);
      widen(twin.release(), Aligned::None);
    }
  }
};

} // namespace
