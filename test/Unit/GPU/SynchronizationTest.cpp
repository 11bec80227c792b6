//===- SynchronizationTest.cpp - Ops that no analysis has heard of --------===//

#include "Tile/IR/Ops.h"
#include "Tile/Pipelines/Pipelines.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

struct MeetOp : Op<MeetOp, SynchronizationOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MeetOp)
  using Op::Op;
  static StringRef getOperationName() { return "theirs.meet"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  static Synchronization getSynchronization() {
    return Synchronization::barrier(Peers::Block);
  }
};

struct ArriveOp : Op<ArriveOp, SynchronizationOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ArriveOp)
  using Op::Op;
  static StringRef getOperationName() { return "theirs.arrive"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  static Synchronization getSynchronization() {
    return Synchronization::signal();
  }
};

struct TheirDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TheirDialect)
  static StringRef getDialectNamespace() { return "theirs"; }

  explicit TheirDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<TheirDialect>()) {
    addOperations<MeetOp, ArriveOp>();
    allowUnknownOperations();
  }
};

/// `{0}` stands between a thread's store and a load of another's element.
constexpr auto exchange = R"(
!tile = memref<64xf32, #tile.scope<shared>>
func.func @f(%x: f32, %other: i32) {{
  tile.kernel (%bx) in (1) threads(64) {{
    %tile = tile.alloc : !tile
    %tx = tile.thread_id 0
    tile.store %x, %tile[%tx] : !tile
    {0}
    %y = tile.load %tile[%other] : !tile
  }
  return
})";

/// `{0}` stands between a store and a load of the same element.
constexpr auto reread = R"(
func.func @f(%X: memref<8xf32>, %Y: memref<8xf32>, %x: f32) {{
  tile.kernel (%bx) in (1) threads(32) {{
    tile.parallel (%i) in (8) {{
      tile.store %x, %X[%i] : memref<8xf32>
      {0}
      %y = tile.load %X[%i] : memref<8xf32>
      tile.store %y, %Y[%i] : memref<8xf32>
    }
  }
  return
})";

/// How many ops of one kind `pass` leaves, with `op` put into `program`.
template <typename Counted>
int countAfter(StringRef pass, const char *program, StringRef op) {
  [[maybe_unused]] static const bool once = (tile::registerPasses(), true);
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<TheirDialect>();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::string line = op.empty() ? "" : ("\"" + op + "\"() : () -> ()").str();
  auto module =
      parseSourceString<ModuleOp>(llvm::formatv(program, line).str(), &context);
  PassManager passes(&context);
  std::string pipeline = ("tile-set-target{target=cuda}," + pass).str();
  if (!module || failed(parsePassPipeline(pipeline, passes)) ||
      failed(passes.run(*module)))
    return -1;
  int count = 0;
  module->walk([&](Counted) { ++count; });
  return count;
}

int countBarriers(StringRef op) {
  return countAfter<BarrierOp>("tile-insert-barriers", exchange, op);
}

int countLoads(StringRef op) {
  return countAfter<LoadOp>("tile-gpu-forward-stores", reread, op);
}

} // namespace

TEST(NewSynchronization, ServesAsABarrierOnlyIfItIsOne) {
  EXPECT_EQ(countBarriers(""), 1);
  EXPECT_EQ(countBarriers("theirs.meet"), 0);
  EXPECT_EQ(countBarriers("theirs.arrive"), 1);
}

TEST(NewSynchronization, KeepsAccessesOnTheirSide) {
  EXPECT_EQ(countLoads(""), 0);
  EXPECT_EQ(countLoads("theirs.arrive"), 1);
}

TEST(NewSynchronization, ConflictsWithEverythingIfItDeclaresNothing) {
  EXPECT_EQ(countBarriers("theirs.unknown"), 2);
  EXPECT_EQ(countLoads("theirs.unknown"), 1);
}
