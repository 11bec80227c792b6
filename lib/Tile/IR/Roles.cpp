//===- Roles.cpp - A kernel's producer and consumer -----------------------===//

#include "Tile/IR/Roles.h"

using namespace mlir;
using namespace mlir::tile;

int64_t tile::getExtraWarps(KernelOp kernel) {
  auto warps = kernel->getAttrOfType<IntegerAttr>(attr::extraWarps);
  return warps ? warps.getValue().trySExtValue().value_or(0) : 0;
}

static int32_t getBlocks(Operation *kernel, StringRef name) {
  auto blocks = kernel->getAttrOfType<IntegerAttr>(name);
  return blocks ? std::max(static_cast<int32_t>(blocks.getInt()), 1) : 1;
}

int32_t tile::getMinBlocks(Operation *kernel) {
  return getBlocks(kernel, attr::minBlocks);
}

int32_t tile::getClusterSize(Operation *kernel) {
  return getBlocks(kernel, attr::clusterSize);
}

bool tile::isRole(Operation *op) {
  return isProducerRole(op) || isConsumerRole(op);
}

/// The kernel of which `op` is a partition, if it has extra warps.
static KernelOp getSpecializedKernel(Operation *op) {
  auto kernel =
      isa<PartitionOp>(op) ? dyn_cast<KernelOp>(op->getParentOp()) : nullptr;
  return kernel && getExtraWarps(kernel) != 0 ? kernel : nullptr;
}

bool tile::isProducerRole(Operation *op) {
  KernelOp kernel = getSpecializedKernel(op);
  return kernel &&
         cast<PartitionOp>(op).getFirst() * warpSize >= kernel.getThreadCount();
}

bool tile::isConsumerRole(Operation *op) {
  KernelOp kernel = getSpecializedKernel(op);
  return kernel && cast<PartitionOp>(op).getFirst() == 0 &&
         cast<PartitionOp>(op).getEnd() * warpSize == kernel.getThreadCount();
}

PartitionOp tile::getRoleAround(Operation *op) {
  auto partition = op->getParentOfType<PartitionOp>();
  return !partition || isRole(partition) ? partition : getRoleAround(partition);
}

bool tile::isInProducer(Operation *op) {
  PartitionOp role = getRoleAround(op);
  return role && isProducerRole(role);
}
