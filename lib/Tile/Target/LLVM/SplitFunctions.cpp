//===- SplitFunctions.cpp - Cut long functions into parts -----------------===//
//
// For each loop, LLVM's passes walk the code before it and the loops around it,
// so their time grows with the square of a function's length. This moves runs
// of whole loops and branches into functions of their own. Each is long enough
// that its call costs nothing beside it.
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// In instructions.
constexpr size_t partSize = 1500;

namespace {

using Blocks = SetVector<BasicBlock *>;

class Splitter {
public:
  explicit Splitter(Function &function) : postDominators(function) {
    cut(&function.getEntryBlock());
  }

  std::vector<Blocks> parts;

private:
  void cut(BasicBlock *first);
  /// The blocks from `first` up to `next`.
  Blocks gather(BasicBlock *first, BasicBlock *next) const;

  PostDominatorTree postDominators;
  /// The starts and ends of the loops and branches that are being cut.
  DenseSet<BasicBlock *> borders;
  DenseSet<BasicBlock *> taken;
};

} // namespace

static size_t getSize(const Blocks &blocks) {
  size_t size = 0;
  for (BasicBlock *block : blocks)
    size += block->size();
  return size;
}

Blocks Splitter::gather(BasicBlock *first, BasicBlock *next) const {
  Blocks blocks;
  blocks.insert(first);
  for (size_t at = 0; at < blocks.size(); ++at)
    for (BasicBlock *successor : successors(blocks[at]))
      if (successor != next && !borders.contains(successor))
        blocks.insert(successor);
  return blocks;
}

/// Takes one statement after another. Each ends where its paths meet again.
void Splitter::cut(BasicBlock *first) {
  Blocks part;
  size_t size = 0;
  for (BasicBlock *next = nullptr; !borders.contains(first); first = next) {
    next = postDominators.getNode(first)->getIDom()->getBlock();
    if (!next)
      return;
    Blocks statement = gather(first, next);
    size_t added = getSize(statement);
    if (added > 2 * partSize || first->isEntryBlock()) {
      part.clear();
      size = 0;
      borders.insert(first);
      bool isNew = borders.insert(next).second;
      for (BasicBlock *successor : successors(first))
        cut(successor);
      if (isNew)
        borders.erase(next);
      continue;
    }
    part.insert_range(statement);
    size += added;
    if (size < partSize)
      continue;
    if (none_of(part, [&](BasicBlock *block) { return taken.count(block); })) {
      taken.insert_range(part);
      parts.push_back(part);
    }
    part.clear();
    size = 0;
  }
}

/// Marks the pointers that are a part's only way to a tile or a tensor.
static void keepAliasFacts(Function &part) {
  auto *call = cast<CallInst>(part.user_back());
  SmallVector<const Value *> objects;
  for (Value *argument : call->args()) {
    bool isPointer = argument->getType()->isPointerTy();
    objects.push_back(isPointer ? getUnderlyingObject(argument, 0) : nullptr);
    if (isPointer && !isa<Argument, AllocaInst, GlobalValue>(objects.back()))
      return;
  }
  for (auto [position, object] : enumerate(objects))
    if (object && isIdentifiedFunctionLocal(object) &&
        count(objects, object) == 1)
      part.addParamAttr(position, Attribute::NoAlias);
}

void mlir::tile::splitFunction(Function &function) {
  Splitter splitter(function);
  CodeExtractorAnalysisCache cache(function);
  for (const Blocks &blocks : splitter.parts) {
    CodeExtractor extractor(blocks.getArrayRef());
    // It gives nothing for blocks that have a second way in.
    if (Function *part = extractor.extractCodeRegion(cache)) {
      part->addFnAttr(llvm::Attribute::NoInline);
      keepAliasFacts(*part);
    }
  }
}
