//===- Parser.cpp - Parses PTX text by recursive descent ------------------===//

#include "Ptx/Lexer.h"
#include "Ptx/Syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

namespace tile::sim::ptx {
namespace {

constexpr uint64_t largestVariable = uint64_t(1) << 30;

class Parser {
public:
  explicit Parser(std::string_view text) : in(text) {}

  Module parseModule() {
    in.expect(".version");
    in.expect(Token::Number, "a version");
    parseTarget();
    in.expect(".address_size");
    in.expect("64");

    while (!in.at(Token::End)) {
      if (parseAnnotation())
        continue;
      bool isExtern = in.accept(".extern");
      while (in.accept(".visible") || in.accept(".weak") ||
             in.accept(".common")) {
      }
      if (in.at(".entry") || in.at(".func"))
        parseFunction();
      else
        parseDeclarations(module.variables, isExtern);
    }
    return std::move(module);
  }

private:
  void parseTarget() {
    unsigned line = in.peek().line;
    in.expect(".target");
    Target &target = module.target;
    do {
      std::string_view name = in.expect(Token::Name, "a target");
      size_t digits = name.find('_') + 1;
      if (name.substr(0, digits) != "sm_" &&
          name.substr(0, digits) != "compute_")
        continue;
      const char *last = name.data() + name.size();
      const char *end =
          std::from_chars(name.data() + digits, last, target.capability).ptr;
      std::string_view suffix(end, last - end);
      if (!suffix.empty() && suffix != "a" && suffix != "f")
        refuseLine(line, "unknown target " + quote(name));
      target.suffix = suffix.empty() ? '\0' : suffix.front();
    } while (in.accept(","));
    if (target.capability == 0)
      refuseLine(line, "the target names no architecture, such as sm_80");
  }

  //===--- Numbers and operands -------------------------------------------===//

  Operand parseNumber() {
    bool negative = in.accept("-");
    std::string_view text = in.peek().text;
    auto startsWith = [&](char letter) {
      return text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == letter;
    };
    auto convert = [&](size_t skip, auto &value, auto... base) {
      const char *end = text.data() + text.size();
      auto [stop, error] =
          std::from_chars(text.data() + skip, end, value, base...);
      if (!in.at(Token::Number) || stop != end || error != std::errc())
        in.expected("a number");
    };

    Operand number;
    if (startsWith('f') && text.size() == 10) {
      number.kind = Operand::Single;
      convert(2, number.value, 16);
    } else if (startsWith('d') && text.size() == 18) {
      number.kind = Operand::Double;
      convert(2, number.value, 16);
    } else if (!startsWith('x') && text.find_first_of(".eE") != text.npos) {
      double value = 0;
      convert(0, value);
      number.kind = Operand::Double;
      number.value = bitCast<uint64_t>(value);
    } else {
      if (text.size() > 1 && text.back() == 'U')
        text.remove_suffix(1);
      if (startsWith('x') || startsWith('b'))
        convert(2, number.value, startsWith('x') ? 16 : 2);
      else
        convert(0, number.value, text.substr(0, 1) == "0" ? 8 : 10);
    }
    in.take();

    if (negative && number.kind == Operand::Integer)
      number.value = -number.value;
    else if (negative)
      number.value ^= uint64_t(1) << (number.kind == Operand::Single ? 31 : 63);
    return number;
  }

  uint64_t parseInteger() {
    unsigned line = in.peek().line;
    Operand number = parseNumber();
    if (number.kind != Operand::Integer)
      refuseLine(line, "expected an integer");
    return number.value;
  }

  unsigned parseCount(uint64_t largest = UINT32_MAX) {
    unsigned line = in.peek().line;
    uint64_t value = parseInteger();
    if (value > largest)
      refuseLine(line, format("expected a count of at most %lu", largest));
    return value;
  }

  Operand parseScalar() {
    Operand operand;
    if (in.at(Token::Number) || in.at("-")) {
      operand = parseNumber();
    } else {
      operand.kind = Operand::Name;
      operand.negated = in.accept("!");
      operand.name = in.expect(Token::Name, "an operand");
    }
    while (in.accept("+") || in.at("-"))
      operand.value += parseInteger();
    return operand;
  }

  Operand parseGroup(Operand::Kind kind, std::string_view close) {
    Operand group;
    group.kind = kind;
    if (kind != Operand::List || !in.at(close))
      do
        group.elements.push_back(parseScalar());
      while (kind != Operand::Address && in.accept(","));
    if (kind == Operand::Address && in.accept(",")) {
      in.expect("{");
      group.elements.push_back(parseGroup(Operand::Vector, "}"));
    }
    in.expect(close);
    return group;
  }

  Operand parseOperand() {
    if (in.accept("["))
      return parseGroup(Operand::Address, "]");
    if (in.accept("{"))
      return parseGroup(Operand::Vector, "}");
    if (in.accept("("))
      return parseGroup(Operand::List, ")");
    Operand first = parseScalar();
    if (!in.accept("|"))
      return first;
    Operand pair;
    pair.kind = Operand::Pair;
    pair.elements = {first, parseScalar()};
    return pair;
  }

  //===--- Declarations ---------------------------------------------------===//

  /// The next directive without its dot, or nothing.
  std::string_view peekDirective() const {
    return in.at(Token::Directive) ? in.peek().text.substr(1) : "";
  }

  /// Parses what precedes the name: `.shared .align 16 .b8`.
  Declaration parseDeclarationType() {
    Declaration declared;
    declared.line = in.peek().line;
    if (std::optional<Space> space = spaceNamed(peekDirective())) {
      declared.kind = Declaration::Variable;
      declared.space = *space;
    } else if (in.at(".reg")) {
      declared.kind = Declaration::Register;
    } else if (in.at(Token::Directive)) {
      refuseLine(declared.line, "unknown directive " + quote(in.peek().text));
    } else {
      in.expected("a declaration");
    }
    in.take();

    unsigned alignment = in.accept(".align") ? parseCount(1 << 16) : 1;
    if (alignment == 0 || (alignment & (alignment - 1)))
      refuseLine(declared.line, "the alignment is not a power of two");
    std::optional<Type> type = Type::named(peekDirective());
    if (!type)
      in.expected("a scalar type");
    in.take();
    declared.type = *type;
    declared.bytes = type->bytes();
    declared.alignment = std::max(alignment, type->bytes());

    // This describes what a parameter points to, which is only a hint.
    if (in.accept(".ptr")) {
      if (spaceNamed(peekDirective()))
        in.take();
      if (in.accept(".align"))
        parseCount();
    }
    return declared;
  }

  void parseDeclarator(Declaration &declared) {
    declared.name = in.expect(Token::Name, "a name");
    if (declared.kind == Declaration::Register) {
      if (in.accept("<")) {
        declared.count = parseCount();
        in.expect(">");
      }
      return;
    }
    while (in.accept("[")) {
      declared.bytes *= in.at("]") ? 0 : parseCount();
      if (declared.bytes > largestVariable)
        refuseLine(declared.line, quote(declared.name) + " is too large");
      in.expect("]");
    }
    if (in.accept("="))
      parseInitializer(declared);
  }

  void parseInitializer(Declaration &declared) {
    bool isArray = in.accept("{");
    do {
      // Generic and global addresses are the same here.
      bool generic = in.accept("generic");
      if (generic)
        in.expect("(");
      declared.initializer.push_back(parseScalar());
      if (generic)
        in.expect(")");
      if (in.accept("+"))
        declared.initializer.back().value += parseInteger();
    } while (isArray && in.accept(","));
    if (isArray)
      in.expect("}");

    uint64_t bytes = declared.initializer.size() * declared.type.bytes();
    if (declared.bytes == 0)
      declared.bytes = bytes;
    if (bytes > declared.bytes ||
        (declared.space != Space::Global && declared.space != Space::Const))
      refuseLine(declared.line,
                 quote(declared.name) + " cannot take this initializer");
  }

  static void declare(Declarations &names, const Declaration &declared) {
    auto [entry, isNew] = names.try_emplace(declared.name, declared);
    if (entry->second.isExtern)
      entry->second = declared;
    else if (!isNew)
      refuseLine(declared.line, quote(declared.name) + " is declared twice");
  }

  void parseDeclarations(Declarations &names, bool isExtern) {
    Declaration common = parseDeclarationType();
    common.isExtern = isExtern;
    do {
      Declaration declared = common;
      parseDeclarator(declared);
      declare(names, declared);
    } while (in.accept(","));
    in.expect(";");
  }

  //===--- Debug information ----------------------------------------------===//

  /// Parses a directive that does not change what the program does.
  bool parseAnnotation() {
    if (in.accept(".loc")) {
      parseLocation();
    } else if (in.accept(".file")) {
      unsigned index = parseCount();
      std::string path;
      do {
        std::string_view part = in.expect(Token::String, "a file name");
        path.append(path.empty() ? "" : "/").append(part, 1, part.size() - 2);
      } while (in.at(Token::String));
      while (in.accept(","))
        parseInteger();
      module.files[index] = path;
    } else if (in.accept(".section")) {
      skipPast("}");
    } else if (in.accept(".pragma")) {
      parsePragma();
    } else {
      return false;
    }
    return true;
  }

  void parsePragma() {
    constexpr std::string_view mask = "\"used_bytes_mask ";
    if (std::string_view text = in.peek().text;
        text.substr(0, mask.size()) == mask)
      usedBytes = std::strtoul(std::string(text.substr(mask.size())).c_str(),
                               nullptr, 0);
    skipPast(";");
  }

  void skipPast(std::string_view end) {
    while (!in.at(end) && !in.at(Token::End))
      in.take();
    in.expect(end);
  }

  using Position = std::array<unsigned, 3>;
  Position parsePosition() {
    return {parseCount(), parseCount(), parseCount()};
  }

  void parseLocation() {
    Position position = parsePosition();
    source = {position[0], position[1]};
    while (in.accept(",")) {
      if (in.accept("function_name")) {
        parseScalar();
        continue;
      }
      in.expect("inlined_at");
      Position call = parsePosition();
      auto outer = outermostCalls.find(call);
      source = outer == outermostCalls.end() ? SourceLine{call[0], call[1]}
                                             : outer->second;
    }
    outermostCalls[position] = source;
  }

  //===--- Functions ------------------------------------------------------===//

  std::vector<std::string_view> parseParameters(Function &function) {
    std::vector<std::string_view> names;
    if (!in.accept("(") || in.accept(")"))
      return names;
    do {
      if (!in.at(".param"))
        in.expected("'.param'");
      Declaration declared = parseDeclarationType();
      parseDeclarator(declared);
      declare(function.scopes.front().names, declared);
      names.push_back(declared.name);
    } while (in.accept(","));
    in.expect(")");
    return names;
  }

  Dim3 parseDim3() {
    Dim3 size;
    size.x = parseCount(1 << 16);
    size.y = in.accept(",") ? parseCount(1 << 16) : 1;
    size.z = in.accept(",") ? parseCount(1 << 16) : 1;
    return size;
  }

  void parseFunction() {
    Function function;
    function.scopes.emplace_back();
    function.line = in.peek().line;
    function.isEntry = in.take().text == ".entry";
    if (!function.isEntry)
      function.results = parseParameters(function);
    function.name = in.expect(Token::Name, "a function name");
    function.parameters = parseParameters(function);

    for (;;) {
      if (in.accept(".reqntid"))
        function.requiredBlock = parseDim3();
      else if (in.accept(".maxntid"))
        function.largestBlock = parseDim3();
      else if (in.accept(".minnctapersm"))
        function.residentBlocks = parseCount(1 << 16);
      else if (in.accept(".maxnreg"))
        function.mostRegisters = parseCount();
      else if (in.accept(".reqnctapercluster"))
        function.requiredCluster = parseDim3();
      else if (in.accept(".maxclusterrank"))
        function.largestCluster = parseCount();
      else if (in.accept(".explicitcluster"))
        function.needsCluster = true;
      else if (!in.accept(".noreturn") && !parseAnnotation())
        break;
    }
    if (in.accept(";"))
      return;

    parseBody(function);
    if (module.functions.count(function.name))
      refuseLine(function.line, quote(function.name) + " is defined twice");
    module.functions[function.name] = std::move(function);
  }

  void parseBody(Function &function) {
    in.expect("{");
    source = {};
    function.scopes.emplace_back();
    Statement end;
    end.opcode = "ret";
    for (unsigned scope = 1; scope != 0;) {
      end.line = in.peek().line;
      if (in.accept("{")) {
        function.scopes.push_back({scope, {}});
        scope = function.scopes.size() - 1;
      } else if (in.accept("}")) {
        scope = function.scopes[scope].parent;
      } else if (!in.at(Token::Directive)) {
        parseStatement(function, scope);
      } else if (!parseAnnotation()) {
        parseDeclarations(function.scopes[scope].names, /*isExtern=*/false);
      }
    }
    function.body.push_back(end);
  }

  void parseStatement(Function &function, unsigned scope) {
    Statement statement;
    statement.scope = scope;
    statement.line = in.peek().line;
    statement.source = source;
    statement.usedBytes = std::exchange(usedBytes, 0);
    if (in.accept("@"))
      statement.guard = parseScalar();
    statement.opcode = in.expect(Token::Name, "an instruction or '}'");

    if (!statement.guard && in.accept(":")) {
      Declaration label;
      label.name = statement.opcode;
      label.line = statement.line;
      label.statement = function.body.size();
      if (in.accept(".branchtargets")) {
        do
          label.initializer.push_back(parseScalar());
        while (in.accept(","));
        in.expect(";");
      }
      return declare(function.scopes[scope].names, label);
    }

    while (in.at(Token::Directive))
      statement.modifiers.push_back(in.take().text.substr(1));
    if (!in.at(";"))
      do
        statement.operands.push_back(parseOperand());
      while (in.accept(","));
    in.expect(";");
    function.body.push_back(std::move(statement));
  }

  Lexer in;
  Module module;
  /// From a pragma, for the next statement.
  uint32_t usedBytes = 0;
  /// From the latest `.loc`.
  SourceLine source;
  /// `inlined_at` names the position of an earlier `.loc`, perhaps inlined too.
  std::map<Position, SourceLine> outermostCalls;
};

} // namespace

Module parse(std::string_view text) { return Parser(text).parseModule(); }

} // namespace tile::sim::ptx
