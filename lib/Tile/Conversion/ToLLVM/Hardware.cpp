//===- Hardware.cpp - Lower shared memory, warps and tensor cores ---------===//
//
// An op on local tiles becomes loads, one instruction and stores. Once LLVM has
// unrolled the loops around it, the offsets are constants and the tiles become
// registers.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned globalSpace = 1;
constexpr unsigned sharedSpace = 3;
constexpr unsigned wordBytes = 4;

/// `result` is null for an instruction that has none.
static Value buildInlinePTX(ImplicitLocOpBuilder &b, Type result,
                            StringRef text, StringRef constraints,
                            ValueRange operands) {
  auto op = LLVM::InlineAsmOp::create(
      b, result, operands, text, constraints, /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, {}, {});
  return op.getRes();
}

namespace {

class HardwareLowering {
public:
  explicit HardwareLowering(Operation *op)
      : b(op->getLoc(), op), word(b.getI32Type()),
        pointer(b.getType<LLVM::LLVMPointerType>()) {}

  /// Each returns the op's result, if it has one.
  Value lower(AllocOp op) {
    Value start =
        getVariable(ptx::getSharedArray(op), /*bytes=*/0, sharedSpace);
    return advance(start,
                   op->getAttrOfType<IntegerAttr>(attr::offset).getInt());
  }

  Value lower(ExtractByteOp op) {
    // The other three bytes come from the second operand.
    Value selector = LLVM::AddOp::create(b, op.getPosition(), i32(0x4440));
    return call("prmt", word, {op.getWord(), i32(0), selector});
  }

  Value lower(LockWordOp) {
    return getVariable("lock_word", /*bytes=*/4, globalSpace);
  }

  Value lower(MmaOp op) {
    unsigned words = ptx::getWordsPerRow(op);
    Type sum = op.getAType().isInteger() ? word : b.getF32Type();
    SmallVector<Value> operands;
    Value a = getAddress(op.getA(), op.getAOffset());
    Value column = getAddress(op.getB(), op.getBOffset());
    Value c = getAddress(op.getC(), op.getCOffset());
    unsigned aPitch = op.getAPitch() * getElementBytes(op.getA().getType());
    unsigned aStep = op.getInterleaved() ? 2 * wordBytes : wordBytes;
    unsigned cPitch = op.getCPitch() * getElementBytes(op.getC().getType());
    for (unsigned i = 0; i < words; ++i)
      for (unsigned row : {0U, aPitch})
        operands.push_back(load(word, advance(a, row + (i * aStep))));
    for (unsigned i = 0; i < words; ++i)
      operands.push_back(load(word, advance(column, i * wordBytes)));
    SmallVector<Value> sums;
    for (unsigned at : {0U, wordBytes, cPitch, cPitch + wordBytes}) {
      sums.push_back(advance(c, at));
      operands.push_back(load(sum, sums.back()));
    }

    SmallVector<StringRef> constraints(4, sum.isF32() ? "=f" : "=r");
    for (Value operand : operands)
      constraints.push_back(operand.getType().isF32() ? "f" : "r");
    std::string text =
        ptx::spell(op) + " " +
        llvm::join_items(", ", ptx::spellOperands('$', 0, 4),
                         ptx::spellOperands('$', 4, 2 * words),
                         ptx::spellOperands('$', 4 + (2 * words), words),
                         ptx::spellOperands('$', 4 + (3 * words), 4)) +
        ";";
    Value results = buildInlinePTX(b, getTuple(sum, 4), text,
                                   llvm::join(constraints, ","), operands);
    for (auto [i, address] : llvm::enumerate(sums))
      store(LLVM::ExtractValueOp::create(b, results, i), address);
    return {};
  }

  Value lower(LoadMatrixOp op) {
    unsigned count = op.getCount();
    Value words =
        call("ldmatrix.sync.aligned.m8n8.x" + Twine(count) +
                 (op.getTranspose() ? ".trans.b16" : ".b16"),
             count == 1 ? word : getTuple(word, count),
             getAddress(op.getSource(), op.getSourceOffset(), sharedSpace));
    Value dest = getAddress(op.getDest(), op.getDestOffset());
    for (unsigned i = 0; i < count; ++i)
      store(count == 1 ? words : LLVM::ExtractValueOp::create(b, words, i),
            advance(dest, i * wordBytes));
    return {};
  }

  Value lower(AsyncCopyOp op) {
    SmallVector<Value> operands{
        getAddress(op.getDest(), op.getDestOffset(), sharedSpace),
        getAddress(op.getSource(), op.getSourceOffset(), globalSpace)};
    if (Value inside = op.getInside())
      operands.push_back(
          arith::SelectOp::create(b, inside, i32(op.getBytes()), i32(0)));
    return call(Twine(op.getBytes() == 16 ? "cp.async.cg" : "cp.async.ca") +
                    ".shared.global." + Twine(op.getBytes()) +
                    (op.getInside() ? ".s" : ""),
                Type(), operands);
  }

  Value lower(AsyncCommitOp) {
    return call("cp.async.commit.group", Type(), {});
  }

  Value lower(AsyncWaitOp op) {
    return call("cp.async.wait.group", Type(), i32(op.getPending()));
  }

  Value lower(BarrierOp op) {
    if (op.getWarp())
      return call("bar.warp.sync", Type(), i32(-1));
    Value id = i32(op.getId().value_or(0));
    if (op.getThreads())
      return call("barrier.cta.sync.count", Type(),
                  {id, i32(*op.getThreads())});
    return call(op.getId().value_or(0) == 0 ? "barrier.cta.sync.aligned.all"
                                            : "barrier.cta.sync.all",
                Type(), id);
  }

  Value lower(BarrierOrOp op) {
    Value id = i32(op.getId().value_or(0));
    if (op.getThreads())
      return call("barrier.cta.red.or.count", op.getType(),
                  {id, i32(*op.getThreads()), op.getCondition()});
    return call("barrier.cta.red.or.all", op.getType(),
                {id, op.getCondition()});
  }

  Value lower(ShuffleOp op) {
    static constexpr StringLiteral kinds[] = {"idx", "up", "down", "bfly"};
    // PTX takes the bits that name a segment, and the last lane to read in it.
    Value limits = i32(((32 - op.getWidth()) << 8) |
                       (op.getKind() == ShuffleKind::Up ? 0 : 31));
    auto move = [&](Value value) {
      return call("shfl.sync." + kinds[static_cast<int>(op.getKind())] +
                      (value.getType().isF32() ? ".f32" : ".i32"),
                  value.getType(), {op.getMask(), value, op.getLane(), limits});
    };
    Type type = op.getType();
    unsigned width = type.getIntOrFloatBitWidth();
    if (width == 32)
      return move(op.getValue());
    if (width < 32) {
      Type bits = b.getIntegerType(width);
      Value moved = move(LLVM::ZExtOp::create(
          b, word, LLVM::BitcastOp::create(b, bits, op.getValue())));
      return LLVM::BitcastOp::create(b, type,
                                     LLVM::TruncOp::create(b, bits, moved));
    }
    Value pair =
        LLVM::BitcastOp::create(b, VectorType::get(2, word), op.getValue());
    for (int i : {0, 1})
      pair = LLVM::InsertElementOp::create(
          b, pair, move(LLVM::ExtractElementOp::create(b, pair, i32(i))),
          i32(i));
    return LLVM::BitcastOp::create(b, type, pair);
  }

  Value lower(EncodeFloat8Op op) {
    bool isPair = isa<VectorType>(op.getType());
    auto lane = [&](int i) -> Value {
      return isPair ? LLVM::ExtractElementOp::create(b, op.getValue(), i32(i))
                    : Value(op.getValue());
    };
    Value codes = call("ff.to." + ptx::spell(op.getFormat()) + "x2.rn",
                       b.getI16Type(), {lane(1), lane(0)});
    if (isPair)
      return LLVM::BitcastOp::create(b, op.getType(), codes);
    return LLVM::TruncOp::create(b, op.getType(), codes);
  }

  Value lower(DecodeFloat8Op op) {
    auto decode = [&](Value codes) {
      return call(ptx::spell(op.getFormat()) + "x2.to.f16x2.rn",
                  VectorType::get(2, b.getF16Type()), codes);
    };
    if (isa<VectorType>(op.getType()))
      return decode(LLVM::BitcastOp::create(b, b.getI16Type(), op.getValue()));
    return LLVM::ExtractElementOp::create(
        b, decode(LLVM::ZExtOp::create(b, b.getI16Type(), op.getValue())),
        i32(0));
  }

  /// Only of a vector, whose result nothing uses.
  Value lower(UpdateOp op) {
    auto vector = cast<VectorType>(op.getType());
    unsigned bytes = getElementBytes(vector);
    unsigned count = vector.getNumElements() * bytes / wordBytes;
    Value words =
        LLVM::BitcastOp::create(b, VectorType::get(count, word), op.getValue());
    Value address =
        LLVM::GEPOp::create(b, pointer, b.getIntegerType(8 * bytes),
                            op.getBuffer(), ValueRange(op.getOffset()));
    SmallVector<Value> operands{LLVM::AddrSpaceCastOp::create(
        b, b.getType<LLVM::LLVMPointerType>(globalSpace), address)};
    std::string constraints = "l,";
    for (unsigned i = 0; i < count; ++i) {
      operands.push_back(LLVM::ExtractElementOp::create(b, words, i32(i)));
      constraints += "r,";
    }
    std::string values = count == 1 ? "$1" : ptx::spellOperands('$', 1, count);
    return buildInlinePTX(
        b, Type(), ptx::spellVectorUpdate(vector) + " [$0], " + values + ";",
        constraints + "~{memory}", operands);
  }

private:
  /// The address of the module's variable `name`, which is defined on first
  /// use. It starts as zeros; with no bytes, it is what a launch provides.
  Value getVariable(StringRef name, unsigned bytes, unsigned space) {
    Operation *module = SymbolTable::getNearestSymbolTable(
        b.getInsertionBlock()->getParentOp());
    Block &symbols = module->getRegion(0).front();
    auto variables = symbols.getOps<LLVM::GlobalOp>();
    auto found = llvm::find_if(variables, [&](LLVM::GlobalOp variable) {
      // The symbol table adds a number to a name that is taken.
      StringRef own = variable.getName();
      return variable.getAddrSpace() == space &&
             (own == name || own.rsplit('_').first == name);
    });
    LLVM::GlobalOp variable = found == variables.end() ? nullptr : *found;
    if (!variable) {
      OpBuilder outside(b.getContext());
      variable = LLVM::GlobalOp::create(
          outside, module->getLoc(),
          LLVM::LLVMArrayType::get(b.getI8Type(), bytes), /*isConstant=*/false,
          LLVM::Linkage::External, name,
          bytes == 0 ? Attribute() : b.getStringAttr(std::string(bytes, 0)),
          /*alignment=*/128, space);
      SymbolTable(module).insert(variable, symbols.begin());
    }
    return LLVM::AddrSpaceCastOp::create(
        b, pointer, LLVM::AddressOfOp::create(b, variable));
  }

  Value i32(int64_t value) { return LLVM::ConstantOp::create(b, word, value); }

  Type getTuple(Type element, unsigned count) {
    return LLVM::LLVMStructType::getLiteral(b.getContext(),
                                            SmallVector<Type>(count, element));
  }

  Value getAddress(Value buffer, Value offset, unsigned space = 0) {
    Type element = b.getIntegerType(8 * getElementBytes(buffer.getType()));
    if (space == 0)
      return LLVM::GEPOp::create(b, pointer, element, buffer,
                                 ValueRange(offset));
    Type specific = b.getType<LLVM::LLVMPointerType>(space);
    Value address = LLVM::AddrSpaceCastOp::create(b, specific, buffer);
    for (Value term : ptx::getTerms(offset))
      address =
          LLVM::GEPOp::create(b, specific, element, address, ValueRange(term));
    return address;
  }

  Value advance(Value address, int64_t bytes) {
    if (bytes == 0)
      return address;
    return LLVM::GEPOp::create(b, pointer, b.getI8Type(), address,
                               LLVM::GEPArg(static_cast<int32_t>(bytes)));
  }

  Value load(Type type, Value address) {
    return LLVM::LoadOp::create(b, type, address, wordBytes);
  }

  void store(Value value, Value address) {
    LLVM::StoreOp::create(b, value, address, wordBytes);
  }

  Value call(const Twine &intrinsic, Type result, ValueRange operands) {
    StringAttr name = b.getStringAttr("llvm.nvvm." + intrinsic);
    if (result)
      return LLVM::CallIntrinsicOp::create(b, result, name, operands)
          .getResult(0);
    LLVM::CallIntrinsicOp::create(b, name, operands);
    return {};
  }

  ImplicitLocOpBuilder b;
  Type word;
  Type pointer;
};

} // namespace

template <typename... Ops>
static void lowerEach(FunctionOpInterface function) {
  function->walk([](Operation *op) {
    TypeSwitch<Operation *>(op).Case<Ops...>([&](auto typed) {
      if (Value result = HardwareLowering(op).lower(typed))
        op->replaceAllUsesWith(ValueRange(result));
      op->erase();
    });
  });
}

void tile::lowerHardwareOps(FunctionOpInterface function) {
  lowerEach<AsyncCommitOp, AsyncCopyOp, AsyncWaitOp, BarrierOp, DecodeFloat8Op,
            EncodeFloat8Op, ExtractByteOp, LoadMatrixOp, MmaOp, ShuffleOp,
            UpdateOp, BarrierOrOp>(function);
  // Last, since the others ask their tiles for an element type.
  lowerEach<AllocOp, LockWordOp>(function);
}
