//===- SourceSyntax.h - Shared by emitc and its printer ---------*- C++ -*-===//

#ifndef TILE_TARGET_SOURCESYNTAX_H
#define TILE_TARGET_SOURCESYNTAX_H

#include "mlir/IR/Types.h"

#include <string>

namespace mlir::tile::syntax {

/// Discardable attributes that say what emitc cannot.
namespace attr {
/// On the module: it has been converted.
inline constexpr StringLiteral converted = "c.converted";
/// On a top-level `verbatim`: the identifiers that it defines, between spaces.
/// It is printed only if one is used; without this attribute, it always is.
inline constexpr StringLiteral defines = "c.defines";
/// On a top-level `verbatim` that defines a function: its declaration.
inline constexpr StringLiteral prototype = "c.prototype";
/// On a `call_opaque`: its operands go in braces, as in a compound literal.
inline constexpr StringLiteral braces = "c.braces";
/// On a call: its result depends on its operands alone.
inline constexpr StringLiteral pure = "c.pure";
/// On a call: it reads memory but writes none.
inline constexpr StringLiteral reads = "c.reads";
/// On a `cast`: C converts here by itself, so nothing is printed.
inline constexpr StringLiteral implicit = "c.implicit";
/// On a `for`: the `#pragma` that precedes it.
inline constexpr StringLiteral pragma = "c.pragma";
/// On a loop: a macro that precedes it.
inline constexpr StringLiteral prefix = "c.prefix";
/// On a `variable` or a parameter: its alignment or `restrict`.
inline constexpr StringLiteral specifier = "c.specifier";
} // namespace attr

/// `name` as an identifier that means nothing in C, CUDA or their headers.
std::string makeIdentifier(StringRef name);

/// Whether `name` is made of the characters of an identifier.
bool isIdentifier(StringRef name);

/// `text` as a string literal, in ASCII.
std::string quote(StringRef text);

/// How C spells an emitc type; for an array or lvalue, that of its elements.
std::string spell(Type type);

/// `type` followed by `declarator`, as in `const float* A`.
std::string declare(Type type, const Twine &declarator);

} // namespace mlir::tile::syntax

#endif // TILE_TARGET_SOURCESYNTAX_H
