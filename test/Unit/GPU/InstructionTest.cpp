//===- InstructionTest.cpp - An instruction that no pass has heard of -----===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Pipelines/Pipelines.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// 64x16x16 by four warps, each of which takes 16 rows in turn. A must be in
/// registers, and B in shared memory.
struct WideAttr : Attribute::AttrBase<WideAttr, Attribute, AttributeStorage,
                                      MMAAttrInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WideAttr)
  using Base::Base;
  static constexpr StringLiteral name = "example.wide";

  static MMAShape getShape() { return {64, 16, 16}; }
  static int64_t getThreadCount() { return 128; }
  static bool isAsynchronous() { return true; }
  static bool acceptsScope(GemmOperand operand, Scope scope) {
    return scope ==
           (operand == GemmOperand::B ? Scope::Shared : Scope::Fragment);
  }
  Type getElementType(GemmOperand operand) const {
    Builder b(getContext());
    return operand == GemmOperand::C ? b.getF32Type() : b.getF16Type();
  }
  static Layout getOperandLayout(GemmOp, GemmOperand operand, WarpSplit split) {
    int across = operand == GemmOperand::A ? Digit::replicated : 1;
    if (operand == GemmOperand::B)
      return Layout(
          {{128 * split.rows}, {split.columns, across, 16}, {split.repeats}});
    return Layout({{4, 1, 2},
                   {8, 0, 1},
                   {4 * split.rows, 0, 16},
                   {split.columns, across, 16},
                   {split.repeats}});
  }
};

struct ExampleDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExampleDialect)
  static StringRef getDialectNamespace() { return "example"; }

  explicit ExampleDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ExampleDialect>()) {
    addAttributes<WideAttr>();
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parser.parseKeyword("wide") ? Attribute()
                                       : WideAttr::get(getContext());
  }
  void printAttribute(Attribute, DialectAsmPrinter &printer) const override {
    printer << "wide";
  }
};

/// A starts in shared memory and B in a fragment, and the loop writes neither.
constexpr StringLiteral program = R"(
!a = memref<128x32xf16, #tile.scope<shared>>
!b = memref<32x16xf16, #tile.scope<fragment>>
!s = memref<32x16xf16, #tile.scope<shared>>
!c = memref<128x16xf32, #tile.scope<fragment>>
func.func @f(%A: memref<128x32xf16>, %B: memref<32x16xf16>, %C: memref<128x16xf32>, %n: i32) {
  %true = arith.constant true
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : !a
    %b = tile.alloc : !b
    %s = tile.alloc : !s
    %c = tile.alloc : !c
    tile.parallel (%i, %k) in (128, 32) {
      %x = tile.load %A[%i, %k] : memref<128x32xf16>
      tile.store %x, %a[%i, %k] : !a
    }
    tile.parallel (%k, %j) in (32, 16) {
      %x = tile.load %B[%k, %j] : memref<32x16xf16>
      tile.store %x, %b[%k, %j] : !b
      tile.store %x, %s[%k, %j] : !s
    }
    tile.gemm %a, %b, %c clear_accum(%true) wg_wait(1) mma(#example.wide) : !a, !b, !c
    scf.for %trip = %c0 to %n step %c1 : i32 {
      tile.gemm %a, %s, %c mma(#example.wide) : !a, !s, !c
    }
    tile.parallel (%i, %j) in (128, 16) {
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%i, %j] : memref<128x16xf32>
    }
  }
  return
})";

class NewInstruction : public testing::Test {
protected:
  static void SetUpTestSuite() { tile::registerPasses(); }

  void SetUp() override {
    DialectRegistry registry;
    registerDialects(registry);
    registry.insert<ExampleDialect>();
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      messages += diagnostic.str() + "\n";
    });
    module = parseSourceString<ModuleOp>(program, &context);
    ASSERT_TRUE(module) << messages;
    ASSERT_TRUE(run("tile-set-target{target=cuda},tile-gpu-select-mma,"
                    "tile-gpu-assign-layouts,tile-gpu-hoist-gemm-operands,"
                    "tile-gpu-coalesce-stores,tile-gpu-choose-swizzles"))
        << messages;
    gemms = collect<GemmOp>(*module);
    ASSERT_EQ(gemms.size(), 2U);
  }

  bool run(StringRef pipeline) {
    PassManager passes(&context);
    return succeeded(parsePassPipeline(pipeline, passes)) &&
           succeeded(passes.run(*module));
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  SmallVector<GemmOp> gemms;
  std::string messages;
};

} // namespace

TEST_F(NewInstruction, GetsItsOperandsInTheScopesThatItAccepts) {
  for (GemmOp op : gemms) {
    EXPECT_EQ(getScope(op.getA()), Scope::Fragment);
    EXPECT_EQ(getScope(op.getB()), Scope::Shared);
  }
}

TEST_F(NewInstruction, GivesItsLayoutToFragmentsAndLoops) {
  Layout expected({{4, 1, 2}, {8, 0, 1}, {8, 0, 16}});
  for (GemmOp op : gemms) {
    EXPECT_THAT(*op.getSplit(), testing::ElementsAre(2, 1, 1));
    EXPECT_EQ(getFragmentLayout(op.getA()), expected);
    EXPECT_EQ(getFragmentLayout(op.getC()), expected);
  }
  EXPECT_EQ(getLayout(collect<ParallelOp>(*module).back()).getValue(),
            expected);
}

TEST_F(NewInstruction, KeepsTheHintToWaitLater) {
  EXPECT_EQ(gemms[0].getWgWait(), 1U);
}

TEST_F(NewInstruction, IsRefusedOnlyWhereItMustBeEmitted) {
  EXPECT_FALSE(run("tile-gpu-distribute"));
  EXPECT_THAT(messages,
              testing::HasSubstr("has no lowering for #example.wide"));
}
