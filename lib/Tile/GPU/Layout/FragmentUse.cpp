//===- FragmentUse.cpp - When an access can stay in registers -------------===//

#include "Layout/FragmentUse.h"
#include "Tile/Analysis/Inputs.h"

using namespace mlir;
using namespace mlir::tile;

/// Registers have no addresses, so loops that index them are unrolled.
constexpr int64_t maxUnrolledTrips = 32;

SetVector<scf::ForOp> tile::getCountersBehind(Value value) {
  SetVector<scf::ForOp> loops;
  walkInputs(value, [&](Value input) {
    if (scf::ForOp loop = scf::getForInductionVarOwner(input))
      loops.insert(loop);
    return WalkResult::advance();
  });
  return loops;
}

static bool isConstantOnceUnrolled(Value value) {
  return walkInputs(value, [](Value input) -> WalkResult {
    if (Operation *op = input.getDefiningOp())
      return success(isPlainComputation(op) && !op->hasTrait<PerThread>());
    scf::ForOp loop = scf::getForInductionVarOwner(input);
    return success(loop &&
                   getTripCount(loop).value_or(INT64_MAX) <= maxUnrolledTrips);
  });
}

static bool isSmall(const BigInt &number) { return abs(number) < (1 << 20); }

static std::optional<IndexForm> getForm(Value index, ParallelOp loop,
                                        IndexAnalysis &analysis) {
  LinearExpr expr = analysis.getExpr(index);
  if (!isSmall(expr.getConstant()))
    return std::nullopt;
  IndexForm form;
  form.constant = static_cast<int64_t>(expr.getConstant());
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (!isSmall(coefficient))
      return std::nullopt;
    auto step = static_cast<int64_t>(coefficient);
    if (isConstantOnceUnrolled(atom)) {
      Interval range = analysis.getRange(LinearExpr(atom) * coefficient);
      if (!isSmall(range.min) || !isSmall(range.max))
        return std::nullopt;
      form.terms.push_back({step, static_cast<int64_t>(range.min),
                            static_cast<int64_t>(range.max)});
      continue;
    }
    Value dividend = atom;
    if (Operation *op = atom.getDefiningOp();
        isa_and_present<arith::DivSIOp, arith::FloorDivSIOp>(op)) {
      dividend = op->getOperand(0);
      form.divisor = getConstantIntValue(op->getOperand(1)).value_or(0);
    }
    auto coordinate = dyn_cast<BlockArgument>(dividend);
    if (!loop || !coordinate || coordinate.getOwner() != loop.getBody() ||
        form.dim != Digit::replicated || step <= 0 || form.divisor <= 0 ||
        !isSmall(BigInt(form.divisor)))
      return std::nullopt;
    form.dim = static_cast<int>(coordinate.getArgNumber());
    form.scale = step;
  }
  return form;
}

/// Whether each thread may accumulate into its own copy of the elements. The
/// copies are merged after `loop`, so nothing else in it may touch the
/// fragment.
static bool accumulatesInPlace(const Access &access, ParallelOp loop) {
  return loop && isa<AccumulateOp>(access.op) &&
         llvm::all_of(getAccesses(loop), [&](const Access &other) {
           return other.op == access.op || other.storage != access.storage;
         });
}

FragmentUse::FragmentUse(const Access &access, ParallelOp loop,
                         IndexAnalysis &analysis)
    : op(access.op), fragment(access.storage.getDefiningOp()),
      loopRank(loop ? loop.getCoordinates().size() : 0) {
  for (Value index : access.getElement().getIndices()) {
    std::optional<IndexForm> form = getForm(index, loop, analysis);
    isRegular &=
        form && (form->dim == Digit::replicated || !follows(form->dim));
    forms.push_back(form.value_or(IndexForm()));
  }
  if (access.writes)
    kind = accumulatesInPlace(access, loop) ? Kind::Reduce : Kind::Write;
}

FragmentUse::FragmentUse(OpOperand &operand)
    : op(operand.getOwner()), fragment(operand.get().getDefiningOp()),
      kind(hasEffect<MemoryEffects::Write>(op, operand.get()) ? Kind::Write
                                                              : Kind::Read),
      operand(operand.getOperandNumber()),
      needsRegisters(mustBeFragment(operand)) {}

bool tile::mustBeFragment(OpOperand &operand) {
  auto op = dyn_cast<LayoutConstraintOpInterface>(operand.getOwner());
  return op && !op.acceptsScope(operand, Scope::Shared);
}

int64_t FragmentUse::getDivisor(int dim) const {
  const IndexForm *form = llvm::find_if(
      forms, [&](const IndexForm &other) { return other.dim == dim; });
  return form == forms.end() ? INT64_MAX : form->divisor;
}

bool FragmentUse::follows(int dim) const {
  return llvm::any_of(forms,
                      [&](const IndexForm &form) { return form.dim == dim; });
}

/// Whether the rest moves an element only between one thread's registers: by
/// less than the scale, or by whole repeats of the layout.
static bool staysInThread(const IndexForm &form, int64_t span) {
  int64_t min = llvm::mod(form.constant, span);
  int64_t max = min;
  for (const IndexForm::Addend &term : form.terms)
    if (term.step % span != 0) {
      min += term.min;
      max += term.max;
    }
  return min >= 0 && max < form.scale;
}

std::optional<Layout>
FragmentUse::inferFragmentLayout(const Layout &layout) const {
  if (!isRegular)
    return std::nullopt;
  std::optional<Layout> result = layout;
  SmallVector<int, 4> dims(loopRank, Digit::replicated);
  for (auto [dim, form] : llvm::enumerate(forms)) {
    if (form.dim == Digit::replicated)
      continue;
    dims[form.dim] = static_cast<int>(dim);
    if (form.isPlain())
      continue;
    result = result->divide(form.dim, form.divisor);
    if (!result || !result->isValid())
      return std::nullopt;
    result = result->multiply(form.dim, form.scale);
    if (!staysInThread(form, result->getSpan(form.dim)))
      return std::nullopt;
  }
  return result->rename(dims);
}

std::optional<Layout> FragmentUse::inferLoopLayout(const Layout &layout) const {
  if (!isRegular)
    return std::nullopt;
  std::optional<Layout> result = layout;
  SmallVector<int, 4> dims;
  for (const IndexForm &form : forms) {
    auto dim = static_cast<int>(dims.size());
    dims.push_back(form.dim);
    result = result->divide(dim, form.scale);
    if (!result || !result->isValid())
      return std::nullopt;
    result = result->multiply(dim, form.divisor);
  }
  return result->rename(dims);
}
