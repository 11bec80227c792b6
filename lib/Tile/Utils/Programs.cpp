//===- Programs.cpp - Programs and their kernels --------------------------===//

#include "Tile/Utils/Programs.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<func::FuncOp> tile::getPrograms(ModuleOp module) {
  SmallVector<func::FuncOp> programs;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() &&
        (function->hasAttr(attr::program) ||
         contains(function, llvm::IsaPred<KernelOp, EmptyOp>)))
      programs.push_back(function);
  return programs;
}

bool tile::allowsFastMath(Operation *op) {
  return op &&
         (op->hasAttr(attr::fastMath) || allowsFastMath(op->getParentOp()));
}

Value tile::buildLinearThreadId(KernelBuilder &b, KernelOp kernel) {
  Value id = b.i32(0);
  int64_t stride = 1;
  for (auto [dim, threads] : llvm::enumerate(kernel.getThreads())) {
    id = b.add(id,
               b.mul(ThreadIdOp::create(b, dim).getResult(), b.number(stride)));
    stride *= threads;
  }
  return id;
}
