//===- Driver.cpp - Verifies and prints IR --------------------------------===//

#include "Tile/Driver/Driver.h"
#include "Session.h"
#include "Tile/Target/SourceSyntax.h"
#include "Tile/Utils/Programs.h"

using namespace mlir;
using namespace mlir::tile;

void driver::verify(const std::string &ir) { Session().parse(ir); }

std::string driver::printIR(const std::string &ir, bool locations) {
  Session session;
  return printModule(*session.parse(ir), locations);
}

std::string driver::prepareExport(const std::string &ir,
                                  const std::string &symbol,
                                  const std::string &name) {
  Session session;
  OwningOpRef<ModuleOp> module = session.parse(ir);
  SmallVector<func::FuncOp> programs = getPrograms(*module);
  llvm::erase_if(programs, [&](func::FuncOp program) {
    return !program.symbolKnownUseEmpty(*module);
  });
  if (programs.size() != 1)
    throw Error("expected one program that nothing calls, but found " +
                std::to_string(programs.size()));
  Builder b(session.getContext());
  for (auto function : module->getOps<func::FuncOp>())
    function.setPrivate();
  func::FuncOp program = programs.front();
  program.setPublic();
  program.setName(symbol);
  program->setAttr(attr::program, b.getStringAttr(name));
  program->setAttr(attr::exported, b.getUnitAttr());
  return printModule(*module, /*locations=*/true);
}

std::string driver::makeIdentifier(const std::string &name) {
  return syntax::makeIdentifier(name);
}
