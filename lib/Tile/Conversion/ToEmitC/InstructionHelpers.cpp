//===- InstructionHelpers.cpp - Helpers around one PTX instruction --------===//
//
// The description of `cp.async.wait_group $pending;` becomes
//
//   template <int pending>
//   static __device__ __forceinline__ void cp_async_wait() {
//     asm volatile("cp.async.wait_group %0;" :: "n"(pending) : "memory");
//   }
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

namespace {

/// One of the operands of an `asm`.
struct Binding {
  std::string constraint;
  std::string expression;
};

class HelperBuilder {
public:
  HelperBuilder(Prelude &p, Operation *op, const ptx::Instruction &instruction)
      : p(p), op(op), instruction(instruction) {}

  std::string define();

private:
  using Names = SmallVector<std::string>;

  /// Each declares an operand's parameters, and binds its registers.
  void add(const std::string &name, const ptx::Input &input);
  void add(const std::string &name, const ptx::Result &result);
  void add(const std::string &name, const ptx::Immediate &immediate);
  void add(const std::string &name, const ptx::ValueOrZero &choice);
  void add(const std::string &name, const ptx::Address &address);
  void add(const std::string &name, const ptx::Registers &registers);

  void bind(StringRef operand, std::string constraint, std::string expression);
  std::string spellRegister(Type type);
  std::string spellText();
  std::string spellStatement();

  Prelude &p;
  Operation *op;
  const ptx::Instruction &instruction;

  std::string resultType = "void";
  Names templateParameters, templateArguments, parameters;
  /// The statements around the `asm`.
  Names before, after;
  /// An `asm` numbers its outputs first, so that `%0` is the first of those.
  SmallVector<std::pair<StringRef, Binding>> outputs, inputs;
  /// CUDA binds no predicate, so these operands go through integers.
  SmallVector<StringRef> predicatesRead, predicatesWritten;
};

} // namespace

void HelperBuilder::bind(StringRef operand, std::string constraint,
                         std::string expression) {
  bool isOutput = constraint.size() > 1;
  (isOutput ? outputs : inputs)
      .emplace_back(operand,
                    Binding{std::move(constraint), std::move(expression)});
}

std::string HelperBuilder::spellRegister(Type type) {
  CType held = *p.getUsualType(type);
  return p.spell(held.isInteger() ? held.asUnsigned() : held);
}

void HelperBuilder::add(const std::string &name, const ptx::Input &input) {
  if (isa<TensorMapType>(input.value.getType())) {
    parameters.push_back("const " + helper::tensorMap(p) + " &" + name);
    return bind(name, "l", "&" + name);
  }
  CType held = *p.getUsualType(input.value.getType());
  parameters.push_back(p.spell(input.isUnsigned ? held.asUnsigned() : held) +
                       " " + name);
  if (!instruction.cuda.empty())
    return;
  if (held.isBool()) {
    predicatesRead.push_back(name);
    return bind(name, "r", "(int)" + name);
  }

  SmallVector<Type> types = ptx::getRegisterTypes(input.value.getType());
  std::string constraint(1, ptx::getConstraint(types[0]));
  if (held.isNarrowFloat()) {
    CType bits = CType::integer(8 * held.bytes()).asUnsigned();
    bind(name, constraint, fill("*($0 *)&$1", {p.spellAliasing(bits), name}));
  } else if (held.isVector()) {
    for (char member : StringRef("xyzw").take_front(types.size()))
      bind(name, constraint, name + "." + member);
  } else {
    bind(name, constraint,
         held.bits == 8 ? "(uint16_t)(uint8_t)" + name : name);
  }
}

void HelperBuilder::add(const std::string &name, const ptx::Result &result) {
  Type type = op->getResult(0).getType();
  CType held = *p.getUsualType(type);
  resultType = p.spell(held);
  if (!instruction.cuda.empty())
    return;
  if (held.isBool()) {
    predicatesWritten.push_back(name);
    before.push_back("int " + name + ";");
    after.push_back("return " + name + ";");
    return bind(name, "=r", name);
  }

  SmallVector<Type> types =
      ptx::getRegisterTypes(result.written ? result.written : type);
  std::string constraint{'=', ptx::getConstraint(types[0])};
  if (types.size() == 1 && !held.isNarrowFloat()) {
    before.push_back(spellRegister(types[0]) + " " + name + ";");
    after.push_back("return " + name + ";");
    return bind(name, constraint, name);
  }
  before.push_back(fill("$0 $1_bits[$2];", {spellRegister(types[0]), name,
                                            std::to_string(types.size())}));
  for (size_t i = 0; i < types.size(); ++i)
    bind(name, constraint, name + "_bits[" + std::to_string(i) + "]");
  after.push_back(
      fill("$0 $1;\nmemcpy((void *)&$1, $1_bits, sizeof $1);\nreturn $1;",
           {resultType, name}));
}

void HelperBuilder::add(const std::string &name,
                        const ptx::Immediate &immediate) {
  templateParameters.push_back("int " + name);
  templateArguments.push_back(std::to_string(immediate.value));
  bind(name, "n", name);
}

void HelperBuilder::add(const std::string &name,
                        const ptx::ValueOrZero &choice) {
  parameters.push_back("bool " + name);
  bind(name, "r", name + " ? " + std::to_string(choice.value) + " : 0");
}

void HelperBuilder::add(const std::string &name, const ptx::Address &address) {
  parameters.push_back(
      (onlyReads(op, address.buffer) ? "const void *" : "void *") + name);
  std::string expression = name;
  if (address.space == ptx::Space::Shared)
    expression =
        p.defineFunction(
            "shared_address", "uint32_t", "const void *pointer",
            [] {
              return "return (uint32_t)__cvta_generic_to_shared(pointer);";
            }) +
        "(" + name + ")";
  else if (address.space == ptx::Space::Global)
    expression = "__cvta_generic_to_global(" + name + ")";
  else if (address.addsLastTerms)
    expression = "(const char *)" + name;
  if (address.addsLastTerms) {
    parameters.push_back("int " + name + "_bytes");
    expression += " + " + name + "_bytes";
  }
  bind(name, address.space == ptx::Space::Shared ? "r" : "l", expression);
}

void HelperBuilder::add(const std::string &name,
                        const ptx::Registers &registers) {
  std::string qualifier = registers.access == ptx::Access::Read ? "const " : "";
  std::string pitch = name + "_pitch";
  parameters.push_back(qualifier + "void *" + name + "_registers");
  if (registers.hasRows())
    parameters.push_back("int " + pitch);
  CType word =
      registers.isFloat ? CType::real(32) : CType::integer(32).asUnsigned();
  before.push_back(fill("$0 *$1 = ($0 *)$1_registers;",
                        {qualifier + p.spellAliasing(word), name}));

  std::string constraint = registers.isFloat ? "f" : "r";
  if (registers.access != ptx::Access::Read)
    constraint.insert(0, registers.access == ptx::Access::Write ? "=" : "+");
  for (auto [column, row] : registers.words) {
    Names terms;
    if (row != 0)
      terms.push_back(row == 1 ? pitch : std::to_string(row) + " * " + pitch);
    if (column != 0 || row == 0)
      terms.push_back(std::to_string(column));
    bind(name, constraint, name + "[" + llvm::join(terms, " + ") + "]");
  }
}

std::string HelperBuilder::spellText() {
  auto getNumbers = [&](StringRef operand) {
    Names numbers;
    for (auto [i, entry] : llvm::enumerate(
             llvm::concat<std::pair<StringRef, Binding>>(outputs, inputs)))
      if (entry.first == operand)
        numbers.push_back("%" + std::to_string(i));
    return numbers;
  };

  // A special register, such as %laneid, takes a second sign.
  ptx::Instruction escaped = instruction;
  escaped.text = llvm::join(llvm::split(instruction.text, '%'), "%%");
  std::string text = escaped.format([&](const ptx::Operand &operand) {
    bool isPredicate = llvm::is_contained(predicatesRead, operand.name) ||
                       llvm::is_contained(predicatesWritten, operand.name);
    return isPredicate ? Names{"p_" + operand.name} : getNumbers(operand.name);
  });
  if (predicatesRead.empty() && predicatesWritten.empty())
    return text;

  Names opening;
  Names closing;
  for (StringRef name : predicatesRead)
    opening.push_back(fill(".reg .pred p_$0; setp.ne.b32 p_$0, $1, 0;",
                           {name.str(), getNumbers(name)[0]}));
  for (StringRef name : predicatesWritten) {
    opening.push_back(fill(".reg .pred p_$0;", name.str()));
    closing.push_back(
        fill(" selp.b32 $1, 1, 0, p_$0;", {name.str(), getNumbers(name)[0]}));
  }
  return "{ " + llvm::join(opening, " ") + " " + text +
         llvm::join(closing, "") + " }";
}

/// Joins `parts` with spaces, and breaks the line where it would be too long.
static std::string wrap(ArrayRef<std::string> parts, size_t indent,
                        StringRef endLine, StringRef startLine) {
  constexpr size_t width = 94;
  std::string text = parts.front();
  size_t column = indent + text.size();
  for (const std::string &part : parts.drop_front()) {
    if (column + 1 + part.size() > width) {
      text += endLine.str() + "\n" + std::string(indent, ' ') + startLine.str();
      column = indent + startLine.size();
    } else {
      text += ' ';
      ++column;
    }
    text += part;
    column += part.size();
  }
  return text;
}

std::string HelperBuilder::spellStatement() {
  bool isPure = isMemoryEffectFree(op);
  std::string opening = isPure ? "asm(" : "asm volatile(";
  auto spellList = [&](ArrayRef<std::pair<StringRef, Binding>> bindings) {
    Names parts{":"};
    for (const auto &[operand, binding] : bindings)
      parts.push_back(
          fill(R"("$0"($1),)", {binding.constraint, binding.expression}));
    if (!bindings.empty())
      parts.back().pop_back();
    return wrap(parts, opening.size(), "", "  ");
  };

  // A list of registers stays on one line.
  std::string text = spellText();
  Names words;
  for (StringRef word : llvm::split(text, ' '))
    if (!words.empty() && StringRef(words.back()).starts_with("{%") &&
        !StringRef(words.back()).contains('}') && words.back().size() < 60)
      words.back() += " " + word.str();
    else
      words.push_back(word.str());

  Names clauses{'"' + wrap(words, opening.size(), " \"", "\"") + '"'};
  // An empty list leaves only its colon, which joins the next.
  std::string colons;
  for (const std::string &list :
       {spellList(outputs), spellList(inputs),
        std::string(!isPure && instruction.touchesMemory ? R"(: "memory")"
                                                         : ":")})
    if (list == ":")
      colons += list;
    else
      clauses.push_back(std::exchange(colons, "") + list);
  return opening + wrap(clauses, opening.size(), "", "") + ");";
}

std::string HelperBuilder::define() {
  for (const ptx::Operand &operand : instruction.operands)
    std::visit([&](const auto &kind) { add(operand.name, kind); },
               operand.kind);
  Names body = before;
  body.push_back(instruction.cuda.empty() ? spellStatement()
                                          : instruction.cuda);
  llvm::append_range(body, after);

  bool isTemplate = !templateParameters.empty();
  std::string name = p.defineVariant(
      instruction.name,
      isTemplate ? "template <" + llvm::join(templateParameters, ", ") + ">\n"
                 : "",
      resultType, llvm::join(parameters, ", "), llvm::join(body, "\n"));
  return isTemplate ? name + "<" + llvm::join(templateArguments, ", ") + ">"
                    : name;
}

std::string helper::instruction(Prelude &p, Operation *op,
                                const ptx::Instruction &instruction) {
  return HelperBuilder(p, op, instruction).define();
}

std::string helper::tensorMap(Prelude &p) {
  return p.define("TensorMap", [] {
    return fill("typedef struct __align__($0) { uint8_t opaque[$1]; } $N; "
                "// From cuTensorMapEncodeTiled.",
                {std::to_string(tensor_map::parameterAlignment),
                 std::to_string(tensor_map::parameterBytes)});
  });
}
