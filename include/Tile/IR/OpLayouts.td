//===- OpLayouts.td - Ops that carry a layout --------------*- tablegen -*-===//

#ifndef TILE_IR_OPLAYOUTS_TD
#define TILE_IR_OPLAYOUTS_TD

include "Tile/IR/Attributes.td"

// Stored as any attribute, so that one of a wrong kind reaches the verifier
// instead of being dropped when it is set.
def Tile_OpLayout : Attr<Tile_LayoutAttr.predicate, "a #tile.layout"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::mlir::tile::LayoutAttr";
  let convertFromStorage = "::llvm::cast<::mlir::tile::LayoutAttr>($_self)";
}

// Version 1 of the IR calls the attribute `tile.layout`. MLIR asks an op through
// these two functions whether a name is inherent, and prefers them to the
// generated overloads. So the name means `layout` in text, in the generic form
// and in bytecode alike.
defvar Tile_StoredLayoutName = [{
  static std::optional<::mlir::Attribute>
  getInherentAttr(::mlir::MLIRContext *context, Properties &properties,
                  ::llvm::StringRef name) {
    return getInherentAttr(context, std::as_const(properties),
                           name == attr::layout ? "layout" : name);
  }
  static void setInherentAttr(Properties &properties, ::mlir::StringAttr name,
                              ::mlir::Attribute value) {
    setInherentAttr(properties,
                    name == attr::layout ? "layout" : name.getValue(), value);
  }
}];

#endif // TILE_IR_OPLAYOUTS_TD
