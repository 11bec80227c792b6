//===- BugReporterTest.cpp - Faults planted in a pass ---------------------===//

#include "Tile/Driver/BugReporter.h"
#include "Tile/Driver/Driver.h"
#include "Tile/Driver/VerifyChanges.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gmock/gmock.h"

#include <csignal>

using namespace mlir;
using namespace mlir::tile::driver;
using testing::HasSubstr;
using testing::Not;

namespace {

constexpr char ir[] = "func.func @empty() { return }";
constexpr char confession[] = "This is a bug in Tile, in --planted";

struct Planted : PassWrapper<Planted, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Planted)
  using Body = LogicalResult (*)(ModuleOp);

  Planted(StringRef argument, Body body) : argument(argument), body(body) {}
  StringRef getArgument() const override { return argument; }
  void runOnOperation() override {
    if (failed(body(getOperation())))
      signalPassFailure();
  }

  StringRef argument;
  Body body;
};

/// The error that `body` leads to, followed by the reproducer that it names.
std::string run(Planted::Body body, bool afterChecks = true) {
  Session session;
  OwningOpRef<ModuleOp> module = session.parse(ir);
  PassManager pm(session.getContext());
  pm.enableVerifier(false);
  pm.addInstrumentation(createChangeVerifier());
  if (afterChecks)
    pm.addPass(std::make_unique<Planted>("tile-check-races",
                                         [](ModuleOp) { return success(); }));
  pm.addPass(std::make_unique<Planted>("planted", body));
  try {
    BugReporter(session, ir, "sm_90", "", "").runPasses(pm, module, "cuda");
    return "";
  } catch (const Error &error) {
    std::string text = error.what();
    std::string path = StringRef(text).split("tile-reduce ").second.str();
    if (auto file = llvm::MemoryBuffer::getFile(path)) {
      text += (*file)->getBuffer();
      EXPECT_FALSE(llvm::sys::fs::remove(path));
    }
    return text;
  }
}

LogicalResult complainOfOp(ModuleOp module) {
  return module.emitOpError("needs another pass first");
}

TEST(BugReporter, SavesTheInputAndThePipeline) {
  std::string text = run(complainOfOp);
  EXPECT_THAT(text, HasSubstr("needs another pass first"));
  EXPECT_THAT(text, HasSubstr(confession));
  EXPECT_THAT(text, HasSubstr(ir));
  EXPECT_THAT(text, HasSubstr("tile-lower{target=cuda arch=sm_90}"));
}

TEST(BugReporter, SurvivesACrashAndGivesBackTheHandlers) {
  std::string text = run([](ModuleOp) { return success(raise(SIGSEGV) == 0); });
  EXPECT_THAT(text, HasSubstr("crashed: Segmentation fault"));
  EXPECT_THAT(text, HasSubstr(confession));
  EXPECT_THAT(run([](ModuleOp) -> LogicalResult { abort(); }),
              HasSubstr("crashed: Aborted"));
  struct sigaction action = {};
  sigaction(SIGSEGV, nullptr, &action);
  EXPECT_EQ(action.sa_handler, SIG_DFL);
}

TEST(BugReporter, OwnsSilenceAndInvalidIR) {
  EXPECT_THAT(run([](ModuleOp) { return failure(); }, /*afterChecks=*/false),
              HasSubstr(confession));
  auto dropReturn = [](ModuleOp module) {
    module.getBody()->front().getRegion(0).front().back().erase();
    return success();
  };
  EXPECT_THAT(run(dropReturn, /*afterChecks=*/false), HasSubstr(confession));
  auto changeType = [](ModuleOp module) {
    Builder b(module);
    cast<func::FuncOp>(module.getBody()->front())
        .setType(b.getFunctionType({}, b.getI32Type()));
    return success();
  };
  EXPECT_THAT(run(changeType), HasSubstr(confession));
}

TEST(BugReporter, LeavesRefusalsAlone) {
  auto refuse = [](ModuleOp module) -> LogicalResult {
    return module.emitError("this kernel needs too much shared memory");
  };
  EXPECT_THAT(run(refuse), AllOf(HasSubstr("too much"), Not(HasSubstr("bug"))));
  EXPECT_THAT(run(complainOfOp, /*afterChecks=*/false),
              AllOf(HasSubstr("another pass"), Not(HasSubstr("bug"))));
}

} // namespace
