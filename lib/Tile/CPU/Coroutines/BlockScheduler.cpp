//===- BlockScheduler.cpp - Run blocks that wait for each other -----------===//
//
// A block that waits for another is a coroutine, whose frame is a *slot* of the
// scratch. Each call of the kernel's task is a *worker*: in each round it takes
// one more block from the grid, in order, and resumes every block that it
// holds. So a single core finishes any grid that fits its slots, and needs no
// threads.
//
// Workers share a *board*. Its epoch grows after each round with progress. A
// worker that has seen enough quiet rounds in one epoch posts that epoch. If
// all the running workers have posted the epoch and it still stands, none of
// them has written anything that another has yet to see, and the call fails.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/BlockScheduler.h"
#include "Coroutines/StateMachine.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;

/// Both are more than a GPU holds at once. Slots that no block reaches are
/// never touched, so they take only addresses.
constexpr int64_t mostSlots = 8192;
constexpr int64_t mostSlotBytes = int64_t{128} << 20;
/// A later worker leaves the grid to these, who stay until it is empty.
constexpr int64_t mostWorkers = 256;

/// The words of the board. Each worker's post follows them.
constexpr int64_t nextBlock = 0, epochWord = 1, workerCount = 2, firstPost = 3;
/// A post is one of these, or else one more than an epoch.
constexpr int64_t isAbsent = 0, isBusy = -1;

static Value read(KernelBuilder &b, Value cell) {
  return ReadOp::create(b, getValueType(cell.getType()), cell, b.i32(0));
}

static void write(KernelBuilder &b, OpFoldResult value, Value cell) {
  WriteOp::create(b, b.resize(value, getValueType(cell.getType())), cell,
                  b.i32(0));
}

static Value update(KernelBuilder &b, Combiner combiner, OpFoldResult value,
                    Value words, OpFoldResult word) {
  return UpdateOp::create(b, combiner,
                          b.resize(value, getValueType(words.getType())), words,
                          b.materialize(word), MemoryOrder::SeqCst, false);
}

static Value poll(KernelBuilder &b, Value words, OpFoldResult word) {
  return update(b, Combiner::Or, b.number(0), words, word);
}

static Value isSet(KernelBuilder &b, Value number) {
  return b.compare(KernelBuilder::Predicate::ne, number, b.number(0));
}

static Value allocateVariable(KernelBuilder &b, Type type, StringRef name) {
  Value variable =
      b.named(memref::AllocaOp::create(b, MemRefType::get({}, type)), name);
  write(b, b.number(0), variable);
  return variable;
}

namespace {

/// A boolean takes a byte.
struct FlatFrame : Frame {
  static Type getStored(Type type) {
    return getElementTypeOrSelf(type).isInteger(1)
               ? withElement(type, IntegerType::get(type.getContext(), 8))
               : type;
  }
  Value allocate(KernelBuilder &b, Type type, const Twine &name) override {
    auto vector = dyn_cast<VectorType>(type);
    return b.alloc(vector ? vector.getNumElements() : 1,
                   getElementTypeOrSelf(getStored(type)), Scope::Shared, name);
  }
  Value load(KernelBuilder &b, Type type, Value slot) override {
    Value value = ReadOp::create(b, getStored(type), slot, b.i32(0));
    return value.getType() == type ? value
                                   : arith::TruncIOp::create(b, type, value);
  }
  void store(KernelBuilder &b, Value value, Value slot) override {
    if (Type stored = getStored(value.getType()); stored != value.getType())
      value = arith::ExtUIOp::create(b, stored, value);
    WriteOp::create(b, value, slot, b.i32(0));
  }
};

} // namespace

BlockScheduler::BlockScheduler(KernelOp kernel) : kernel(kernel) {
  progress = getProgressFlag(kernel);
  Region old;
  Block &body = old.emplaceBlock();
  body.getOperations().splice(body.end(), kernel.getBody()->getOperations());
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  state = b.alloc({}, b.getI32Type(), Scope::Shared, "block_state");
  number = b.alloc({}, b.getI64Type(), Scope::Shared, "block_number");
  site = b.alloc({}, b.getI32Type(), Scope::Shared, "block_site");
  progress.getDefiningOp()->moveBefore(state.getDefiningOp());

  FlatFrame frame;
  Value next = buildResumption(
      b, &body, read(b, state), frame,
      [&](KernelBuilder &at, SuspendOp suspend) {
        write(at, at.number(static_cast<int64_t>(sites.size())), site);
        sites.emplace_back(suspend.getLoc(), suspend.getReason().value_or(""));
      });
  write(b, next, state);
}

int64_t BlockScheduler::countSlots(int64_t bytes) const {
  int64_t slots = std::clamp<int64_t>(mostSlotBytes / bytes, 1, mostSlots);
  int64_t blocks = 1;
  for (int64_t extent : KernelOp(kernel).getStaticExtents())
    blocks *= ShapedType::isDynamic(extent)
                  ? slots
                  : std::clamp<int64_t>(extent, 1, slots);
  return std::min(slots, blocks);
}

MemRefType BlockScheduler::getBoardType(Builder &b) {
  return MemRefType::get({firstPost + mostWorkers}, b.getI64Type());
}

Value BlockScheduler::allocateBoard(KernelBuilder &b) {
  MemRefType type = getBoardType(b);
  Value board = b.named(memref::AllocaOp::create(b, type), "board");
  b.loop(b.number(0), b.number(type.getNumElements()), "word",
         [&](Value word) { WriteOp::create(b, b.i64(0), board, word); });
  return board;
}

/// One round. The slots from `used` on hold nothing yet, whatever their bytes.
/// Returns how many are used afterwards.
Value BlockScheduler::visitSlots(KernelBuilder &b, const Worker &worker,
                                 Value used, Value moved, Value waitsAt) {
  Value hasTaken = allocateVariable(b, b.getI32Type(), "has_taken");
  Value stillUsed = allocateVariable(b, b.getI32Type(), "still_used");
  Value end = b.min(b.add(used, b.number(1)), b.number(worker.slots));
  b.loop(b.number(0), end, "slot", [&](Value slot) {
    IRMapping placed = worker.placeTiles(slot);
    for (Value *tile : {&state, &number, &progress, &site})
      *tile = placed.lookup(*tile);
    b.when(b.equal(slot, used), [&] { write(b, b.number(endState), state); });
    b.when(b.negate(isSet(b, b.either(read(b, state), read(b, hasTaken)))),
           [&] {
             write(b, b.number(1), hasTaken);
             Value block = update(b, Combiner::Add, b.number(1), worker.board,
                                  b.number(nextBlock));
             b.when(b.less(block, worker.blocks), [&] {
               write(b, block, number);
               write(b, b.number(startState), state);
               write(b, b.number(1), progress);
             });
           });
    b.when(isSet(b, read(b, state)), [&] {
      worker.runBlock(b.named(read(b, number), "block"));
      Value isLive = isSet(b, read(b, state));
      b.when(b.either(b.negate(isLive), isSet(b, read(b, progress))),
             [&] { write(b, b.number(1), moved); });
      write(b, b.number(0), progress);
      b.when(isLive, [&] {
        write(b, b.add(slot, b.number(1)), stillUsed);
        write(b, read(b, site), waitsAt);
      });
    });
  });
  return read(b, stillUsed);
}

void BlockScheduler::checkDeadlock(KernelBuilder &b, const Worker &worker,
                                   Value self, Value epoch, Value waitsAt) {
  Value post = b.add(epoch, b.number(1));
  update(b, Combiner::Exchange, post, worker.board, self);
  Value isAnyBusy = allocateVariable(b, b.getI32Type(), "is_any_busy");
  Value workers = b.min(poll(b, worker.board, b.number(workerCount)),
                        b.number(mostWorkers));
  b.loop(b.number(0), workers, "other", [&](Value other) {
    Value seen = poll(b, worker.board, b.add(other, b.number(firstPost)));
    b.when(b.both(isSet(b, seen), b.negate(b.equal(seen, post))),
           [&] { write(b, b.number(1), isAnyBusy); });
  });
  // A worker that has left since the round began has raised the epoch first.
  Value isStuck =
      b.both(b.negate(isSet(b, read(b, isAnyBusy))),
             b.equal(poll(b, worker.board, b.number(epochWord)), epoch));
  Value here = read(b, waitsAt);
  std::string cause = "no running block can go on";
  if (worker.slots < countSlots(1) || worker.slots == mostSlots)
    cause += "; a core runs at most " + std::to_string(worker.slots) +
             " of this kernel's blocks at once";
  for (auto [index, place] : llvm::enumerate(sites)) {
    KernelBuilder at(place.first, b);
    Value isHere = at.equal(here, at.number(static_cast<int64_t>(index)));
    AssertOp::create(at, at.negate(at.both(isStuck, isHere)),
                     describeDeadlock(place.first, place.second, cause));
  }
}

void BlockScheduler::buildWorker(KernelBuilder &b, const Worker &worker) {
  Value index = update(b, Combiner::Add, b.number(1), worker.board,
                       b.number(workerCount));
  b.when(b.less(index, b.number(mostWorkers)), [&] {
    Value self = b.named(b.add(index, b.number(firstPost)), "post");
    update(b, Combiner::Exchange, b.number(isBusy), worker.board, self);
    Value used = allocateVariable(b, b.getI32Type(), "used_slots");
    Value quiet = allocateVariable(b, b.getI64Type(), "quiet_rounds");
    Value lastEpoch = allocateVariable(b, b.getI64Type(), "last_epoch");
    Value waitsAt = allocateVariable(b, b.getI32Type(), "waits_at");

    auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
    b.createBlock(&loop.getBefore());
    Value epoch = b.named(poll(b, worker.board, b.number(epochWord)), "epoch");
    Value moved = allocateVariable(b, b.getI32Type(), "moved");
    write(b, visitSlots(b, worker, read(b, used), moved, waitsAt), used);
    Value hasMoved = isSet(b, read(b, moved));
    b.when(hasMoved, [&] {
      update(b, Combiner::Add, b.number(1), worker.board, b.number(epochWord));
    });
    Value isQuiet =
        b.both(b.negate(hasMoved), b.equal(epoch, read(b, lastEpoch)));
    Value rounds =
        b.select(isQuiet, b.add(read(b, quiet), b.number(1)), b.i64(0));
    write(b, rounds, quiet);
    write(b, epoch, lastEpoch);
    b.when(b.less(b.number(getPatience(sites.size())), rounds),
           [&] { checkDeadlock(b, worker, self, epoch, waitsAt); });
    // A block that has failed will never send its signals.
    scf::ConditionOp::create(
        b,
        b.both(b.either(hasMoved, isSet(b, read(b, used))),
               b.negate(isSet(b, poll(b, worker.failure, b.number(0))))),
        ValueRange());
    b.createBlock(&loop.getAfter());
    scf::YieldOp::create(b);
    b.setInsertionPointAfter(loop);
    update(b, Combiner::Exchange, b.number(isAbsent), worker.board, self);
  });
}
