//===- Accesses.cpp - Which memory an op touches --------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Progression.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

bool Access::isToOneElement() const {
  return isa<AccessOpInterface, ElementCopyOpInterface>(op);
}

OperandRange Access::getElementIndices() const {
  if (auto copy = dyn_cast<ElementCopyOpInterface>(op))
    return writes ? copy.getDestIndices() : copy.getSourceIndices();
  return getElement().getIndices();
}

static bool isRegion(Value value) {
  return isa<MemRefType, SliceType>(value.getType());
}

/// The tensors and shared tiles in scope at `op`. Other tiles have no address,
/// so only an op that takes one can touch it.
static SmallVector<Value> getReachableStorage(Operation *op) {
  SmallVector<Value> found;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (isRegion(value) && getStorage(value) == value &&
          llvm::is_contained({Scope::Global, Scope::Shared}, getScope(value)))
        found.push_back(value);
  };
  for (; op->getBlock() && !isa<FunctionOpInterface>(op);
       op = op->getParentOp()) {
    add(op->getBlock()->getArguments());
    for (Operation *before = op->getPrevNode(); before;
         before = before->getPrevNode())
      add(before->getResults());
  }
  return found;
}

static void addDeclaredAccesses(MemoryEffectOpInterface op,
                                SmallVectorImpl<Access> &accesses) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  op.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value region = effect.getValue();
    bool reads = isa<MemoryEffects::Read>(effect.getEffect());
    bool writes = isa<MemoryEffects::Write>(effect.getEffect());
    if (!region || !(reads || writes))
      continue;
    if (accesses.empty() || accesses.back().op != op ||
        accesses.back().region != region)
      accesses.push_back({op, region, getStorage(region), false, false});
    accesses.back().reads |= reads;
    accesses.back().writes |= writes;
  }
}

SmallVector<Access> tile::getAccesses(Operation *root) {
  SmallVector<Access> accesses;
  root->walk([&](Operation *op) {
    if (isArithOp(op))
      return;
    // Host code only computes sizes, checks them and launches.
    bool isUnknown = mayTouchAnything(op) && op->getParentOfType<KernelOp>();
    if (auto declared = dyn_cast<MemoryEffectOpInterface>(op);
        declared && !isUnknown) {
      addDeclaredAccesses(declared, accesses);
      return;
    }
    if (!isUnknown && !isa<SynchronizationOpInterface>(op))
      return;
    SetVector<Value> regions;
    regions.insert_range(llvm::make_filter_range(op->getOperands(), isRegion));
    if (isUnknown)
      regions.insert_range(getReachableStorage(op));
    for (Value region : regions)
      accesses.push_back({op, region, getStorage(region), true, true});
  });
  return accesses;
}

/// Whether `tensor` lists `other` among the tensors that it may replace.
static bool isInPlaceOf(BlockArgument tensor, BlockArgument other) {
  auto function =
      dyn_cast<FunctionOpInterface>(tensor.getOwner()->getParentOp());
  if (!function)
    return true;
  auto partners = function.getArgAttrOfType<DenseI32ArrayAttr>(
      tensor.getArgNumber(), attr::inPlace);
  return partners &&
         llvm::is_contained(partners.asArrayRef(),
                            static_cast<int32_t>(other.getArgNumber()));
}

/// The bytes of shared memory that a tile has been given, or an empty range.
static std::pair<int64_t, int64_t> getPlace(Value tile) {
  auto alloc = tile.getDefiningOp<AllocOp>();
  IntegerAttr offset = alloc ? alloc.getOffsetAttr() : nullptr;
  if (!offset)
    return {};
  return {offset.getInt(), offset.getInt() + getTileBytes(alloc)};
}

bool tile::mayOverlapFreely(Value lhs, Value rhs) {
  return lhs == rhs || ((lhs.getDefiningOp<TensorAtOp>() ||
                         rhs.getDefiningOp<TensorAtOp>()) &&
                        getScope(lhs) == getScope(rhs));
}

bool tile::mayAlias(Value lhs, Value rhs) {
  if (mayOverlapFreely(lhs, rhs) ||
      (getPlace(lhs).first < getPlace(rhs).second &&
       getPlace(rhs).first < getPlace(lhs).second))
    return true;
  auto first = dyn_cast<BlockArgument>(lhs);
  auto second = dyn_cast<BlockArgument>(rhs);
  return first && second &&
         (isInPlaceOf(first, second) || isInPlaceOf(second, first));
}

bool tile::mayConflict(const Access &lhs, const Access &rhs) {
  return (lhs.writes || rhs.writes) && mayAlias(lhs.storage, rhs.storage);
}

bool tile::mayConflict(ArrayRef<Access> lhs, ArrayRef<Access> rhs) {
  return llvm::any_of(lhs, [&](const Access &first) {
    return llvm::any_of(
        rhs, [&](const Access &second) { return mayConflict(first, second); });
  });
}

namespace {

/// An index as `shared + step * owner + fine + a multiple of period`.
struct Digits {
  LinearExpr shared;
  /// The range of all but the shared part.
  Interval rest;
  BigInt step;
  Interval fine;
  BigInt period{0};
  /// Whether that holds only modulo the size of the index's type.
  bool mayWrap = false;
};

/// The indices from `first` on that an access touches in one dimension.
struct Span {
  Value first;
  int64_t extent = 1;
};

} // namespace

/// Whether to follow an owner through counters and wrapping. On a CPU that
/// would only remove barriers from loops, whose threads then leave lockstep and
/// run several times slower.
static bool isWorthProving(Value owner) {
  return TargetAttr::lookup(owner.getParentBlock()->getParentOp()).isGPU();
}

static Digits splitIndex(IndexAnalysis &analysis, Span span, Value owner,
                         function_ref<bool(Value)> isShared) {
  LinearExpr whole = analysis.getModularExpr(span.first);
  LinearExpr expr = whole;
  Digits digits;
  // A counter that starts at the owner, as in a grid-stride loop, is its start
  // plus a multiple of its step.
  bool followsCounters = owner && isWorthProving(owner);
  for (const auto &[atom, coefficient] : whole.getTerms())
    if (std::optional<Progression> counter =
            followsCounters ? getProgression(analysis, atom) : std::nullopt;
        counter && atom != owner && counter->start.getCoefficient(owner) != 0) {
      expr = expr + (counter->start - LinearExpr(atom)) * coefficient;
      digits.period = gcd(digits.period, abs(coefficient) * counter->step);
    }
  digits.step = expr.getCoefficient(owner);
  LinearExpr fine = expr.getConstant();
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (atom == owner)
      continue;
    BigInt stride = abs(coefficient) * getKnownFactor(atom);
    if (isShared(atom))
      digits.shared = digits.shared + LinearExpr(atom) * coefficient;
    else if (stride < abs(digits.step))
      fine = fine + LinearExpr(atom) * coefficient;
    else
      digits.period = gcd(digits.period, stride);
  }
  digits.fine = analysis.getRange(fine);
  digits.rest = analysis.getRange(whole - digits.shared);
  // The place within the span is one more atom, with a stride of one.
  digits.rest.max += span.extent - 1;
  if (abs(digits.step) > 1)
    digits.fine.max += span.extent - 1;
  else if (span.extent > 1)
    digits.period = BigInt(1);
  return digits;
}

/// The buffer of an access to one element or of a bulk copy, with a span for
/// each dimension. Null for any other access.
static Value getSpans(const Access &access, SmallVectorImpl<Span> &spans) {
  if (access.isToOneElement()) {
    for (Value index : access.getElementIndices())
      spans.push_back({index});
    return access.region;
  }
  auto slice = access.region.getDefiningOp<SliceOp>();
  if (!slice || !isa<BulkCopyOp, TmaCopyOp>(access.op))
    return {};
  for (Value index : slice.getOrigin())
    spans.push_back({index});
  for (auto [dim, extent] :
       llvm::zip(slice.getDims(), slice.getType().getShape()))
    spans[dim].extent = extent;
  return slice.getSource();
}

/// Whether `test` holds for the indices of some dimension. It sees only pairs
/// whose shared parts are equal.
static bool anyDimension(IndexAnalysis &analysis, const Access &lhs,
                         Value lhsOwner, const Access &rhs, Value rhsOwner,
                         function_ref<bool(Value)> isShared,
                         function_ref<bool(Digits &, Digits &)> test) {
  SmallVector<Span, 4> lhsSpans;
  SmallVector<Span, 4> rhsSpans;
  Value first = getSpans(lhs, lhsSpans);
  Value second = getSpans(rhs, rhsSpans);
  // Tensors passed in place have one shape, but views have their own.
  if (!first || !second ||
      (first != second &&
       !(isa<BlockArgument>(first) && isa<BlockArgument>(second))))
    return false;
  // Indices say nothing if the two may count from different addresses.
  if (auto tensor = lhs.storage.getDefiningOp<TensorAtOp>();
      tensor && !isShared(tensor.getAddress()))
    return false;
  for (auto [i, j] : llvm::zip(lhsSpans, rhsSpans)) {
    Digits a = splitIndex(analysis, i, lhsOwner, isShared);
    Digits b = splitIndex(analysis, j, rhsOwner, isShared);
    Interval rest = a.rest.unite(b.rest);
    Interval limits = Interval::of(i.first.getType());
    a.mayWrap = rest.max - rest.min > limits.max - limits.min;
    if (a.mayWrap)
      a.period = gcd(a.period, limits.max - limits.min + 1);
    if (i.first.getType() == j.first.getType() &&
        (a.shared - b.shared).isZero() && test(a, b))
      return true;
  }
  return false;
}

std::pair<Value, Value> tile::getLeadingIndex(const Access &access) {
  if (access.isToOneElement() && !access.getElementIndices().empty())
    return {access.region, access.getElementIndices().front()};
  auto slice = access.region.getDefiningOp<SliceOp>();
  if (slice && !slice.getOrigin().empty() &&
      !llvm::is_contained(slice.getDims(), 0))
    return {slice.getSource(), slice.getOrigin().front()};
  return {};
}

/// Whether two indices are `x % n` and `(x + c) % n`, and so always differ.
static bool areDifferentRemainders(IndexAnalysis &analysis, Value lhs,
                                   Value rhs,
                                   function_ref<bool(Value)> isShared) {
  auto getRemainder = [](Value index) {
    if (auto narrowed = index.getDefiningOp<arith::TruncIOp>())
      index = narrowed.getIn();
    return index.getDefiningOp<arith::RemSIOp>();
  };
  arith::RemSIOp first = getRemainder(lhs);
  arith::RemSIOp second = getRemainder(rhs);
  if (!first || !second || first.getType() != second.getType())
    return false;
  // A remainder this small survives the narrowing to an index.
  int64_t divisor = getConstantIntValue(first.getRhs()).value_or(0);
  if (divisor <= 0 || divisor > INT32_MAX ||
      getConstantIntValue(second.getRhs()) != divisor)
    return false;
  LinearExpr dividend = analysis.getModularExpr(first.getLhs());
  LinearExpr distance = analysis.getModularExpr(second.getLhs()) - dividend;
  if (!distance.isConstant() ||
      !llvm::all_of(dividend.getTerms(), [&](const LinearExpr::Term &term) {
        return isShared(term.atom);
      }))
    return false;
  // Either dividend may have wrapped, which leaves two possible distances.
  Interval limits = Interval::of(first.getType());
  BigInt size = limits.max - limits.min + 1;
  BigInt forward = mod(distance.getConstant(), size);
  return forward % divisor != 0 && (forward - size) % divisor != 0;
}

bool tile::areDisjoint(IndexAnalysis &analysis, const Access &lhs,
                       const Access &rhs, function_ref<bool(Value)> isShared) {
  // As for the stages of a ring of buffers.
  auto [lhsBuffer, lhsIndex] = getLeadingIndex(lhs);
  auto [rhsBuffer, rhsIndex] = getLeadingIndex(rhs);
  if (lhsBuffer && lhsBuffer == rhsBuffer &&
      areDifferentRemainders(analysis, lhsIndex, rhsIndex, isShared))
    return true;
  return anyDimension(
      analysis, lhs, {}, rhs, {}, isShared, [](Digits &a, Digits &b) {
        return !a.mayWrap &&
               (a.rest.max < b.rest.min || b.rest.max < a.rest.min);
      });
}

bool tile::haveSameOwner(IndexAnalysis &analysis, const Access &lhs,
                         Value lhsOwner, const Access &rhs, Value rhsOwner,
                         function_ref<bool(Value)> isShared) {
  Interval owners =
      analysis.getRange(lhsOwner).unite(analysis.getRange(rhsOwner));
  auto identifiesOwner = [&](Digits &a, Digits &b) {
    Interval fine = a.fine.unite(b.fine);
    BigInt spread = fine.max - fine.min;
    BigInt period = gcd(a.period, b.period);
    return (!a.mayWrap || isWorthProving(lhsOwner)) && a.step == b.step &&
           spread < abs(a.step) &&
           (period == 0 ||
            abs(a.step) * (owners.max - owners.min) + spread < period);
  };
  return owners.min == owners.max ||
         anyDimension(analysis, lhs, lhsOwner, rhs, rhsOwner, isShared,
                      identifiesOwner);
}

bool tile::staysInIteration(IndexAnalysis &analysis, const Access &lhs,
                            const Access &rhs, Operation *loop) {
  auto isOutside = [&](Value atom) { return isDefinedOutside(atom, loop); };
  return areDisjoint(analysis, lhs, rhs, isOutside) ||
         (!isa<scf::WhileOp>(loop) &&
          llvm::all_of(loop->getRegion(0).getArguments(), [&](Value counter) {
            return getCounterBounds(counter) &&
                   haveSameOwner(analysis, lhs, counter, rhs, counter,
                                 isOutside);
          }));
}
