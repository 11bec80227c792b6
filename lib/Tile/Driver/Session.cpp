//===- Session.cpp - A context whose diagnostics become text --------------===//
//
//   matmul.py:21:13: error: expects A and B to agree on K
//       T.gemm(a, b, c)
//   matmul.py:14:20: note: B allocated here
//       b = T.alloc_shared((64, 128), "float16")
//
//===----------------------------------------------------------------------===//

#include "Session.h"
#include "Tile/Driver/Driver.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/Names.h"
#include "Tile/Pipelines/Pipelines.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::tile::driver;

/// The file name of operations whose text gives them no location.
constexpr StringLiteral irFileName = "<ir>";

Session::Session() : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  tile::registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { record(diagnostic); });
}

OwningOpRef<ModuleOp> Session::parse(const std::string &ir) {
  std::string refusal;
  if (llvm::raw_string_ostream os(refusal);
      failed(limits::checkText({ir, irFileName}, os)))
    throw Error(StringRef(refusal).rtrim().str());
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(ir, irFileName), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  check(success(static_cast<bool>(module)));
  tile::nameValuesFromSource(*module, irFileName, ir);
  return module;
}

void Session::check(LogicalResult result) {
  std::vector<std::string> reported = std::exchange(errors, {});
  if (!reported.empty())
    throw Error(llvm::join(reported, "\n"));
  if (failed(result))
    throw Error("the compiler failed without saying why");
}

std::vector<std::string> Session::takeWarnings() {
  return std::exchange(warnings, {});
}

std::vector<std::string> Session::takeRemarks() {
  return std::exchange(remarks, {});
}

StringRef Session::readLine(StringRef file, unsigned line) {
  unsigned id = 1;
  while (id <= sources.getNumBuffers() &&
         sources.getMemoryBuffer(id)->getBufferIdentifier() != file)
    ++id;
  if (id > sources.getNumBuffers()) {
    // A kernel that came from a pipe or a terminal cannot be read again.
    if (!llvm::sys::fs::is_regular_file(file))
      return {};
    auto buffer = llvm::MemoryBuffer::getFile(file);
    if (!buffer)
      return {};
    sources.AddNewSourceBuffer(std::move(*buffer), SMLoc());
  }
  SMLoc start = sources.FindLocForLineAndColumn(id, line, 1);
  if (line == 0 || !start.isValid())
    return {};
  StringRef text = StringRef(start.getPointer()).split('\n').first.trim();
  return llvm::json::isUTF8(text) ? text : StringRef();
}

void Session::print(raw_ostream &os, Location loc, StringRef severity,
                    StringRef message) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place) {
    os << message << '\n';
    return;
  }
  os << place.getFilename().getValue() << ':' << place.getLine() << ':';
  if (place.getColumn() != 0)
    os << place.getColumn() << ':';
  os << ' ' << severity << ": " << message << '\n';
  if (StringRef line = readLine(place.getFilename(), place.getLine());
      !line.empty())
    os << "    " << line << '\n';

  // A macro's statement has the chain of its callers.
  SmallVector<Location> callers;
  for (auto call = loc->findInstanceOf<CallSiteLoc>(); call;
       call = call.getCallee()->findInstanceOf<CallSiteLoc>())
    callers.push_back(call.getCaller());
  for (Location caller : llvm::reverse(callers))
    if (caller->findInstanceOf<FileLineColLoc>())
      print(os, caller, "note", "called from here");
}

void Session::record(Diagnostic &diagnostic) {
  auto [severity, list] = std::pair("remark", &remarks);
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
    std::tie(severity, list) = std::pair("error", &errors);
  else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
    std::tie(severity, list) = std::pair("warning", &warnings);

  std::string text;
  llvm::raw_string_ostream os(text);
  print(os, diagnostic.getLocation(), severity, diagnostic.str());
  for (Diagnostic &note : diagnostic.getNotes())
    print(os, note.getLocation(), "note", note.str());
  text.pop_back();
  if (!llvm::is_contained(*list, text))
    list->push_back(std::move(text));
}

std::string tile::driver::printModule(ModuleOp module, bool locations) {
  OpPrintingFlags flags;
  flags.printNameLocAsPrefix().assumeVerified().enableDebugInfo(locations);
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, flags);
  return text;
}
