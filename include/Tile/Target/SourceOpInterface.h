//===- SourceOpInterface.h - Another compiler's op in C ---------*- C++ -*-===//

#ifndef TILE_TARGET_SOURCEOPINTERFACE_H
#define TILE_TARGET_SOURCEOPINTERFACE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::tile {

/// What an op may ask of `--tile-convert-to-emitc`, which builds a new function
/// beside the old one. A "value" is one of the old function, and an "emitted"
/// value one of the new.
class SourceBuilder {
public:
  virtual ~SourceBuilder() = default;

  /// Whether this is CUDA rather than C.
  virtual bool isDevice() const = 0;

  /// Inserts where the op stands, at its location.
  virtual ImplicitLocOpBuilder &getBuilder() = 0;

  /// The emitc type that holds a value of `type`, or null. An integer is
  /// signed, and a buffer is a pointer to its first element.
  virtual Type getType(Type type) = 0;
  /// How the source spells that type.
  virtual std::string spell(Type type) = 0;

  /// The emitted value for one of the op's operands. It has the operand's
  /// `getType`, but a buffer that no op writes may point to `const`.
  virtual Value get(Value operand) = 0;
  /// Makes `emitted`, which has the `getType` of `result`, stand for it.
  virtual void bind(Value result, Value emitted) = 0;

  /// Calls `callee` on the op's operands, and binds its result if it has one.
  /// The op's memory effects say whether the call may be moved or dropped.
  virtual void replaceWithCall(StringRef callee) = 0;

  /// Defines an inline function, once. Returns its name, which differs from
  /// `name` if the file has something else of that name.
  virtual std::string defineFunction(StringRef name, StringRef result,
                                     StringRef parameters, StringRef body) = 0;
  /// Includes `header`, such as `<math.h>`, in each file that uses `name`.
  virtual void include(StringRef header, StringRef name) = 0;
};

} // namespace mlir::tile

#include "Tile/Target/SourceOpInterface.h.inc"

#endif // TILE_TARGET_SOURCEOPINTERFACE_H
