//===- Dialect.h - The tile dialect, its types and attributes ---*- C++ -*-===//

#ifndef TILE_IR_DIALECT_H
#define TILE_IR_DIALECT_H

#include "Tile/IR/Layout.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"

#include "Tile/IR/Dialect.h.inc"
#include "Tile/IR/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Tile/IR/Attributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Tile/IR/Types.h.inc"

namespace mlir::tile {

/// Discardable attributes. The dialect's description gives their meaning.
namespace attr {
inline constexpr StringLiteral align = "tile.align";
inline constexpr StringLiteral anyThreads = "tile.any_threads";
inline constexpr StringLiteral cooperative = "tile.cooperative";
inline constexpr StringLiteral exported = "tile.exported";
inline constexpr StringLiteral fastMath = "tile.fast_math";
inline constexpr StringLiteral helper = "tile.helper";
inline constexpr StringLiteral host = "tile.host";
inline constexpr StringLiteral inPlace = "tile.in_place";
inline constexpr StringLiteral isUnsigned = "tile.unsigned";
inline constexpr StringLiteral layout = "tile.layout";
inline constexpr StringLiteral name = "tile.name";
inline constexpr StringLiteral noalias = "tile.noalias";
inline constexpr StringLiteral packed = "tile.packed";
inline constexpr StringLiteral packedEntry = "tile.packed_entry";
inline constexpr StringLiteral panel = "tile.panel";
inline constexpr StringLiteral program = "tile.program";
inline constexpr StringLiteral result = "tile.result";
inline constexpr StringLiteral shapesEntry = "tile.shapes_entry";
inline constexpr StringLiteral size = "tile.size";
inline constexpr StringLiteral target = "tile.target";
inline constexpr StringLiteral unroll = "tile.unroll";
inline constexpr StringLiteral workspace = "tile.workspace";
inline constexpr StringLiteral written = "tile.written";
} // namespace attr

/// Whether the language has scalars of this signless type.
bool isScalarType(Type type);

/// Whether a scalar, or an element of a buffer or slice, has 4 bits.
bool isSubByte(Type type);

/// Whether `type` is a memref that tile operations accept.
bool isBufferType(Type type);

/// The signless type of the values in a buffer or slice.
Type getValueType(Type region);

/// The bytes that one element of a scalar, vector, buffer or slice takes.
unsigned getElementBytes(Type type);

/// The same in bits, where two elements of 4 bits may share a byte.
unsigned getElementBits(Type type);

/// A scalar or a vector like `lanes`, of another element.
Type withElement(Type lanes, Type element);

Scope getScope(MemRefType buffer);

/// Null unless `buffer` is the type of a swizzled shared tile.
SwizzleAttr getSwizzle(Type buffer);

/// A tile of the given scope, with the identity layout.
MemRefType getTileType(ArrayRef<int64_t> shape, Type element, Scope scope);

/// An element type as authors spell it, such as "uint8" or "bfloat16".
std::string getDtypeName(Type element);

/// A shape as diagnostics show it, such as "64x?".
std::string formatShape(ArrayRef<int64_t> shape);

} // namespace mlir::tile

#endif // TILE_IR_DIALECT_H
