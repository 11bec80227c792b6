//===- Types.cpp - The types of scalars, buffers and slices ---------------===//

#include "Tile/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

Type SliceType::parse(AsmParser &parser) {
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  return get(parser.getContext(), shape, element);
}

void SliceType::print(AsmPrinter &printer) const {
  printer << '<';
  if (!getShape().empty())
    printer << formatShape(getShape()) << 'x';
  printer << getElementType() << '>';
}

bool tile::isScalarType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignless() &&
           llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U}, integer.getWidth());
  return isa<Float4E2M1FNType, Float8E4M3FNType, Float8E5M2Type,
             Float8E8M0FNUType, Float16Type, BFloat16Type, Float32Type,
             Float64Type>(type);
}

bool tile::isSubByte(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isInteger(4) || isa<Float4E2M1FNType>(element);
}

bool tile::isBufferType(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || !isScalarType(getValueType(buffer)))
    return false;
  if (Attribute space = buffer.getMemorySpace();
      space && !isa<ScopeAttr, SwizzleAttr>(space))
    return false;
  // A buffer is passed as the address of its first element, so any offset goes.
  return isa<StridedLayoutAttr>(buffer.getLayout()) ||
         buffer.getLayout().isIdentity();
}

Type tile::getValueType(Type region) {
  Type element = getElementTypeOrSelf(region);
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(region.getContext(), integer.getWidth());
  return element;
}

unsigned tile::getElementBytes(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isIndex())
    return 8;
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

unsigned tile::getElementBits(Type type) {
  return isSubByte(type) ? 4 : 8 * getElementBytes(type);
}

Type tile::withElement(Type lanes, Type element) {
  auto vector = dyn_cast<VectorType>(lanes);
  return vector ? vector.clone(element) : element;
}

SwizzleAttr tile::getSwizzle(Type buffer) {
  auto type = dyn_cast<MemRefType>(buffer);
  return type ? dyn_cast_if_present<SwizzleAttr>(type.getMemorySpace())
              : SwizzleAttr();
}

Scope tile::getScope(MemRefType buffer) {
  if (getSwizzle(buffer))
    return Scope::Shared;
  auto scope = dyn_cast_if_present<ScopeAttr>(buffer.getMemorySpace());
  return scope ? scope.getValue() : Scope::Global;
}

MemRefType tile::getTileType(ArrayRef<int64_t> shape, Type element,
                             Scope scope) {
  return MemRefType::get(shape, element, MemRefLayoutAttrInterface(),
                         ScopeAttr::get(element.getContext(), scope));
}

std::string tile::getDtypeName(Type element) {
  if (element.isInteger(1))
    return "bool";
  if (element.isBF16())
    return "bfloat16";
  if (isa<Float4E2M1FNType>(element))
    return "float4_e2m1fn";
  if (isa<Float8E4M3FNType>(element))
    return "float8_e4m3fn";
  if (isa<Float8E5M2Type>(element))
    return "float8_e5m2";
  if (isa<Float8E8M0FNUType>(element))
    return "float8_e8m0fnu";
  StringRef kind = isa<FloatType>(element)       ? "float"
                   : element.isUnsignedInteger() ? "uint"
                                                 : "int";
  return (kind + Twine(getElementBits(element))).str();
}

std::string tile::formatShape(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "a single element";
  return llvm::join(llvm::map_range(shape,
                                    [](int64_t size) {
                                      return ShapedType::isDynamic(size)
                                                 ? "?"
                                                 : std::to_string(size);
                                    }),
                    "x");
}
