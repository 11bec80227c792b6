//===- ExternCalls.cpp - The author's own CUDA, and calls of it -----------===//

#include "Emitter.h"
#include "File.h"
#include "Tile/Target/SourceSyntax.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

namespace {

/// A name that source written for TileLang takes for granted.
struct Convenience {
  StringLiteral name;
  StringLiteral definition;
};

} // namespace

constexpr Convenience conveniences[] = {
    {"uint", "typedef unsigned int uint;"},
    {"ushort", "typedef unsigned short ushort;"},
    {"uchar", "typedef unsigned char uchar;"},
    {"half_t", "#define half_t __half"},
    {"bfloat16_t", "#define bfloat16_t __nv_bfloat16"},
    {"TL_DEVICE", "#define TL_DEVICE __device__ __forceinline__"},
    {"__pack_half2",
     "static __device__ unsigned __pack_half2(__half low, __half high) {\n"
     "  return __half_as_ushort(low) | (unsigned)__half_as_ushort(high) << "
     "16;\n"
     "}"},
};

static bool isWordChar(char c) { return llvm::isAlnum(c) || c == '_'; }

StringRef source::getImportedSource(Operation *module) {
  auto top = module->getParentOfType<ModuleOp>();
  if (!top || !module->walk([](ExternOp) { return WalkResult::interrupt(); })
                   .wasInterrupted())
    return {};
  auto text = top->getAttrOfType<StringAttr>(ExternOp::sourceAttrName);
  return text ? text.getValue() : StringRef();
}

llvm::StringSet<> source::getWords(StringRef text) {
  llvm::StringSet<> words;
  while (!(text = text.drop_until(isWordChar)).empty()) {
    StringRef word = text.take_while(isWordChar);
    words.insert(word);
    text = text.drop_front(word.size());
  }
  return words;
}

void source::importSource(Block &file, StringRef text, Location loc) {
  if (text.empty())
    return;
  std::string opening = "// The author's own source, and what it may assume.\n"
                        "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n";
  llvm::StringSet<> words = getWords(text);
  for (const Convenience &each : conveniences)
    if (words.contains(each.name))
      opening += each.definition.str() + "\n";
  auto builder = OpBuilder::atBlockBegin(&file);
  // The printer keeps a definition if one of its names is used.
  SmallVector<StringRef> names;
  for (auto function : file.getOps<emitc::FuncOp>())
    function.walk([&](emitc::CallOpaqueOp call) {
      names.push_back(
          call.getCallee().drop_until(isWordChar).take_while(isWordChar));
    });
  llvm::sort(names);
  names.erase(llvm::unique(names), names.end());
  // The blank line ends a last line that a backslash would continue.
  emitc::VerbatimOp::create(builder, loc,
                            opening + "\n" + text.trim("\n").str() +
                                "\n\n// The end of the author's source.")
      ->setAttr(syntax::attr::defines,
                builder.getStringAttr(llvm::join(names, " ")));
}

LogicalResult Emitter::emitExtern(ExternOp op) {
  if (!p.isDevice())
    return op.emitOpError("has no translation to C");
  SmallVector<Value> arguments;
  for (auto [type, value, offset] : op.getCallArguments()) {
    // The function may be overloaded, so each argument has its exact type.
    CType element = getElementType(p, MemRefType::get({}, type));
    if (!offset) {
      arguments.push_back(type.isInteger(1) ? cast(get(value), CType::boolean())
                                            : withSuffix(get(value, element)));
      continue;
    }
    Type pointer = emitc::PointerType::get(p.getType(element));
    Value address = getAddress(value, offset, element);
    arguments.push_back(address.getType() == pointer ? address
                                                     : cast(address, pointer));
  }
  Value result = op.getResult();
  Type type = result ? getPassedType(p, result.getType()) : Type();
  Value emitted = call(op.getCallee(), type, arguments, Effect::Writes);
  if (result)
    bind(result, emitted);
  return success();
}
