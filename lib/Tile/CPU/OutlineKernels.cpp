//===- OutlineKernels.cpp - Make each kernel a function -------------------===//
//
// `add_kernel` computes the grid and hands `add_blocks` to
// `tile_machine.launch`, which calls it on ranges of blocks. A short lone block
// that needs no scratch runs directly in `add_kernel`.
//
// A block whose assert fails records the assert's number, from 1, and stops.
// That number is the kernel's status, and the program has the messages.
//
//===----------------------------------------------------------------------===//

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
};

} // namespace

void Outliner::placeTiles() {
  int64_t stackBytes = 0;
  for (AllocOp alloc : collect<AllocOp>(kernel)) {
    int64_t bytes = getTileBytes(alloc);
    if (bytes > 0 && bytes <= maxStackTile && stackBytes + bytes <= maxStack) {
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
  Value status =
      LaunchOp::create(b, blocks.getName(), count, all, scratchBytes, cost);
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

func::FuncOp Outliner::buildBlocks(ArrayRef<Value> parameters) {
  SmallVector<Type> extra(2, b.getI64Type());
  size_t firstExtra = parameters.size() + !asserts.empty();
  if (!asserts.empty())
    extra.insert(extra.begin(), getFailureType(b));
  if (scratchBytes != 0)
    extra.push_back(MemRefType::get({ShapedType::kDynamic}, b.getI8Type()));
  IRMapping mapping;
  func::FuncOp function =
      addFunction("_blocks", parameters, extra, {}, mapping);
  function.setPrivate();
  if (!asserts.empty()) {
    function.setArgAttr(parameters.size(), attr::name,
                        b.getStringAttr("failure"));
    function.setArgAttr(parameters.size(), attr::written, b.getUnitAttr());
  }
  auto getExtra = [&](unsigned index, StringRef name) -> Value {
    function.setArgAttr(firstExtra + index, attr::name, b.getStringAttr(name));
    return function.getArgument(firstExtra + index);
  };

  if (scratchBytes != 0)
    function.setArgAttr(function.getNumArguments() - 1, attr::noalias,
                        b.getUnitAttr());
  for (auto [alloc, offset] : scratchTiles) {
    MemRefType type = MemRefType::Builder(alloc.getType()).setMemorySpace({});
    alloc.getResult().replaceAllUsesWith(memref::ViewOp::create(
        b, alloc.getLoc(), type, getExtra(2, "scratch"),
        arith::ConstantIndexOp::create(b, offset), ValueRange()));
    alloc.erase();
  }

  SmallVector<OpFoldResult> grid = getGrid(mapping);
  b.loop(getExtra(0, "first"), getExtra(1, "last"), "block", [&](Value block) {
    for (auto [index, value] : llvm::zip(llvm::reverse(kernel.getCoordinates()),
                                         b.delinearize(block, grid)))
      index.replaceAllUsesWith(
          b.named(b.resize(value, index.getType()), getName(index)));
    moveKernelBody(b, kernel, mapping);
  });
  if (!asserts.empty())
    recordFailures(function.getArgument(parameters.size()));
  fenceStreams(function);
  func::ReturnOp::create(b);
  return function;
}

void Outliner::run() {
  placeTiles();
  int64_t cost = estimateCost(kernel.getBody());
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
    Value count = b.i64(1);
    for (OpFoldResult extent : getGrid(mapping))
      count = b.mul(count, b.max(extent, b.number(0)));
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
      for (auto [number, kernel] : llvm::enumerate(collect<KernelOp>(program)))
        Outliner(kernel, number, symbols).run();
    }
  }
};

} // namespace
