//===- Variables.cpp - Lower what lives in a GPU module's variables -------===//

#include "Lowering.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"

using namespace mlir;
using namespace mlir::tile;

/// The generic address of the module's variable `name`, which is defined on
/// first use. It starts as zeros; with no bytes, it is what a launch provides.
static Value getVariable(OpBuilder &b, Operation *user, StringRef name,
                         unsigned bytes, ptx::Space space) {
  auto number = static_cast<unsigned>(space);
  Operation *module = SymbolTable::getNearestSymbolTable(user);
  Block &symbols = module->getRegion(0).front();
  auto variables = symbols.getOps<LLVM::GlobalOp>();
  auto found = llvm::find_if(variables, [&](LLVM::GlobalOp variable) {
    // The symbol table adds a number to a name that is taken.
    StringRef own = variable.getName();
    return variable.getAddrSpace() == number &&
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
        /*alignment=*/space == ptx::Space::Shared
            ? ptx::getSharedAlignment(user)
            : 128,
        number);
    SymbolTable(module).insert(variable, symbols.begin());
  }
  return LLVM::AddrSpaceCastOp::create(
      b, user->getLoc(), b.getType<LLVM::LLVMPointerType>(),
      LLVM::AddressOfOp::create(b, user->getLoc(), variable));
}

namespace {

struct SharedTileLowering : ConvertOpToLLVMPattern<AllocOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AllocOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value address = getVariable(rewriter, op, ptx::getSharedArray(op),
                                /*bytes=*/0, ptx::Space::Shared);
    if (int64_t offset = op.getOffsetAttr().getInt())
      address = LLVM::GEPOp::create(rewriter, op.getLoc(), address.getType(),
                                    rewriter.getI8Type(), address,
                                    LLVM::GEPArg(static_cast<int32_t>(offset)));
    rewriter.replaceOp(op, address);
    return success();
  }
};

struct LockWordLowering : ConvertOpToLLVMPattern<LockWordOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(LockWordOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, getVariable(rewriter, op, "lock_word", /*bytes=*/4,
                                       ptx::Space::Global));
    return success();
  }
};

} // namespace

void tile::populateVariablePatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns) {
  patterns.add<LockWordLowering, SharedTileLowering>(converter);
}
