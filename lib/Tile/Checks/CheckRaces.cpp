//===- CheckRaces.cpp - Refuse parallel loops and grids that race ---------===//
//
// Loops that the index analysis proves safe are passed at once. For the others,
// this follows a sample of iterations and looks for two that conflict. A grid
// is such a loop, whose iterations are its blocks, and so is a store that all
// of a block's threads run. Conditions that depend on data, and tile contents
// that may be equal, prove nothing.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/Analysis/Sources.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKRACES
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// How far along each axis iterations are sampled.
constexpr int64_t lastSampled = 256;
/// How many of a kernel's writes are followed, for its blocks or its threads.
constexpr size_t maxKernelWrites = 64;
/// What stands for a run-time size. It is odd, and its square fits 32 bits.
constexpr int64_t largeSize = 46337;

namespace {

using Point = SmallVector<int64_t>;

/// Who might race.
enum class Party { Iterations, Blocks, Threads };

/// How a refusal speaks of them, and what it advises.
struct Wording {
  StringRef name;
  StringRef home;
  StringRef forReads;
  StringRef forUpdates;
  StringRef forStores;
};

constexpr std::array<Wording, 3> wordings = {{
    {"iterations", "parallel loop",
     "read from another buffer, or use a serial loop",
     "use an atomic, a reduction or a serial loop",
     "give each iteration its own element"},
    {"blocks", "launch", "write to another tensor, or in a later launch",
     "use an atomic", "give each block its own, or use an atomic"},
    {"threads", "block", "", "use an atomic or a reduction",
     "let one thread store, or give each its own element"},
}};

/// One iteration's use of one element.
struct Touch {
  Point point;
  Operation *op;
  Value region;
  /// The conditions under which it happens, and those left if sizes are large.
  SymbolicInt reached;
  SymbolicInt reachedIfLarge;
  /// For a store, the value, and whether another value must really differ.
  std::optional<SymbolicInt> value = std::nullopt;
  bool isFree = false;
  /// Whether the value is the old one, changed.
  bool isUpdate = false;
  /// Whether it is the greater or the lesser of the old one and another.
  bool isExtreme = false;
  /// For a block's store, what the value varies with.
  SmallVector<Source> sources = {};
};

struct Element {
  SmallVector<Touch, 0> stores;
  /// Reads by iterations that do not write the element.
  SmallVector<Touch, 0> reads;
};

/// What one iteration does. Its last store to an element is the one that
/// counts.
struct Iteration {
  Point point;
  llvm::MapVector<uint64_t, Touch> stores = {};
  SmallVector<std::pair<uint64_t, Touch>, 0> reads = {};
};

class RaceFinder {
public:
  /// `writes` are those of `loop`'s `accesses` that are to be followed.
  RaceFinder(IndexAnalysis &analysis, IterationSpaceOpInterface loop,
             Party party, ArrayRef<Access> accesses, ArrayRef<Access> writes)
      : analysis(analysis), loop(loop), party(party),
        wording(wordings[static_cast<size_t>(party)]), accesses(accesses),
        writes(writes) {}
  LogicalResult run();

private:
  /// One place in an iteration, for any sizes and for large ones.
  struct Samples {
    Evaluator any;
    Evaluator large;
  };

  Samples getSamples(const Point &point);
  LogicalResult follow(const Point &point);
  void followWrite(Iteration &iteration, const Access &write, Samples &samples,
                   bool isFirstTrip);
  void followValue(Iteration &iteration, Evaluator &evaluator, uint64_t element,
                   Value stored, Touch &touch);
  LogicalResult record(uint64_t element, const Touch &touch, bool isStore);
  LogicalResult report(const Touch &first, const Touch &second, StringRef verb,
                       StringRef advice);

  IndexAnalysis &analysis;
  IterationSpaceOpInterface loop;
  Party party;
  Wording wording;
  ArrayRef<Access> accesses;
  ArrayRef<Access> writes;
  DenseMap<uint64_t, Element> elements;
};

} // namespace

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
    if (party == Party::Threads)
      return std::to_string(point[0]);
    std::string text;
    llvm::raw_string_ostream os(text);
    llvm::interleaveComma(llvm::enumerate(point), os, [&](const auto &entry) {
      StringRef name = getName(loop.getCoordinates()[entry.index()]);
      os << name << (name.empty() ? "" : "=") << entry.value();
    });
    return "(" + text + ")";
  };
  Location loc = second.op->getLoc();
  InFlightDiagnostic error =
      emitError(loc) << "data race: " << wording.name << " "
                     << format(first.point) << " and " << format(second.point)
                     << " of this " << wording.home << " " << verb
                     << " the same element of "
                     << describe(getOrigin(second.op, second.region).first,
                                 "a buffer")
                     << "; " << advice;
  if (withoutName(first.op->getLoc()) != withoutName(loc))
    error.attachNote(first.op->getLoc()) << "the other access is here";
  error.attachNote(loop.getLoc())
      << (party == Party::Iterations ? "the loop" : "the launch")
      << " starts here";
  return error;
}

static bool canBothHold(const SymbolicInt &lhs, const SymbolicInt &rhs) {
  return lhs != SymbolicInt() && rhs != SymbolicInt() &&
         (lhs == rhs || lhs.isConstant() || rhs.isConstant());
}

/// Whether `store` changes the `element` that `read` sees.
static bool changes(const Touch &store, const Touch &read, uint64_t element) {
  if (store.value)
    return store.value != read.value;
  return llvm::any_of(store.sources, [&](const Source &source) {
    return source.element != element;
  });
}

static bool haveDifferentValues(const Touch &lhs, const Touch &rhs) {
  if (lhs.isFree && rhs.isFree)
    return lhs.value != rhs.value;
  return lhs.op == rhs.op && llvm::any_of(lhs.sources, [&](const Source &a) {
           return llvm::any_of(rhs.sources, [&](const Source &b) {
             return a.op == b.op && a.region == b.region &&
                    a.element != b.element;
           });
         });
}

LogicalResult RaceFinder::record(uint64_t id, const Touch &touch,
                                 bool isStore) {
  Element &element = elements[id];
  auto coincides = [&](const Touch &other) {
    return other.point != touch.point &&
           (canBothHold(other.reached, touch.reached) ||
            canBothHold(other.reachedIfLarge, touch.reachedIfLarge));
  };
  for (const Touch &other : isStore ? element.reads : element.stores) {
    const Touch &store = isStore ? touch : other;
    const Touch &read = isStore ? other : touch;
    if (coincides(other) && changes(store, read, id))
      return report(read, store, "read and write", wording.forReads);
  }
  if (isStore) {
    for (const Touch &other :
         llvm::make_filter_range(element.stores, coincides)) {
      bool compete =
          touch.isExtreme && other.isExtreme && touch.value != other.value;
      // An update that is the same in all threads is done once.
      bool areOne = party == Party::Threads && touch.value == other.value;
      if (compete || (touch.isUpdate && other.isUpdate && !areOne))
        return report(other, touch, "both update", wording.forUpdates);
      if (haveDifferentValues(touch, other))
        return report(other, touch, "store different values in",
                      wording.forStores);
    }
  }
  // A few witnesses are enough, and keep the search linear.
  auto &touches = isStore ? element.stores : element.reads;
  if (touches.size() < 4)
    touches.push_back(touch);
  return success();
}

RaceFinder::Samples RaceFinder::getSamples(const Point &point) {
  Evaluator any(loop);
  if (party != Party::Iterations)
    any.setThread(party == Party::Threads ? point[0] : 0);
  if (party != Party::Threads)
    for (auto [coordinate, at] : llvm::zip(loop.getCoordinates(), point))
      any.set(coordinate, {0, at});

  Evaluator large = any;
  for (Value parameter : loop->getParentOfType<func::FuncOp>().getArguments())
    if (parameter.getType().isInteger(32) || parameter.getType().isInteger(64))
      large.set(parameter, {0, largeSize});
  for (Value extent : loop.getDynamicExtents())
    if (std::optional<SymbolicInt> term = large.evaluate(extent);
        !term || !term->isConstant())
      large.set(extent,
                {0, static_cast<int64_t>(std::min(analysis.getRange(extent).max,
                                                  BigInt(largeSize)))});
  return {any, large};
}

/// Completes `touch`, which puts `stored` in `element`, and notes its reads.
void RaceFinder::followValue(Iteration &iteration, Evaluator &evaluator,
                             uint64_t element, Value stored, Touch &touch) {
  Touch read = touch;
  touch.value = evaluator.evaluate(stored);
  bool isExact = touch.value && !evaluator.isAmbiguous(stored);
  SmallVector<LoadOp> loads;
  touch.isFree = findLoads(evaluator, stored, loads) && isExact;
  for (LoadOp load : loads) {
    std::optional<uint64_t> source = evaluator.locate(load);
    bool isOwn = source && iteration.stores.contains(*source);
    touch.isFree &= !isOwn && getScope(load.getBuffer()) == Scope::Global;
    if (!source || isDefinedOutside(load, loop))
      continue;
    if (source == element) {
      touch.isUpdate = accumulates(stored) &&
                       (isExact || party != Party::Threads) &&
                       (!isOwn || iteration.stores[element].isUpdate);
      touch.isExtreme = !isOwn && isExact && isExtreme(stored);
    }
    read.op = load;
    read.value = evaluator.evaluate(load);
    iteration.reads.emplace_back(*source, read);
  }
}

void RaceFinder::followWrite(Iteration &iteration, const Access &write,
                             Samples &samples, bool isFirstTrip) {
  Evaluator &evaluator = samples.any;
  std::optional<uint64_t> element = evaluator.locate(write.op, write.region);
  if (!element)
    return;
  const auto *earlier = iteration.stores.find(*element);
  if (earlier != iteration.stores.end() && earlier->second.op == write.op)
    return;
  auto findReach = [&](Evaluator &in) {
    return in.reaches(write.op).value_or(SymbolicInt());
  };
  SymbolicInt reached = findReach(evaluator);
  SymbolicInt ifLarge =
      reached == SymbolicInt{0, 1} ? reached : findReach(samples.large);
  if (reached == SymbolicInt() && ifLarge == SymbolicInt())
    return;

  Touch touch{iteration.point, write.op, write.region, reached, ifLarge};
  if (auto store = dyn_cast<StoreOp>(write.op))
    followValue(iteration, evaluator, *element, store.getValue(), touch);
  else if (auto fill = dyn_cast<FillOp>(write.op))
    followValue(iteration, evaluator, *element, fill.getValue(), touch);
  if (party == Party::Blocks && isFirstTrip)
    for (const Source &source : findSources(evaluator, write.op, accesses)) {
      if (iteration.stores.contains(source.element))
        continue;
      touch.sources.push_back(source);
      if (!touch.value)
        iteration.reads.emplace_back(
            source.element,
            Touch{iteration.point, source.op, source.region, reached, ifLarge});
    }
  iteration.stores[*element] = touch;
}

LogicalResult RaceFinder::follow(const Point &point) {
  Iteration iteration{point};
  Samples first = getSamples(point);
  // The first blocks are followed further, to see whether their shares overlap.
  bool goesFurther = party == Party::Blocks && *llvm::max_element(point) <= 1;
  for (const Access &write : writes) {
    followWrite(iteration, write, first, /*isFirstTrip=*/true);
    if (!goesFurther || !write.getElement())
      continue;
    for (auto [counter, last] : getTripsAround(analysis, write.op)) {
      if (llvm::is_contained(loop.getCoordinates(), counter))
        continue;
      // The caller may well keep a run-time length within a block's share.
      int64_t furthest = last >= largeSize ? 1 : std::min(last, lastSampled);
      for (int64_t trip = 1; trip <= furthest; trip *= 2) {
        Samples later = getSamples(point);
        later.any.setTrip(counter, trip);
        later.large.setTrip(counter, trip);
        followWrite(iteration, write, later, /*isFirstTrip=*/false);
      }
    }
  }
  for (const auto &[element, touch] : iteration.stores)
    if (failed(record(element, touch, true)))
      return failure();
  // Of the other blocks, too little is known to say what they do not write.
  // Among threads, barriers order reads and writes.
  if (party != Party::Iterations && !goesFurther)
    return success();
  for (const auto &[element, touch] : iteration.reads)
    if (!iteration.stores.contains(element) &&
        failed(record(element, touch, false)))
      return failure();
  return success();
}

LogicalResult RaceFinder::run() {
  SmallVector<int64_t> extents(loop.getStaticExtents());
  if (party == Party::Threads)
    extents = {cast<KernelOp>(*loop).getThreadCount()};
  if (failed(follow(Point(extents.size(), 0))))
    return failure();
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    bool isDynamic = ShapedType::isDynamic(extent);
    bool isDense = party == Party::Iterations && !isDynamic;
    int64_t last = isDynamic ? lastSampled : std::min(extent - 1, lastSampled);
    Point point(extents.size(), 0);
    for (point[dim] = 1; point[dim] <= last;
         point[dim] += isDense ? 1 : point[dim])
      if (failed(follow(point)))
        return failure();
  }
  return success();
}

/// Whether blocks could order themselves by means of this access.
static bool mayOrderBlocks(const Access &access) {
  auto atomic = dyn_cast<AtomicOp>(access.op);
  return atomic && getScope(access.storage) == Scope::Global &&
         (!atomic.use_empty() || atomic.getOrder() != MemoryOrder::Relaxed);
}

static LogicalResult checkLoop(IndexAnalysis &analysis,
                               IterationSpaceOpInterface loop) {
  bool isGrid = isa<KernelOp>(*loop);
  SmallVector<Access> accesses = getAccesses(loop);
  if (llvm::all_of(loop.getStaticExtents(),
                   [](int64_t extent) { return extent == 1; }) ||
      (isGrid && llvm::any_of(accesses, mayOrderBlocks)))
    return success();
  SmallVector<Access> writes =
      llvm::filter_to_vector(accesses, [&](const Access &access) {
        auto copy = dyn_cast<CopyOp>(access.op);
        bool isPlain = isGrid
                           ? !access.isAtomic() && !(copy && copy.getAtomic())
                           : isa<StoreOp>(access.op);
        return access.writes && isPlain &&
               getScope(access.storage) != Scope::Local &&
               isDefinedOutside(access.storage, loop);
      });
  if (isGrid)
    writes.truncate(std::min(writes.size(), maxKernelWrites));
  bool isProvenSafe = llvm::all_of(writes, [&](const Access &write) {
    return llvm::all_of(accesses, [&](const Access &other) {
      return other.storage != write.storage ||
             staysInIteration(analysis, write, other, loop);
    });
  });
  if (isProvenSafe)
    return success();
  return RaceFinder(analysis, loop, isGrid ? Party::Blocks : Party::Iterations,
                    accesses, writes)
      .run();
}

/// Whether `store` is in a parallel loop, and its value differs with the
/// iteration.
static bool followsIterations(StoreOp store) {
  auto loop = store->getParentOfType<ParallelOp>();
  return loop && !walkInputs(store.getValue(), [&](Value input) {
           auto coordinate = dyn_cast<BlockArgument>(input);
           return WalkResult(failure(
               coordinate && coordinate.getOwner() == loop.getBody() &&
               loop.getStaticExtents()[coordinate.getArgNumber()] != 1));
         });
}

/// Refuses `for i in Parallel(n): v += X[i]` followed by `Total[0] = v`. A
/// evaluator cannot follow it, since it does not know which thread has which
/// share.
static LogicalResult checkShares(StoreOp store, ArrayRef<Access> accesses) {
  Operation *source = getLastOperation(store.getValue());
  auto load = dyn_cast_if_present<LoadOp>(source);
  if (!load || getScope(load.getBuffer()) != Scope::Local ||
      !load.getIndices().empty())
    return success();
  const Access *last = findLastWrite(accesses, load, load.getBuffer());
  auto share = last ? dyn_cast<StoreOp>(last->op) : nullptr;
  if (!share || !followsIterations(share))
    return success();
  std::array<Evaluator, 2> threads;
  for (auto [thread, evaluator] : llvm::enumerate(threads))
    evaluator.setThread(static_cast<int64_t>(thread));
  auto reach = [&](Evaluator &in) {
    return in.reaches(store).value_or(SymbolicInt());
  };
  if (!threads[0].locate(store) ||
      threads[0].locate(store) != threads[1].locate(store) ||
      !canBothHold(reach(threads[0]), reach(threads[1])))
    return success();
  InFlightDiagnostic error =
      emitError(store.getLoc())
      << "data race: threads 0 and 1 store their own copies of "
      << describe(load.getBuffer(), "a variable") << " in the same element of "
      << describe(store.getBuffer(), "a buffer")
      << "; to combine them, use an atomic, a reducer or a serial loop";
  error.attachNote(share.getLoc())
      << "each thread runs only its share of this parallel loop";
  return error;
}

/// Refuses a fragment that two roles, side by side, each set whole and then
/// read. Each takes it for registers of its own, but it is one tile.
static LogicalResult checkRoles(ArrayRef<Access> accesses,
                                const Signals &signals) {
  ThreadSets sets;
  auto startsOwnUse = [&](const Access &write) {
    const Handoff *handoff = signals.findHandoff(write.op);
    if (!handoff || write.reads || !write.op->hasTrait<Collective>() ||
        write.region != write.storage ||
        getScope(write.storage) != Scope::Fragment)
      return false;
    SmallVector<Access> own =
        llvm::filter_to_vector(accesses, [&](const Access &use) {
          return use.storage == write.storage && handoff->contains(use.op) &&
                 sets.getThreads(use.op).anyCommon(sets.getThreads(write.op));
        });
    return !own.empty() && own.front().op == write.op &&
           llvm::any_of(own, [](const Access &use) { return use.reads; });
  };
  SmallVector<Access> starts = llvm::filter_to_vector(accesses, startsOwnUse);
  for (auto [place, later] : llvm::enumerate(starts))
    for (const Access &earlier : ArrayRef(starts).take_front(place)) {
      if (earlier.storage != later.storage ||
          !signals.shareHandoff(earlier.op, later.op, /*loop=*/nullptr))
        continue;
      InFlightDiagnostic error =
          emitError(later.op->getLoc())
          << "data race: two roles both overwrite "
          << describe(later.storage, "a fragment")
          << ", which is one tile for the block; give each role its own";
      error.attachNote(earlier.op->getLoc()) << "the other role does so here";
      return error;
    }
  return success();
}

/// Barriers order the statements of a block, so each store is taken alone.
static LogicalResult checkThreads(IndexAnalysis &analysis, KernelOp kernel) {
  if (kernel.getThreadCount() == 1)
    return success();
  SmallVector<Access> accesses = getAccesses(kernel);
  Signals signals(kernel);
  SmallVector<Access> stores =
      llvm::filter_to_vector(accesses, [&](const Access &access) {
        // Threads that take turns do not store at the same time.
        const Handoff *handoff = signals.findHandoff(access.op);
        return isa<StoreOp>(access.op) && !(handoff && handoff->isContended) &&
               !access.op->getParentOfType<ParallelOp>() &&
               getScope(access.storage) != Scope::Local;
      });
  for (const Access &store : ArrayRef(stores).take_front(maxKernelWrites))
    if (failed(RaceFinder(analysis, kernel, Party::Threads, {}, store).run()) ||
        failed(checkShares(cast<StoreOp>(store.op), accesses)))
      return failure();
  return checkRoles(accesses, signals);
}

namespace {

struct CheckRacesPass : tile::impl::CheckRacesBase<CheckRacesPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    for (IterationSpaceOpInterface loop :
         collect<IterationSpaceOpInterface>(getOperation()))
      if (failed(checkLoop(analysis, loop)))
        return signalPassFailure();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(checkThreads(analysis, kernel)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
