//===- Dot.cpp - Lower tile_machine.dot to x86 intrinsics or generic IR ---===//

#include "Lowering.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Instruction {
  DotKind kind;
  int64_t lanes;
  StringLiteral feature;
  StringLiteral intrinsic;
};

} // namespace

/// The widest of each kind comes first.
constexpr Instruction instructions[] = {
    {DotKind::Int16Pairs, 16, "avx512bw", "avx512.pmaddw.d.512"},
    {DotKind::Int16Pairs, 8, "avx2", "avx2.pmadd.wd"},
    {DotKind::Int16Pairs, 4, "avx2", "sse2.pmadd.wd"},
    {DotKind::BFloat16Pairs, 16, "avx512bf16", "avx512bf16.dpbf16ps.512"},
    {DotKind::BFloat16Pairs, 8, "avx512bf16", "avx512bf16.dpbf16ps.256"},
    {DotKind::BFloat16Pairs, 4, "avx512bf16", "avx512bf16.dpbf16ps.128"},
    {DotKind::ByteQuads, 16, "avx512vnni", "avx512.vpdpbusd.512"},
    {DotKind::ByteQuads, 8, "avx512vnni", "avx512.vpdpbusd.256"},
    {DotKind::ByteQuads, 4, "avx512vnni", "avx512.vpdpbusd.128"},
};

static int64_t getLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Lanes `first`, `first + step` and so on of `low` followed by `high`.
static Value pick(ImplicitLocOpBuilder &b, Value low, Value high, int64_t lanes,
                  int64_t first = 0, int64_t step = 1) {
  SmallVector<int32_t> indices;
  for (int64_t lane = 0; lane < lanes; ++lane)
    indices.push_back(static_cast<int32_t>(first + lane * step));
  return LLVM::ShuffleVectorOp::create(b, low, high, indices);
}

/// The bits of 32-bit `lanes` as a vector of `part`.
static Value splitLanes(ImplicitLocOpBuilder &b, Value lanes, Type part) {
  int64_t count = getLanes(lanes) * 32 / part.getIntOrFloatBitWidth();
  return LLVM::BitcastOp::create(b, VectorType::get(count, part), lanes);
}

static Value buildGeneric(ImplicitLocOpBuilder &b, DotKind kind, Value lhs,
                          Value rhs, Value sum) {
  int64_t lanes = getLanes(sum);
  int64_t parts = kind == DotKind::ByteQuads ? 4 : 2;
  Type part = b.getIntegerType(32 / parts);
  auto wide = VectorType::get(lanes * parts, b.getI32Type());
  auto signExtend = [&](Value packed) -> Value {
    return LLVM::SExtOp::create(b, wide, splitLanes(b, packed, part));
  };
  auto zeroExtend = [&](Value packed) -> Value {
    return LLVM::ZExtOp::create(b, wide, splitLanes(b, packed, part));
  };

  if (kind == DotKind::BFloat16Pairs) {
    Value shift =
        LLVM::ConstantOp::create(b, wide, DenseElementsAttr::get(wide, 16));
    auto widen = [&](Value packed) -> Value {
      Value bits = LLVM::ShlOp::create(b, zeroExtend(packed), shift);
      return LLVM::BitcastOp::create(b, wide.clone(b.getF32Type()), bits);
    };
    lhs = widen(lhs);
    Value products = LLVM::FMulOp::create(b, lhs, widen(rhs));
    // The order in which vdpbf16ps adds.
    for (int64_t first : {1, 0})
      sum = LLVM::FAddOp::create(
          b, sum, pick(b, products, products, lanes, first, parts));
    return sum;
  }

  lhs = kind == DotKind::ByteQuads ? zeroExtend(lhs) : signExtend(lhs);
  Value products = LLVM::MulOp::create(b, lhs, signExtend(rhs));
  Value total = pick(b, products, products, lanes, 0, parts);
  for (int64_t first = 1; first < parts; ++first)
    total = LLVM::AddOp::create(
        b, total, pick(b, products, products, lanes, first, parts));
  return LLVM::AddOp::create(b, sum, total);
}

/// Applies `instruction` to each of its registers in the operands.
static Value buildNative(ImplicitLocOpBuilder &b,
                         const Instruction &instruction, Value lhs, Value rhs,
                         Value sum) {
  if (int64_t lanes = getLanes(sum); lanes > instruction.lanes) {
    auto buildHalf = [&](int64_t first) {
      SmallVector<Value> half;
      for (Value whole : {lhs, rhs, sum})
        half.push_back(pick(b, whole, whole, lanes / 2, first));
      return buildNative(b, instruction, half[0], half[1], half[2]);
    };
    Value low = buildHalf(0);
    return pick(b, low, buildHalf(lanes / 2), lanes);
  }

  auto call = [&](Type part, SmallVector<Value> operands) {
    operands.append({splitLanes(b, lhs, part), splitLanes(b, rhs, part)});
    StringAttr name = b.getStringAttr("llvm.x86." + instruction.intrinsic);
    return LLVM::CallIntrinsicOp::create(b, sum.getType(), name, operands)
        .getResult(0);
  };
  switch (instruction.kind) {
  case DotKind::Int16Pairs:
    return LLVM::AddOp::create(b, sum, call(b.getI16Type(), {}));
  case DotKind::BFloat16Pairs:
    return call(b.getBF16Type(), {sum});
  case DotKind::ByteQuads:
    return call(b.getI8Type(), {sum});
  }
  llvm_unreachable("unknown dot kind");
}

namespace {

struct DotLowering : ConvertOpToLLVMPattern<DotOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(DotOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    TargetAttr target = TargetAttr::lookup(op);
    const auto *native = llvm::find_if(instructions, [&](const Instruction &i) {
      return i.kind == op.getKind() && i.lanes <= getLanes(op) &&
             target.hasFeature(i.feature);
    });
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Value lhs = adaptor.getLhs();
    Value rhs = adaptor.getRhs();
    Value sum = adaptor.getSum();
    rewriter.replaceOp(op, native == std::end(instructions)
                               ? buildGeneric(b, op.getKind(), lhs, rhs, sum)
                               : buildNative(b, *native, lhs, rhs, sum));
    return success();
  }
};

} // namespace

void tile::populateDotPatterns(const LLVMTypeConverter &converter,
                               RewritePatternSet &patterns) {
  patterns.add<DotLowering>(converter);
}
