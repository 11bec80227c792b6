//===- Syntax.h - A PTX module as it was written --------------------------===//
//
// The parser knows the grammar and no instruction. Names are resolved, and
// opcodes given their meaning, when a kernel is linked.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_PTX_SYNTAX_H
#define TILE_SIM_PTX_SYNTAX_H

#include "Ptx/Type.h"

#include <map>
#include <vector>

namespace tile::sim::ptx {

struct Operand {
  enum Kind {
    Integer, ///< `value`
    Single,  ///< `value` holds the bits of a float
    Double,  ///< `value` holds the bits of a double
    Name,    ///< `name`, `!name` or `name + value`
    Address, ///< `[elements[0]]`, or `[elements[0], {coordinates}]`
    Vector,  ///< `{elements}`
    List,    ///< `(elements)`
    Pair,    ///< `elements[0] | elements[1]`
  };

  Kind kind = Integer;
  bool negated = false;
  uint64_t value = 0;
  std::string_view name;
  std::vector<Operand> elements;

  /// The bits of a number used as a `type`, if it can be.
  std::optional<uint64_t> literal(Type type) const;
};

/// A line of the source that the PTX was compiled from; 0 if unknown.
struct SourceLine {
  unsigned file = 0, line = 0;
};

struct Statement {
  std::string_view opcode;
  /// Without their dots. Types are among them.
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  unsigned scope = 0;
  unsigned line = 0;
  /// Where inlined code is concerned, its outermost call.
  SourceLine source;
  /// A bit for each byte of a load that the program uses, or 0 for all. The
  /// compiler has widened the load over the others, which may not even exist.
  uint32_t usedBytes = 0;

  std::string mnemonic() const;
};

struct Declaration {
  enum Kind { Register, Variable, Label };

  Kind kind = Label;
  std::string_view name;
  unsigned line = 0;
  Type type = types::b32;
  /// Label: the index of the statement that follows it.
  unsigned statement = 0;
  /// Register: N for `name<N>`, otherwise 0.
  unsigned count = 0;

  Space space = Space::Generic;
  /// Variable: 0 for an array of unstated size.
  uint64_t bytes = 0;
  unsigned alignment = 1;
  bool isExtern = false;
  std::vector<Operand> initializer;
};

using Declarations = std::map<std::string_view, Declaration>;

/// What one pair of braces declares. Scope 0 holds the parameters.
struct Scope {
  unsigned parent = 0;
  Declarations names;
};

struct Function {
  std::string_view name;
  unsigned line = 0;
  bool isEntry = false;
  std::vector<std::string_view> parameters, results;
  std::optional<Dim3> requiredBlock, largestBlock;
  /// From `.minnctapersm` and `.maxnreg`; 0 if absent.
  unsigned residentBlocks = 0, mostRegisters = 0;
  std::optional<Dim3> requiredCluster;
  std::optional<unsigned> largestCluster;
  /// A launch must have clusters, of a size that it or the kernel gives.
  bool needsCluster = false;
  std::vector<Scope> scopes;
  /// Ends in a `ret`, whether or not one was written.
  std::vector<Statement> body;

  const Declaration &parameter(std::string_view name) const {
    return scopes.front().names.at(name);
  }
};

/// What `.target` names.
struct Target {
  /// 90 for sm_90a.
  unsigned capability = 0;
  /// 'a' for code that only that GPU runs, 'f' for its family, otherwise 0.
  char suffix = 0;

  std::string str() const { return format("sm_%u%.1s", capability, &suffix); }
};

struct Module {
  Target target;
  Declarations variables;
  /// Those that have a body.
  std::map<std::string_view, Function> functions;
  std::map<unsigned, std::string> files;
};

/// The result points into `text`. Throws an Error that names a line.
Module parse(std::string_view text);

} // namespace tile::sim::ptx

#endif // TILE_SIM_PTX_SYNTAX_H
