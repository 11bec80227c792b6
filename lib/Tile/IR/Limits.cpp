//===- Limits.cpp - Keep recursion within the stack -----------------------===//

#include "Tile/IR/Limits.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/thread.h"

using namespace llvm;
using namespace mlir::tile;

/// Whether `line` has an operator of affine expressions at `at`.
static bool hasOperator(StringRef line, size_t at) {
  StringRef rest = line.substr(at);
  return StringRef("+-*").contains(rest.front()) || rest.starts_with("mod") ||
         rest.starts_with("div");
}

/// 1 if `line` opens a bracket at `at`, and -1 if it closes one. `->`, `<=` and
/// `>=` are no brackets.
static int getNesting(StringRef line, size_t at) {
  StringRef rest = line.substr(at);
  if (rest.starts_with("<=") || rest.starts_with(">=") ||
      line.take_front(at + 1).ends_with("->"))
    return 0;
  return StringRef("([{<").contains(rest.front()) -
         StringRef(")]}>").contains(rest.front());
}

LogicalResult limits::checkText(MemoryBufferRef text, raw_ostream &os) {
  if (text.getBuffer().starts_with("ML\xefR"))
    return success(); // Bytecode.
  int64_t depth = 0;
  int64_t operators = 0;
  int64_t number = 0;
  auto refuse = [&](const Twine &message) {
    os << text.getBufferIdentifier() << ':' << number << ": error: " << message
       << '\n';
    return failure();
  };
  for (StringRef rest = text.getBuffer(); !rest.empty();) {
    StringRef line;
    std::tie(line, rest) = rest.split('\n');
    ++number;
    bool isQuoted = false;
    for (size_t at = 0; at < line.size(); ++at) {
      char c = line[at];
      if (c == '\\')
        ++at;
      else if (c == '"')
        isQuoted = !isQuoted;
      else if (isQuoted)
        continue;
      else if (line.substr(at).starts_with("//"))
        break;
      else if ((depth = std::max<int64_t>(depth + getNesting(line, at), 0)) >
               brackets)
        return refuse("brackets can nest at most " + Twine(brackets) + " deep");
      else if (StringRef(",:=").contains(c))
        operators = 0;
      else if (hasOperator(line, at) && ++operators > affineOperators)
        return refuse("an expression can have at most " +
                      Twine(affineOperators) + " operators");
      else if (c == '<' && line.take_front(at).rtrim().ends_with("array") &&
               line.substr(at + 1).ltrim().starts_with("index"))
        return refuse("an array cannot hold 'index'; use i64");
    }
  }
  return success();
}

void limits::runWithStackFor(StringRef text, function_ref<void()> work) {
  // An op takes over 20 characters, and its frames under 4 KB. Pages that are
  // not touched cost nothing.
  constexpr size_t bytesPerCharacter = 200;
  constexpr size_t usual = size_t(8) << 20;
  constexpr size_t largest = size_t(512) << 20;
  size_t bytes = std::min(text.size() * bytesPerCharacter, largest);
  if (bytes <= usual)
    return work();
  llvm::thread(std::optional<unsigned>(bytes), work).join();
}
