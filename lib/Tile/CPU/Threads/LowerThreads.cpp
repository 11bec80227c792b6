//===- LowerThreads.cpp - Run per-thread code in loops over threads -------===//
//
// Before:                        After:
//   %t = tile.thread_id 0          tile.parallel (%t) in (128)
//   tile.store %x, %s[%t]            tile.store %x, %s[%t]
//   tile.barrier                   tile.parallel (%t) in (128)
//   %y = tile.load %s[%t ^ 1]        %y = tile.load %s[%t ^ 1]
//
// Runs after barriers are inserted, so the threads of one loop are independent.
// A value that crosses from one loop to another is computed again if that is
// cheap, and otherwise kept in an array with one element for each thread.
//
// All of the kernel's threads go through its statements together. Those that
// must not are already split among coroutines, and the kernel's threads are
// then those of one coroutine.
//
//===----------------------------------------------------------------------===//

#include "Threads/ThreadPreparation.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERTHREADS
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

class ThreadLowering {
public:
  ThreadLowering(KernelOp kernel, Value self)
      : kernel(kernel), self(self), threads(kernel.getThreadCount()),
        uniformity(kernel) {}

  void run();

private:
  /// `mask` has a non-zero element for each thread that runs `block`, and at
  /// least one. Null means all of them.
  void lower(Block *block, Value mask);
  void lowerBranch(scf::IfOp branch, Value mask,
                   SmallVector<Operation *> &open);
  void lowerWhile(scf::WhileOp loop, Value mask);
  void runAsLeader(Operation *op, Value mask);
  /// Puts the `open` ops in a loop over threads, at the insertion point.
  void close(KernelBuilder &b, SmallVector<Operation *> &open, Value mask);

  Value allocMask(KernelBuilder &b, const Twine &name,
                  function_ref<Value(Value)> init);
  Value reduce(KernelBuilder &b, Combiner combiner,
               function_ref<Value(Value)> term);
  Value isAnySet(KernelBuilder &b, Value mask);

  /// The block around `op` that one thread at a time runs.
  Block *getSection(Operation *op);
  Value provide(Value value, Block *section);
  void expandLocal(AllocOp alloc);

  KernelOp kernel;
  Value self;
  int64_t threads;
  Uniformity uniformity;
  /// The thread that runs each section.
  DenseMap<Block *, Value> sections;
  DenseMap<std::pair<Value, Block *>, Value> provided;
  DenseMap<Value, Value> spills;
};

} // namespace

//===----------------------------------------------------------------------===//
// Splitting into sections
//===----------------------------------------------------------------------===//

Value ThreadLowering::allocMask(KernelBuilder &b, const Twine &name,
                                function_ref<Value(Value)> init) {
  Value mask = b.alloc(threads, b.getI32Type(), Scope::Shared, name);
  b.parallel(b.number(threads), [&](ValueRange thread) {
    b.store(init(thread[0]), mask, thread);
  });
  return mask;
}

Value ThreadLowering::reduce(KernelBuilder &b, Combiner combiner,
                             function_ref<Value(Value)> term) {
  Value result = b.alloc({}, b.getI32Type(), Scope::Shared, "vote");
  b.store(b.identity(combiner, b.getI32Type()), result);
  b.parallel(b.number(threads), [&](ValueRange thread) {
    b.accumulate(combiner, term(thread[0]), result);
  });
  return b.load(result);
}

Value ThreadLowering::isAnySet(KernelBuilder &b, Value mask) {
  return b.less(b.number(0), reduce(b, Combiner::Or, [&](Value thread) {
                  return b.load(mask, thread);
                }));
}

void ThreadLowering::close(KernelBuilder &b, SmallVector<Operation *> &open,
                           Value mask) {
  if (open.empty())
    return;
  b.setLoc(withoutName(open.front()->getLoc()));
  b.parallel(b.number(threads), [&](ValueRange coordinates) {
    Value thread = coordinates[0];
    thread.setLoc(withName(b.getLoc(), "thread"));
    b.when(mask ? b.less(b.number(0), b.load(mask, thread)) : Value(), [&] {
      sections[b.getInsertionBlock()] = thread;
      for (Operation *op : open)
        op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    });
  });
  open.clear();
}

/// A collective op that reads per-thread values is done by one thread alone.
void ThreadLowering::runAsLeader(Operation *op, Value mask) {
  KernelBuilder b(op);
  Value leader = !mask ? b.i32(0) : reduce(b, Combiner::Min, [&](Value thread) {
    return b.select(b.less(b.number(0), b.load(mask, thread)), thread,
                    b.i32(threads));
  });
  b.when(b.boolean(true), [&] {
    sections[b.getInsertionBlock()] = leader;
    op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  });
}

void ThreadLowering::lowerBranch(scf::IfOp branch, Value mask,
                                 SmallVector<Operation *> &open) {
  KernelBuilder b(branch);
  SmallVector<std::pair<Block *, Value>> arms;
  for (Region &arm : branch->getRegions()) {
    if (arm.empty() || arm.front().without_terminator().empty())
      continue;
    bool isThen = arm.getRegionNumber() == 0;
    Value taken = allocMask(b, isThen ? "taken" : "not_taken",
                            [&](Value) { return b.i32(0); });
    Value vote = b.select(branch.getCondition(), b.i32(isThen), b.i32(!isThen));
    open.push_back(vote.getDefiningOp());
    open.push_back(StoreOp::create(b, vote, taken, self));
    arms.emplace_back(&arm.front(), taken);
  }
  close(b, open, mask);
  for (auto [arm, taken] : arms) {
    auto once = scf::IfOp::create(b, isAnySet(b, taken), false);
    KernelBuilder(once.thenYield()).take(arm);
    lower(once.thenBlock(), taken);
  }
  branch.erase();
}

void ThreadLowering::lowerWhile(scf::WhileOp loop, Value mask) {
  KernelBuilder b(loop);
  Value looping = allocMask(b, "looping", [&](Value thread) {
    return mask ? b.load(mask, thread) : b.i32(1);
  });
  scf::ConditionOp exit = loop.getConditionOp();
  b.setInsertionPoint(exit);
  b.store(arith::ExtUIOp::create(b, b.getI32Type(), exit.getCondition()),
          looping, self);
  lower(loop.getBeforeBody(), looping);
  exit.getConditionMutable().assign(isAnySet(b, looping));
  lower(loop.getAfterBody(), looping);
}

void ThreadLowering::lower(Block *block, Value mask) {
  SmallVector<Operation *> open;
  SmallVector<Access> openAccesses;
  KernelBuilder b(block->getParentOp());
  b.setInsertionPointToEnd(block);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
    b.setInsertionPoint(op);
    if (op->hasTrait<OpTrait::IsTerminator>())
      break;
    b.setInsertionPointAfter(op);
    bool isPerThread = !isa<ViewOp>(op) && uniformity.containsPerThread(op);
    bool isLockstep = isa<CoroutinesOp>(op) || needsLockstep(uniformity, op);
    SmallVector<Access> accesses = getAccesses(op);
    if (isPerThread && !isLockstep) {
      open.push_back(op);
      llvm::append_range(openAccesses, accesses);
      continue;
    }
    // The open ops may pass one that runs once and changes nothing.
    if (!isLockstep && !mayConflict(accesses, openAccesses) &&
        llvm::none_of(accesses, [](const Access &use) { return use.writes; }))
      continue;

    openAccesses.clear();
    auto branch = dyn_cast<scf::IfOp>(op);
    if (branch && uniformity.isVarying(branch.getCondition())) {
      lowerBranch(branch, mask, open);
      continue;
    }
    KernelBuilder before(op);
    close(before, open, mask);
    auto loop = dyn_cast<scf::WhileOp>(op);
    if (!isPerThread)
      continue;
    if (op->hasTrait<Collective>())
      runAsLeader(op, mask);
    else if (loop && uniformity.isVarying(loop.getConditionOp().getCondition()))
      lowerWhile(loop, mask);
    else
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          lower(&inner, mask);
  }
  close(b, open, mask);
}

//===----------------------------------------------------------------------===//
// Values and tiles that cross sections
//===----------------------------------------------------------------------===//

Block *ThreadLowering::getSection(Operation *op) {
  for (; op != kernel && op->getBlock(); op = op->getParentOp())
    if (sections.contains(op->getBlock()))
      return op->getBlock();
  return nullptr;
}

/// The value that `section`'s thread has for `value`.
Value ThreadLowering::provide(Value value, Block *section) {
  Operation *op = value.getDefiningOp();
  Block *home = op ? getSection(op) : nullptr;
  if (!home || (home == section && !isa<ThreadIdOp>(op)))
    return value;
  if (Value known = provided.lookup({value, section}))
    return known;

  Value thread = sections.at(section);
  KernelBuilder b(op);
  b.setInsertionPointToStart(section);
  Value result;
  if (auto id = dyn_cast<ThreadIdOp>(op)) {
    result = buildThreadIndex(b, id, thread);
  } else if (isPlainComputation(op) && !isa<FloatType>(value.getType())) {
    IRMapping operands;
    for (Value operand : op->getOperands()) {
      // Its thread indices may already have become its own section's thread.
      Value local =
          operand == sections.at(home) ? thread : provide(operand, section);
      operands.map(operand, local);
      Operation *source = local.getDefiningOp();
      if (source && source->getBlock() == section &&
          !source->isBeforeInBlock(&*b.getInsertionPoint()))
        b.setInsertionPointAfter(source);
    }
    result = b.clone(*op, operands)
                 ->getResult(cast<OpResult>(value).getResultNumber());
  } else {
    Value &spill = spills[value];
    if (!spill) {
      KernelBuilder saver(op);
      // Each coroutine has its own threads, and so its own array.
      auto coroutines = op->getParentOfType<CoroutinesOp>();
      saver.setInsertionPointToStart(coroutines ? coroutines.getBody()
                                                : kernel.getBody());
      StringRef name = getName(value);
      spill = saver.alloc(threads, value.getType(), Scope::Shared,
                          name.empty() ? "saved" : name);
      saver.setInsertionPointAfter(op);
      saver.store(value, spill, sections.at(home));
    }
    result = b.load(spill, thread);
  }
  return provided[{value, section}] = result;
}

/// Gives each thread its own copy of a local tile.
void ThreadLowering::expandLocal(AllocOp alloc) {
  SmallVector<Value> buffers{alloc};
  SmallVector<AccessOpInterface> accesses;
  for (size_t next = 0; next < buffers.size(); ++next)
    for (Operation *user : buffers[next].getUsers()) {
      if (auto view = dyn_cast<ViewOp>(user))
        buffers.push_back(view);
      else
        accesses.push_back(cast<AccessOpInterface>(user));
    }
  if (accesses.empty())
    return;

  // What one loop over threads alone uses is private to its iterations.
  Block *section = getSection(accesses.front());
  Operation *loop = alloc->getBlock()->findAncestorOpInBlock(*accesses.front());
  if (buffers.size() == 1 && isa<ParallelOp>(loop) &&
      llvm::all_of(accesses, [&](Operation *access) {
        return getSection(access) == section;
      }))
    return alloc->moveBefore(section, section->begin());

  // Threads lie side by side for SIMD, unless a view needs each one's bytes
  // together.
  bool threadsFirst = buffers.size() > 1;
  for (Value buffer : buffers) {
    auto type = cast<MemRefType>(buffer.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape.insert(threadsFirst ? shape.begin() : shape.end(), threads);
    buffer.setType(getTileType(shape, type.getElementType(), Scope::Shared));
  }
  for (AccessOpInterface access : accesses) {
    SmallVector<Value> indices(access.getIndices());
    indices.insert(threadsFirst ? indices.begin() : indices.end(),
                   sections.at(getSection(access)));
    access.getIndicesMutable().assign(indices);
  }
}

void ThreadLowering::run() {
  SmallVector<AllocOp> locals;
  kernel.walk([&](AllocOp alloc) {
    if (uniformity.isVarying(alloc))
      locals.push_back(alloc);
  });
  lower(kernel.getBody(), nullptr);

  for (Operation *op : collect<Operation *>(kernel))
    if (Block *section = getSection(op))
      for (OpOperand &operand : op->getOpOperands())
        operand.set(provide(operand.get(), section));
  for (AllocOp alloc : locals)
    if (!getSection(alloc))
      expandLocal(alloc);
}

namespace {

struct LowerThreadsPass : tile::impl::LowerThreadsBase<LowerThreadsPass> {
  static LogicalResult lowerKernel(KernelOp kernel) {
    if (Uniformity(kernel).containsPerThread(kernel)) {
      if (failed(requireExpanded(kernel)) ||
          failed(requireIndexed(kernel, /*allowSuspensions=*/true)))
        return failure();
      if (!contains(kernel, llvm::IsaPred<CoroutinesOp>) &&
          !Signals(kernel).empty())
        return kernel.emitOpError("needs --tile-cpu-form-coroutines first");
      ThreadLowering(kernel, prepareThreads(kernel)).run();
    }
    for (BarrierOp barrier : collect<BarrierOp>(kernel))
      barrier.erase();
    eraseDeadOps(kernel);
    return success();
  }

  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerKernel(kernel)))
        return signalPassFailure();
  }
};

} // namespace
