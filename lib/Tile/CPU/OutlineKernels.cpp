//===- OutlineKernels.cpp - Make each kernel a function -------------------===//
//
// `add_kernel` computes the grid and hands `add_blocks` to
// `tile_machine.launch`, which calls it on ranges of blocks. A short lone block
// that needs no scratch runs directly in `add_kernel`.
//
// A block whose assert fails records the assert's number, from 1, and stops.
// That number is the kernel's status, and the program has the messages.
//
// If blocks wait for each other, `add_blocks` ignores its range, and is a
// worker as Coroutines/BlockScheduler.cpp describes.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/BlockScheduler.h"
#include "Machine.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Outline.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "Vectorize/LaneCost.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OUTLINECPUKERNELS
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Tiles this small may end up in registers, so they go on the stack.
constexpr int64_t maxStackTile = 1024;
constexpr int64_t maxStack = 32 * 1024;
/// Only a launch can be interrupted, so a longer block goes through one.
constexpr int64_t maxLoneCost = 1 << 24;

namespace {

class Outliner {
public:
  Outliner(KernelOp kernel, unsigned number, SymbolTable &symbols)
      : kernel(kernel), program(kernel->getParentOfType<func::FuncOp>()),
        number(number), symbols(symbols), b(kernel) {}

  void run();

private:
  void placeTiles();
  func::FuncOp addFunction(StringRef suffix, ArrayRef<Value> parameters,
                           ArrayRef<Type> extra, ArrayRef<Type> results,
                           IRMapping &mapping);
  SmallVector<OpFoldResult> getGrid(IRMapping &mapping);
  func::FuncOp buildBlocks(ArrayRef<Value> parameters);
  IRMapping viewScratch(Value scratch, Value start);
  void fenceStreams(func::FuncOp function);
  void recordFailures(Value failure);
  Value launch(func::FuncOp blocks, ValueRange arguments, Value count,
               int64_t cost);
  void checkStatus(Value status);

  KernelOp kernel;
  func::FuncOp program;
  unsigned number;
  SymbolTable &symbols;
  KernelBuilder b;
  SmallVector<std::pair<AllocOp, int64_t>> scratchTiles;
  int64_t scratchBytes = 0;
  SmallVector<AssertOp> asserts = collect<AssertOp>(kernel);
  /// Present if blocks wait for each other. Each then has `scratchBytes` to
  /// itself, in one of `slots` places.
  std::optional<BlockScheduler> scheduler;
  int64_t slots = 1;
};

} // namespace

void Outliner::placeTiles() {
  int64_t stackBytes = 0;
  for (AllocOp alloc : collect<AllocOp>(kernel)) {
    int64_t bytes = getTileBytes(alloc);
    bool outlastsCall = scheduler && alloc->getParentOp() == kernel;
    if (!outlastsCall && bytes > 0 && bytes <= maxStackTile &&
        stackBytes + bytes <= maxStack) {
      stackBytes += bytes;
      allocateOnStack(alloc,
                      std::min<int64_t>(cacheLine, llvm::PowerOf2Ceil(bytes)));
      continue;
    }
    scratchTiles.emplace_back(alloc, scratchBytes);
    // The spare line keeps equal tiles from falling in the same cache sets.
    scratchBytes += llvm::alignTo(bytes, cacheLine) + cacheLine;
  }
}

func::FuncOp Outliner::addFunction(StringRef suffix, ArrayRef<Value> parameters,
                                   ArrayRef<Type> extra, ArrayRef<Type> results,
                                   IRMapping &mapping) {
  SmallVector<Type> types(ValueRange(parameters).getTypes());
  llvm::append_range(types, extra);
  auto function =
      func::FuncOp::create(b.getLoc(), getKernelName(program, suffix, number),
                           b.getFunctionType(types, results));
  symbols.insert(function, program->getIterator());
  b.setInsertionPointToStart(function.addEntryBlock());
  mapping = adoptParameters(function, kernel, parameters);
  return function;
}

/// The extents, slowest first.
SmallVector<OpFoldResult> Outliner::getGrid(IRMapping &mapping) {
  SmallVector<OpFoldResult> grid = kernel.getExtents();
  for (OpFoldResult &extent : grid)
    if (auto value = dyn_cast<Value>(extent))
      extent = recompute(b, value, program, mapping);
  std::reverse(grid.begin(), grid.end());
  return grid;
}

void Outliner::fenceStreams(func::FuncOp function) {
  if (llvm::any_of(collect<WriteOp>(function),
                   [](WriteOp write) { return write.getStreaming(); }))
    FenceOp::create(b);
}

static Value countBlocks(KernelBuilder &b, ArrayRef<OpFoldResult> grid) {
  Value count = b.i64(1);
  for (OpFoldResult extent : grid)
    count = b.mul(count, b.max(extent, b.number(0)));
  return count;
}

static MemRefType getFailureType(KernelBuilder &b) {
  return MemRefType::get({1}, b.getI32Type());
}

void Outliner::recordFailures(Value failure) {
  for (auto [index, check] : llvm::enumerate(asserts)) {
    KernelBuilder at(check);
    Value number = at.i32(static_cast<int64_t>(index) + 1);
    at.when(at.negate(check.getCondition()), [&] {
      UpdateOp::create(at, Combiner::Exchange, number, failure, at.i32(0),
                       MemoryOrder::Relaxed, false);
    });
  }
}

Value Outliner::launch(func::FuncOp blocks, ValueRange arguments, Value count,
                       int64_t cost) {
  if (asserts.empty())
    return LaunchOp::create(b, blocks.getName(), count, arguments, scratchBytes,
                            cost);
  Value failure =
      b.named(memref::AllocaOp::create(b, getFailureType(b)), "failure");
  WriteOp::create(b, b.i32(0), failure, b.i32(0));
  SmallVector<Value> all(arguments);
  all.push_back(failure);
  if (scheduler)
    all.push_back(BlockScheduler::allocateBoard(b));
  Value status = LaunchOp::create(b, blocks.getName(), count, all,
                                  scratchBytes * slots, cost);
  return b.either(
      status, ReadOp::create(b, b.getI32Type(), failure, b.i32(0)).getResult());
}

void Outliner::checkStatus(Value status) {
  for (auto [index, check] : llvm::enumerate(asserts)) {
    Value failed = b.equal(status, b.i32(static_cast<int64_t>(index) + 1));
    RequireOp::create(b, b.negate(failed),
                      b.getStringAttr(escapeFormat(check.getMessage())),
                      ValueRange());
  }
  requireSuccess(b, status);
}

/// Puts the large tiles in `scratch`, from the byte `start` on if there is one.
IRMapping Outliner::viewScratch(Value scratch, Value start) {
  IRMapping views;
  for (auto [alloc, offset] : scratchTiles) {
    MemRefType type = MemRefType::Builder(alloc.getType()).setMemorySpace({});
    Value shift =
        start ? arith::IndexCastOp::create(b, b.getIndexType(),
                                           b.add(start, b.number(offset)))
              : arith::ConstantIndexOp::create(b, offset).getResult();
    Value view = memref::ViewOp::create(b, alloc.getLoc(), type, scratch, shift,
                                        ValueRange());
    views.map(alloc.getResult(), view);
    alloc.getResult().replaceAllUsesWith(view);
    alloc.erase();
  }
  return views;
}

func::FuncOp Outliner::buildBlocks(ArrayRef<Value> parameters) {
  SmallVector<std::pair<StringRef, Type>> extra;
  bool mayFail = !asserts.empty() || scheduler;
  if (mayFail)
    extra.emplace_back("failure", getFailureType(b));
  if (scheduler)
    extra.emplace_back("board", BlockScheduler::getBoardType(b));
  size_t written = extra.size();
  extra.append({{"first", b.getI64Type()}, {"last", b.getI64Type()}});
  if (scratchBytes != 0)
    extra.emplace_back("scratch",
                       MemRefType::get({ShapedType::kDynamic}, b.getI8Type()));
  IRMapping mapping;
  func::FuncOp function =
      addFunction("_blocks", parameters,
                  llvm::to_vector(llvm::make_second_range(extra)), {}, mapping);
  function.setPrivate();
  llvm::StringMap<Value> arguments;
  for (auto [index, name] : llvm::enumerate(llvm::make_first_range(extra))) {
    unsigned position = parameters.size() + index;
    arguments[name] = function.getArgument(position);
    function.setArgAttr(position, attr::name, b.getStringAttr(name));
    if (index < written)
      function.setArgAttr(position, attr::written, b.getUnitAttr());
    if (name == "scratch")
      function.setArgAttr(position, attr::noalias, b.getUnitAttr());
  }

  if (!scheduler)
    viewScratch(arguments["scratch"], {});
  SmallVector<OpFoldResult> grid = getGrid(mapping);
  auto runBlock = [&](Value block) {
    for (auto [index, value] : llvm::zip(llvm::reverse(kernel.getCoordinates()),
                                         b.delinearize(block, grid)))
      index.replaceAllUsesWith(
          b.named(b.resize(value, index.getType()), getName(index)));
    moveKernelBody(b, kernel, mapping);
  };
  if (scheduler) {
    auto viewSlot = [&](Value slot) {
      return viewScratch(arguments["scratch"],
                         b.mul(slot, b.i64(scratchBytes)));
    };
    scheduler->buildWorker(b,
                           {arguments["board"], arguments["failure"],
                            countBlocks(b, grid), slots, viewSlot, runBlock});
    asserts = collect<AssertOp>(function);
  } else {
    b.loop(arguments["first"], arguments["last"], "block", runBlock);
  }
  if (mayFail)
    recordFailures(arguments["failure"]);
  fenceStreams(function);
  func::ReturnOp::create(b);
  return function;
}

void Outliner::run() {
  int64_t cost = estimateCost(kernel.getBody());
  if (contains(kernel, llvm::IsaPred<SuspendOp>))
    scheduler.emplace(kernel);
  placeTiles();
  if (scheduler)
    slots = scheduler->countSlots(scratchBytes);
  bool isUnbounded = mayOutrunEstimate(kernel);
  SmallVector<Value> needed = getCaptures(kernel);
  llvm::append_range(needed, kernel.getDynamicExtents());
  SmallVector<Value> parameters = getParametersBehind(needed);

  bool isLone = scratchBytes == 0 && asserts.empty() && !isUnbounded &&
                cost < maxLoneCost &&
                llvm::all_of(
                    kernel.getStaticExtents(),
                    [](int64_t extent) { return extent == 1; });
  IRMapping mapping;
  func::FuncOp entry =
      addFunction("_kernel", parameters, {}, b.getI32Type(), mapping);
  if (isLone) {
    for (Value index : kernel.getCoordinates())
      index.replaceAllUsesWith(b.constant(index.getType(), 0));
    moveKernelBody(b, kernel, mapping);
    fenceStreams(entry);
    func::ReturnOp::create(b, b.i32(0));
  } else {
    func::FuncOp blocks = buildBlocks(parameters);
    blocks->moveBefore(entry);
    b.setInsertionPointToStart(&entry.front());
    Value count = countBlocks(b, getGrid(mapping));
    func::ReturnOp::create(
        b, launch(blocks, entry.getArguments(), count,
                  isUnbounded ? -std::max<int64_t>(cost, 1) : cost));
  }

  b.setInsertionPoint(kernel);
  checkStatus(func::CallOp::create(b, entry, parameters).getResult(0));
  kernel.erase();
}

/// Reports an instruction of a GPU.
static bool isForGPU(Operation *op) {
  if (op->getName().getDialectNamespace() != "tile_nvidia")
    return false;
  op->emitOpError("cannot run on a CPU");
  return true;
}

namespace {

struct OutlineCPUKernelsPass
    : tile::impl::OutlineCPUKernelsBase<OutlineCPUKernelsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation())) {
      if (contains(program, isForGPU) ||
          failed(beginOutlining(program, llvm::IsaPred<AllocOp>)))
        return signalPassFailure();
      for (auto [number, kernel] :
           llvm::enumerate(collect<KernelOp>(program))) {
        if (failed(requireResumable(kernel)))
          return signalPassFailure();
        Outliner(kernel, number, symbols).run();
      }
    }
  }
};

} // namespace
