//===- DownstreamTest.cpp - Another compiler's ops in the back ends -------===//

#include "Tile/Checks/Passes.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Target/LLVM.h"
#include "Tile/Target/Source.h"
#include "Tile/Target/SourceOpInterface.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gmock/gmock.h>

using namespace mlir;
using namespace mlir::tile;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

namespace acme {

// A dialect that knows nothing of Tile.

template <typename Concrete, template <typename> class... Traits>
struct AcmeOp : Op<Concrete, OpTrait::OneResult, Traits...> {
  using Op<Concrete, OpTrait::OneResult, Traits...>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct PopcountOp : AcmeOp<PopcountOp, MemoryEffectOpInterface::Trait> {
  using AcmeOp::AcmeOp;
  static StringRef getOperationName() { return "acme.popcount"; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}
};

/// Adds the lane's number to two words of a local tile, where a flag is set.
struct AddLaneOp : AcmeOp<AddLaneOp> {
  using AcmeOp::AcmeOp;
  static StringRef getOperationName() { return "acme.add_lane"; }
};

struct AcmeDialect : Dialect {
  explicit AcmeDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<AcmeDialect>()) {
    addOperations<AddLaneOp, PopcountOp>();
  }
  static StringRef getDialectNamespace() { return "acme"; }
};

// What joins it to Tile.

struct PopcountSource
    : SourceOpInterface::ExternalModel<PopcountSource, PopcountOp> {
  bool hasSource(Operation *op, bool isDevice) const { return true; }

  LogicalResult emitSource(Operation *op, SourceBuilder &b) const {
    b.replaceWithCall(b.defineFunction(
        "popcount", "int32_t", "uint32_t x",
        b.isDevice() ? "return __popc(x);" : "return __builtin_popcount(x);"));
    return success();
  }
};

/// Takes an upstream op to a library, but only in C.
struct ExpSource : SourceOpInterface::ExternalModel<ExpSource, math::ExpOp> {
  bool hasSource(Operation *, bool isDevice) const { return !isDevice; }

  LogicalResult emitSource(Operation *op, SourceBuilder &b) const {
    // For `double` it forgets the result.
    if (op->getResult(0).getType().isF32()) {
      b.include("\"acme.h\"", "acme_exp");
      b.replaceWithCall("acme_exp");
    }
    return success();
  }
};

struct AddLaneInstruction
    : PTXOpInterface::ExternalModel<AddLaneInstruction, AddLaneOp> {
  std::optional<ptx::Instruction> getInstruction(Operation *op) const {
    if (op->getNumOperands() != 3)
      return std::nullopt;
    return ptx::Instruction(
               "add_lane", "mov.u32 $lane, %laneid; @$flag vadd $words, $lane;")
        .add("lane", ptx::Result())
        .add("words", ptx::Registers{op->getOperand(0),
                                     op->getOperand(1),
                                     ptx::Access::Update,
                                     {{0}, {1}}})
        .add("flag", ptx::Input{op->getOperand(2)})
        .since(90);
  }
};

} // namespace acme

namespace {

/// The source or the PTX for mapped IR, or else the diagnostics.
std::string compile(StringRef kind, StringRef arch, StringRef functions) {
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<acme::AcmeDialect>();
  registry.addExtension(+[](MLIRContext *context, acme::AcmeDialect *) {
    acme::PopcountOp::attachInterface<acme::PopcountSource>(*context);
    acme::AddLaneOp::attachInterface<acme::AddLaneInstruction>(*context);
  });
  registry.addExtension(+[](MLIRContext *context, math::MathDialect *) {
    math::ExpOp::attachInterface<acme::ExpSource>(*context);
  });
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string text;
  context.getDiagEngine().registerHandler(
      [&](Diagnostic &diagnostic) { text += diagnostic.str(); });

  bool isGPU = !arch.empty();
  std::string source =
      ("module attributes {tile.target = #tile.target<kind = " + kind +
       ", arch = \"" + arch + "\">} {" +
       (isGPU ? "gpu.module @kernels {" : "") + functions +
       (isGPU ? "}}" : "}"))
          .str();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(source, &context);
  if (!module)
    return text;
  PassManager passes(&context);
  passes.addPass(createCheckMapped());
  buildBackEndPipeline(passes, TargetAttr::lookup(*module).getKind());
  llvm::raw_string_ostream os(text);
  if (succeeded(passes.run(*module)))
    (void)(kind == "nvvm" ? printPTX(*module, os) : printSource(*module, os));
  return text;
}

constexpr StringLiteral popcount = R"(
  %unused = "acme.popcount"(%i) : (i32) -> i32
  %0 = tile_machine.read %X[%i : i32] : memref<?xi32> -> i32 loc(unknown)
  %1 = "acme.popcount"(%0) : (i32) -> i32
  tile_machine.write %1, %X[%i : i32] : i32, memref<?xi32>)";

constexpr StringLiteral addLane = R"(
  %tile = memref.alloca() : memref<2xi32, #tile.scope<local>>
  %zero = arith.constant 0 : i32
  %flag = arith.cmpi sgt, %i, %zero : i32
  %both = tile_machine.read %X[%zero : i32] aligned : memref<?xi32> -> vector<2xi32>
  tile_machine.write %both, %tile[%zero : i32] aligned
      : vector<2xi32>, memref<2xi32, #tile.scope<local>>
  %lane = "acme.add_lane"(%tile, %zero, %flag)
      : (memref<2xi32, #tile.scope<local>>, i32, i1) -> i32
  %sum = tile_machine.read %tile[%zero : i32] : memref<2xi32, #tile.scope<local>> -> i32
  tile_machine.write %sum, %X[%lane : i32] : i32, memref<?xi32>)";

constexpr StringLiteral signature =
    R"(@f(%X: memref<?xi32> loc("X"), %i: i32 loc("i")))";

std::string inFunction(StringRef body) {
  return ("func.func " + signature + " {" + body + "\nreturn }").str();
}

std::string inKernel(StringRef body) {
  return ("gpu.func " + signature + " kernel {" + body + "\ngpu.return }")
      .str();
}

TEST(Downstream, AnOpTranslatesItselfToCAndCUDA) {
  // The pure call whose result is unused is dropped.
  std::string body = ") {\n  X[i] = popcount(X[i]);\n}";
  std::string c = compile("c", "", inFunction(popcount));
  EXPECT_THAT(c, HasSubstr(body));
  EXPECT_THAT(c, HasSubstr("return __builtin_popcount(x);"));
  std::string cuda = compile("cuda", "sm_80", inKernel(popcount));
  EXPECT_THAT(cuda, HasSubstr(body));
  EXPECT_THAT(cuda, HasSubstr("return __popc(x);"));
}

TEST(Downstream, SuchAnOpIsNotMappedIRForLLVM) {
  EXPECT_THAT(compile("llvm", "", inFunction(popcount)),
              HasSubstr("'acme.popcount' op is not mapped IR for a CPU"));
}

TEST(Downstream, AnUpstreamOpGoesToALibrary) {
  auto exp = [](const std::string &type) {
    return "func.func @f(%x: " + type + ") -> " + type +
           " { %y = math.exp %x : " + type + "\nreturn %y : " + type + " }";
  };
  std::string c = compile("c", "", exp("f32"));
  EXPECT_THAT(c, HasSubstr("#include \"acme.h\""));
  EXPECT_THAT(c, HasSubstr("return acme_exp("));
  EXPECT_THAT(compile("cuda", "sm_80", exp("f32")), HasSubstr("return expf("));
  EXPECT_THAT(compile("c", "", exp("f64")),
              HasSubstr("must bind result #0 to a value of 'f64'"));
}

TEST(Downstream, AnInstructionReachesBothBackEnds) {
  std::string cuda = compile("cuda", "sm_90", inKernel(addLane));
  EXPECT_THAT(cuda, HasSubstr("add_lane(t0, i > 0);"));
  EXPECT_THAT(cuda, HasSubstr("mov.u32 %0, %%laneid;"));
  EXPECT_THAT(cuda, HasSubstr(R"("=r"(lane), "+r"(words[0]), "+r"(words[1]))"));

  // The words are loaded into the registers that the instruction updates.
  std::string ptx = compile("nvvm", "sm_90", inKernel(addLane));
  EXPECT_THAT(
      ptx, ContainsRegex("%laneid; @%p[0-9]+ vadd \\{%r[0-9]+, %r[0-9]+\\}"));
  size_t at = ptx.find("vadd {") + 6;
  std::string first = ptx.substr(at, ptx.find(',', at) - at);
  EXPECT_THAT(ptx.substr(0, at), ContainsRegex(first + "[,}]"));
  EXPECT_THAT(ptx, ContainsRegex("\\}, %r[0-9]+;"));
  EXPECT_THAT(ptx, Not(HasSubstr(".local")));
}

TEST(Downstream, AnInstructionIsChecked) {
  EXPECT_THAT(compile("nvvm", "sm_80", inKernel(addLane)),
              HasSubstr("needs sm_90 or later"));
  EXPECT_THAT(compile("nvvm", "sm_90",
                      inKernel(R"(%0 = "acme.add_lane"() : () -> i32)")),
              HasSubstr("has no instruction in this form"));
}

} // namespace
