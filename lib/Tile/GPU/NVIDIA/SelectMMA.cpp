//===- SelectMMA.cpp - Choose tensor cores or plain loops -----------------===//
//
// Before:
//   tile.gemm %a, %b, %c
// After, with each operand copied to a scope and a type that the instruction
// takes, where it has another:
//   tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
// On sm_90a `wgmma` comes first, and Warpgroups.h says which GEMMs it can do.
// Or, where no instruction fits, loops in which a thread reads each element of
// A and B once for a whole patch of C:
//   for k: tile.parallel (i, j): c[i, j] += a[i, k] * b[k, j]
//
// No other pass chooses an instruction. Runs after --tile-expand-collectives,
// which leaves every operand inside a shared tile or a fragment.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Layout/Staging.h"
#include "NVIDIA/GemmRegisters.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/PromoteSums.h"
#include "NVIDIA/TensorCores.h"
#include "NVIDIA/Warpgroups.h"
#include "NVIDIA/ZeroFills.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTMMA
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Tensor-core code is unrolled, and a larger C is in local memory anyway.
constexpr int64_t maxAccumulatorsPerThread = 2048;
/// How many steps of K a plain loop reads at once, at most.
constexpr int64_t maxVectorWidth = 4;

/// Makes `op` accumulate in a new fragment, through all the loops around it in
/// which it is C's only user and only adds.
static void stageAccumulator(GemmOp op, Type element) {
  Value c = op.getC();
  Operation *anchor = op;
  while (!op.mayClear() && isCountedLoop(anchor->getParentOp())) {
    Operation *loop = anchor->getParentOp();
    if (!isDefinedOutside(c, loop) || signalsOthers(loop) ||
        llvm::count_if(getAccesses(loop), [&](const Access &access) {
          return access.storage == getStorage(c);
        }) != 1)
      break;
    anchor = loop;
  }
  op.getCMutable().assign(
      stage(anchor, c, element, Scope::Fragment, /*copyBack=*/true));
}

//===----------------------------------------------------------------------===//
// Plain loops
//===----------------------------------------------------------------------===//

static void multiplyAdd(KernelBuilder &b, GemmOp op, ValueRange at, Value k) {
  Type accumulator = getElementTypeOrSelf(op.getC());
  auto load = [&](GemmOperand operand, Value across) {
    Value region = getMatrix(op, operand);
    SmallVector<Value> place{across, across};
    place[getKDim(op, operand)] = k;
    auto [buffer, indices] = locate(b, region, place);
    return b.convert(b.load(buffer, indices), getElementTypeOrSelf(region),
                     accumulator);
  };
  Value lhs = load(GemmOperand::A, at[0]);
  Value rhs = load(GemmOperand::B, at[1]);
  Value product = b.product(lhs, rhs);
  auto [buffer, indices] = locate(b, op.getC(), at);
  b.store(
      b.combine(Combiner::Add, accumulator, b.load(buffer, indices), product),
      buffer, indices);
}

static void expandToLoops(GemmOp op) {
  Type accumulator = getElementTypeOrSelf(op.getC());
  if (getElementBytes(accumulator) < 4 && isa<FloatType>(accumulator))
    accumulator = Float32Type::get(op.getContext());
  if (accumulator != getElementTypeOrSelf(op.getC()) ||
      getScope(op.getC()) != Scope::Fragment)
    stageAccumulator(op, accumulator);
  KernelBuilder b(op);
  buildClearLoop(b, op);
  // In registers, an operand would take a whole row and an unrolled loop over
  // K.
  for (OpOperand *operand : {&op.getAMutable(), &op.getBMutable()})
    if (getScope(operand->get()) == Scope::Fragment)
      stageOperand(*operand, getElementTypeOrSelf(operand->get()),
                   Scope::Shared);

  // Where K is an operand's last dimension, a few steps of it are one wide
  // read.
  bool isKLast = !op.getTransposeA() || op.getTransposeB();
  int64_t widest = std::min<int64_t>(
      maxVectorWidth, widestAccess / getElementBytes(op.getA().getType()));
  int64_t width = isKLast ? getAlignment(op.getK(), widest) : 1;
  b.loop(b.number(0), b.number(op.getK() / width), "step", [&](Value step) {
    b.parallel(getSizes(op.getC()), [&](ValueRange at) {
      unrolled(b, width, "k", [&](Value k) {
        multiplyAdd(b, op, at, b.add(b.mul(step, b.number(width)), k));
      });
    });
  });
  op.erase();
}

//===----------------------------------------------------------------------===//
// Tensor cores
//===----------------------------------------------------------------------===//

/// The best instruction that fits `op`, or the one that it already names. If
/// there is none, `reason` says why.
static MMAAttrInterface chooseInstruction(GemmOp op, std::string &reason) {
  int64_t threads = op->getParentOfType<KernelOp>().getThreadCount();
  if (op.getC().getType().getNumElements() >
      maxAccumulatorsPerThread * threads) {
    reason = "C is far larger than the block's registers";
    return {};
  }
  Type element = getElementTypeOrSelf(op.getA());
  reason = ("on " + TargetAttr::lookup(op).getArch() + " Tile uses none for " +
            (element.isF32() ? "exact " : "") + getDtypeName(element))
               .str();
  SmallVector<MMAAttrInterface> candidates = getTensorCoreInstructions(op);
  if (MMAAttrInterface given = getInstruction(op))
    candidates = {given};
  for (MMAAttrInterface instruction : candidates) {
    if (threads % instruction.getThreadCount() != 0)
      reason = "the block's threads are not a multiple of " +
               std::to_string(instruction.getThreadCount());
    else if (std::optional<std::string> misfit = findMisfit(op, instruction))
      reason = *misfit;
    else
      return instruction;
  }
  return {};
}

/// Whether `region` is all of a fragment that can stay in registers, which one
/// with a view cannot.
static bool isPlainFragment(Value region) {
  return region.getDefiningOp<AllocOp>() &&
         getScope(region) == Scope::Fragment &&
         llvm::none_of(region.getUsers(), llvm::IsaPred<ViewOp>);
}

/// Whether the rows of `region`'s buffer lie a constant apart. Only then is
/// their alignment known.
static bool hasStaticRows(Value region) {
  auto slice = region.getDefiningOp<SliceOp>();
  auto type = cast<ShapedType>((slice ? slice.getSource() : region).getType());
  return ShapedType::isStaticShape(type.getShape().drop_front());
}

/// Copies A or B to a scope that the instruction accepts, unless it is in one.
static void stageForInstruction(GemmOp op, OpOperand &operand) {
  Value region = operand.get();
  Scope scope = getScope(region);
  bool mayBeShared = op.acceptsScope(operand, Scope::Shared);
  bool mayBeFragment = op.acceptsScope(operand, Scope::Fragment);
  // Layout assignment moves a whole fragment to shared memory if it must. There
  // one with a view could have no panels.
  bool isWhole = mayBeShared && !getWGMMA(op)
                     ? region.getDefiningOp<AllocOp>() != nullptr
                     : isPlainFragment(region);
  bool isReady = scope == Scope::Shared ? mayBeShared && hasStaticRows(region)
                                        : mayBeFragment && isWhole;
  if (!isReady)
    stageOperand(operand, getElementTypeOrSelf(region),
                 mayBeFragment ? Scope::Fragment : Scope::Shared);
}

static void useInstruction(GemmOp op, MMAAttrInterface instruction) {
  op.setMmaAttr(instruction);
  if (!instruction.isAsynchronous())
    op.removeWgWaitAttr();
  Type accumulator = instruction.getElementType(GemmOperand::C);
  if (!isPlainFragment(op.getC()) ||
      getValueType(op.getC().getType()) != accumulator)
    stageAccumulator(op, accumulator);
  stageForInstruction(op, op.getAMutable());
  stageForInstruction(op, op.getBMutable());
}

static void reportInstruction(GemmOp op, MMAAttrInterface instruction) {
  MMAShape shape = instruction.getShape();
  reportChoice(op.getLoc(), "gemm",
               "this GEMM runs on tensor cores, " +
                   formatShape({shape.m, shape.n, shape.k}) + " at a time" +
                   (isa<WGMMAAttr>(instruction) ? ", by WGMMA" : ""));
}

/// `whyNoWGMMA` is empty unless the target has that instruction.
static void selectForWarps(GemmOp op, bool isPerThread, StringRef whyNoWGMMA) {
  if (getWGMMA(op)) {
    op.removeMmaAttr();
    op.removeSplitAttr();
  }
  std::string reason = "an operand depends on the thread";
  MMAAttrInterface instruction =
      isPerThread ? MMAAttrInterface() : chooseInstruction(op, reason);
  if (!instruction) {
    reportMissed(op.getLoc(), "gemm",
                 "this GEMM uses no tensor cores: " + reason);
    return expandToLoops(op);
  }
  if (!whyNoWGMMA.empty())
    reportMissed(op.getLoc(), "gemm",
                 "this GEMM does not use WGMMA: " + whyNoWGMMA);
  reportInstruction(op, instruction);
  useInstruction(op, instruction);
}

//===----------------------------------------------------------------------===//
// Warpgroups
//===----------------------------------------------------------------------===//

/// `wgmma` takes registers only with K last. The copy costs nothing where the
/// transposed fragment can have the transposed layout.
static void transposeFragmentA(GemmOp op) {
  KernelBuilder b(op);
  Value a = op.getA();
  SmallVector<int64_t> shape{op.getC().getType().getDimSize(0), op.getK()};
  Value copy = b.alloc(shape, getElementTypeOrSelf(a), Scope::Fragment,
                       describe(getStorage(a), "a") + "_transposed");
  b.parallel(getSizes(copy), [&](ValueRange at) {
    auto [tile, indices] = locate(b, a, {at[1], at[0]});
    b.store(b.load(tile, indices), copy, at);
  });
  op.getAMutable().assign(copy);
  op.setTransposeA(false);
}

static void useWGMMA(GemmOp op, const WGMMAPlan &plan) {
  reportInstruction(op, plan.instruction);
  op.removeSplitAttr();
  if (plan.startsAtZero)
    absorbZeroFill(op);
  if (op.getTransposeA() && getScope(op.getA()) == Scope::Fragment)
    transposeFragmentA(op);
  if (plan.scratchColumns == 0)
    return useInstruction(op, plan.instruction);
  reportChoice(op.getLoc(), "gemm",
               "this GEMM adds its sums to C in float32 as it goes, since "
               "tensor cores keep fewer bits of 8-bit floats' sums; fast maths "
               "leaves that out");
  if (!isPlainFragment(op.getC()) || !getElementTypeOrSelf(op.getC()).isF32())
    stageAccumulator(op, Float32Type::get(op.getContext()));
  if (getScope(op.getB()) != Scope::Shared)
    stageOperand(op.getBMutable(), getElementTypeOrSelf(op.getB()),
                 Scope::Shared);
  for (GemmOp part : promoteSums(op, plan.scratchColumns))
    useInstruction(part, plan.instruction);
}

namespace {

struct Choice {
  GemmOp op;
  bool isPerThread;
  std::optional<WGMMAPlan> plan;
  std::string whyNoWGMMA;
};

} // namespace

/// Gives the GEMMs on one accumulator one N. ptxas keeps an instruction's part
/// of C in consecutive registers. Where parts of two widths overlap, it copies
/// them, and then waits for every instruction.
static void
agreeOnWidths(MutableArrayRef<Choice> choices,
              const DenseMap<Operation *, int64_t> &otherRegisters) {
  auto addsToC = [](const Choice &choice) {
    return choice.plan && choice.plan->scratchColumns == 0;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (Choice &choice : choices)
      for (Choice &other : choices) {
        if (!addsToC(choice) || !addsToC(other) ||
            choice.op.getC() != other.op.getC() ||
            choice.plan->instruction.getN() <= other.plan->instruction.getN())
          continue;
        choice.plan =
            planWGMMA(choice.op, otherRegisters.lookup(choice.op),
                      choice.whyNoWGMMA, other.plan->instruction.getN());
        changed = true;
      }
  }
}

/// `mma.sync` can hold an accumulator as `wgmma` does only if each warp has 16
/// of its rows. Otherwise it would go through shared memory between the two.
static void keepAccumulatorsInPlace(MutableArrayRef<Choice> choices) {
  DenseSet<Value> ofWarps;
  for (Choice &choice : choices)
    if (!choice.plan && isPlainFragment(choice.op.getC()))
      ofWarps.insert(choice.op.getC());
  for (Choice &choice : choices) {
    GemmOp op = choice.op;
    int64_t groups = Partition::around(op).size / WGMMAAttr::threads;
    if (!choice.plan || !ofWarps.contains(op.getC()) ||
        op.getC().getType().getDimSize(0) == groups * WGMMAAttr::m)
      continue;
    choice.plan.reset();
    choice.whyNoWGMMA =
        "another GEMM on " + describe(op.getC(), "C") + " cannot";
  }
}

static void selectInstructions(KernelOp kernel, ArrayRef<GemmOp> gemms) {
  Uniformity uniformity(kernel);
  bool hasWGMMA = TargetAttr::lookup(kernel).hasFeature(feature::wgmma);
  DenseMap<Operation *, int64_t> otherRegisters;
  if (hasWGMMA)
    otherRegisters = countOtherRegisters(gemms);
  SmallVector<Choice, 0> choices;
  for (GemmOp op : gemms) {
    Choice choice{op, uniformity.isPerThread(op), {}, {}};
    if (hasWGMMA && !choice.isPerThread && (!op.getMmaAttr() || getWGMMA(op)))
      choice.plan = planWGMMA(op, otherRegisters.lookup(op), choice.whyNoWGMMA);
    choices.push_back(std::move(choice));
  }
  agreeOnWidths(choices, otherRegisters);
  keepAccumulatorsInPlace(choices);
  for (const Choice &choice : choices) {
    if (choice.plan)
      useWGMMA(choice.op, *choice.plan);
    else
      selectForWarps(choice.op, choice.isPerThread, choice.whyNoWGMMA);
  }
}

namespace {

struct SelectMMAPass : tile::impl::SelectMMABase<SelectMMAPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      SmallVector<GemmOp> gemms = collect<GemmOp>(kernel);
      for (GemmOp op : gemms) {
        if (llvm::any_of(op.getMatrices(), [](Value matrix) {
              return getScope(matrix) == Scope::Global ||
                     getScope(matrix) == Scope::Local;
            })) {
          op.emitOpError("needs --tile-expand-collectives first");
          return signalPassFailure();
        }
      }
      selectInstructions(kernel, gemms);
    }
  }
};

} // namespace
