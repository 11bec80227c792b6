//===- BulkCopies.cpp - What the copy engine can copy ---------------------===//

#include "NVIDIA/BulkCopies.h"
#include "Layout/Candidates.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/Utils/Addressing.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// One thread issues the boxes in turn. Beyond this many, the block's threads
/// are quicker to copy the tile themselves.
constexpr int64_t maxBoxes = 64;

namespace {

/// A buffer or a slice, in the terms of a slice.
struct Window {
  explicit Window(Value region);

  Value buffer;
  MemRefType type;
  ArrayRef<int64_t> shape;
  SmallVector<int64_t> dims;
  /// Empty for a whole buffer.
  ValueRange origin;
};

} // namespace

Window::Window(Value region)
    : buffer(region), shape(cast<ShapedType>(region.getType()).getShape()),
      dims(llvm::to_vector(llvm::seq(static_cast<int64_t>(shape.size())))) {
  if (auto slice = region.getDefiningOp<SliceOp>()) {
    buffer = slice.getSource();
    dims.assign(slice.getDims().begin(), slice.getDims().end());
    origin = slice.getOrigin();
  }
  type = cast<MemRefType>(buffer.getType());
}

/// The bytes between the neighbours along each dimension of a tile. Columns
/// count as if the panels lay side by side, which holds for whole panels.
static SmallVector<int64_t> getTileStrides(MemRefType tile,
                                           SwizzleAttr swizzle) {
  SmallVector<int64_t> strides = tile.getStridesAndOffset().first;
  if (swizzle) {
    strides[strides.size() - 2] = swizzle.getValue().getPeriod();
    strides.back() = tile.getDimSize(tile.getRank() - 2);
  }
  for (int64_t &stride : strides)
    stride *= getElementBytes(tile);
  return strides;
}

/// Where a box may start: on a line, and where the swizzle starts again.
static int64_t getBoxAlignment(SwizzleAttr swizzle) {
  return swizzle ? panelRows * swizzle.getPhases() * widestAccess : lineBytes;
}

/// The longest equal part of `extent` that a box can have, if parts that are
/// `stride` bytes an element long must start at multiples of `alignment`.
static int64_t findBoxExtent(int64_t extent, int64_t stride,
                             int64_t alignment) {
  if (extent <= tensor_map::maxBoxExtent)
    return extent;
  int64_t part = tensor_map::maxBoxExtent;
  while (part > 1 && (extent % part != 0 || part * stride % alignment != 0))
    --part;
  return part;
}

std::optional<SmallVector<int64_t>> tile::findBox(Value region,
                                                  SwizzleAttr swizzle) {
  Window tile(region);
  if (tile.shape.empty() || llvm::is_contained(tile.shape, 0) ||
      !hasContiguousRows(region) ||
      (swizzle && swizzle != findPanelSwizzle(tile.type)))
    return std::nullopt;
  SmallVector<int64_t> strides = getTileStrides(tile.type, swizzle);
  int64_t alignment = getBoxAlignment(swizzle);
  int64_t element = getElementBytes(tile.type);

  SmallVector<int64_t> box(tile.shape.size(), 1);
  box.back() = swizzle ? swizzle.getValue().getPeriod()
                       : findBoxExtent(tile.shape.back(), element, alignment);
  int64_t bytes = box.back() * element;
  if (bytes % widestAccess != 0 || tile.shape.back() % box.back() != 0)
    return std::nullopt;
  // A box takes in a dimension only if its bytes then stay consecutive.
  for (size_t dim = box.size() - 1; dim-- > 0;)
    if (strides[tile.dims[dim]] == bytes) {
      box[dim] = findBoxExtent(tile.shape[dim], bytes, alignment);
      bytes *= box[dim];
    }

  int64_t boxes = 1;
  for (auto [dim, extent, part] : llvm::zip(tile.dims, tile.shape, box)) {
    if (part != extent && part * strides[dim] % alignment != 0)
      return std::nullopt;
    boxes *= extent / part;
  }
  if (boxes > maxBoxes)
    return std::nullopt;
  return box;
}

std::optional<Half> tile::findHalf(Value region) {
  Window tile(region);
  SwizzleAttr swizzle = getSwizzle(tile.type);
  std::optional<SmallVector<int64_t>> box = findBox(region, swizzle);
  if (!box)
    return std::nullopt;
  for (auto [dim, extent] : llvm::enumerate(tile.shape))
    if (extent / (*box)[dim] % 2 == 0)
      return Half{dim, *box};

  // Half a box is consecutive bytes only if its outermost dimension is cut.
  size_t dim = 0;
  while (dim + 1 < box->size() && (*box)[dim] == 1)
    ++dim;
  int64_t &extent = (*box)[dim];
  int64_t bytes = llvm::product_of(*box) * getElementBytes(tile.type);
  if (extent % 2 != 0 || bytes / 2 % getBoxAlignment(swizzle) != 0)
    return std::nullopt;
  extent /= 2;
  return Half{dim, *box};
}

Value tile::buildBoxOffset(KernelBuilder &b, Value region, ValueRange at) {
  auto [tile, indices] = locate(b, region, at);
  auto type = cast<MemRefType>(tile.getType());
  Value offset = b.i32(0);
  for (auto [index, stride] :
       llvm::zip(indices, getTileStrides(type, getSwizzle(type))))
    offset = b.add(offset, b.mul(b.resize(index, b.getI32Type()),
                                 b.number(stride / getElementBytes(type))));
  return offset;
}

static bool isMultiple(Value index, int64_t scale, int64_t powerOfTwo) {
  return getTrailingZeros(index) >=
         llvm::Log2_64(powerOfTwo / getAlignment(scale, powerOfTwo));
}

/// Whether `window` lies inside its tile, wherever `op` runs.
static bool staysInside(const Window &window, Operation *op) {
  IndexAnalysis analysis;
  SmallVector<int64_t> extents(window.type.getRank(), 1);
  for (auto [dim, extent] : llvm::zip(window.dims, window.shape))
    extents[dim] = extent;
  return llvm::all_of(llvm::enumerate(window.origin), [&](const auto &entry) {
    auto dim = static_cast<int64_t>(entry.index());
    LinearExpr first = analysis.getExpr(entry.value());
    return analysis.isNonNegative(first, op->getBlock()) &&
           analysis.isNonNegative(
               LinearExpr(window.type.getDimSize(dim) - extents[dim]) - first,
               op->getBlock());
  });
}

static std::string findTileObstacle(Operation *op, Value region) {
  Window tile(region);
  std::string name = describe(getStorage(region), "the tile");
  if (!tile.buffer.getDefiningOp<AllocOp>() || mustStayRowMajor(tile.buffer))
    return name + " has a view or a pointer";
  // Each stage of a ring must start on a line too.
  if (getTileBytes(tile.buffer) % lineBytes != 0)
    return name + " is not a multiple of 128 bytes";
  SwizzleAttr swizzle = getSwizzle(tile.type);
  if (!swizzle)
    swizzle = findPanelSwizzle(tile.type);
  if (!findBox(region, swizzle))
    return name + " does not divide into a few boxes with rows of a multiple "
                  "of 16 bytes";
  if (!staysInside(tile, op))
    return "it may reach outside " + name;
  for (auto [index, stride] :
       llvm::zip(tile.origin, getTileStrides(tile.type, swizzle)))
    if (!isMultiple(index, stride, getBoxAlignment(swizzle)))
      return "it may start in the middle of a box of " + name;
  if (swizzle && !tile.origin.empty() &&
      !isMultiple(tile.origin.back(), 1, swizzle.getValue().getPeriod()))
    return "it may start in the middle of a panel of " + name;
  return "";
}

static std::string findTensorObstacle(Value region) {
  Window tensor(region);
  std::string name = describe(getStorage(region), "the tensor");
  if (tensor.type.getRank() > tensor_map::maxRank)
    return name + " has more than 5 dimensions";
  SmallVector<int64_t> strides = tensor.type.getStridesAndOffset().first;
  if (!hasContiguousRows(region) || strides.pop_back_val() != 1)
    return "its rows are not contiguous in " + name;
  int64_t element = getElementBytes(tensor.type);
  for (int64_t stride : strides)
    if (ShapedType::isStatic(stride) &&
        (stride <= 0 || stride >= tensor_map::strideLimit / element ||
         stride * element % widestAccess != 0))
      return "a stride of " + name + " is not a positive multiple of 16 bytes";
  for (int64_t size : tensor.type.getShape())
    if (ShapedType::isStatic(size) && (size == 0 || size > tensor_map::maxSize))
      return name + " is empty, or has a size of 2^31 or more";
  if (!tensor.origin.empty() &&
      !isMultiple(tensor.origin.back(), element, widestAccess))
    return "its rows may not start at a multiple of 16 bytes in " + name;
  return "";
}

/// What the copy engine asks of a store only.
static std::string findStoreObstacle(Operation *op, Value region) {
  Window tensor(region);
  std::string name = describe(getStorage(region), "the tensor");
  // A box with a negative coordinate is skipped, so it must be wholly outside.
  IndexAnalysis analysis;
  for (int64_t dim : tensor.dims)
    if (!tensor.origin.empty() &&
        !analysis.isNonNegative(analysis.getExpr(tensor.origin[dim]),
                                op->getBlock()))
      return "its first row or column in " + name + " may be negative";
  // A store writes whole vectors, even where they hang over the end of a row.
  int64_t length = tensor.type.getShape().back();
  if (ShapedType::isStatic(length) &&
      length * getElementBytes(tensor.type) % widestAccess != 0)
    return "the rows of " + name + " do not end at a multiple of 16 bytes";
  return "";
}

std::string tile::findBulkObstacle(Operation *op, Value source, Value dest) {
  bool isLoad = getScope(source) == Scope::Global;
  Value slice = isLoad ? source : dest;
  Value tile = isLoad ? dest : source;
  if (getScope(slice) != Scope::Global || getScope(tile) != Scope::Shared)
    return "it does not go between a tensor and a shared tile";
  auto outside = cast<ShapedType>(slice.getType());
  auto inside = cast<ShapedType>(tile.getType());
  if (outside.getElementType() != inside.getElementType())
    return "it converts its elements";
  // The copy engine stops at the edge of the tensor, and at no other.
  if (!inside.hasStaticShape() || outside.getShape() != inside.getShape())
    return "its size is not a constant";
  std::string obstacle = findTileObstacle(op, tile);
  if (obstacle.empty())
    obstacle = findTensorObstacle(slice);
  if (obstacle.empty() && !isLoad)
    obstacle = findStoreObstacle(op, slice);
  return obstacle;
}

ParallelOp tile::expandBulkCopy(BulkCopyOp copy) {
  KernelBuilder b(copy);
  ParallelOp loop = buildCopy(b, copy.getSource(), copy.getDest());
  // Neighbouring threads take neighbouring vectors of a row.
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  int64_t threads = Partition::around(copy).size;
  int64_t width = getAlignment(
      extents.back(), widestAccess / getElementBytes(copy.getDest().getType()));
  Digit across{std::gcd(threads, extents.back() / width),
               static_cast<int>(extents.size()) - 1, width};
  setLayout(loop, completeLayout(Layout(across), threads, extents));

  SmallVector<Value> regions(copy->getOperands());
  copy.erase();
  for (Value region : regions)
    if (auto slice = region.getDefiningOp<SliceOp>();
        slice && slice->use_empty())
      slice.erase();
  return loop;
}
