//===- ControlFlow.cpp - Statements, loops, branches and calls ------------===//

#include "Emitter.h"
#include "File.h"
#include "ScalarLoops.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Names.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

Emitter::Emitter(File &file, FunctionOpInterface from, emitc::FuncOp to)
    : file(file), p(file.getPrelude()), from(from), to(to),
      b(from.getLoc(), from.getContext()), variables(from.getFunctionBody()) {}

LogicalResult Emitter::emitBody() {
  b.setInsertionPointToEnd(to.addEntryBlock());
  for (auto [old, parameter] :
       llvm::zip_first(from.getArguments(), to.getArguments()))
    converted[old] = parameter;
  Block &body = from.getFunctionBody().front();
  if (failed(emitBlock(body)))
    return failure();
  emitReturn(body.getTerminator());
  return success();
}

/// Emits all but the terminator, and moves to its location.
LogicalResult Emitter::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    for (Type type : op.getResultTypes())
      if (!getPassedType(p, type))
        return op.emitError() << "source cannot hold a value of " << type;
    b.setLoc(op.getLoc());
    if (!absorbed.contains(&op) && failed(emit(&op)))
      return failure();
  }
  b.setLoc(block.getTerminator()->getLoc());
  return success();
}

LogicalResult Emitter::emit(Operation *op) {
  auto produce = [&](Value emitted) -> LogicalResult {
    if (!emitted)
      return op->emitOpError("has no translation to ")
             << (p.isDevice() ? "CUDA" : "C");
    bind(op->getResult(0), emitted);
    return success();
  };
  auto perform = [&](StringRef callee, ValueRange operands) {
    call(callee, Type(), operands, Effect::Writes);
    return success();
  };
  if (std::optional<LogicalResult> result = emitForeign(op))
    return *result;
  if (auto hardware = dyn_cast<PTXOpInterface>(op); hardware && p.isDevice())
    if (std::optional<ptx::Instruction> instruction = hardware.getInstruction())
      return emitInstruction(op, *instruction);
  return TypeSwitch<Operation *, LogicalResult>(op)
      // A constant is spelled anew at each use.
      .Case([&](arith::ConstantOp constant) {
        return isa<IntegerAttr, FloatAttr, DenseElementsAttr>(
                   constant.getValue())
                   ? success()
                   : produce({});
      })
      .Case([&](scf::ForOp loop) { return emitFor(loop); })
      .Case([&](scf::WhileOp loop) { return emitWhile(loop); })
      .Case([&](scf::IfOp branch) { return emitIf(branch); })
      .Case([&](func::CallOp callee) { return emitCall(callee); })
      .Case([&](memref::AllocaOp local) { return produce(emitAlloca(local)); })
      .Case([&](AllocOp shared) { return produce(emitSharedTile(shared)); })
      .Case([&](memref::ViewOp view) { return produce(emitView(view)); })
      .Case([&](ReadOp read) { return produce(emitRead(read)); })
      .Case([&](WriteOp write) { return emitWrite(write); })
      .Case([&](LockWordOp lock) { return produce(emitLockWord(lock)); })
      .Case([&](ElementOp element) { return produce(emitElement(element)); })
      .Case([&](UpdateOp update) { return produce(emitUpdate(update)); })
      .Case([&](AtomicReadOp read) { return produce(emitAtomicRead(read)); })
      .Case([&](CompareSwapOp swap) { return produce(emitCompareSwap(swap)); })
      .Case([&](AtomicFenceOp) {
        if (p.isDevice())
          return perform("__threadfence", {});
        return perform("__atomic_thread_fence",
                       literal("__ATOMIC_SEQ_CST", b.getI32Type()));
      })
      .Case([&](ExternOp foreign) { return emitExtern(foreign); })
      .Case([&](AddressOp address) {
        return produce(
            cast(getPointer(address.getBuffer()), CType::integer(64)));
      })
      .Case([&](TensorAtOp tensor) {
        // Another address may show the same bytes as another type.
        Pointee pointee{getElementType(p, tensor.getType()), false,
                        /*mayAlias=*/true};
        return produce(cast(get(tensor.getAddress(), CType::integer(64)),
                            emitc::PointerType::get(p.getType(pointee))));
      })
      .Case([&](PrefetchOp prefetch) {
        return perform(helper::prefetch(p, prefetch.getLocality()),
                       {get(prefetch.getBuffer()), get(prefetch.getOffset())});
      })
      .Case([&](FenceOp) {
        // Only x86 has streaming writes to wait for.
        return p.hasAVX2() ? perform("__builtin_ia32_sfence", {}) : success();
      })
      .Case([&](gpu::BarrierOp) { return perform("__syncthreads", {}); })
      .Case(
          [&](ArgumentOp argument) { return produce(emitArgument(argument)); })
      .Case([&](RequireOp require) {
        emitRequire(require);
        return success();
      })
      .Case([&](PrintOp print) {
        emitPrint(print);
        return success();
      })
      .Case([&](AssertOp check) {
        emitAssert(check);
        return success();
      })
      .Case([&](DescribeTensorOp tensor) {
        return produce(emitDescription(tensor));
      })
      .Case<LaunchOp, LaunchGPUOp>(
          [&](auto launch) { return produce(emitLaunch(launch)); })
      .Default([&](Operation *) {
        if (op->getNumResults() != 1)
          return produce({});
        for (auto emitter : {&Emitter::emitOnDevice, &Emitter::emitArithmetic,
                             &Emitter::emitCast, &Emitter::emitVector})
          if (Value emitted = (this->*emitter)(op))
            return produce(emitted);
        return produce({});
      });
}

/// The author's name, or else the role of a value that needs a name anyway.
static std::string chooseName(Value value) {
  if (StringRef name = getName(value); !name.empty() || value.hasOneUse())
    return name.str();
  Operation *op = value.getDefiningOp();
  if (auto argument = dyn_cast<ArgumentOp>(op))
    return stringifyArgumentField(argument.getField()).str();
  if (auto cast = dyn_cast<arith::IndexCastOp>(op))
    if (auto id = cast.getIn().getDefiningOp<gpu::ThreadIdOp>())
      return "t" + gpu::stringifyDimension(id.getDimension()).str();
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    return vector.getElementType().isInteger(1) ? "mask" : "";
  bool isOffset = llvm::any_of(value.getUsers(), [&](Operation *user) {
    return TypeSwitch<Operation *, bool>(user)
        .Case<ReadOp, WriteOp>(
            [&](auto access) { return access.getOffset() == value; })
        .Default(false);
  });
  return isOffset ? "offset" : "";
}

void Emitter::bind(Value value, Value emitted) {
  if (Variable *variable = variables.lookup(value)) {
    declare(value);
    emitc::AssignOp::create(b, variable->lvalue,
                            coerce(emitted, getUsualType(value)));
    return;
  }
  converted[value] = emitted;
  Operation *op = emitted.getDefiningOp();
  if (std::string name = chooseName(value);
      op && !name.empty() && !op->hasAttr(attr::name))
    op->setDiscardableAttr(attr::name, b.getStringAttr(name));
}

void Emitter::declare(Value value) {
  Variable *variable = variables.lookup(value);
  if (!variable->lvalue)
    variable->lvalue = createVariable(
        emitc::LValueType::get(getPassedType(p, value.getType())),
        variable->name);
}

/// Reads every source before it writes any target, as a yield does.
void Emitter::assignAll(ValueRange targets, ValueRange sources) {
  SmallVector<std::pair<Value, Value>> assignments;
  for (auto [target, source] : llvm::zip_equal(targets, sources)) {
    declare(target);
    if (variables.lookup(target) == variables.lookup(source))
      continue;
    assignments.emplace_back(
        variables.lookup(target)->lvalue,
        p.getUsualType(source.getType())
            ? get(source, getUsualType(source))
            : cast(getPointer(source), getPassedType(p, source.getType())));
  }
  for (auto [lvalue, value] : assignments)
    emitc::AssignOp::create(b, lvalue, value);
}

/// nvcc would unroll a loop of run-time length and add a second for the trips
/// left over. That makes a path around both to the final wait, and ptxas then
/// lets no `wgmma` stay in flight. It also serialises the unrolled trips of a
/// loop that promotes sums, and one that leaves nothing in flight gains little.
static bool mustStayRolled(scf::ForOp op) {
  auto waits = op.getOps<WgmmaWaitOp>();
  if (llvm::any_of(waits,
                   [](WgmmaWaitOp wait) { return wait.getPending() > 0; }))
    return !op.getStaticTripCount();
  return !waits.empty() && !op->hasAttr(attr::unroll);
}

static std::string getUnrollPragma(scf::ForOp op, bool isDevice) {
  if (auto factor = op->getAttrOfType<IntegerAttr>(attr::unroll))
    return (isDevice ? "unroll " : "GCC unroll ") +
           std::to_string(factor.getValue().getLimitedValue(1024));
  if (isDevice)
    return "unroll";
  // GCC insists on a count.
  std::optional<APInt> trips = op.getStaticTripCount();
  return "GCC unroll " +
         std::to_string(
             trips ? std::max<uint64_t>(trips->getLimitedValue(64), 1) : 4);
}

namespace {

/// A loop that counts `i = step * 8` itself, in place of `step`.
struct ScaledLoop {
  arith::MulIOp counter;
  int64_t first, limit, step;
};

} // namespace

static std::optional<ScaledLoop> findScaledLoop(scf::ForOp op) {
  Value trip = op.getInductionVar();
  auto counter = dyn_cast_if_present<arith::MulIOp>(
      trip.hasOneUse() ? *trip.user_begin() : nullptr);
  if (!counter || getName(counter).empty() || op.getUnsignedCmp() ||
      !trip.getType().isInteger(32))
    return std::nullopt;
  std::optional<int64_t> scale = getConstantIntValue(counter.getRhs());
  std::optional<int64_t> first = getConstantIntValue(op.getLowerBound());
  std::optional<int64_t> limit = getConstantIntValue(op.getUpperBound());
  std::optional<int64_t> step = getConstantIntValue(op.getStep());
  // The last step goes past the limit, and must not overflow either.
  if (!scale || !first || !limit || !step || *scale <= 0 || *first < 0 ||
      *limit < *first || *step <= 0 ||
      !llvm::isInt<32>((*limit + *step) * *scale))
    return std::nullopt;
  return ScaledLoop{counter, *first * *scale, *limit * *scale, *step * *scale};
}

LogicalResult Emitter::emitFor(scf::ForOp op) {
  Value counter = op.getInductionVar();
  CType type = getUsualType(counter);
  if (op.getUnsignedCmp())
    type = type.asUnsigned();
  SmallVector<Value, 3> bounds;
  if (std::optional<ScaledLoop> scaled = findScaledLoop(op);
      scaled && !variables.lookup(scaled->counter)) {
    counter = scaled->counter;
    absorbed.insert(scaled->counter);
    for (int64_t bound : {scaled->first, scaled->limit, scaled->step})
      bounds.push_back(emitInteger(bound, type));
  } else {
    for (Value bound : op->getOperands().take_front(3))
      bounds.push_back(get(bound, type));
  }
  assignAll(op.getResults(), op.getInitArgs());

  auto loop = emitc::ForOp::create(b, bounds[0], bounds[1], bounds[2]);
  if (StringRef name = getName(counter); !name.empty())
    loop->setAttr(attr::name, b.getStringAttr(name));
  if (mustStayRolled(op))
    loop->setAttr(syntax::attr::pragma, b.getStringAttr("unroll 1"));
  else if (op->hasAttr(attr::unroll))
    loop->setAttr(syntax::attr::pragma,
                  b.getStringAttr(getUnrollPragma(op, p.isDevice())));
  keepScalarIfAtRisk(p, op, loop);
  converted[counter] = loop.getInductionVar();

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  if (failed(emitBlock(*op.getBody())))
    return failure();
  assignAll(op.getResults(), op.getYieldedValues());
  return success();
}

/// An `emitc.if` with both sides empty.
static emitc::IfOp createIf(ImplicitLocOpBuilder &b, Value condition) {
  auto op = emitc::IfOp::create(b, condition, /*withElseRegion=*/true);
  for (Region &side : op->getRegions())
    emitc::IfOp::ensureTerminator(side, b, b.getLoc());
  return op;
}

LogicalResult Emitter::emitWhile(scf::WhileOp op) {
  assignAll(op.getBeforeArguments(), op.getInits());
  for (Value result : op.getResults())
    declare(result);

  // emitc has only `do`, so this one repeats until a `break`.
  auto loop = emitc::DoOp::create(b);
  keepScalarIfAtRisk(p, op, loop);
  OpBuilder::InsertionGuard guard(b);
  b.createBlock(&loop.getConditionRegion());
  auto forever = emitc::ExpressionOp::create(b, b.getI1Type(), ValueRange());
  emitc::YieldOp::create(b, forever);
  b.createBlock(&forever.getRegion());
  emitc::YieldOp::create(
      b, emitc::ConstantOp::create(b, b.getI1Type(), b.getBoolAttr(true)));

  b.createBlock(&loop.getBodyRegion());
  if (failed(emitBlock(*op.getBeforeBody())))
    return failure();
  Value condition = get(op.getConditionOp().getCondition());
  assignAll(op.getResults(), op.getConditionOp().getArgs());
  auto test = createIf(b, condition);
  b.setInsertionPointToStart(&test.getElseRegion().front());
  emitc::VerbatimOp::create(b, "break;");

  b.setInsertionPointAfter(test);
  if (failed(emitBlock(*op.getAfterBody())))
    return failure();
  assignAll(op.getBeforeArguments(), op.getYieldOp().getResults());
  return success();
}

LogicalResult Emitter::emitIf(scf::IfOp op) {
  for (Value result : op.getResults())
    declare(result);
  auto branch = createIf(b, get(op.getCondition()));
  OpBuilder::InsertionGuard guard(b);
  for (auto [old, region] :
       llvm::zip_equal(op->getRegions(), branch->getRegions())) {
    if (old.empty())
      continue;
    b.setInsertionPointToStart(&region.front());
    if (failed(emitBlock(old.front())))
      return failure();
    assignAll(op.getResults(), old.front().getTerminator()->getOperands());
  }
  return success();
}

LogicalResult Emitter::emitCall(func::CallOp op) {
  emitc::FuncOp callee = file.lookup(op.getCallee());
  SmallVector<Value> operands;
  for (auto [operand, type] :
       llvm::zip_first(op.getOperands(), callee.getArgumentTypes()))
    operands.push_back(getPassed(operand, type));
  SmallVector<Value> laterResults;
  for (Type type : callee.getArgumentTypes().drop_front(operands.size())) {
    laterResults.push_back(
        createVariable(emitc::LValueType::get(
                           llvm::cast<emitc::PointerType>(type).getPointee()),
                       ""));
    operands.push_back(
        emitc::AddressOfOp::create(b, type, laterResults.back()));
  }

  // CUDA's headers declare its maths functions, and overload them.
  Operation *emitted =
      p.isDevice() && callee.isExternal()
          ? emitc::CallOpaqueOp::create(b, callee.getResultTypes(),
                                        callee.getName(), operands)
          : emitc::CallOp::create(b, callee, operands).getOperation();
  if ((callee.isExternal() || callee->hasAttr(attr::helper)) &&
      op.getNumResults() == 1 &&
      llvm::none_of(callee.getArgumentTypes(),
                    llvm::IsaPred<emitc::PointerType>))
    emitted->setAttr(syntax::attr::pure, b.getUnitAttr());

  for (auto [i, result] : llvm::enumerate(op.getResults()))
    bind(result, i == 0 ? emitted->getResult(0) : load(laterResults[i - 1]));
  return success();
}

void Emitter::enterUnless(Value condition) {
  auto check =
      emitc::IfOp::create(b, negate(get(condition)), /*withElseRegion=*/false);
  b.setInsertionPointToStart(&check.getThenRegion().front());
  b.setInsertionPoint(emitc::YieldOp::create(b));
}

void Emitter::emitReturn(Operation *op) {
  if (op->getNumOperands() == 0) {
    emitc::ReturnOp::create(b, Value());
    return;
  }
  for (auto [result, pointer] :
       llvm::zip_equal(op->getOperands().drop_front(),
                       to.getArguments().drop_front(from.getNumArguments()))) {
    Type type = getPassedType(p, result.getType());
    Value value = getPassed(result, type);
    emitc::AssignOp::create(
        b,
        emitc::DereferenceOp::create(b, emitc::LValueType::get(type), pointer),
        value);
  }
  emitc::ReturnOp::create(b,
                          getPassed(op->getOperand(0), to.getResultTypes()[0]));
}
