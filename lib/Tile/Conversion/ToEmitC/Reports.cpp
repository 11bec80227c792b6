//===- Reports.cpp - Prints and asserts -----------------------------------===//

#include "Emitter.h"
#include "Tile/Target/SourceSyntax.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

constexpr CType int32{CType::Kind::Signed, 32};

Value Emitter::emitString(StringRef text) {
  return literal(
      syntax::quote(text),
      emitc::PointerType::get(b.getType<emitc::OpaqueType>("const char")));
}

void Emitter::emitPrint(PrintOp op) {
  SmallVector<Value> operands{emitString(op.getFormat())};
  for (Value value : op.getValues()) {
    StringRef type = value.getType().isF64() ? "double" : "long long";
    operands.push_back(emitc::CastOp::create(b,
                                             b.getType<emitc::OpaqueType>(type),
                                             get(value, getUsualType(value))));
  }
  if (p.isDevice()) {
    call("printf", Type(), operands, Effect::Writes);
    return;
  }
  // Unbuffered, and without the many names that <stdio.h> would take.
  std::string print =
      p.define("dprintf", [] { return "int $N(int, const char *, ...);"; });
  constexpr int standardOutput = 1;
  operands.insert(operands.begin(), emitInteger(standardOutput, int32));
  call(print, Type(), operands, Effect::Writes);
}

void Emitter::emitAssert(AssertOp op) {
  OpBuilder::InsertionGuard guard(b);
  enterUnless(op.getCondition());
  if (!p.isDevice()) {
    emitc::VerbatimOp::create(b, "return;");
    return;
  }
  std::string fail =
      p.defineFunction("fail_assert", "void", "const char *message", [] {
        return R"(#ifdef __CUDACC_RTC__
__assertfail(message, "", 0, "", 1);
#else
__assert_fail(message, "", 0, "");
#endif)";
      });
  call(fail, Type(), emitString(op.getMessage()), Effect::Writes);
}
