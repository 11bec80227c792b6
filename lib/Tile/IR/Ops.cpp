//===- Ops.cpp - Generated op definitions and their shared syntax ---------===//

#include "Tile/IR/Ops.h"
#include "Syntax.h"
#include "Tile/IR/IntegerLists.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

ParseResult tile::parseIntegerType(OpAsmParser &parser, Type &type) {
  type = parser.getBuilder().getI32Type();
  return succeeded(parser.parseOptionalColon()) ? parser.parseType(type)
                                                : ParseResult::success();
}

void tile::printInteger(OpAsmPrinter &printer, Value value) {
  printer << value;
  if (!value.getType().isInteger(32))
    printer << " : " << value.getType();
}

ParseResult
tile::parseIntegers(OpAsmParser &parser,
                    SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
                    SmallVectorImpl<Type> &types) {
  OpAsmParser::UnresolvedOperand value;
  OptionalParseResult first = parser.parseOptionalOperand(value);
  if (!first.has_value())
    return success();
  for (ParseResult parsed = *first;; parsed = parser.parseOperand(value)) {
    if (parsed || parseIntegerType(parser, types.emplace_back()))
      return failure();
    values.push_back(value);
    if (parser.parseOptionalComma())
      return success();
  }
}

void tile::printIntegers(OpAsmPrinter &printer, Operation *,
                         OperandRange values, TypeRange) {
  llvm::interleaveComma(values, printer,
                        [&](Value value) { printInteger(printer, value); });
}

static ParseResult parseNumbers(OpAsmParser &parser,
                                DenseI64ArrayAttr &result) {
  SmallVector<int64_t> numbers;
  if (parser.parseCommaSeparatedList(
          [&] { return parser.parseInteger(numbers.emplace_back()); }))
    return failure();
  result = parser.getBuilder().getDenseI64ArrayAttr(numbers);
  return success();
}

static void printNumbers(OpAsmPrinter &printer, Operation *,
                         DenseI64ArrayAttr numbers) {
  printer << numbers.asArrayRef();
}

LogicalResult tile::verifyInKernel(Operation *op) {
  // By name, since the dialect does not depend on `gpu`.
  for (Operation *around = op->getParentOp(); around;
       around = around->getParentOp())
    if (isa<KernelOp>(around) || around->getName().getStringRef() == "gpu.func")
      return success();
  return op->emitOpError("must be inside a 'tile.kernel'");
}

#define GET_OP_CLASSES
#include "Tile/IR/Ops.cpp.inc"
