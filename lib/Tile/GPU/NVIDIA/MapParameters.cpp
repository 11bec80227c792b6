//===- MapParameters.cpp - Tensor maps, from the host to a kernel ---------===//

#include "NVIDIA/MapParameters.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isKnownToHost(Value tensor, KernelOp kernel) {
  auto storage = dyn_cast<BlockArgument>(getStorage(tensor));
  return storage && isa<func::FuncOp>(storage.getOwner()->getParentOp()) &&
         !llvm::is_contained(getSizes(tensor), OpFoldResult()) &&
         !llvm::is_contained(getDeclaredStrides(tensor), OpFoldResult()) &&
         walkInputs(tensor, [&](Value input) {
           if (isDefinedOutside(input, kernel))
             return WalkResult::skip();
           Operation *op = input.getDefiningOp();
           return WalkResult(success(op && (isArithOp(op) || isa<ViewOp>(op))));
         });
}

/// Whether two values come from the same parameters by the same pure ops.
static bool areEqual(Value lhs, Value rhs) {
  auto first = dyn_cast<OpResult>(lhs);
  auto second = dyn_cast<OpResult>(rhs);
  return lhs == rhs ||
         (first && second &&
          first.getResultNumber() == second.getResultNumber() &&
          OperationEquivalence::isEquivalentTo(
              first.getOwner(), second.getOwner(),
              [](Value a, Value b) { return success(areEqual(a, b)); },
              /*markEquivalent=*/nullptr,
              OperationEquivalence::IgnoreLocations));
}

static void prefetch(KernelOp kernel, ArrayRef<MapParameter> parameters) {
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  b.when(b.equal(buildLinearThreadId(b, kernel), b.number(0)), [&] {
    for (MapParameter parameter : parameters)
      PrefetchTensorMapOp::create(b, parameter.map);
  });
}

FailureOr<SmallVector<MapParameter>> tile::hoistTensorMaps(KernelOp kernel) {
  SmallVector<MapParameter> parameters;
  KernelBuilder b(kernel);
  IRMapping outside;
  for (TensorMapOp map : collect<TensorMapOp>(kernel)) {
    if (!isKnownToHost(map.getTensor(), kernel))
      return map.emitOpError(
          "expects a tensor whose sizes and strides the host knows");
    MapParameter *parameter =
        llvm::find_if(parameters, [&](const MapParameter &known) {
          return areEqual(TensorMapOp(known.map), map);
        });
    if (parameter == parameters.end()) {
      Value hoisted = recompute(b, map, kernel, outside);
      hoisted.setLoc(withName(
          map.getLoc(), describe(getStorage(hoisted), "tensor") + "_map"));
      parameter = &parameters.emplace_back(
          MapParameter{hoisted.getDefiningOp<TensorMapOp>(), false});
    }
    parameter->isWritten |= llvm::any_of(map->getUsers(), [&](Operation *user) {
      return hasEffect<MemoryEffects::Write>(user, map.getResult());
    });
    map.replaceAllUsesWith(parameter->map.getResult());
  }
  if (!parameters.empty()) {
    eraseDeadOps(kernel);
    prefetch(kernel, parameters);
  }
  return parameters;
}

/// Whether the driver encodes a map of these sizes and strides, and the copy
/// engine then touches exactly the tensor's elements.
static Value buildSuitsMap(KernelBuilder &b, ValueRange sizes,
                           ValueRange strides, int64_t bytes, bool isWritten) {
  auto isFromOneTo = [&](Value number, int64_t most) {
    return b.both(
        b.less(b.number(0), number),
        b.compare(KernelBuilder::Predicate::sle, number, b.number(most)));
  };
  auto isAligned = [&](Value elements) {
    return b.equal(b.binary<arith::AndIOp>(
                       elements, b.number((tensor_map::alignment / bytes) - 1)),
                   b.number(0));
  };
  // A store writes whole vectors, even where they hang over the end of a row.
  Value suits = isWritten ? isAligned(sizes.back()) : Value();
  for (auto [dim, size, stride] : llvm::enumerate(sizes, strides)) {
    Value isUsable =
        dim + 1 == sizes.size()
            ? b.equal(stride, b.number(1))
            : b.both(
                  isAligned(stride),
                  isFromOneTo(stride, (tensor_map::strideLimit / bytes) - 1));
    suits = b.both(suits, isFromOneTo(size, tensor_map::maxSize));
    suits = b.both(suits, b.either(b.equal(size, b.number(1)), isUsable));
  }
  return suits;
}

Value tile::describeOnHost(KernelBuilder &b, MapParameter parameter,
                           ValueRange grid) {
  TensorMapOp map = parameter.map;
  auto widen = [&](ArrayRef<OpFoldResult> numbers) {
    return llvm::map_to_vector(numbers, [&](OpFoldResult number) {
      return b.resize(number, b.getI64Type());
    });
  };
  SmallVector<Value> sizes = widen(getSizes(map.getTensor()));
  SmallVector<Value> strides = widen(buildStrides(b, map.getTensor()));
  unsigned bytes = getElementBytes(map.getTensor().getType());
  auto storage = cast<BlockArgument>(getStorage(map));
  requireAlignment(storage, tensor_map::alignment);

  // No map is encoded for an empty grid.
  Value suits = buildSuitsMap(b, sizes, strides, bytes, parameter.isWritten);
  for (Value extent : grid)
    suits = b.either(suits, b.equal(extent, b.number(0)));
  if (getConstantIntValue(suits).value_or(0) == 0)
    AssumeOp::create(
        b, suits,
        describe(storage, "a tensor") +
            " does not suit a tensor map: it must not be empty, and its rows "
            "must be contiguous, and " +
            (parameter.isWritten ? "start and end" : "start") +
            " at multiples of " + std::to_string(tensor_map::alignment) +
            " bytes");

  Value description =
      DescribeTensorOp::create(b, map.getLoc(), storage, bytes, sizes, strides,
                               map.getBox(), map.getSwizzle());
  map.erase();
  return description;
}
