//===- UnsetReads.cpp - Find a read of an element that is not set ---------===//
//
// A first use that reads finds nothing set, whichever element it names. A later
// one needs a witness: an element that it reads, in an iteration near the ends
// of its loops, and that no store could have reached by then.
//
//===----------------------------------------------------------------------===//

#include "UnsetReads.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

/// How many samples and comparisons the search for a witness may take.
constexpr int maxSteps = 1 << 14;
/// How many reads before a store are tried as the value that it updates.
constexpr size_t maxOperands = 16;

static bool isSamePlace(const Access &lhs, const Access &rhs) {
  auto [first, firstIndices] = getOrigin(lhs.op, lhs.region);
  auto [second, secondIndices] = getOrigin(rhs.op, rhs.region);
  return first == second && llvm::equal(firstIndices, secondIndices);
}

/// Whether the first of `uses` clears some bits and the second sets them, which
/// is how a part of a byte is stored.
static bool storesBits(ArrayRef<Access> uses) {
  auto combines = [](const Access &use, Combiner combiner) {
    auto atomic = dyn_cast<CombineOpInterface>(use.op);
    return atomic && atomic.getCombiner() == combiner && atomic->use_empty();
  };
  return uses.size() > 1 && combines(uses[0], Combiner::And) &&
         combines(uses[1], Combiner::Or) && isSamePlace(uses[0], uses[1]);
}

/// The `clear_accum` of a GEMM whose accumulator `use` is, if only a run can
/// tell its value. Such a use may set the accumulator, and may read it.
static Value getRunTimeClear(const Access &use) {
  auto gemm = dyn_cast<GemmOp>(use.op);
  bool isOpen = gemm && use.writes && gemm.mayClear() && !gemm.alwaysClears();
  return isOpen ? gemm.getClearAccum() : Value();
}

/// Whether the first of a storage's remaining `uses` depends on its contents.
static bool needsOldContents(ArrayRef<Access> uses) {
  const Access &use = uses.front();
  if (getRunTimeClear(use))
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(use.op))
    return use.region == reduce.getSource() || reduce.getAccumulate();
  if (auto atomic = dyn_cast<CombineOpInterface>(use.op))
    return !storesBits(uses) &&
           (atomic.getCombiner() != Combiner::Exchange || !atomic->use_empty());
  auto copy = dyn_cast<CopyOp>(use.op);
  return use.reads || (copy && copy.getAtomic());
}

/// The innermost region around `op` that may not run, within `life`.
static Region *getSkippable(Operation *op, Block *life) {
  for (; op->getBlock() != life; op = op->getParentOp()) {
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    auto space = dyn_cast<ParallelOp>(op->getParentOp());
    if (!(loop && loop.getStaticTripCount()) &&
        !(space && space.getDynamicExtents().empty()))
      return op->getParentRegion();
  }
  return nullptr;
}

/// Whether `op` could be passed over until one of `writes` has run, in a later
/// trip of some loop or in other threads.
static bool mayWaitForAWrite(Operation *op, Block *life,
                             ArrayRef<Access> writes) {
  if (llvm::any_of(op->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return true;
  Region *skippable = getSkippable(op, life);
  if (!skippable)
    return false;
  Operation *outermost = life->findAncestorOpInBlock(*op);
  bool waits = ordersMemory(outermost);
  return llvm::any_of(writes, [&](const Access &other) {
    return other.writes &&
           !skippable->isAncestor(other.op->getParentRegion()) &&
           (waits || outermost->isAncestor(other.op));
  });
}

/// Whether the first of a kernel's `uses` of a tensor comes before any block
/// has set what it reads.
static bool readsUnsetTensor(KernelOp kernel, ArrayRef<Access> uses) {
  if (!needsOldContents(uses))
    return false;
  SmallVector<Access> stores;
  for (auto [position, use] : llvm::enumerate(uses))
    if (use.writes && !needsOldContents(uses.drop_front(position)))
      stores.push_back(use);
  // A read of some other element may be of an earlier trip's, or of none.
  const Access &first = uses.front();
  return stores.empty() ||
         (!mayWaitForAWrite(first.op, kernel.getBody(), stores) &&
          (first.writes || llvm::any_of(stores, [&](const Access &store) {
             return isSamePlace(first, store);
           })));
}

static bool isFirstUseUnset(ArrayRef<Access> uses) {
  Value storage = uses[0].storage;
  if (isa_and_present<AllocOp, AllocDynamicOp>(storage.getDefiningOp()))
    return needsOldContents(uses) &&
           !mayWaitForAWrite(uses[0].op, storage.getParentBlock(), uses);
  auto kernel = uses[0].op->getParentOfType<KernelOp>();
  return readsUnsetTensor(kernel, uses.take_while([&](const Access &use) {
    return kernel->isAncestor(use.op);
  }));
}

/// For each dimension of the buffer behind `use`, how many indices it covers.
static SmallVector<int64_t> getExtents(const Access &use) {
  auto type = cast<ShapedType>(use.region.getType());
  if (use.getElement())
    return SmallVector<int64_t>(type.getRank(), 1);
  auto slice = use.region.getDefiningOp<SliceOp>();
  if (!slice)
    return llvm::to_vector(type.getShape());
  SmallVector<int64_t> extents(slice.getOrigin().size(), 1);
  for (auto [dim, extent] : llvm::zip(slice.getDims(), type.getShape()))
    extents[dim] = extent;
  return extents;
}

namespace {

/// The indices in `range` that lie less than `width` past `range.min` plus a
/// multiple of `period`.
struct Stripes {
  Interval range;
  BigInt period{1};
  BigInt width{1};

  bool contains(int64_t index) const {
    return range.min <= index && range.max >= index &&
           (index - range.min) % period < width;
  }
};

/// A write that does not depend on what it replaces, and all that it may reach.
struct Store {
  const Access *access;
  Value buffer;
  SmallVector<Stripes, 2> reach;
};

/// The indices of an element, where they are known.
using Element = SmallVector<std::optional<int64_t>>;

/// A trip of each loop around a read, and then a thread.
using Point = SmallVector<int64_t>;

class WitnessFinder {
public:
  explicit WitnessFinder(ArrayRef<Access> uses)
      : uses(uses), tile(uses[0].storage.getDefiningOp<AllocOp>()) {}

  const Access *run();

private:
  Store getStore(const Access &use);
  bool setsAll(const Store &store);
  bool hasWitness(const Access &read);
  bool isWitness(const Access &read, ArrayRef<Trips> loops, const Point &point);
  bool mayPrecede(const Access &write, const Access &read, Operation *repeated);
  bool maySet(const Store &store, const Element &element, Evaluator &reader);

  ArrayRef<Access> uses;
  /// Null for a tensor.
  AllocOp tile;
  IndexAnalysis analysis;
  SmallVector<Store> stores;
  int steps = maxSteps;
};

} // namespace

Store WitnessFinder::getStore(const Access &use) {
  auto [buffer, origin] = getOrigin(use.op, use.region);
  Store store{&use, buffer, {}};
  for (auto [dim, extent] : llvm::enumerate(getExtents(use))) {
    LinearExpr start = origin.empty() ? 0 : analysis.getExpr(origin[dim]);
    Stripes stripes{analysis.getRange(start), BigInt(0),
                    BigInt(ShapedType::isStatic(extent) ? extent : INT64_MAX)};
    stripes.range.max += stripes.width - 1;
    for (const auto &[atom, coefficient] : start.getTerms())
      stripes.period = gcd(stripes.period, abs(coefficient));
    if (stripes.period == 0)
      stripes.period = 1;
    store.reach.push_back(stripes);
  }
  return store;
}

/// Whether `store` is unconditional, and could set any element.
bool WitnessFinder::setsAll(const Store &store) {
  if (store.access->op->getParentOfType<scf::IfOp>())
    return false;
  return llvm::all_of_zip(
      store.reach, cast<MemRefType>(store.buffer.getType()).getShape(),
      [](const Stripes &stripes, int64_t size) {
        return stripes.period <= stripes.width && stripes.range.min <= 0 &&
               stripes.range.max >=
                   (ShapedType::isStatic(size) ? size : INT32_MAX) - 1;
      });
}

/// `repeated` is the outermost loop around `read` that is past its first trip.
bool WitnessFinder::mayPrecede(const Access &write, const Access &read,
                               Operation *repeated) {
  if (&write < &read)
    return true;
  if (!tile)
    return read.op->getParentOfType<KernelOp>()->isAncestor(write.op);
  return (repeated && repeated->isAncestor(write.op)) ||
         mayWaitForAWrite(read.op, tile->getBlock(), write);
}

bool WitnessFinder::maySet(const Store &store, const Element &element,
                           Evaluator &reader) {
  for (auto [stripes, index] : llvm::zip(store.reach, element))
    if (index && !stripes.contains(*index))
      return false;
  AccessOpInterface access = store.access->getElement();
  if (!access)
    return true;

  // A condition may still keep it from that element. Only the loops around the
  // tile itself are on the same trip as for the reader.
  Evaluator writer;
  for (Trips &trips : getTripsAround(analysis, access)) {
    std::optional<SymbolicInt> shared;
    if (tile &&
        trips.counter.getParentRegion()->isAncestor(tile->getParentRegion()))
      shared = reader.evaluate(trips.counter);
    writer.set(trips.counter,
               shared.value_or(SymbolicInt{hash_value(trips.counter) | 1, 0}));
  }
  for (auto [index, value] : llvm::zip(access.getIndices(), element))
    if (value)
      writer.set(index, {0, *value});
  return writer.reaches(access) != SymbolicInt();
}

/// Whether a copy has no place for the element at `offset` along `dim` of its
/// source, or may have none.
static bool mayDrop(CopyOp copy, unsigned dim, int64_t offset,
                    Evaluator &evaluator) {
  Value dest = copy.getDest();
  int64_t extent = cast<ShapedType>(dest.getType()).getDimSize(dim);
  if (ShapedType::isDynamic(extent) || offset >= extent)
    return true;
  auto slice = dest.getDefiningOp<SliceOp>();
  if (!slice)
    return false;
  int64_t along = slice.getDims()[dim];
  std::optional<SymbolicInt> start =
      evaluator.evaluate(slice.getOrigin()[along]);
  int64_t size =
      cast<ShapedType>(slice.getSource().getType()).getDimSize(along);
  return !start || !start->isConstant() || start->offset < -offset ||
         ShapedType::isDynamic(size) || start->offset >= size - offset;
}

/// The first element that `read` uses, and its neighbour and the last along
/// each dimension.
static SmallVector<Element> getElements(const Access &read,
                                        Evaluator &evaluator) {
  auto [buffer, origin] = getOrigin(read.op, read.region);
  ArrayRef<int64_t> shape = cast<MemRefType>(buffer.getType()).getShape();
  Element first(shape.size(), 0);
  for (auto [dim, index] : llvm::enumerate(origin)) {
    std::optional<SymbolicInt> term = evaluator.evaluate(index);
    first[dim] =
        term && term->isConstant() ? std::optional(term->offset) : std::nullopt;
  }
  SmallVector<Element> elements;
  auto copy = dyn_cast<CopyOp>(read.op);
  auto add = [&](const Element &element) {
    if (llvm::all_of_zip(element, shape, [](auto index, int64_t size) {
          return !index || (*index >= 0 &&
                            (ShapedType::isDynamic(size) || *index < size));
        }))
      elements.push_back(element);
  };
  add(first);
  if (read.getElement() || elements.empty())
    return elements;

  auto slice = read.region.getDefiningOp<SliceOp>();
  for (auto [dim, extent] :
       llvm::enumerate(cast<ShapedType>(read.region.getType()).getShape())) {
    if (copy && mayDrop(copy, dim, 0, evaluator))
      return {};
    size_t along = slice ? slice.getDims()[dim] : dim;
    if (extent < 2 || !first[along])
      continue;
    for (int64_t offset : {int64_t(1), extent - 1})
      if (!copy || !mayDrop(copy, dim, offset, evaluator)) {
        Element other = first;
        other[along] = *first[along] + offset;
        add(other);
      }
  }
  return elements;
}

bool WitnessFinder::isWitness(const Access &read, ArrayRef<Trips> loops,
                              const Point &point) {
  Evaluator evaluator;
  evaluator.setThread(point.back());
  Operation *repeated = nullptr;
  for (auto [loop, trip] : llvm::zip(loops, point)) {
    evaluator.setTrip(loop.counter, trip);
    Operation *owner =
        cast<BlockArgument>(loop.counter).getOwner()->getParentOp();
    if (trip != 0 && !repeated && tile && !owner->isAncestor(tile))
      repeated = owner;
  }
  if (Value clear = getRunTimeClear(read);
      clear && evaluator.evaluate(clear) != SymbolicInt())
    return false;
  Value buffer = getOrigin(read.op, read.region).first;
  auto isUnset = [&](const Element &element) {
    return llvm::none_of(stores, [&](const Store &store) {
      return --steps < 0 ||
             (mayPrecede(*store.access, read, repeated) &&
              (store.buffer != buffer || maySet(store, element, evaluator)));
    });
  };
  return llvm::any_of(getElements(read, evaluator), isUnset) &&
         evaluator.reaches(read.op) != SymbolicInt();
}

bool WitnessFinder::hasWitness(const Access &read) {
  if (llvm::any_of(read.op->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return false;
  SmallVector<Trips> loops = getTripsAround(analysis, read.op);
  Point last = llvm::map_to_vector(loops, [](Trips t) { return t.last; });
  last.push_back(read.op->getParentOfType<KernelOp>().getThreadCount() - 1);
  Point first(last.size(), 0);
  SmallVector<Point> points = {first, last};
  for (auto [position, end] : llvm::enumerate(last))
    for (int64_t trip : {std::min<int64_t>(end, 1), end}) {
      points.push_back(first);
      points.back()[position] = trip;
    }
  llvm::sort(points);
  points.erase(llvm::unique(points), points.end());
  return llvm::any_of(points, [&](const Point &point) {
    return --steps >= 0 && isWitness(read, loops, point);
  });
}

/// Whether `write` is like `x[i] += 1`, which sets only what it has just read.
static bool isUpdate(const Access &write, ArrayRef<const Access *> reads) {
  return write.getElement() &&
         llvm::any_of(reads.take_back(maxOperands), [&](const Access *read) {
           return read->getElement() && isSamePlace(*read, write) &&
                  read->op->getBlock() == write.op->getBlock();
         });
}

const Access *WitnessFinder::run() {
  SmallVector<const Access *> reads;
  for (auto [position, use] : llvm::enumerate(uses)) {
    if (needsOldContents(uses.drop_front(position))) {
      // The second half of a store of bits reads nothing.
      if (position == 0 || !storesBits(uses.drop_front(position - 1)))
        reads.push_back(&use);
      continue;
    }
    if (!use.writes || isUpdate(use, reads))
      continue;
    if (getRunTimeClear(use))
      reads.push_back(&use);
    stores.push_back(getStore(use));
    if (reads.empty() && setsAll(stores.back()))
      return nullptr;
  }
  auto found = llvm::find_if(reads, [&](const Access *read) {
    return steps > 0 && hasWitness(*read);
  });
  return found == reads.end() ? nullptr : *found;
}

const Access *tile::findUnsetRead(ArrayRef<Access> uses) {
  return isFirstUseUnset(uses) ? &uses.front() : WitnessFinder(uses).run();
}
