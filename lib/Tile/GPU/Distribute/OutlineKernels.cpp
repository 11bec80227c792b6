//===- OutlineKernels.cpp - Make each kernel a gpu.func -------------------===//
//
// Before:
//   func.func @add(%X) { tile.kernel (%bx) in (12) threads(64) { work } }
// After:
//   gpu.module @kernels { gpu.func @add_kernel(%X) kernel { work } }
//   func.func @add(%X, %context) -> i32 attributes {tile.host} {
//     tile_machine.launch_gpu @kernels::@add_kernel(%X) on %context ...
//
// A kernel's tensor maps become its last parameters, which the host describes.
// The blocks of a cluster are neighbours along x.
//
// Runs after --tile-gpu-allocate-shared, --tile-gpu-distribute and
// --tile-flatten-accesses.
//
//===----------------------------------------------------------------------===//

#include "Distribute/OrderBlocks.h"
#include "Memory/LoopAddresses.h"
#include "Memory/Overruns.h"
#include "NVIDIA/ExtraWarps.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/MapParameters.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Outline.h"
#include "Tile/Utils/Programs.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OUTLINEGPUKERNELS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

template <typename IdOp>
static Value buildId(KernelBuilder &b, unsigned dim, Value replaced,
                     int32_t cluster = 1) {
  Location loc = withName(b.getLoc(), getName(replaced));
  Value id = IdOp::create(b, static_cast<gpu::Dimension>(dim));
  if (dim == 0 && cluster != 1)
    return b.named(
        b.binary<arith::DivUIOp>(
            arith::IndexCastOp::create(b, replaced.getType(), id).getResult(),
            b.number(cluster)),
        getName(replaced));
  return arith::IndexCastOp::create(
      b, getName(replaced).empty() ? b.getLoc() : loc, replaced.getType(), id);
}

static gpu::GPUFuncOp outline(KernelOp kernel, const Twine &name,
                              ArrayRef<Value> parameters,
                              ArrayRef<MapParameter> maps,
                              ArrayRef<int32_t> threads, SymbolTable &symbols) {
  KernelBuilder b(kernel);
  b.clearInsertionPoint();
  auto function = gpu::GPUFuncOp::create(
      b, name.str(), b.getFunctionType(ValueRange(parameters).getTypes(), {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSize(threads);
  for (StringRef bound : {attr::minBlocks, attr::clusterSize})
    if (Attribute blocks = kernel->getAttr(bound))
      function->setAttr(bound, blocks);
  int32_t cluster = getClusterSize(kernel);
  symbols.insert(function);

  IRMapping mapping = adoptParameters(function, kernel, parameters);
  for (MapParameter parameter : maps) {
    (void)function.insertArgument(function.getNumArguments(),
                                  parameter.map.getType(), /*argAttrs=*/{},
                                  parameter.map.getLoc());
    mapping.map(parameter.map.getResult(), function.getArguments().back());
  }
  b.setInsertionPointToStart(&function.getBody().front());
  for (auto [dim, index] : llvm::enumerate(kernel.getCoordinates()))
    index.replaceAllUsesWith(buildId<gpu::BlockIdOp>(b, dim, index, cluster));
  moveKernelBody(b, kernel, mapping);
  gpu::ReturnOp::create(b);

  function.walk([&](Operation *op) {
    KernelBuilder inner(op);
    if (auto alloc = dyn_cast<AllocOp>(op);
        alloc && getScope(alloc.getType()) == Scope::Local)
      return allocateOnStack(alloc, 16);
    if (auto id = dyn_cast<ThreadIdOp>(op))
      id.replaceAllUsesWith(buildId<gpu::ThreadIdOp>(inner, id.getDim(), id));
    else if (auto stage = dyn_cast<StageOp>(op))
      stage.replaceAllUsesWith(inner.named(stage.getIndex(), getName(stage)));
    else if (auto block = dyn_cast<ResidentBlockOp>(op))
      block->replaceAllUsesWith(ValueRange{
          buildId<gpu::BlockIdOp>(inner, 0, block.getNumber(), cluster),
          buildId<gpu::GridDimOp>(inner, 0, block.getCount(), cluster)});
    else if (isa<BarrierOp>(op) && op->getAttrDictionary().empty())
      gpu::BarrierOp::create(inner);
    else
      return;
    op->erase();
  });
  return function;
}

/// The bytes up to the end of the kernel's last shared tile, in whole words: an
/// atomic on a byte updates the word around it.
static int32_t getSharedBytes(KernelOp kernel) {
  int64_t end = 0;
  kernel.walk([&](AllocOp alloc) {
    if (IntegerAttr offset = alloc.getOffsetAttr())
      end = std::max(end, offset.getInt() + getTileBytes(alloc));
  });
  return static_cast<int32_t>(llvm::alignTo(end, wordBytes));
}

static bool canOutline(Operation *op) {
  if (auto alloc = dyn_cast<AllocOp>(op))
    return getScope(alloc.getType()) == Scope::Local || alloc.getOffset();
  if (isa<PartitionOp>(op))
    return isRole(op) || isInProducer(op);
  return isa<ThreadIdOp, BarrierOp, PhaseArriveOp, PhaseWaitOp, ShuffleOp,
             LocateTileOp, ResidentBlockOp>(op);
}

/// Reports a tile that is larger than a thread's memory.
static bool isTooLarge(Operation *op) {
  auto alloc = dyn_cast<AllocOp>(op);
  if (!alloc || getScope(alloc.getType()) != Scope::Local ||
      getTileBytes(alloc) <= limits::gpuLocalBytes)
    return false;
  emitError(op->getLoc()) << describe(alloc, "this tile") << " takes "
                          << getTileBytes(alloc)
                          << " bytes in each thread, but a GPU allows at most "
                          << limits::gpuLocalBytes;
  return true;
}

/// Reports a kernel whose parameters take more room than a launch has for them.
static LogicalResult checkParameterBytes(KernelOp kernel, size_t others,
                                         size_t maps) {
  // From PTX 8.1 on.
  constexpr size_t limit = 32764;
  size_t bytes =
      llvm::alignTo(others * sizeof(int64_t), tensor_map::parameterAlignment) +
      (maps * tensor_map::parameterBytes);
  if (maps == 0 || bytes <= limit)
    return success();
  return emitError(kernel.getLoc())
         << "with its " << maps << " tensor maps, this kernel has up to "
         << bytes << " bytes of parameters, but a GPU allows " << limit;
}

static LogicalResult launch(KernelOp kernel, unsigned number,
                            gpu::GPUModuleOp device) {
  auto program = kernel->getParentOfType<func::FuncOp>();
  exposeOverruns(kernel);
  simplifyLoopAddresses(kernel);
  orderBlocks(kernel);
  addExtraWarps(kernel);
  std::optional<SmallVector<MapParameter>> maps = hoistTensorMaps(kernel);
  if (!maps)
    return failure();
  SmallVector<Value> captures = getCaptures(kernel);
  llvm::erase_if(captures, [&](Value capture) {
    return llvm::any_of(*maps, [&](MapParameter parameter) {
      return parameter.map.getResult() == capture;
    });
  });
  SmallVector<Value> parameters = getParametersBehind(captures);
  if (failed(checkParameterBytes(kernel, parameters.size(), maps->size())))
    return failure();
  SmallVector<int32_t> threads(kernel.getThreads());
  threads.resize(3, 1);
  int32_t sharedBytes = getSharedBytes(kernel);
  bool isPersistent = contains(kernel, llvm::IsaPred<ResidentBlockOp>);
  SymbolTable symbols(device);
  gpu::GPUFuncOp function =
      outline(kernel, getKernelName(program, "_kernel", number), parameters,
              *maps, threads, symbols);

  KernelBuilder b(kernel);
  SmallVector<Value> grid;
  for (OpFoldResult extent : kernel.getExtents())
    grid.push_back(b.resize(b.max(extent, b.number(0)), b.getI64Type()));
  grid.resize(3, b.i64(1));
  if (int32_t cluster = getClusterSize(kernel); cluster != 1)
    grid[0] = b.mul(grid[0], b.number(cluster));
  for (MapParameter map : *maps)
    parameters.push_back(describeOnHost(b, map, grid));
  auto symbol = SymbolRefAttr::get(
      device.getNameAttr(), FlatSymbolRefAttr::get(function.getNameAttr()));
  requireSuccess(
      b, LaunchGPUOp::create(b, symbol, program.getArguments().back(), grid[0],
                             grid[1], grid[2], parameters, threads, sharedBytes,
                             isPersistent, kernel->hasAttr(attr::cooperative)));
  kernel.erase();
  return success();
}

namespace {

struct OutlineGPUKernelsPass
    : tile::impl::OutlineGPUKernelsBase<OutlineGPUKernelsPass> {
  void runOnOperation() override {
    SmallVector<func::FuncOp> programs = getPrograms(getOperation());
    if (programs.empty())
      return;
    KernelBuilder b(programs.front());
    b.clearInsertionPoint();
    auto device = gpu::GPUModuleOp::create(b, "kernels");
    SymbolTable(getOperation()).insert(device, programs.front()->getIterator());

    for (func::FuncOp program : programs) {
      if (contains(program, isTooLarge) ||
          failed(beginOutlining(program, canOutline)))
        return signalPassFailure();
      (void)program.insertArgument(program.getNumArguments(),
                                   HandleType::get(&getContext()),
                                   b.getDictionaryAttr(b.getNamedAttr(
                                       attr::name, b.getStringAttr("context"))),
                                   program.getLoc());
      for (auto [number, kernel] : llvm::enumerate(collect<KernelOp>(program)))
        if (failed(launch(kernel, number, device)))
          return signalPassFailure();
    }
  }
};

} // namespace
