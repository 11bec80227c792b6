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

static LogicalResult verifyAttribute(Operation *op, NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  auto expect = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitError() << "'" << name << "' must be " << what;
  };
  if (name == attr::name)
    return expect(isa<StringAttr>(value), "a string");
  if (name == attr::target)
    return expect(isa<TargetAttr>(value), "a #tile.target");
  if (name == attr::layout)
    return expect(isa<LayoutAttr>(value), "a #tile.layout");
  if (name == attr::result || name == attr::align) {
    auto number = dyn_cast<IntegerAttr>(value);
    return expect(number && number.getType().isSignlessInteger() &&
                      number.getValue().isIntN(31),
                  "a non-negative integer");
  }
  return success();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  return verifyAttribute(op, attribute);
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute attribute) {
  return verifyAttribute(op, attribute);
}
