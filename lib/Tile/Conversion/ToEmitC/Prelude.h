//===- Prelude.h - The typedefs and helpers that open a file ----*- C++ -*-===//

#ifndef TILE_CONVERSION_TOEMITC_PRELUDE_H
#define TILE_CONVERSION_TOEMITC_PRELUDE_H

#include "CType.h"
#include "Tile/IR/Dialect.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <set>

namespace mlir::tile::source {

/// What a pointer points to.
struct Pointee {
  CType type;
  bool isConst = false;
  /// Exempt from C's rule that memory is accessed as one type.
  bool mayAlias = false;
};

/// `text` with `$0` to `$9` replaced by `pieces`.
std::string fill(StringRef text, ArrayRef<std::string> pieces);

/// Collects definitions as they are first asked for, so that each comes after
/// those it uses.
class Prelude {
public:
  /// No definition takes the name of one of the file's `symbols`.
  Prelude(TargetAttr target, bool isDevice, llvm::StringSet<> symbols);

  /// Whether this is CUDA rather than C.
  bool isDevice() const { return device; }
  bool hasAVX2() const { return avx2; }
  bool hasAVX512() const { return avx512; }
  bool hasFeature(StringRef name) const { return target.hasFeature(name); }
  unsigned getRegisterBytes() const { return registerBytes; }
  /// A vector wider than a register is a struct of two halves, because GCC
  /// would keep it in memory.
  bool isWide(CType type) const { return type.bytes() > registerBytes; }
  /// Whether `type` fills an x86 vector register that we may name.
  bool isRegister(CType type) const {
    return avx2 && type.bytes() >= 16 && !isWide(type);
  }

  /// How a value of mapped IR is held unless there is a reason to differ.
  std::optional<CType> getUsualType(Type type) const;
  Type getType(CType type);
  Type getType(Pointee pointee);
  /// The inverses of `getType`.
  CType describe(Type type) const { return pointees.at(type).type; }
  Pointee describePointee(Type type) const { return pointees.at(type); }
  std::string spell(CType type);
  /// The type through which a scalar may be accessed in any memory.
  std::string spellAliasing(CType type);

  /// Takes a name for something new: `name`, unless that is in use.
  std::string claim(const Twine &name);
  /// Defines `name` once, as what `text` returns with `$N` for the name.
  /// Returns the name, changed if a symbol has it.
  std::string define(const Twine &name, function_ref<std::string()> text);
  /// Defines an inline function whose statements `body` returns.
  std::string defineFunction(const Twine &name, StringRef result,
                             StringRef parameters,
                             function_ref<std::string()> body);
  /// The same for a function whose name may not tell its text. Each different
  /// text gets a name of its own. `prefix` precedes the definition.
  std::string defineVariant(StringRef name, StringRef prefix, StringRef result,
                            StringRef parameters, StringRef body);
  /// Includes `header` in a file that uses `name`.
  void include(StringRef header, StringRef name);
  /// The macro that marks a function as always inlined.
  std::string getInlineSpecifier();

  /// Puts the prelude and its closing lines around the functions in `file`.
  void enclose(Block &file, Location loc) const;

private:
  Type createType(CType type);
  std::string spellFunction(size_t nameSize, StringRef result,
                            StringRef parameters, StringRef body);
  std::string getOpening() const;

  TargetAttr target;
  bool device;
  bool avx2;
  bool avx512;
  unsigned registerBytes;

  llvm::StringSet<> symbols;
  /// From the name asked for to the name given.
  llvm::StringMap<std::string> defined;
  /// The names that each header defines, in order of first use.
  SmallVector<std::pair<std::string, std::set<std::string>>> headers;
  /// From a name and a text to the name given.
  llvm::StringMap<std::string> variants;
  SmallVector<std::pair<std::string, std::string>> definitions;
  DenseMap<std::tuple<uint8_t, unsigned, unsigned>, Type> types;
  DenseMap<Type, Pointee> pointees;
};

} // namespace mlir::tile::source

#endif // TILE_CONVERSION_TOEMITC_PRELUDE_H
