//===- ByteIndices.cpp - Take indices out of a word of bytes --------------===//

#include "Memory/ByteIndices.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Progression.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `tile` is registers that only wide loads fill, with whole words.
static bool holdsWords(Value tile) {
  auto type = cast<MemRefType>(tile.getType());
  return getScope(tile) == Scope::Local && type.getRank() == 1 &&
         type.getNumElements() % wordBytes == 0 &&
         tile.getDefiningOp<AllocOp>() &&
         llvm::all_of(tile.getUsers(), llvm::IsaPred<WriteOp, ReadOp, LoadOp>);
}

static bool isIndex(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    auto access = dyn_cast<AccessOpInterface>(user);
    return access && llvm::is_contained(access.getIndices(), value);
  });
}

static bool isShifted(Value value) {
  return llvm::any_of(value.getUsers(),
                      llvm::IsaPred<arith::ShRSIOp, arith::ShRUIOp>);
}

/// Makes `(16 * t + lane) % 2` into `lane % 2`, which unrolling makes a
/// constant. nvcc does not know that `t` is not negative, and would keep a
/// register for each lane's value.
static void dropMultiples(arith::RemSIOp op) {
  int64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
  if (divisor <= 0)
    return;
  IndexAnalysis analysis;
  LinearExpr dividend = analysis.getExpr(op.getLhs());
  auto rest =
      llvm::filter_to_vector(dividend.getTerms(), [&](const auto &term) {
        return term.coefficient * getKnownFactor(term.atom) % divisor != 0;
      });
  if (rest.size() != 1 || dividend.getConstant() % divisor != 0)
    return;
  auto [lane, coefficient] = rest.front();
  if (coefficient == 1 && lane.getType() == op.getType() &&
      analysis.isNonNegative(dividend, op->getBlock()) &&
      analysis.isNonNegative(LinearExpr(lane), op->getBlock()))
    op.getLhsMutable().assign(lane);
}

void tile::extractByteIndices(KernelOp kernel) {
  bool takesFields = TargetAttr::lookup(kernel).hasFeature(feature::wgmma);
  for (arith::ExtUIOp index : collect<arith::ExtUIOp>(kernel)) {
    auto load = index.getIn().getDefiningOp<LoadOp>();
    if (!load || !load.getType().isInteger(8) ||
        !index.getType().isInteger(32) ||
        !(isIndex(index) || (takesFields && isShifted(index))) ||
        !holdsWords(load.getBuffer()))
      continue;
    if (takesFields)
      for (auto position : load->getBlock()->getOps<arith::RemSIOp>())
        dropMultiples(position);
    KernelBuilder b(load);
    Value place = b.resize(load.getIndices()[0], b.getI32Type());
    Value word = ReadOp::create(b, b.getI32Type(), load.getBuffer(),
                                b.div(place, b.number(wordBytes)));
    index.replaceAllUsesWith(
        ExtractByteOp::create(b, index.getLoc(), word,
                              b.rem(place, b.number(wordBytes)))
            .getResult());
  }
}
