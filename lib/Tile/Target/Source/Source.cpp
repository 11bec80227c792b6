//===- Source.cpp - Print a lowered module as C or CUDA -------------------===//
//
// A file holds the functions of the requested part, and whatever they need of
// the definitions before them. Helpers are declared before those functions and
// defined after them, so that a reader meets the kernels first. The
// `emitc.file` inside a module is GPU code.
//
//===----------------------------------------------------------------------===//

#include "Tile/Target/Source.h"
#include "FunctionPrinter.h"
#include "Tile/IR/Dialect.h"
#include "Tile/Target/SourceSyntax.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::syntax;

/// Adds the identifiers in `text`, outside its comments.
static void collectWords(StringRef text, llvm::StringSet<> &words) {
  auto isWordChar = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  while (!text.empty()) {
    StringRef word = text.take_while(isWordChar);
    if (!word.empty())
      words.insert(word);
    text = text.starts_with("//")
               ? text.split('\n').second
               : text.drop_front(std::max<size_t>(word.size(), 1));
  }
}

namespace {

class FilePrinter {
public:
  FilePrinter(Block &file, SourceOptions options)
      : file(file), options(options) {}

  LogicalResult print(raw_ostream &os);

private:
  bool isInPart(emitc::FuncOp function) const;
  void require(emitc::FuncOp function);
  FailureOr<SmallVector<Operation *>> selectOps();
  LogicalResult print(Operation *op, bool asPrototype);

  Block &file;
  SourceOptions options;
  /// The identifiers that the selected ops refer to.
  llvm::StringSet<> needed;
  /// Those that a local must not hide.
  llvm::StringSet<> globals;
  /// What the functions other than helpers call.
  llvm::StringSet<> called;

  Writer writer;
  bool lastWasBrief = false;
};

} // namespace

static bool isHelper(Operation *op) {
  return op->hasAttr(tile::attr::helper) ||
         op->hasAttr(syntax::attr::prototype);
}

static StringRef getDefinedName(Operation *op) {
  if (auto function = dyn_cast<emitc::FuncOp>(op))
    return function.getName();
  auto name = op->getAttrOfType<StringAttr>(syntax::attr::defines);
  return name ? name.getValue() : StringRef();
}

/// Whether the part defines `function`. A static one goes where it is used.
bool FilePrinter::isInPart(emitc::FuncOp function) const {
  if (function.isExternal())
    return false;
  return function.isPrivate() || options.part == SourcePart::All ||
         function->hasAttr(tile::attr::host) ==
             (options.part == SourcePart::Host);
}

void FilePrinter::require(emitc::FuncOp function) {
  DenseSet<Type> types;
  types.insert_range(function.getArgumentTypes());
  types.insert_range(function.getResultTypes());
  if (ArrayAttr specifiers = function.getSpecifiersAttr())
    for (StringRef specifier : specifiers.getAsValueRange<StringAttr>())
      collectWords(specifier.split(' ').first, globals);
  if (isInPart(function))
    function.walk([&](Operation *op) {
      types.insert_range(op->getResultTypes());
      StringRef callee;
      if (auto call = dyn_cast<emitc::CallOp>(op))
        callee = call.getCallee();
      else if (auto call = dyn_cast<emitc::CallOpaqueOp>(op))
        callee = call.getCallee();
      collectWords(callee, globals);
      if (auto macro = op->getAttrOfType<StringAttr>(syntax::attr::prefix))
        collectWords(macro, globals);
      if (!isHelper(function))
        called.insert(callee.split('<').first);
      if (auto literal = dyn_cast<emitc::LiteralOp>(op);
          literal && !literal.getValue().starts_with("\""))
        collectWords(literal.getValue().split('.').first, globals);
    });
  for (Type type : types)
    collectWords(spell(type), globals);
}

/// A definition precedes its uses, so one backward pass finds what is needed.
FailureOr<SmallVector<Operation *>> FilePrinter::selectOps() {
  auto isNeeded = [&](StringRef name) {
    return globals.contains(name) || needed.contains(name);
  };
  SmallVector<Operation *> selected;
  for (Operation &op : llvm::reverse(file)) {
    if (auto function = dyn_cast<emitc::FuncOp>(op)) {
      if (!isNeeded(function.getName()) &&
          (function.isPrivate() || !isInPart(function)))
        continue;
      require(function);
    } else if (auto text = dyn_cast<emitc::VerbatimOp>(op)) {
      if (StringRef names = getDefinedName(&op);
          !names.empty() && llvm::none_of(llvm::split(names, ' '), isNeeded))
        continue;
      collectWords(text.getValue(), needed);
    } else if (isa<emitc::FileOp>(op)) {
      continue;
    } else {
      return op.emitOpError("cannot be printed as source");
    }
    selected.push_back(&op);
  }
  std::reverse(selected.begin(), selected.end());
  return selected;
}

LogicalResult FilePrinter::print(Operation *op, bool asPrototype) {
  auto function = dyn_cast<emitc::FuncOp>(op);
  StringRef text;
  if (function)
    asPrototype |= !isInPart(function);
  else if (asPrototype)
    text = op->getAttrOfType<StringAttr>(syntax::attr::prototype).getValue();
  else
    text = cast<emitc::VerbatimOp>(op).getValue();

  // A run of one-line declarations has no blank lines within it.
  bool isBrief = asPrototype || (!function && !text.contains('\n'));
  if (!writer.getText().empty() && !(isBrief && lastWasBrief))
    writer.writeVerbatim("");
  lastWasBrief = isBrief;

  if (!function) {
    writer.writeVerbatim(text);
    return success();
  }
  FunctionPrinter printer(function, writer, globals,
                          options.lineDirectives && !isHelper(function));
  if (!asPrototype)
    return printer.printDefinition();
  printer.printPrototype();
  return success();
}

LogicalResult FilePrinter::print(raw_ostream &os) {
  FailureOr<SmallVector<Operation *>> selected = selectOps();
  if (failed(selected))
    return failure();

  // In order: declarations, prototypes, functions, helpers, closing lines.
  SmallVector<Operation *> declarations, prototypes, functions, helpers;
  Operation *closing = nullptr;
  for (Operation *op : *selected) {
    if (isHelper(op)) {
      helpers.push_back(op);
      if (called.contains(getDefinedName(op)))
        prototypes.push_back(op);
    } else if (getDefinedName(op).empty() && op != selected->front()) {
      closing = op;
    } else if (auto function = dyn_cast<emitc::FuncOp>(op);
               function ? isInPart(function) : !functions.empty()) {
      functions.push_back(op);
    } else {
      declarations.push_back(op);
    }
  }

  auto printAll = [&](ArrayRef<Operation *> ops, bool asPrototype = false) {
    lastWasBrief = false;
    return llvm::all_of(
        ops, [&](Operation *op) { return succeeded(print(op, asPrototype)); });
  };
  if (!printAll(declarations) || !printAll(prototypes, /*asPrototype=*/true) ||
      !printAll(functions))
    return failure();
  if (!helpers.empty()) {
    writer.moveHome();
    writer.writeVerbatim("\n// Helpers " + std::string(89, '-'));
  }
  if (!printAll(helpers) || (closing && !printAll(closing)))
    return failure();
  os << writer.getText();
  return success();
}

LogicalResult tile::printSource(ModuleOp module, raw_ostream &os,
                                SourceOptions options) {
  if (!module->hasAttr(syntax::attr::converted))
    return emitError(module.getLoc())
           << "this module is not lowered to source; run --tile-lower with "
              "target c or cuda first";
  if (!TargetAttr::lookup(module).isGPU() || options.part == SourcePart::Host)
    return FilePrinter(*module.getBody(), options).print(os);

  if (options.part == SourcePart::All)
    return emitError(module.getLoc())
           << "CUDA kernels and their host code are separate files";
  for (auto file : module.getOps<emitc::FileOp>())
    if (failed(FilePrinter(file.getBodyRegion().front(), options).print(os)))
      return failure();
  return success();
}
