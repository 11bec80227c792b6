//===- FoldReshapes.cpp - Keep reshaped fragments in registers ------------===//
//
// Before, where v is f reshaped from 8x256 to 8x8x32:
//   tile.parallel (%i, %g, %e) in (8, 8, 32)   peak[i, g] max= v[i, g, e]
// After:
//   tile.parallel (%i, %j) in (8, 256)         peak[i, j / 32] max= f[i, j]
//
// This takes fragments one of whose shapes merges dimensions of all the others.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FOLDRESHAPES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static MemRefType getBufferType(Value buffer) {
  return cast<MemRefType>(buffer.getType());
}

/// For each dimension of `coarse`, those of `fine` that it merges.
static std::optional<SmallVector<ReassociationIndices>>
getGroups(MemRefType fine, MemRefType coarse) {
  if (fine.getElementType() != coarse.getElementType() ||
      fine.getNumElements() == 0)
    return std::nullopt;
  if (fine.getShape() != coarse.getShape())
    return getReassociationIndicesForCollapse(fine.getShape(),
                                              coarse.getShape());
  return llvm::map_to_vector<1>(llvm::seq(fine.getRank()), [](int64_t dim) {
    return ReassociationIndices{dim};
  });
}

/// Gives `fragment` its coarsest shape, and every access indices in that.
static bool removeViews(AllocOp fragment) {
  SmallVector<Value> shapes{fragment};
  for (size_t next = 0; next < shapes.size(); ++next)
    for (Operation *user : shapes[next].getUsers())
      if (auto view = dyn_cast<ViewOp>(user))
        shapes.push_back(view);
  MemRefType coarse =
      getBufferType(*llvm::min_element(shapes, [](Value lhs, Value rhs) {
        return getBufferType(lhs).getRank() < getBufferType(rhs).getRank();
      }));
  if (shapes.size() == 1 || getLayout(fragment) ||
      !llvm::all_of(shapes, [&](Value shape) {
        return shape.getType() == coarse ||
               (getGroups(getBufferType(shape), coarse) &&
                llvm::all_of(shape.getUsers(),
                             llvm::IsaPred<ViewOp, AccessOpInterface>));
      }))
    return false;

  for (Value shape : shapes)
    for (Operation *user : shape.getUsers()) {
      auto access = dyn_cast<AccessOpInterface>(user);
      if (!access)
        continue;
      KernelBuilder b(user);
      SmallVector<Value> indices;
      std::optional<SmallVector<ReassociationIndices>> groups =
          getGroups(getBufferType(shape), coarse);
      for (const ReassociationIndices &group :
           groups.value_or(SmallVector<ReassociationIndices>())) {
        Value &index = indices.emplace_back(b.i32(0));
        for (int64_t dim : group)
          index = b.add(
              b.mul(index, b.number(getBufferType(shape).getDimSize(dim))),
              access.getIndices()[dim]);
      }
      if (groups)
        access.getIndicesMutable().assign(indices);
    }
  for (Value view : llvm::drop_begin(shapes)) {
    view.replaceAllUsesWith(fragment);
    view.getDefiningOp()->erase();
  }
  fragment.getResult().setType(coarse);
  return true;
}

/// The dimension `d` of `loop`, if `index` is `coordinate[d] * extent[d + 1] +
/// coordinate[d + 1]`.
static std::optional<unsigned> getMergedDim(Value index, ParallelOp loop) {
  auto sum = index.getDefiningOp<arith::AddIOp>();
  auto multiply =
      sum ? sum.getLhs().getDefiningOp<arith::MulIOp>() : arith::MulIOp();
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  for (unsigned dim = 0; multiply && dim + 1 < extents.size(); ++dim)
    if (multiply.getLhs() == loop.getCoordinates()[dim] &&
        sum.getRhs() == loop.getCoordinates()[dim + 1] &&
        getConstantIntValue(multiply.getRhs()) == extents[dim + 1] &&
        llvm::isUInt<15>(extents[dim]) && llvm::isUInt<15>(extents[dim + 1]))
      return dim;
  return std::nullopt;
}

/// Makes one coordinate of any two that an index merges.
static void collapse(ParallelOp loop) {
  SmallVector<Value> merges;
  std::optional<unsigned> dim;
  loop.walk([&](arith::AddIOp sum) {
    if (std::optional<unsigned> found = getMergedDim(sum, loop);
        found && found == dim.value_or(*found)) {
      dim = found;
      merges.push_back(sum);
    }
  });
  if (!dim || getLayout(loop))
    return;
  KernelBuilder b(loop);
  SmallVector<OpFoldResult> extents = loop.getExtents();
  OpFoldResult radix = extents[*dim + 1];
  extents[*dim] = getAsOpFoldResult(b.mul(extents[*dim], radix));
  extents.erase(extents.begin() + *dim + 1);
  ParallelOp shorter = b.parallel(extents, [&](ValueRange coordinates) {
    Value whole = coordinates[*dim];
    for (Value merge : merges)
      merge.replaceAllUsesWith(b.resize(whole, merge.getType()));
    SmallVector<Value> values(coordinates);
    values[*dim] = b.rem(whole, radix);
    values.insert(values.begin() + *dim, b.div(whole, radix));
    for (auto [from, to] : llvm::zip(loop.getCoordinates(), values))
      from.replaceAllUsesWith(b.resize(to, from.getType()));
    b.take(loop.getBody());
  });
  loop.erase();
  eraseDeadOps(shorter);
  collapse(shorter);
}

namespace {

struct FoldReshapesPass : tile::impl::FoldReshapesBase<FoldReshapesPass> {
  void runOnOperation() override {
    SetVector<ParallelOp> loops;
    for (AllocOp tile : collect<AllocOp>(getOperation()))
      if (getScope(tile) == Scope::Fragment && removeViews(tile))
        for (Operation *user : tile->getUsers())
          if (auto loop = user->getParentOfType<ParallelOp>())
            loops.insert(loop);
    llvm::for_each(loops, collapse);
  }
};

} // namespace
