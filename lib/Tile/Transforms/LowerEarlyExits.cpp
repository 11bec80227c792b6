//===- LowerEarlyExits.cpp - Turn tile.leave into conditions --------------===//
//
// Before:                          After:
//   tile.block %done {               going = true
//     for i {                        while (going && i < n) {
//       if (found) leave %done         if (found) going = false
//       work                           if (going) work
//
// `if (c) leave` directly in its block needs no flag: the rest moves into the
// other arm. A loop that may be left is no longer pipelined.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWEREARLYEXITS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static size_t countExits(Operation *root, Value label) {
  return llvm::count_if(collect<LeaveOp>(root), [&](LeaveOp leave) {
    return leave.getLabel() == label;
  });
}

/// Moves the ops after `op`, but not a terminator, to the start of `dest`.
static void moveRest(Operation *op, Block *dest) {
  Block *block = op->getBlock();
  auto end = block->back().hasTrait<OpTrait::IsTerminator>()
                 ? std::prev(block->end())
                 : block->end();
  dest->getOperations().splice(dest->begin(), block->getOperations(),
                               std::next(op->getIterator()), end);
}

/// Handles an `if` with no `else` that stands directly in the block and ends by
/// leaving it. Returns the block that now holds the rest, or null.
static Block *foldIntoElse(Operation *op, Value label) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || branch.elseBlock())
    return nullptr;
  auto leave = dyn_cast_if_present<LeaveOp>(branch.thenYield()->getPrevNode());
  if (!leave || leave.getLabel() != label || countExits(branch, label) != 1)
    return nullptr;
  leave.erase();
  OpBuilder b(op);
  scf::IfOp::ensureTerminator(branch.getElseRegion(), b, op->getLoc());
  moveRest(op, branch.elseBlock());
  return branch.elseBlock();
}

namespace {

class BlockLowering {
public:
  explicit BlockLowering(BlockOp op)
      : op(op), label(op.getBody()->getArgument(0)) {}

  void run() {
    lower(op.getBody(), /*isTail=*/true);
    for (Operation *leave : llvm::to_vector(label.getUsers())) {
      KernelBuilder b(leave);
      b.store(b.boolean(false), getGoing());
      leave->erase();
    }
    KernelBuilder(op).take(op.getBody());
    op.erase();
  }

private:
  /// The flag that is true until the block is left.
  Value getGoing() {
    if (!going) {
      KernelBuilder b(op);
      going = b.alloc({}, b.getI1Type(), Scope::Local, "going");
      b.store(b.boolean(true), going);
    }
    return going;
  }

  /// `isTail` says that the end of `block` is the end of the `tile.block`.
  void lower(Block *block, bool isTail) {
    auto first = llvm::find_if(*block, [&](Operation &inner) {
      return countExits(&inner, label) != 0;
    });
    if (first == block->end())
      return;
    if (Block *rest = isTail ? foldIntoElse(&*first, label) : nullptr)
      return lower(rest, true);

    Operation *leaving = &*first;
    if (Operation *next = leaving->getNextNode();
        next && !next->hasTrait<OpTrait::IsTerminator>()) {
      KernelBuilder b(leaving);
      b.setInsertionPointAfter(leaving);
      auto rest = scf::IfOp::create(b, b.load(getGoing()), false);
      moveRest(rest, rest.thenBlock());
      lower(rest.thenBlock(), isTail);
    }
    if (auto loop = dyn_cast<scf::ForOp>(leaving))
      leaving = rewriteAsWhile(loop);
    if (auto loop = dyn_cast<scf::WhileOp>(leaving))
      stopOnceLeft(loop);
    for (Region &region : leaving->getRegions())
      for (Block &inner : region)
        lower(&inner, false);
  }

  /// The loop's own condition may have effects, so it is skipped too.
  void stopOnceLeft(scf::WhileOp loop) {
    scf::ConditionOp exit = loop.getConditionOp();
    Block *test = loop.getBeforeBody();
    KernelBuilder b(loop);
    b.setInsertionPointToStart(test);
    auto branch = scf::IfOp::create(b, b.getI1Type(), b.load(getGoing()), true);
    moveRest(branch, branch.thenBlock());
    b.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(b, exit.getCondition());
    b.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(b, b.boolean(false));
    exit.getConditionMutable().assign(branch.getResult(0));
  }

  BlockOp op;
  Value label;
  Value going;
};

struct LowerEarlyExitsPass
    : tile::impl::LowerEarlyExitsBase<LowerEarlyExitsPass> {
  void runOnOperation() override {
    for (PipelinedOp loop : collect<PipelinedOp>(getOperation()))
      if (contains(loop, llvm::IsaPred<LeaveOp>))
        serialize(loop);
    for (BlockOp block : collect<BlockOp>(getOperation()))
      BlockLowering(block).run();
  }
};

} // namespace
