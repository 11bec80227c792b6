//===- Progression.cpp - Counters that go up in steps ---------------------===//

#include "Tile/Analysis/Progression.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

/// Each question walks a variable's uses, so a much-used one is not followed.
constexpr unsigned maxUses = 64;

/// A number that always divides `expr`.
static BigInt getDivisor(const LinearExpr &expr) {
  BigInt divisor = abs(expr.getConstant());
  for (const auto &[atom, coefficient] : expr.getTerms())
    divisor = gcd(divisor, abs(coefficient) * getKnownFactor(atom));
  return divisor;
}

/// What `store` adds to a value that it loaded from the same variable after
/// `start`.
static std::optional<LinearExpr> getIncrement(IndexAnalysis &analysis,
                                              StoreOp store, StoreOp start) {
  LinearExpr sum = analysis.getModularExpr(store.getValue());
  for (const auto &[atom, coefficient] : sum.getTerms())
    if (auto old = atom.getDefiningOp<LoadOp>();
        old && old.getBuffer() == store.getBuffer() && coefficient == 1 &&
        start->isBeforeInBlock(start->getBlock()->findAncestorOpInBlock(*old)))
      return sum - LinearExpr(atom);
  return std::nullopt;
}

static std::optional<Progression> followVariable(IndexAnalysis &analysis,
                                                 LoadOp load) {
  auto variable = load.getBuffer().getDefiningOp<AllocOp>();
  if (!variable || getScope(variable) != Scope::Local ||
      variable.getType().getRank() != 0 ||
      variable.getResult().hasNUsesOrMore(maxUses) ||
      !llvm::all_of(variable->getUsers(), llvm::IsaPred<LoadOp, StoreOp>))
    return std::nullopt;
  // The variable's own block runs once in its life, from top to bottom.
  Block *life = variable->getBlock();
  Operation *reader = life->findAncestorOpInBlock(*load);
  StoreOp start;
  for (Operation *user : variable->getUsers())
    if (isa<StoreOp>(user) && user->getBlock() == life &&
        user->isBeforeInBlock(reader) &&
        (!start || start->isBeforeInBlock(user)))
      start = cast<StoreOp>(user);
  if (!start)
    return std::nullopt;

  // Wrapping adds a multiple of this.
  Interval limits = Interval::of(load.getType());
  BigInt step = limits.max - limits.min + 1;
  for (Operation *user : variable->getUsers()) {
    Operation *writer = life->findAncestorOpInBlock(*user);
    if (!isa<StoreOp>(user) || !start->isBeforeInBlock(writer) ||
        reader->isBeforeInBlock(writer))
      continue;
    std::optional<LinearExpr> increment =
        getIncrement(analysis, cast<StoreOp>(user), start);
    if (!increment)
      return std::nullopt;
    step = gcd(step, getDivisor(*increment));
  }
  return Progression{analysis.getModularExpr(start.getValue()), step};
}

std::optional<Progression> tile::getProgression(IndexAnalysis &analysis,
                                                Value value) {
  if (auto load = value.getDefiningOp<LoadOp>())
    return followVariable(analysis, load);
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  if (!loop)
    return std::nullopt;
  return Progression{analysis.getExpr(loop.getLowerBound()),
                     getDivisor(analysis.getExpr(loop.getStep()))};
}
