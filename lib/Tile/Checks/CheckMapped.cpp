//===- CheckMapped.cpp - Enforce the closed set that a lowering leaves ----===//
//
// An op passes if some rule that names it holds for its machine and for every
// type that it touches. Host code counts as CPU code, whatever the target. An
// op also passes if it describes its own instruction or its own source.
//
// The option `print-rules` prints the table that docs/mapped-ir.md shows.
//
//===----------------------------------------------------------------------===//

#include "Tile/Checks/Passes.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Target/SourceOpInterface.h"
#include "Tile/Utils/Atomics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKMAPPED
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

enum Types : uint16_t {
  Integer = 1 << 0,
  F16 = 1 << 1,
  BF16 = 1 << 2,
  F32 = 1 << 3,
  F64 = 1 << 4,
  Index = 1 << 5,
  Buffer = 1 << 6,
  Handle = 1 << 7,
  /// Vectors of the listed scalars.
  Vectors = 1 << 8,
  Map = 1 << 9,
  Unsupported = 1 << 10,

  Wide = F32 | F64,
  Floats = F16 | BF16 | Wide,
  Scalars = Integer | Floats,
  CPUValues = Scalars | Vectors | Buffer | Handle,
  GPUValues = Scalars | Vectors | Buffer,
};

struct Rule {
  StringLiteral dialect;
  /// Names, separated by spaces.
  StringLiteral ops;
  /// The types allowed on a CPU and on a GPU. `none` excludes the machine.
  unsigned onCPU;
  unsigned onGPU;
  /// The feature that a CPU must have.
  StringLiteral feature = "";
};

constexpr unsigned none = 0;

} // namespace

// clang-format off
constexpr Rule rules[] = {
  {"func", "func call return", CPUValues, GPUValues},
  {"scf", "for while if yield condition", CPUValues, GPUValues},

  {"arith", "constant", Scalars | Vectors | Index, Scalars | Vectors},
  {"arith", "select", Scalars | Vectors, Scalars | Vectors},
  {"arith", "bitcast", Scalars | Vectors, Scalars},
  {"arith", "addi subi muli divsi divui remsi remui andi ori xori shli shrsi "
            "shrui minsi maxsi minui maxui cmpi extsi extui trunci",
   Integer | Vectors, Integer},
  {"arith", "addf subf mulf divf negf cmpf extf truncf sitofp uitofp fptosi "
            "fptoui",
   Integer | Wide | Vectors, Scalars},
  {"arith", "extf truncf", F16 | F32 | Vectors, none, "f16c"},
  {"arith", "minnumf maxnumf minimumf maximumf", none, Floats},
  {"arith", "addf subf mulf negf minnumf maxnumf minimumf maximumf", none,
   F16 | BF16 | Vectors},
  {"arith", "truncf", none, F16 | BF16 | F32 | Vectors},
  {"arith", "index_cast", Integer | Index, Integer | Index},

  {"math", "fma sqrt absf", Wide | Vectors, Floats},
  {"math", "absf", none, F16 | BF16 | Vectors},
  {"math", "floor ceil trunc roundeven", Wide | Vectors, Wide, "avx2"},
  {"math", "exp exp2 log log2 log1p rsqrt tanh erf sin cos powf round copysign",
   none, Wide},

  {"memref", "alloca", Buffer, Buffer},
  {"memref", "view", Buffer | Index, none},
  {"tile_machine", "read write", Scalars | Vectors | Buffer,
   Scalars | Vectors | Buffer},
  {"tile", "tensor_at", Integer | Buffer, Integer | Buffer},
  {"tile", "print assert", Integer | F64, Integer | F64},
  {"tile_machine", "update address element atomic_read compare_swap atomic_fence",
   Integer | Buffer, Integer | Floats | Buffer},
  {"tile_machine", "update", none, F16 | BF16 | F32 | Integer | Vectors | Buffer},

  {"vector", "broadcast extract", Scalars | Vectors, Scalars | Vectors},
  {"vector", "from_elements", none, Scalars | Vectors},
  {"vector", "insert shuffle", Scalars | Vectors, none},
  {"vector", "reduction", Integer | Vectors, none},
  {"tile_machine", "prefetch fence dot", Integer | F32 | Vectors | Buffer, none},

  {"gpu", "module func return barrier", none, GPUValues | Map},
  {"gpu", "thread_id block_id grid_dim", none, Index},
  {"tile", "alloc barrier shuffle", none, Scalars | Buffer},
  {"tile_machine", "barrier_vote lock_word", none, Scalars | Buffer},
  {"tile", "call_extern", none, Scalars | Buffer},

  {"tile_machine", "argument require launch", CPUValues, none},
  {"tile_machine", "describe_tensor launch_gpu", CPUValues | Map, none},
};
// clang-format on

static unsigned classify(Type type) {
  if (isSubByte(type))
    return Unsupported;
  if (auto vector = dyn_cast<VectorType>(type)) {
    bool isFlat = vector.getRank() == 1 && !vector.isScalable() &&
                  llvm::isPowerOf2_64(vector.getNumElements());
    return isFlat && isScalarType(vector.getElementType())
               ? Vectors | classify(vector.getElementType())
               : Unsupported;
  }
  return TypeSwitch<Type, unsigned>(type)
      .Case(
          [](IntegerType t) { return isScalarType(t) ? Integer : Unsupported; })
      .Case([](Float16Type) { return F16; })
      .Case([](BFloat16Type) { return BF16; })
      .Case([](Float32Type) { return F32; })
      .Case([](Float64Type) { return F64; })
      .Case([](IndexType) { return Index; })
      .Case([](MemRefType t) { return isBufferType(t) ? Buffer : Unsupported; })
      .Case([](HandleType) { return Handle; })
      .Case([](TensorMapType) { return Map; })
      .Default([](Type) { return Unsupported; });
}

static SmallVector<Type> getTouchedTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    llvm::append_range(types, function.getArgumentTypes());
    llvm::append_range(types, function.getResultTypes());
  }
  return types;
}

static bool isScalarOrPair(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return !vector || ptx::isPair(vector);
}

/// What the table cannot say: how `op` breaks a rule on its form, if it does.
static StringRef findFault(Operation *op, bool isGPU) {
  auto unless = [](bool holds, StringRef fault) {
    return holds ? StringRef() : fault;
  };
  auto fitsOneAccess = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return !vector || (!vector.getElementType().isInteger(1) &&
                       vector.getNumElements() * getElementBytes(type) <= 16);
  };
  if (isGPU && !llvm::all_of(op->getResultTypes(), fitsOneAccess))
    return "must give no mask, and at most 16 bytes, on a GPU";
  if (isGPU && !llvm::all_of(getTouchedTypes(op), isScalarOrPair) &&
      (isa<vector::ExtractOp, vector::FromElementsOp>(op) ||
       (op->hasTrait<OpTrait::Elementwise>() && !isa<arith::SelectOp>(op))))
    return "works on a GPU only on pairs of i8, f16, bf16 or f32";
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([&](UpdateOp update) {
        if (isa<VectorType>(update.getType()))
          return unless(ptx::hasVectorUpdate(update),
                        "has no instruction for this vector");
        return unless(hasInstruction(update),
                      "has no instruction; run --tile-expand-atomics");
      })
      .Case([&](CompareSwapOp swap) {
        return unless(hasInstruction(swap),
                      "must be relaxed, and wider than a byte, on a GPU");
      })
      .Case([&](AtomicReadOp read) {
        return unless(!isGPU || !read.getType().isInteger(8),
                      "must be wider than a byte on a GPU");
      })
      .Case([&](ShuffleOp shuffle) {
        return unless(shuffle.getType().getIntOrFloatBitWidth() == 32,
                      "must move 32 bits; run --tile-expand-shuffles");
      })
      .Case([&](vector::ExtractOp extract) {
        return unless(!isGPU || !extract.hasDynamicPosition(),
                      "must take a constant lane on a GPU");
      })
      .Case([&](AllocOp alloc) {
        return unless(alloc.getOffset().has_value(),
                      "must be a shared tile with an offset");
      })
      .Case([&](arith::IndexCastOp cast) {
        return unless(cast.getIn().getType().isIndex() == isGPU,
                      isGPU ? "must cast from index" : "must cast to index");
      })
      .Case<ReadOp, WriteOp>([&](auto access) {
        bool isPlain =
            !access.getMask() && !isa<VectorType>(access.getOffset().getType());
        return unless(!isGPU || isPlain,
                      "takes no mask or vector of offsets on a GPU");
      })
      .Case([&](memref::AllocaOp alloca) {
        return unless(alloca.getType().hasStaticShape() &&
                          alloca.getType().getLayout().isIdentity(),
                      "must have a static, row-major shape");
      })
      .Case([&](vector::BroadcastOp broadcast) {
        return unless(!isa<VectorType>(broadcast.getSourceType()),
                      "must broadcast a scalar");
      })
      .Case([&](vector::ReductionOp reduction) {
        return unless(reduction.getKind() == vector::CombiningKind::OR &&
                          reduction.getType().isInteger(1),
                      "must be <or> on a mask");
      })
      .Default(StringRef());
}

/// The rule for every op with a `PTXOpInterface` that has none of its own.
constexpr Rule instructionRule{"", "", none, GPUValues | Map};
/// The rule for every op with a `SourceOpInterface`, in place of its own.
constexpr Rule sourceRule{"", "", CPUValues, GPUValues};

static bool hasOwnSource(Operation *op, TargetAttr target, bool isGPU) {
  auto foreign = dyn_cast<SourceOpInterface>(op);
  return foreign && op->getNumRegions() == 0 && foreign.hasSource(isGPU) &&
         llvm::is_contained({TargetKind::C, TargetKind::CUDA},
                            target.getKind());
}

static std::string spellTypes(unsigned types) {
  // Each set comes before those that it holds.
  static constexpr std::pair<Types, StringLiteral> names[] = {
      {Scalars, "numbers"}, {Integer, "integers"}, {Floats, "floats"},
      {F16, "`f16`"},       {BF16, "`bf16`"},      {F32, "`f32`"},
      {F64, "`f64`"},       {Vectors, "vectors"},  {Index, "`index`"},
      {Buffer, "buffers"},  {Handle, "handles"},   {Map, "tensor maps"}};
  SmallVector<StringRef> words;
  for (auto [set, name] : names) {
    if ((types & set) == set) {
      words.push_back(name);
      types &= ~set;
    }
  }
  return words.empty() ? "no" : llvm::join(words, ", ");
}

static void printRules(raw_ostream &os) {
  os << "| Ops | On a CPU | On a GPU |\n|---|---|---|\n";
  for (const Rule &rule : rules) {
    os << "| `" << rule.dialect << "." << rule.ops << "` | "
       << spellTypes(rule.onCPU);
    if (!rule.feature.empty())
      os << "; needs `" << rule.feature << "`";
    os << " | " << spellTypes(rule.onGPU) << " |\n";
  }
}

static LogicalResult checkInstruction(PTXOpInterface op, TargetAttr target) {
  std::optional<ptx::Instruction> instruction = op.getInstruction();
  if (!instruction)
    return op->emitOpError("has no instruction in this form");
  if (target.getComputeCapability() < instruction->capability)
    return op->emitOpError("needs sm_")
           << instruction->capability << " or later";
  return success();
}

namespace {

class Checker {
public:
  explicit Checker(TargetAttr target) : target(target) {
    for (const Rule &rule : rules)
      for (StringRef op : llvm::split(rule.ops, ' '))
        rulesByName[(rule.dialect + "." + op).str()].push_back(&rule);
  }

  LogicalResult check(Operation *op, bool isGPU) const {
    StringRef machine = isGPU ? "a GPU" : "a CPU";
    if (isGPU && !target.isGPU())
      return op->emitOpError("is device code, but the target is a CPU");

    SmallVector<Type> types = getTouchedTypes(op);
    Type refused;
    StringRef missingFeature;
    SmallVector<const Rule *, 2> own =
        rulesByName.lookup(op->getName().getStringRef());
    if (!isArithOp(op) && hasOwnSource(op, target, isGPU))
      own = {&sourceRule};
    else if (own.empty() && isa<PTXOpInterface>(op))
      own.push_back(&instructionRule);
    for (const Rule *rule : own) {
      unsigned allowed = isGPU ? rule->onGPU : rule->onCPU;
      if (allowed == none)
        continue;
      auto *outside = llvm::find_if(
          types, [&](Type type) { return classify(type) & ~allowed; });
      if (outside != types.end())
        refused = refused ? refused : *outside;
      else if (!isGPU && !rule->feature.empty() &&
               !target.hasFeature(rule->feature))
        missingFeature = rule->feature;
      else if (StringRef fault =
                   rule == &sourceRule ? "" : findFault(op, isGPU);
               !fault.empty())
        return op->emitOpError(fault);
      else if (rule == &instructionRule)
        return checkInstruction(cast<PTXOpInterface>(op), target);
      else
        return success();
    }

    InFlightDiagnostic error = op->emitOpError();
    if (missingFeature.empty() && refused)
      error << "on " << refused << " ";
    error << "is not mapped IR for " << machine;
    if (!missingFeature.empty())
      error << " without " << missingFeature;
    return error;
  }

private:
  TargetAttr target;
  llvm::StringMap<SmallVector<const Rule *, 2>> rulesByName;
};

struct CheckMappedPass : tile::impl::CheckMappedBase<CheckMappedPass> {
  using Base::Base;

  void runOnOperation() override {
    if (printsRules)
      printRules(llvm::outs());
    Checker checker(TargetAttr::lookup(getOperation()));
    for (Operation &top : getOperation().getOps())
      top.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (succeeded(checker.check(op, isa<gpu::GPUModuleOp>(top))))
          return WalkResult::advance();
        signalPassFailure();
        return WalkResult::skip();
      });
    markAllAnalysesPreserved();
  }
};

} // namespace
