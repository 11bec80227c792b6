//===- Dialect.cpp - Register the tile dialect ----------------------------===//

#include "Bytecode.h"
#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/IR/Dialect.cpp.inc"
#include "Tile/IR/Enums.cpp.inc"
#include "Tile/IR/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/IR/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Tile/IR/Types.cpp.inc"

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// Prints `#shared` for `#tile.scope<shared>`, and `#swizzled` for a swizzle.
struct ScopeAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const final {
    if (isa<SwizzleAttr>(attribute)) {
      os << "swizzled";
      return AliasResult::FinalAlias;
    }
    auto scope = dyn_cast<ScopeAttr>(attribute);
    if (!scope)
      return AliasResult::NoAlias;
    os << stringifyScope(scope.getValue());
    return AliasResult::FinalAlias;
  }
};

} // namespace

void TileDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Tile/IR/Ops.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Tile/IR/Attributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "Tile/IR/Types.cpp.inc"
      >();
  addInterfaces<BytecodeVersions, Inliner, ScopeAliases>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
