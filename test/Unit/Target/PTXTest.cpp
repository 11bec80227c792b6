//===- PTXTest.cpp - When PTX needs libdevice -----------------------------===//

#include "Lowered.h"
#include "gmock/gmock.h"

using namespace mlir::tile;
using testing::HasSubstr;

namespace {

constexpr const char *appliesOp = R"(
  gpu.module @kernels {
    gpu.func @apply_kernel(%X: memref<1xf32>, %x: f32) kernel {
      %zero = arith.constant 0 : i32
      %y = $OP %x : f32
      tile_machine.write %y, %X[%zero : i32] : f32, memref<1xf32>
      gpu.return
    }
  })";

TEST(PTX, ReadsNoLibdeviceForAnInstruction) {
  Lowered code(fill(appliesOp, {{"$OP", "math.sqrt"}}), "target=nvvm");
  std::string text;
  llvm::raw_string_ostream os(text);
  EXPECT_TRUE(succeeded(printPTX(*code.module, os, "missing.bc")));
  EXPECT_THAT(text, HasSubstr("sqrt.rn.f32"));
}

TEST(PTX, PrintsNothingWithoutTheLibdeviceThatItNeeds) {
  Lowered code(fill(appliesOp, {{"$OP", "math.erf"}}), "target=nvvm");
  std::string text;
  llvm::raw_string_ostream os(text);
  EXPECT_TRUE(failed(printPTX(*code.module, os, "missing.bc")));
  EXPECT_THAT(code.diagnostics,
              HasSubstr("cannot read libdevice at 'missing.bc'"));
  EXPECT_EQ(text, "");
}

} // namespace
