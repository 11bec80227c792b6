//===- Hardware.cpp - Shared memory, warps and tensor cores in CUDA -------===//
//
// What CUDA has no function for becomes a helper around one PTX instruction.
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static const CType word = CType::integer(32).asUnsigned();

/// `"<constraint>"(<value>)` for each value.
static std::string spellBindings(StringRef constraint,
                                 ArrayRef<std::string> values) {
  return llvm::join(llvm::map_range(values,
                                    [&](const std::string &value) {
                                      return fill(R"("$0"($1))",
                                                  {constraint.str(), value});
                                    }),
                    ", ");
}

static std::string defineMma(Prelude &p, MmaOp op) {
  std::string types = ptx::spell(op.getAType());
  if (op.getBType() != op.getAType())
    types += "_" + ptx::spell(op.getBType());
  unsigned words = ptx::getWordsPerRow(op);
  bool isInterleaved = words == 2 && op.getInterleaved();
  auto body = [&] {
    bool isInteger = op.getAType().isInteger();
    SmallVector<std::string> factors{"a[0]", "a[a_pitch]", "b[0]"};
    if (words == 2)
      factors = {"a[0]",
                 "a[a_pitch]",
                 isInterleaved ? "a[2]" : "a[1]",
                 isInterleaved ? "a[a_pitch + 2]" : "a[a_pitch + 1]",
                 "b[0]",
                 "b[1]"};
    return fill(
        R"(// A pitch is the distance between a lane's two rows, in 32-bit words.
const $0 *a = (const $0 *)A, *b = (const $0 *)B;
$1 *c = ($1 *)C;
asm volatile("$2 "
             "$3, $4, $5, $3;"
             : $6
             : $7);)",
        {p.spellAliasing(word),
         p.spellAliasing(isInteger ? word : CType::real(32)), ptx::spell(op),
         ptx::spellOperands('%', 0, 4), ptx::spellOperands('%', 4, 2 * words),
         ptx::spellOperands('%', 4 + (2 * words), words),
         spellBindings(isInteger ? "+r" : "+f",
                       {"c[0]", "c[1]", "c[c_pitch]", "c[c_pitch + 1]"}),
         spellBindings("r", factors)});
  };
  return p.defineFunction(
      "mma_m16n8k" + Twine(op.getK()) + "_" + types +
          (isInterleaved ? "_interleaved" : ""),
      "void", "const void *A, int a_pitch, const void *B, void *C, int c_pitch",
      body);
}

static std::string defineSharedAddress(Prelude &p) {
  return p.defineFunction(
      "shared_address", "uint32_t", "const void *pointer",
      [] { return "return (uint32_t)__cvta_generic_to_shared(pointer);"; });
}

static std::string defineLoadMatrix(Prelude &p, LoadMatrixOp op) {
  std::string count = std::to_string(op.getCount());
  auto body = [&] {
    SmallVector<std::string> words;
    for (unsigned i = 0; i < op.getCount(); ++i)
      words.push_back("words[" + std::to_string(i) + "]");
    return fill(R"($0 *words = ($0 *)registers;
asm volatile("ldmatrix.sync.aligned.m8n8.x$1$2.shared.b16 $3, [%$1];"
             : $4
             : "r"($5(row) + bytes) : "memory");)",
                {p.spellAliasing(word), count,
                 op.getTranspose() ? ".trans" : "",
                 ptx::spellOperands('%', 0, op.getCount()),
                 spellBindings("=r", words), defineSharedAddress(p)});
  };
  return p.defineFunction(
      "ldmatrix_x" + count + (op.getTranspose() ? "_trans" : ""), "void",
      "void *registers, const void *row, int bytes", body);
}

static std::string defineAsyncCopy(Prelude &p, AsyncCopyOp op) {
  std::string bytes = std::to_string(op.getBytes());
  bool fills = op.getInside() != nullptr;
  auto body = [&] {
    return fill(R"(asm volatile("cp.async.$0.shared.global [%0], [%1], $1$2;"
             :: "r"($3(to)), "l"(from)$4 : "memory");)",
                {op.getBytes() == 16 ? "cg" : "ca", bytes, fills ? ", %2" : "",
                 defineSharedAddress(p),
                 fills ? R"(, "r"(inside ? )" + bytes + " : 0)" : ""});
  };
  return p.defineFunction("cp_async_" + bytes + (fills ? "_or_zero" : ""),
                          "void",
                          fills ? "void *to, const void *from, bool inside"
                                : "void *to, const void *from",
                          body);
}

namespace {

/// An operand that PTX wants as an immediate, so a template's parameter.
struct Immediate {
  StringRef name;
  uint32_t value;
};

} // namespace

/// Returns the template's name with its arguments.
static std::string defineTemplate(Prelude &p, const Twine &name,
                                  ArrayRef<Immediate> immediates,
                                  StringRef signature, StringRef body) {
  SmallVector<std::string> parameters;
  SmallVector<std::string> arguments;
  for (const Immediate &immediate : immediates) {
    parameters.push_back("int " + immediate.name.str());
    arguments.push_back(std::to_string(immediate.value));
  }
  auto text = [&] {
    return fill("template <$0>\n$1 $2 {\n  $3\n}",
                {llvm::join(parameters, ", "), p.getInlineSpecifier(),
                 signature.str(), body.str()});
  };
  return p.define(name, text) + "<" + llvm::join(arguments, ", ") + ">";
}

static std::string defineBarrier(Prelude &p, BarrierOp op) {
  if (op.getWarp())
    return "__syncwarp";
  Immediate id{"id", op.getId().value_or(0)};
  if (op.getThreads())
    return defineTemplate(
        p, "sync_some_threads", {id, {"threads", *op.getThreads()}},
        "void $N()",
        R"(asm volatile("barrier.sync %0, %1;" :: "n"(id), "n"(threads) : "memory");)");
  if (id.value == 0)
    return "__syncthreads";
  return defineTemplate(
      p, "sync_threads", id, "void $N()",
      R"(asm volatile("barrier.sync %0;" :: "n"(id) : "memory");)");
}

static std::string defineVote(Prelude &p, BarrierOrOp op) {
  SmallVector<Immediate> immediates{{"id", op.getId().value_or(0)}};
  bool counts = op.getThreads().has_value();
  if (counts)
    immediates.push_back({"threads", *op.getThreads()});
  return defineTemplate(
      p, counts ? "any_of_some_threads" : "any_thread", immediates,
      "bool $N(bool condition)",
      fill(R"(int any = condition;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; barrier.red.or.pred p, $0, p; "
               "selp.s32 %0, 1, 0, p; }" : "+r"(any) : "n"(id)$1 : "memory");
  return any;)",
           {counts ? "%1, %2" : "%1", counts ? R"(, "n"(threads))" : ""}));
}

/// Tiles share bytes only across barriers, so their types need not alias.
Value Emitter::emitSharedTile(AllocOp op) {
  auto offset = op->getAttrOfType<IntegerAttr>(attr::offset);
  if (!offset || !p.isDevice())
    return {};
  std::string start = p.define(ptx::getSharedArray(op), [] {
    return "extern __shared__ __align__(128) uint8_t $N[];";
  });
  Type byte = p.getType(CType::integer(8).asUnsigned());
  Type bytes = emitc::PointerType::get(byte);
  Value address = literal(start, bytes);
  if (offset.getInt() != 0)
    address = emitc::AddOp::create(
        b, bytes, address, emitInteger(offset.getInt(), CType::integer(32)));
  return cast(address, getPassedType(p, op.getType()));
}

Value Emitter::emitWarpShuffle(ShuffleOp op) {
  CType type = getHeldType(op.getValue());
  CType moved = type.isBool() || (type.isInteger() && type.bits < 32)
                    ? CType::integer(32)
                    : type;
  Value value = withSuffix(cast(get(op.getValue(), type), moved));
  SmallVector<Value> operands{get(op.getMask(), word), value,
                              get(op.getLane())};
  if (op.getWidth() != 32)
    operands.push_back(emitInteger(op.getWidth(), CType::integer(32)));
  std::string kind = op.getKind() == ShuffleKind::Index
                         ? ""
                         : stringifyShuffleKind(op.getKind()).str() + "_";
  return cast(call("__shfl_" + kind + "sync", moved, operands, Effect::Writes),
              type);
}

std::optional<LogicalResult> Emitter::emitHardware(Operation *op) {
  if (!p.isDevice())
    return std::nullopt;
  auto at = [&](Value buffer, Value offset) {
    return getAddress(buffer, offset, getPointee(buffer).type);
  };
  auto advanced = [&](Value buffer, ArrayRef<Value> terms) {
    Value pointer = getPointer(buffer);
    for (Value term : terms)
      pointer = emitc::AddOp::create(b, pointer.getType(), pointer,
                                     get(term, getUsualType(term)));
    return pointer;
  };
  auto pitch = [&](Value buffer, int64_t elements) {
    return emitInteger(elements * getElementBytes(buffer.getType()) / 4,
                       CType::integer(32));
  };
  auto perform = [&](StringRef callee, ValueRange operands = {}) {
    call(callee, Type(), operands, Effect::Writes);
    return success();
  };
  auto produce = [&](Value emitted) {
    bind(op->getResult(0), emitted);
    return success();
  };
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case([&](MmaOp mma) {
        return perform(defineMma(p, mma), {at(mma.getA(), mma.getAOffset()),
                                           pitch(mma.getA(), mma.getAPitch()),
                                           at(mma.getB(), mma.getBOffset()),
                                           at(mma.getC(), mma.getCOffset()),
                                           pitch(mma.getC(), mma.getCPitch())});
      })
      .Case([&](LoadMatrixOp load) {
        // A main loop changes the last two terms. If they moved the pointer
        // too, nvcc would add up all the terms before scaling them, on every
        // trip.
        SmallVector<Value> terms = ptx::getTerms(load.getSourceOffset());
        CType integer = CType::integer(32);
        Value bytes = emitInteger(0, integer);
        if (terms.size() > 2) {
          Value last = get(terms.pop_back_val(), integer);
          bytes = binary(
              Operator::Multiply,
              binary(Operator::Add, get(terms.pop_back_val(), integer), last),
              emitInteger(getElementBytes(load.getSource().getType()),
                          integer));
        }
        return perform(defineLoadMatrix(p, load),
                       {at(load.getDest(), load.getDestOffset()),
                        advanced(load.getSource(), terms), bytes});
      })
      .Case([&](AsyncCopyOp copy) {
        SmallVector<Value> operands{
            advanced(copy.getDest(), ptx::getTerms(copy.getDestOffset())),
            advanced(copy.getSource(), ptx::getTerms(copy.getSourceOffset()))};
        if (copy.getInside())
          operands.push_back(get(copy.getInside()));
        return perform(defineAsyncCopy(p, copy), operands);
      })
      .Case([&](AsyncCommitOp) {
        return perform(p.defineFunction("cp_async_commit", "void", "", [] {
          return R"(asm volatile("cp.async.commit_group;" ::: "memory");)";
        }));
      })
      .Case([&](AsyncWaitOp wait) {
        return perform(defineTemplate(
            p, "cp_async_wait", Immediate{"pending", wait.getPending()},
            "void $N()",
            R"(asm volatile("cp.async.wait_group %0;" :: "n"(pending) : "memory");)"));
      })
      .Case(
          [&](BarrierOp barrier) { return perform(defineBarrier(p, barrier)); })
      .Case([&](ExtractByteOp extract) {
        std::string name = p.defineFunction(
            "extract_byte", "int32_t", "int32_t word, int32_t position",
            [] { return "return __byte_perm(word, 0, 0x4440 + position);"; });
        return produce(
            call(name, CType::integer(32),
                 {get(extract.getWord()), get(extract.getPosition())}));
      })
      .Case([&](LockWordOp lock) {
        std::string name =
            p.define("lock_word", [] { return "__device__ int32_t $N[1];"; });
        return produce(literal(name, getPassedType(p, lock.getType())));
      })
      .Case([&](BarrierOrOp vote) {
        return produce(call(defineVote(p, vote), CType::boolean(),
                            get(vote.getCondition()), Effect::Writes));
      })
      .Case(
          [&](ShuffleOp shuffle) { return produce(emitWarpShuffle(shuffle)); })
      .Default([](Operation *) { return std::nullopt; });
}
