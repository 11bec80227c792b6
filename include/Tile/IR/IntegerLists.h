//===- IntegerLists.h - The syntax of indices and sizes ---------*- C++ -*-===//

#ifndef TILE_IR_INTEGERLISTS_H
#define TILE_IR_INTEGERLISTS_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::tile {

/// `custom<Integers>`, as in `%i, %j : i64`. A value with no type is an `i32`.
ParseResult
parseIntegers(OpAsmParser &parser,
              SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
              SmallVectorImpl<Type> &types);
void printIntegers(OpAsmPrinter &printer, Operation *op, OperandRange values,
                   TypeRange types);

} // namespace mlir::tile

#endif // TILE_IR_INTEGERLISTS_H
