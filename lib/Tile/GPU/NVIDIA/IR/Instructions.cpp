//===- Instructions.cpp - The instruction behind each hardware op ---------===//
//
// This is the one place that spells an instruction. Each uses upstream's `nvvm`
// op if there is one that can say it, and otherwise says why not.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Intrinsics.h"
#include "MBarrierOps.h"
#include "Spelling.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

constexpr unsigned wordBytes = 4;

unsigned ptx::getSharedAlignment(Operation *op) {
  return TargetAttr::lookup(op).getArch() == feature::arch ? 1024 : 128;
}

//===----------------------------------------------------------------------===//
// Tensor cores
//===----------------------------------------------------------------------===//

/// LLVM takes `nvvm.mma.sync` for a pure function of one thread's registers,
/// and so may sink it into a branch that only part of the warp takes.
std::optional<Instruction> MmaOp::getInstruction() {
  unsigned bits = getAType().isTF32() ? 32 : getAType().getIntOrFloatBitWidth();
  // Four lanes share a row of A, or a column of B.
  unsigned wordsPerRow = getK() * bits / (4 * 32);
  bool isInterleaved = wordsPerRow == 2 && getInterleaved();
  auto inWords = [](Value tile, int64_t elements) {
    return elements * getElementBytes(tile.getType()) / wordBytes;
  };

  Registers a{
      getA(), getAOffset(), Access::Read, {}, inWords(getA(), getAPitch())};
  Registers b{getB(), getBOffset(), Access::Read, {}};
  for (unsigned word = 0; word < wordsPerRow; ++word) {
    for (unsigned row : {0, 1})
      a.words.push_back({isInterleaved ? 2 * word : word, row});
    b.words.push_back({word});
  }
  Registers c{getC(),
              getCOffset(),
              Access::Update,
              {{0, 0}, {1, 0}, {0, 1}, {1, 1}},
              inWords(getC(), getCPitch())};
  c.isFloat = !getAType().isInteger();

  std::string shape = "m16n8k" + std::to_string(getK());
  std::string accumulator = c.isFloat ? "f32" : "s32";
  std::string name = "mma_" + shape + "_" + spell(getAType());
  if (getBType() != getAType())
    name += "_" + spell(getBType());
  return Instruction(name + (isInterleaved ? "_interleaved" : ""),
                     "mma.sync.aligned." + shape + ".row.col." + accumulator +
                         "." + spell(getAType()) + "." + spell(getBType()) +
                         "." + accumulator + " $c, $a, $b, $c;")
      .add("a", a)
      .add("b", b)
      .add("c", c)
      .onRegistersOnly()
      .since(getAType().isFloat(8) ? 89 : 80);
}

std::optional<Instruction> LoadMatrixOp::getInstruction() {
  unsigned count = getCount();
  bool transposes = getTranspose();
  Registers to{getDest(), getDestOffset(), Access::Write, {}};
  for (unsigned word = 0; word < count; ++word)
    to.words.push_back({word});
  Address row{getSource(), getSourceOffset(), Space::Shared};
  row.addsLastTerms = true;

  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    Type type = b.getI32Type();
    if (count > 1)
      type = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                              SmallVector<Type>(count, type));
    return NVVM::LdMatrixOp::create(b, type, operands[0], count,
                                    transposes ? NVVM::MMALayout::col
                                               : NVVM::MMALayout::row,
                                    b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
                                    NVVM::LdStMatrixEltType::B16);
  };
  return Instruction("ldmatrix_x" + Twine(count) + (transposes ? "_trans" : ""),
                     "ldmatrix.sync.aligned.m8n8.x" + Twine(count) +
                         (transposes ? ".trans" : "") +
                         ".shared.b16 $to, [$row];")
      .add("to", to)
      .add("row", row)
      .withNVVM(build);
}

//===----------------------------------------------------------------------===//
// Asynchronous copies
//===----------------------------------------------------------------------===//

std::optional<Instruction> AsyncCopyOp::getInstruction() {
  auto bytes = static_cast<int32_t>(getBytes());
  // Only a copy of 16 bytes can bypass the first cache.
  auto cache = bytes == 16 ? NVVM::LoadCacheModifierKind::CG
                           : NVVM::LoadCacheModifierKind::CA;
  Instruction copy("cp_async_" + Twine(bytes) + (getInside() ? "_or_zero" : ""),
                   "cp.async." + stringifyEnum(cache) +
                       ".shared.global [$to], [$from], " + Twine(bytes) +
                       (getInside() ? ", $inside;" : ";"));
  copy.add("to", Address{getDest(), getDestOffset(), Space::Shared})
      .add("from", Address{getSource(), getSourceOffset(), Space::Global});
  if (getInside())
    copy.add("inside", ValueOrZero{getInside(), bytes});
  return copy.withNVVM([=](ImplicitLocOpBuilder &b, ValueRange operands) {
    NVVM::CpAsyncOp::create(b, operands[0], operands[1], bytes, cache,
                            operands.size() > 2 ? operands[2] : Value());
    return Value();
  });
}

std::optional<Instruction> AsyncCommitOp::getInstruction() {
  return Instruction("cp_async_commit", "cp.async.commit_group;")
      .withNVVM(plain<NVVM::CpAsyncCommitGroupOp>());
}

std::optional<Instruction> AsyncWaitOp::getInstruction() {
  return Instruction("cp_async_wait", "cp.async.wait_group $pending;")
      .add("pending", Immediate{static_cast<int32_t>(getPending())})
      .withNVVM(plain<NVVM::CpAsyncWaitGroupOp>(getPending()));
}

//===----------------------------------------------------------------------===//
// Bytes
//===----------------------------------------------------------------------===//

std::optional<Instruction> ExtractByteOp::getInstruction() {
  // Each digit of a selector picks a byte, and 4 is the first of the zero word.
  auto build = [](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    Value selector = LLVM::AddOp::create(b, operands[1], buildI32(b, 0x4440));
    return NVVM::PermuteOp::create(b, b.getI32Type(), operands[0],
                                   buildI32(b, 0), selector,
                                   NVVM::PermuteMode::DEFAULT);
  };
  return Instruction::builtIn("extract_byte", build)
      .withCUDA("return __byte_perm(word, 0, 0x4440 + position);")
      .add("byte", Result())
      .add("word", Input{getWord()})
      .add("position", Input{getPosition()});
}

std::optional<Instruction> AsPairOp::getInstruction() {
  auto build = [type = getType()](ImplicitLocOpBuilder &b,
                                  ValueRange operands) -> Value {
    return LLVM::BitcastOp::create(b, type, operands[0]);
  };
  return Instruction("as_" + spell(getType().getElementType()) + "x2",
                     "mov.b32 $pair, $word;")
      .add("pair", Result())
      .add("word", Input{getWord()})
      .withNVVM(build);
}

std::optional<Instruction> EncodeFloat8Op::getInstruction() {
  bool isPair = isa<VectorType>(getType());
  Type format = getFormat();
  Type type = getType();
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    auto lane = [&](int i) -> Value {
      if (!isPair)
        return operands[0];
      return LLVM::ExtractElementOp::create(b, operands[0], buildI32(b, i));
    };
    Value high = lane(1);
    Value codes = NVVM::ConvertF32x2ToF8x2Op::create(
        b, isPair ? type : b.getI16Type(), high, lane(0),
        NVVM::FPRoundingMode::RN, NVVM::SaturationMode::SATFINITE,
        /*relu=*/false, format);
    return isPair ? codes : LLVM::TruncOp::create(b, type, codes);
  };
  return Instruction("to_" + spell(format) + (isPair ? "x2" : ""),
                     "cvt.rn.satfinite." + spell(format) + "x2.f32 $codes, " +
                         (isPair ? "$x[1], $x[0];" : "$x, $x;"))
      .add("codes", Result())
      .add("x", Input{getValue()})
      .withNVVM(build)
      .since(89);
}

std::optional<Instruction> DecodeFloat8Op::getInstruction() {
  bool isPair = isa<VectorType>(getType());
  Type format = getFormat();
  Type halves = VectorType::get(2, Float16Type::get(getContext()));
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    Value codes = operands[0];
    if (!isPair)
      codes = LLVM::BitcastOp::create(
          b, VectorType::get(2, b.getI8Type()),
          LLVM::ZExtOp::create(b, b.getI16Type(), codes));
    Value pair = NVVM::ConvertF8x2ToF16x2Op::create(b, halves, codes,
                                                    /*relu=*/false, format);
    return isPair ? pair
                  : LLVM::ExtractElementOp::create(b, pair, buildI32(b, 0));
  };
  return Instruction("from_" + spell(format) + (isPair ? "x2" : ""),
                     "cvt.rn.f16x2." + spell(format) + "x2 $x, $codes;")
      .add("x", Result{halves})
      .add("codes", Input{getValue()})
      .withNVVM(build)
      .since(89);
}

//===----------------------------------------------------------------------===//
// Barriers and shuffles
//===----------------------------------------------------------------------===//

/// Adds the operands that `$id` and `$threads` stand for.
static Instruction &addBarrier(Instruction &instruction,
                               std::optional<uint32_t> id,
                               std::optional<uint32_t> threads) {
  instruction.add("id", Immediate{static_cast<int32_t>(id.value_or(0))});
  if (threads)
    instruction.add("threads", Immediate{static_cast<int32_t>(*threads)});
  return instruction;
}

/// `nvvm.barrier` is `.aligned`, which has every thread that waits run the same
/// instruction. At a named barrier, warps arrive from different branches.
static std::optional<Instruction> describe(BarrierOp op) {
  if (op.getWarp())
    return Instruction::builtIn("__syncwarp",
                                [](ImplicitLocOpBuilder &b, ValueRange) {
                                  NVVM::SyncWarpOp::create(b, buildI32(b, -1));
                                  return Value();
                                });
  if (!op.getThreads() && op.getId().value_or(0) == 0)
    return Instruction::builtIn("__syncthreads", plain<NVVM::Barrier0Op>());
  if (op.getArrive()) {
    Instruction arrival("arrive_at_barrier", "barrier.arrive $id, $threads;");
    return addBarrier(arrival, op.getId(), op.getThreads());
  }
  Instruction barrier =
      op.getThreads()
          ? Instruction("sync_some_threads", "barrier.sync $id, $threads;")
          : Instruction("sync_threads", "barrier.sync $id;");
  return addBarrier(barrier, op.getId(), op.getThreads());
}

/// Not `nvvm.barrier`, for the same reason.
static std::optional<Instruction> describe(BarrierVoteOp op) {
  bool isSome = op.getThreads().has_value();
  StringRef name = isSome ? "any_of_some_threads" : "any_thread";
  if (op.getCount())
    name = isSome ? "count_of_some_threads" : "count_threads";
  Instruction barrier(name, Twine("barrier.red.") +
                                (op.getCount() ? "popc.u32" : "or.pred") +
                                " $result, $id, " +
                                (isSome ? "$threads, " : "") + "$condition;");
  return addBarrier(barrier, op.getId(), op.getThreads())
      .add("result", Result())
      .add("condition", Input{op.getCondition()});
}

static NVVM::ShflKind convertKind(ShuffleKind kind) {
  switch (kind) {
  case ShuffleKind::Index:
    return NVVM::ShflKind::idx;
  case ShuffleKind::Up:
    return NVVM::ShflKind::up;
  case ShuffleKind::Down:
    return NVVM::ShflKind::down;
  case ShuffleKind::Xor:
    return NVVM::ShflKind::bfly;
  }
  llvm_unreachable("unknown shuffle");
}

static std::optional<Instruction> describe(ShuffleOp op) {
  constexpr int32_t lanes = 32;
  if (op.getType().getIntOrFloatBitWidth() != 32)
    return std::nullopt;
  ShuffleKind kind = op.getKind();
  auto width = static_cast<int32_t>(op.getWidth());
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    // PTX takes the bits that name a segment, and the last lane to read in it.
    Value limits = buildI32(b, ((lanes - width) << 8) |
                                   (kind == ShuffleKind::Up ? 0 : lanes - 1));
    return NVVM::ShflOp::create(b, operands[1].getType(), operands[0],
                                operands[1], operands[2], limits,
                                convertKind(kind), UnitAttr());
  };
  std::string infix =
      kind == ShuffleKind::Index ? "" : stringifyShuffleKind(kind).str() + "_";
  Instruction shuffle = Instruction::builtIn("__shfl_" + infix + "sync", build);
  shuffle.add("result", Result())
      .add("mask", Input{op.getMask(), /*isUnsigned=*/true})
      .add("value", Input{op.getValue()})
      .add("lane", Input{op.getLane()});
  return width == lanes ? shuffle : shuffle.add("width", Immediate{width});
}

//===----------------------------------------------------------------------===//
// Votes and reductions in a warp
//===----------------------------------------------------------------------===//

/// CUDA's functions give an `int` or an `unsigned`, which the helper converts.
std::optional<Instruction> VoteSyncOp::getInstruction() {
  StringRef name = stringifyVoteKind(getKind());
  NVVM::VoteSyncKind kind = *NVVM::symbolizeVoteSyncKind(name);
  auto build = [=, type = getType()](ImplicitLocOpBuilder &b,
                                     ValueRange operands) -> Value {
    return NVVM::VoteSyncOp::create(b, type, operands[0], operands[1], kind);
  };
  return Instruction("warp_" + name, "")
      .add("result", Result())
      .add("mask", Input{getMask(), /*isUnsigned=*/true})
      .add("condition", Input{getCondition()})
      .withNVVM(build)
      .withCUDA("return __" + name + "_sync(mask, condition);");
}

std::optional<Instruction> ReduxOp::getInstruction() {
  StringRef combiner = stringifyCombiner(getCombiner());
  bool orders =
      getCombiner() == Combiner::Min || getCombiner() == Combiner::Max;
  std::string name = (orders && getIsUnsigned() ? "u" : "") + combiner.str();
  NVVM::ReduxKind kind = *NVVM::symbolizeReduxKind(name);
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    return NVVM::ReduxOp::create(b, b.getI32Type(), operands[1], kind,
                                 operands[0]);
  };
  // The operand's type chooses the overload. Bitwise ones are only unsigned.
  bool isUnsigned = orders ? getIsUnsigned() : getCombiner() != Combiner::Add;
  return Instruction("warp_reduce_" + name, "")
      .add("result", Result())
      .add("mask", Input{getMask(), /*isUnsigned=*/true})
      .add("x", Input{getValue(), isUnsigned})
      .withNVVM(build)
      .withCUDA("return __reduce_" + combiner + "_sync(mask, x);");
}

//===----------------------------------------------------------------------===//
// Atomics that CUDA or LLVM lacks
//===----------------------------------------------------------------------===//

/// Upstream has no op for `red` on a vector.
static std::optional<Instruction> describe(UpdateOp op) {
  auto vector = dyn_cast<VectorType>(op.getType());
  if (!vector || !hasVectorUpdate(op))
    return std::nullopt;
  Type element = vector.getElementType();
  int64_t words = vector.getNumElements() * getElementBytes(vector) / wordBytes;
  std::string count = words == 1 ? "" : ".v" + std::to_string(words);
  std::string type = element.isF32() ? "f32" : spell(element);
  return Instruction(
             "atomic_add_" + type + "x" + Twine(vector.getNumElements()),
             "red.global.add" +
                 (element.isF32() ? count + ".f32"
                                  : ".noftz" + count + "." + type + "x2") +
                 " [$address], $x;")
      .add("address",
           Address{op.getBuffer(), op.getOffset(), Space::Global, element})
      .add("x", Input{op.getValue()});
}

/// CUDA has no function for it.
static std::optional<Instruction> describe(AtomicReadOp op) {
  unsigned bits = op.getType().getWidth();
  if (bits < 16)
    return std::nullopt;
  // Unlike inline PTX, a load lets LLVM infer the address space.
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    auto load =
        LLVM::LoadOp::create(b, b.getIntegerType(bits), operands[0], bits / 8);
    load.setOrdering(LLVM::AtomicOrdering::monotonic);
    load.setSyncscope("device");
    return load;
  };
  return Instruction("atomic_read_int" + Twine(bits),
                     "ld.relaxed.gpu.b" + Twine(bits) + " $x, [$address];")
      .add("x", Result())
      .add("address", Address{op.getBuffer(), Value(), Space::Generic})
      .withNVVM(build);
}

/// LLVM would swap the whole word around 16 bits, and so touch a neighbour.
static std::optional<Instruction> describe(CompareSwapOp op) {
  if (!op.getType().isInteger(16) || op.getOrder() != MemoryOrder::Relaxed)
    return std::nullopt;
  return Instruction("compare_swap_int16",
                     "atom.cas.b16 $seen, [$address], $expected, $desired;")
      .add("seen", Result())
      .add("address", Address{op.getBuffer(), Value(), Space::Generic})
      .add("expected", Input{op.getExpected()})
      .add("desired", Input{op.getDesired()});
}

//===----------------------------------------------------------------------===//
// Ops of other dialects
//===----------------------------------------------------------------------===//

namespace {

template <typename Op>
struct Model : PTXOpInterface::ExternalModel<Model<Op>, Op> {
  std::optional<Instruction> getInstruction(Operation *op) const {
    return describe(cast<Op>(op));
  }
};

} // namespace

template <typename... Ops>
static void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

void NVIDIADialect::attachInstructions() {
  attachModels<AtomicReadOp, BarrierOp, BarrierVoteOp, CompareSwapOp, IEEEOp,
               MemoryFenceOp, PhaseArriveOp, PhaseWaitOp, ShuffleOp, UpdateOp>(
      *getContext());
}
