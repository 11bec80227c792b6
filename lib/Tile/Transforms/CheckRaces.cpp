//===- CheckRaces.cpp - Refuse parallel loops that race -------------------===//
//
// Loops that the index analysis proves safe are passed at once. For the others,
// this follows a sample of iterations and looks for two that clash. Conditions
// that depend on data, and tile contents that may be equal, prove nothing.
//
// It also warns of a fragment that is used as if each thread had its own.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Sample.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKRACES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// How far along each axis iterations are sampled.
constexpr int64_t maxSamplesPerAxis = 257;
/// How many values back a store is followed, which keeps a long loop linear.
constexpr size_t maxInputs = 64;

namespace {

using Point = SmallVector<int64_t>;

/// One iteration's use of one element.
struct Touch {
  Point point;
  AccessOpInterface op;
  /// The conditions under which it happens.
  Term reached;
  /// For a store, the value, and whether another value must really differ.
  std::optional<Term> value;
  bool isFree = false;
  /// Whether the value is the old one, changed.
  bool isUpdate = false;
  /// Whether it is the greater or the lesser of the old one and another.
  bool isExtreme = false;
};

struct Element {
  SmallVector<Touch> stores;
  /// Reads by iterations that do not write the element.
  SmallVector<Touch> reads;
};

class RaceFinder {
public:
  explicit RaceFinder(ParallelOp loop) : loop(loop) {}
  LogicalResult run();

private:
  LogicalResult follow(const Point &point);
  LogicalResult record(uint64_t element, const Touch &touch, bool isStore);
  LogicalResult report(const Touch &first, const Touch &second, StringRef verb,
                       StringRef advice);

  ParallelOp loop;
  DenseMap<uint64_t, Element> elements;
};

} // namespace

/// Adds loads that `value` is certainly computed from. False if there may be
/// more.
static bool findSources(Sample &sample, Value value,
                        SmallVector<LoadOp> &loads) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t next = 0; next < values.size(); ++next) {
    if (next == maxInputs)
      return false;
    Operation *op = values[next].getDefiningOp();
    if (auto load = dyn_cast_if_present<LoadOp>(op)) {
      loads.push_back(load);
    } else if (isa_and_present<arith::SelectOp, scf::IfOp>(op)) {
      std::optional<Term> condition = sample.evaluate(op->getOperand(0));
      if (!condition || !condition->isConstant())
        continue;
      unsigned arm = condition->offset ? 0 : 1;
      values.insert(
          isa<arith::SelectOp>(op)
              ? op->getOperand(1 + arm)
              : op->getRegion(arm).front().getTerminator()->getOperand(
                    cast<OpResult>(values[next]).getResultNumber()));
    } else if (op) {
      values.insert_range(op->getOperands());
    }
  }
  return true;
}

static Operation *getLastOperation(Value value) {
  Operation *op = value.getDefiningOp();
  while (isa_and_present<CastOpInterface>(op))
    op = op->getOperand(0).getDefiningOp();
  return op;
}

/// Whether applying `value`'s last operation twice differs from doing it once.
static bool accumulates(Value value) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::XOrIOp, arith::AddFOp, arith::SubFOp,
                         arith::MulFOp, arith::DivFOp>(getLastOperation(value));
}

static bool isExtreme(Value value) {
  return isa_and_present<arith::MaxSIOp, arith::MaxUIOp, arith::MaxNumFOp,
                         arith::MinSIOp, arith::MinUIOp, arith::MinNumFOp>(
      getLastOperation(value));
}

LogicalResult RaceFinder::report(const Touch &first, const Touch &second,
                                 StringRef verb, StringRef advice) {
  auto format = [&](const Point &point) {
    std::string text;
    llvm::raw_string_ostream os(text);
    llvm::interleaveComma(llvm::enumerate(point), os, [&](const auto &entry) {
      StringRef name = getName(loop.getCoordinates()[entry.index()]);
      os << name << (name.empty() ? "" : "=") << entry.value();
    });
    return "(" + text + ")";
  };
  AccessOpInterface op = second.op;
  InFlightDiagnostic error =
      emitError(op.getLoc())
      << "data race: iterations " << format(first.point) << " and "
      << format(second.point) << " of this parallel loop " << verb
      << " the same element of " << describe(op.getBuffer(), "a buffer") << "; "
      << advice;
  if (withoutName(first.op->getLoc()) != withoutName(op.getLoc()))
    error.attachNote(first.op->getLoc()) << "the other access is here";
  error.attachNote(loop.getLoc()) << "the loop starts here";
  return error;
}

LogicalResult RaceFinder::record(uint64_t id, const Touch &touch,
                                 bool isStore) {
  Element &element = elements[id];
  auto coincides = [&](const Touch &other) {
    return other.point != touch.point &&
           (other.reached == touch.reached || other.reached.isConstant() ||
            touch.reached.isConstant());
  };
  for (const Touch &other : isStore ? element.reads : element.stores) {
    const Touch &store = isStore ? touch : other;
    const Touch &read = isStore ? other : touch;
    if (coincides(other) && store.value && store.value != read.value)
      return report(read, store, "read and write",
                    "read from another buffer, or use a serial loop");
  }
  if (isStore) {
    for (const Touch &other :
         llvm::make_filter_range(element.stores, coincides)) {
      bool compete =
          touch.isExtreme && other.isExtreme && touch.value != other.value;
      if (compete || (touch.isUpdate && other.isUpdate))
        return report(other, touch, "both update",
                      "use an atomic, a reduction or a serial loop");
      if (touch.isFree && other.isFree && touch.value != other.value)
        return report(other, touch, "store different values in",
                      "give each iteration its own element");
    }
  }
  // A few witnesses are enough, and keep the search linear.
  auto &touches = isStore ? element.stores : element.reads;
  if (touches.size() < 4)
    touches.push_back(touch);
  return success();
}

LogicalResult RaceFinder::follow(const Point &point) {
  Sample sample;
  for (auto [coordinate, at] : llvm::zip(loop.getCoordinates(), point))
    sample.set(coordinate, {0, at});

  // An iteration's last store to an element is the one that counts.
  llvm::MapVector<uint64_t, Touch> stores;
  SmallVector<std::pair<uint64_t, Touch>> reads;
  for (StoreOp store : collect<StoreOp>(loop)) {
    if (getScope(store.getBuffer()) == Scope::Local ||
        !isDefinedOutside(getStorage(store.getBuffer()), loop))
      continue;
    std::optional<Term> reached = sample.reaches(store);
    std::optional<uint64_t> element = sample.locate(store);
    if (!element || !reached || *reached == Term())
      continue;
    std::optional<Term> value = sample.evaluate(store.getValue());
    SmallVector<LoadOp> sources;
    bool isFree = findSources(sample, store.getValue(), sources) && value &&
                  !sample.isAmbiguous(store.getValue());
    Touch touch{point, store, *reached, value, isFree};
    for (LoadOp load : sources) {
      std::optional<uint64_t> source = sample.locate(load);
      bool isOwn = source && stores.contains(*source);
      touch.isFree &= !isOwn && getScope(load.getBuffer()) == Scope::Global;
      if (!source || isOwn || isDefinedOutside(load, loop))
        continue;
      if (source == element) {
        touch.isUpdate = accumulates(store.getValue());
        touch.isExtreme = value && !sample.isAmbiguous(store.getValue()) &&
                          isExtreme(store.getValue());
      }
      reads.push_back(
          {*source, {point, load, *reached, sample.evaluate(load)}});
    }
    stores[*element] = touch;
  }
  for (const auto &[element, touch] : stores)
    if (failed(record(element, touch, true)))
      return failure();
  for (const auto &[element, touch] : reads)
    if (!stores.contains(element) && failed(record(element, touch, false)))
      return failure();
  return success();
}

LogicalResult RaceFinder::run() {
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  if (failed(follow(Point(extents.size(), 0))))
    return failure();
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    int64_t samples =
        ShapedType::isDynamic(extent) ? 2 : std::min(extent, maxSamplesPerAxis);
    for (Point point(extents.size(), 0); ++point[dim] < samples;)
      if (failed(follow(point)))
        return failure();
  }
  return success();
}

static bool isProvenSafe(IndexAnalysis &analysis, ParallelOp loop) {
  SmallVector<Access> accesses = getAccesses(loop);
  return llvm::all_of(accesses, [&](const Access &write) {
    return !isa<StoreOp>(write.op) || getScope(write.storage) == Scope::Local ||
           llvm::all_of(accesses, [&](const Access &other) {
             return other.storage != write.storage ||
                    staysInIteration(analysis, write, other, loop);
           });
  });
}

/// TileLang copies a small fragment to each thread, so such code works there.
static void warnOfPrivateFragments(KernelOp kernel) {
  std::optional<Uniformity> uniformity;
  DenseSet<Value> reported;
  for (StoreOp store : collect<StoreOp>(kernel)) {
    if (getScope(store.getBuffer()) != Scope::Fragment ||
        store->getParentOfType<ParallelOp>())
      continue;
    if (!uniformity)
      uniformity.emplace(kernel);
    auto varies = [&](Value value) { return uniformity->isVarying(value); };
    if (varies(store.getValue()) && llvm::none_of(store.getIndices(), varies) &&
        !uniformity->isDivergent(store->getBlock()) &&
        reported.insert(store.getBuffer()).second)
      emitWarning(store.getLoc())
          << "threads may store different values in this element of "
          << describe(store.getBuffer(), "a fragment")
          << ", which they share; T.alloc_local gives each its own";
  }
}

namespace {

struct CheckRacesPass : tile::impl::CheckRacesBase<CheckRacesPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    for (ParallelOp loop : collect<ParallelOp>(getOperation()))
      if (!isProvenSafe(analysis, loop) && failed(RaceFinder(loop).run()))
        return signalPassFailure();
    llvm::for_each(collect<KernelOp>(getOperation()), warnOfPrivateFragments);
    markAllAnalysesPreserved();
  }
};

} // namespace
