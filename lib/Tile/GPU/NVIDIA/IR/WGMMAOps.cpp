//===- WGMMAOps.cpp - The instructions of a warpgroup's GEMM --------------===//

#include "Spelling.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

constexpr unsigned hopper = 90;
constexpr unsigned wordBytes = 4;

//===----------------------------------------------------------------------===//
// Descriptors
//===----------------------------------------------------------------------===//

/// A descriptor's address and its two offsets count units of 16 bytes, in
/// fields of 14 bits.
constexpr unsigned unitBytes = 16;
constexpr unsigned fieldMask = (1 << 14) - 1;

static LogicalResult verifyOffset(Operation *op, uint32_t bytes) {
  if (bytes % unitBytes == 0 && bytes / unitBytes <= fieldMask)
    return success();
  return op->emitOpError(
             "expects an offset that is a multiple of 16 bytes, and "
             "less than 256 KiB, but got ")
         << bytes;
}

LogicalResult MatrixStartOp::verify() {
  if (getScope(getTile()) != Scope::Shared)
    return emitOpError("expects a shared tile");
  return verifyOffset(*this, getLeading());
}

/// In a cluster, an address has the block's number above the field. Adding an
/// offset inside shared memory never carries out of the field.
std::optional<Instruction> MatrixStartOp::getInstruction() {
  int64_t leading = static_cast<int64_t>(getLeading() / unitBytes) << 16;
  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    Value shared = LLVM::AddrSpaceCastOp::create(
        b,
        b.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(Space::Shared)),
        operands[0]);
    Value start = LLVM::PtrToIntOp::create(b, b.getI32Type(), shared);
    start =
        LLVM::LShrOp::create(b, start, buildI32(b, llvm::Log2_32(unitBytes)));
    start = LLVM::AndOp::create(b, start, buildI32(b, fieldMask));
    return LLVM::OrOp::create(b, start, buildI32(b, leading));
  };
  return Instruction::builtIn("matrix_start", build)
      .withCUDA(
          R"cuda(// A descriptor's address and offsets count units of 16 bytes.
int32_t start = (int32_t)__cvta_generic_to_shared(tile) >> 4 & 0x3fff;
start |= leading / 16 << 16;
// Keeps the compiler from computing it again in each trip of a loop.
asm volatile("" : "+r"(start));
return start;)cuda")
      .add("start", Result())
      .add("tile", Address{getTile(), Value(), Space::Generic})
      .add("leading", Immediate{static_cast<int32_t>(getLeading())});
}

LogicalResult MatrixDescriptorOp::verify() {
  if (!llvm::is_contained({16U, 32U, 64U, 128U}, getSwizzle()))
    return emitOpError("expects a swizzle of 16, 32, 64 or 128 bytes, but got ")
           << getSwizzle();
  return verifyOffset(*this, getStride());
}

/// The two words are joined by an `asm`. If a compiler saw that the high one is
/// constant, it would set it again after each addition to the descriptor.
std::optional<Instruction> MatrixDescriptorOp::getInstruction() {
  uint32_t swizzle = getSwizzle();
  uint32_t mode = swizzle == 16 ? 0 : 8 - llvm::Log2_32(swizzle);
  uint32_t high = mode << 30 | getStride() / unitBytes;
  return Instruction("descriptor_swizzle" + Twine(swizzle) + "_stride" +
                         Twine(getStride()),
                     "mov.b64 $descriptor, {$start, 0x" +
                         Twine::utohexstr(high) + "};")
      .add("descriptor", Result())
      .add("start", Input{getStart()});
}

//===----------------------------------------------------------------------===//
// The GEMM
//===----------------------------------------------------------------------===//

LogicalResult WgmmaOp::verify() {
  bool isInRegisters = !getA().getType().isInteger();
  if (isInRegisters != (getAOffset() != nullptr) ||
      isInRegisters != getAPitch().has_value())
    return emitOpError("expects an offset and a pitch for A exactly if it is a "
                       "tile");
  if (getScope(getC()) != Scope::Local ||
      (isInRegisters && getScope(getA()) != Scope::Local))
    return emitOpError("expects each tile to be local");
  Type accumulator = getValueType(getC().getType());
  if (accumulator != getMma().getElementType(GemmOperand::C))
    return emitOpError("cannot accumulate ")
           << getMma().getA() << " in " << accumulator;
  if (isInRegisters &&
      *getAPitch() * getElementBytes(getA().getType()) % wordBytes != 0)
    return emitOpError("expects A's pitch to be whole 32-bit words");
  if ((getTransposeA() && isInRegisters) ||
      ((getTransposeA() || getTransposeB()) && !getMma().canTranspose()))
    return emitOpError("can transpose only 16-bit operands in shared memory");
  return success();
}

void WgmmaOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getAOffset())
    effects.emplace_back(MemoryEffects::Read::get(), &getAMutable());
  effects.emplace_back(MemoryEffects::Read::get(), &getCMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getCMutable());
}

Synchronization WgmmaOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

/// Upstream's op takes neither A from registers nor a predicate for scale-d.
std::optional<Instruction> WgmmaOp::getInstruction() {
  WGMMAAttr mma = getMma();
  bool isInRegisters = getAOffset() != nullptr;
  bool isFloat = !mma.getA().isInteger();
  std::string shape = "m64n" + std::to_string(mma.getN()) + "k" +
                      std::to_string(mma.getShape().k);
  std::string name = "wgmma_" + shape + "_" + spell(mma.getA());
  if (mma.getB() != mma.getA())
    name += "_" + spell(mma.getB());
  std::string text = "wgmma.mma_async.sync.aligned." + shape +
                     (isFloat ? ".f32." : ".s32.") + spell(mma.getA()) + "." +
                     spell(mma.getB()) + " $c, $a, $b, $accumulate";
  // The factors of A and B, which could negate them.
  if (isFloat)
    text += ", 1, 1";
  if (mma.canTranspose())
    text += isInRegisters ? ", $transpose_b" : ", $transpose_a, $transpose_b";
  Instruction wgmma(name + (isInRegisters ? "_from_registers" : ""),
                    text + ";");

  if (isInRegisters)
    wgmma.add("a", Registers{getA(),
                             getAOffset(),
                             Access::Read,
                             {{0, 0}, {0, 1}, {1, 0}, {1, 1}},
                             *getAPitch() * getElementBytes(getA().getType()) /
                                 wordBytes});
  else
    wgmma.add("a", Input{getA()});
  Registers c{getC(), getCOffset(), Access::Update, {}, getCPitch(), isFloat};
  for (unsigned column = 0; column < mma.getN() / 4; column += 2)
    c.words.append(
        {{column, 0}, {column + 1, 0}, {column, 1}, {column + 1, 1}});
  wgmma.add("b", Input{getB()})
      .add("c", c)
      .add("accumulate", Input{getAccumulate()});
  if (mma.canTranspose() && !isInRegisters)
    wgmma.add("transpose_a", Immediate{getTransposeA()});
  if (mma.canTranspose())
    wgmma.add("transpose_b", Immediate{getTransposeB()});
  return wgmma.since(hopper);
}

//===----------------------------------------------------------------------===//
// Fences and waits
//===----------------------------------------------------------------------===//

Synchronization WgmmaFenceOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> WgmmaFenceOp::getInstruction() {
  return Instruction("wgmma_fence", "wgmma.fence.sync.aligned;")
      .withNVVM(plain<NVVM::WgmmaFenceAlignedOp>())
      .since(hopper);
}

Synchronization WgmmaCommitOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> WgmmaCommitOp::getInstruction() {
  return Instruction("wgmma_commit", "wgmma.commit_group.sync.aligned;")
      .withNVVM(plain<NVVM::WgmmaGroupSyncAlignedOp>())
      .since(hopper);
}

Synchronization WgmmaWaitOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> WgmmaWaitOp::getInstruction() {
  return Instruction("wgmma_wait", "wgmma.wait_group.sync.aligned $pending;")
      .add("pending", Immediate{static_cast<int32_t>(getPending())})
      .withNVVM(plain<NVVM::WgmmaWaitGroupSyncOp>(uint64_t(getPending())))
      .since(hopper);
}

LogicalResult PinRegistersOp::verify() {
  MemRefType type = getTile().getType();
  if (getScope(type) != Scope::Local || !type.hasStaticShape() ||
      getTileBytes(getTile()) % wordBytes != 0)
    return emitOpError("expects a local tile of whole 32-bit words");
  return success();
}

std::optional<Instruction> PinRegistersOp::getInstruction() {
  Registers all{getTile(), Value(), Access::Update, {}};
  all.isFloat = getValueType(getTile().getType()).isF32();
  auto count = static_cast<unsigned>(getTileBytes(getTile()) / wordBytes);
  for (unsigned word = 0; word < count; ++word)
    all.words.push_back({word});
  return Instruction(all.isFloat ? "pin_floats" : "pin_words", "")
      .withCUDA(Twine("// Keeps the compiler from moving their accesses across "
                      "a fence or a wait.\n"
                      "#pragma unroll\n"
                      "for (int i = 0; i < count; ++i)\n"
                      "  asm volatile(\"\" : \"+") +
                (all.isFloat ? "f" : "r") + "\"(tile[i]));")
      .add("tile", all)
      .add("count", Immediate{static_cast<int32_t>(count)})
      .onRegistersOnly();
}

Synchronization FenceProxyOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> FenceProxyOp::getInstruction() {
  auto build = [](ImplicitLocOpBuilder &b, ValueRange) {
    NVVM::FenceProxyOp::create(
        b, NVVM::ProxyKind::async_shared,
        b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
    return Value();
  };
  return Instruction("fence_proxy_async", "fence.proxy.async.shared::cta;")
      .withNVVM(build)
      .since(hopper);
}
