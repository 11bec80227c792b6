//===- Reports.cpp - Lower prints and asserts to LLVM ---------------------===//
//
// A GPU has the system calls `vprintf` and `__assertfail`. A CPU prints through
// `dprintf`, which has no buffer to flush.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Builds calls into the C library, or into a GPU's driver.
class Caller {
public:
  Caller(ConversionPatternRewriter &rewriter, Operation *op)
      : b(rewriter), loc(op->getLoc()),
        module(op->getParentWithTrait<OpTrait::SymbolTable>()),
        function(op->getParentOfType<FunctionOpInterface>()),
        pointer(b.getType<LLVM::LLVMPointerType>()) {}

  bool isGPU() const { return isa<gpu::GPUModuleOp>(module); }

  Value constant(int64_t value, unsigned width) {
    return LLVM::ConstantOp::create(b, loc, b.getIntegerType(width), value);
  }

  Value string(StringRef text) {
    unsigned number = 0;
    SmallString<16> name = SymbolTable::generateSymbolName<16>(
        "text",
        [&](StringRef taken) {
          return SymbolTable::lookupSymbolIn(module, taken) != nullptr;
        },
        number);
    std::string bytes = text.str() + '\0';
    LLVM::GlobalOp global;
    {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&module->getRegion(0).front());
      global = LLVM::GlobalOp::create(
          b, loc, LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
          /*isConstant=*/true, LLVM::Linkage::Private, name,
          b.getStringAttr(bytes));
    }
    return LLVM::AddressOfOp::create(b, loc, global);
  }

  /// Puts 64-bit values side by side on the stack.
  Value pack(ValueRange values) {
    Value slots;
    {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&function.front());
      slots = LLVM::AllocaOp::create(
          b, loc, pointer, b.getI64Type(),
          constant(static_cast<int64_t>(values.size()) + 1, 32));
    }
    for (auto [index, value] : llvm::enumerate(values))
      LLVM::StoreOp::create(
          b, loc, value,
          LLVM::GEPOp::create(b, loc, pointer, b.getI64Type(), slots,
                              LLVM::GEPArg(static_cast<int32_t>(index))));
    return slots;
  }

  void call(StringRef name, Type result, ValueRange arguments,
            std::optional<ValueRange> variadic = {}) {
    buildExternalCall(b, loc, module, name, result, arguments, variadic);
  }

private:
  ConversionPatternRewriter &b;
  Location loc;
  Operation *module;
  FunctionOpInterface function;
  Type pointer;
};

struct PrintLowering : ConvertOpToLLVMPattern<PrintOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    constexpr int standardOutput = 1;
    Caller caller(rewriter, op);
    Value format = caller.string(op.getFormat());
    Type count = rewriter.getI32Type();
    if (caller.isGPU())
      caller.call("vprintf", count, {format, caller.pack(adaptor.getValues())});
    else
      caller.call("dprintf", count,
                  {caller.constant(standardOutput, 32), format},
                  adaptor.getValues());
    rewriter.eraseOp(op);
    return success();
  }
};

struct AssertLowering : ConvertOpToLLVMPattern<AssertOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Caller caller(rewriter, op);
    Block *before = op->getBlock();
    Block *holds = rewriter.splitBlock(before, op->getIterator());
    Block *fails = rewriter.createBlock(holds);
    if (caller.isGPU()) {
      Value empty = caller.string("");
      caller.call("__assertfail", getVoidType(),
                  {caller.string(op.getMessage()), empty,
                   caller.constant(0, 32), empty, caller.constant(1, 64)});
      LLVM::BrOp::create(rewriter, op.getLoc(), holds);
    } else {
      LLVM::ReturnOp::create(rewriter, op.getLoc(), ValueRange());
    }
    rewriter.setInsertionPointToEnd(before);
    LLVM::CondBrOp::create(rewriter, op.getLoc(), adaptor.getCondition(), holds,
                           fails);
    rewriter.eraseOp(op);
    return success();
  }
};

} // namespace

void tile::populateReportPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns) {
  patterns.add<AssertLowering, PrintLowering>(converter);
}
