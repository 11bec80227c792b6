//===- InlineCalls.cpp - Inline calls to and within programs --------------===//
//
// Before:
//   func.func private @clear(%X: memref<8xf32>) { tile.kernel ... }
//   func.func @main(%A: memref<8xf32>) { call @clear(%A) }
// After:
//   func.func @main(%A: memref<8xf32>) { tile.kernel ... }
//
// Needs no earlier pass.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Programs.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INLINECALLS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Gives an inlined callee's symbols the sizes of the tensors it was passed.
static LogicalResult readSizes(func::CallOp call,
                               iterator_range<Block::iterator> body) {
  KernelBuilder b(call);
  llvm::StringMap<Value> sizes;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    auto bind = dyn_cast<BindOp>(op);
    if (!bind)
      continue;
    Value tensor = bind->getOperand(0);
    for (auto [position, size] : llvm::enumerate(bind.getSizes()))
      if (auto symbol = size.getDefiningOp<SymbolOp>()) {
        int64_t dim = cast<MemRefType>(tensor.getType()).getRank();
        for (int64_t left =
                 static_cast<int64_t>(bind.getSizes().size() - position);
             left > 0;)
          left -= cast<MemRefType>(tensor.getType()).isDynamicDim(--dim);
        sizes.try_emplace(
            symbol.getName(),
            arith::IndexCastOp::create(b, size.getType(),
                                       memref::DimOp::create(b, tensor, dim)));
      }
    bind.erase();
  }
  for (Operation &op : body)
    if (auto symbol = dyn_cast<SymbolOp>(op)) {
      Value size = sizes.lookup(symbol.getName());
      if (!size || size.getType() != symbol.getType())
        return call.emitError("cannot call '")
               << call.getCallee() << "': " << symbol.getName()
               << " is not on its own a size of one of its tensors";
      symbol.replaceAllUsesWith(size);
    }
  return success();
}

namespace {

class InlineCallsPass : public tile::impl::InlineCallsBase<InlineCallsPass> {
  /// Whether `function` is a program or leads to one.
  bool reachesProgram(func::FuncOp function, DenseSet<Operation *> &seen) {
    if (!function || !seen.insert(function).second)
      return false;
    return llvm::is_contained(programs, function) ||
           llvm::any_of(collect<func::CallOp>(function),
                        [&](func::CallOp call) {
                          return reachesProgram(getCallee(call), seen);
                        });
  }

  static func::FuncOp getCallee(func::CallOp call) {
    return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
  }

  /// Inlines the callees' own calls first, so that recursion shows on `stack`.
  LogicalResult flatten(func::FuncOp function, SetVector<Operation *> &stack) {
    stack.insert(function);
    InlinerInterface inliner(&getContext());
    for (func::CallOp call : collect<func::CallOp>(function)) {
      func::FuncOp callee = getCallee(call);
      if (callee.isExternal() || stack.contains(callee))
        return call.emitError("a program cannot call '")
               << callee.getName() << "', which "
               << (callee.isExternal() ? "has no body" : "is recursive");
      if (failed(flatten(callee, stack)))
        return failure();
      Operation *next = call->getNextNode();
      if (failed(inlineCall(inliner, InlinerConfig().getCloneCallback(), call,
                            callee, &callee.getBody())))
        return call.emitError("cannot inline '") << callee.getName() << "'";
      if (failed(readSizes(call, llvm::make_range(call->getIterator(),
                                                  next->getIterator()))))
        return failure();
      call.erase();
      inlined.insert(callee);
    }
    stack.pop_back();
    return success();
  }

  void runOnOperation() override {
    programs = getPrograms(getOperation());
    inlined.clear();
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      DenseSet<Operation *> seen;
      SetVector<Operation *> stack;
      if (reachesProgram(function, seen) && failed(flatten(function, stack)))
        return signalPassFailure();
    }
    for (func::FuncOp callee : inlined)
      if ((callee.isPrivate() ||
           !llvm::is_contained(getPrograms(getOperation()), callee)) &&
          callee.symbolKnownUseEmpty(getOperation()))
        callee.erase();
  }

  SmallVector<func::FuncOp> programs;
  SetVector<func::FuncOp> inlined;
};

} // namespace
