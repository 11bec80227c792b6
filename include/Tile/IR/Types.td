//===- Types.td - Types of the tile dialect ----------------*- tablegen -*-===//

#ifndef TILE_IR_TYPES_TD
#define TILE_IR_TYPES_TD

include "Tile/IR/Dialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"

class Tile_Type<string name, string typeMnemonic, list<Trait> traits = []>
    : TypeDef<Tile_Dialect, name, traits> {
  let mnemonic = typeMnemonic;
}

def Tile_SliceType : Tile_Type<"Slice", "slice", [ShapedTypeInterface]> {
  let summary = "A window onto a buffer";
  let description = [{
    The result of `tile.slice`, as in `!tile.slice<128x32xf16>`. Unlike a
    `memref.subview` it may hang over the edge of its buffer.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType);
    }
  }];
}

def Tile_LabelType : Tile_Type<"Label", "label"> {
  let summary = "Names a `tile.block` that `tile.leave` may leave";
}

def Tile_HandleType : Tile_Type<"Handle", "handle"> {
  let summary = "An opaque pointer in host code";
}

def Tile_RingType : Tile_Type<"Ring", "ring"> {
  let summary = "The stages of a pipelined loop, once lowering has planned them";
}

def Tile_TensorMapType : Tile_Type<"TensorMap", "tensor_map"> {
  let summary = "A tensor as a copy engine sees it, once lowering has chosen one";
}

def Tile_Integer : AnyTypeOf<[I32, I64, Index], "i32, i64 or index">;

def Tile_Scalar : Type<CPred<"::mlir::tile::isScalarType($_self)">,
                       "signless integer or float">;

def Tile_Buffer : Type<CPred<"::mlir::tile::isBufferType($_self)">,
                       "memref of integers or floats", "::mlir::MemRefType">;

def Tile_Region : AnyTypeOf<[Tile_Buffer, Tile_SliceType], "buffer or slice",
                            "::mlir::ShapedType">;

#endif // TILE_IR_TYPES_TD
