//===- Remarks.cpp - Tell the author what a pass decided ------------------===//

#include "Tile/Utils/Remarks.h"
#include "Tile/IR/Names.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/Remarks.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;

static remark::RemarkOpts getOptions(StringRef topic) {
  return remark::RemarkOpts::name(topic).category("tile");
}

/// The metadata of a fused location around a muted op's own.
constexpr StringLiteral muted = "tile.muted";

static bool isMuted(Location loc) {
  return loc
      ->walk([](Location part) {
        auto fused = dyn_cast<FusedLocWith<StringAttr>>(part);
        return fused && fused.getMetadata() == muted ? WalkResult::interrupt()
                                                     : WalkResult::advance();
      })
      .wasInterrupted();
}

void tile::muteRemarks(Operation *root) {
  if (!wantsRemarks(root))
    return;
  auto mute = [](Location loc) -> Location {
    MLIRContext *context = loc.getContext();
    Location place = FusedLoc::get(context, withoutName(loc),
                                   StringAttr::get(context, muted));
    auto named = dyn_cast<NameLoc>(loc);
    return named ? NameLoc::get(named.getName(), place) : place;
  };
  root->walk([&](Operation *op) { op->setLoc(mute(op->getLoc())); });
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(mute(argument.getLoc()));
  });
}

void tile::reportChoice(Location loc, StringRef topic, const Twine &message) {
  if (isMuted(loc))
    return;
  if (auto remark = remark::passed(withoutName(loc), getOptions(topic)))
    remark << StringRef(message.str());
}

void tile::reportMissed(Location loc, StringRef topic, const Twine &message) {
  if (isMuted(loc))
    return;
  if (auto remark = remark::missed(withoutName(loc), getOptions(topic)))
    remark << StringRef(message.str());
}

bool tile::wantsRemarks(Operation *op) {
  return op->getContext()->getRemarkEngine() != nullptr;
}

std::string tile::describeLine(Location loc, Location from) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  auto here = from->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "an unknown line";
  if (here && here.getFilename() == place.getFilename())
    return "line " + std::to_string(place.getLine());
  return llvm::sys::path::filename(place.getFilename()).str() + ":" +
         std::to_string(place.getLine());
}

namespace {

class Listener : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit Listener(std::function<void(const tile::Remark &)> callback)
      : callback(std::move(callback)) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    callback({remark.getLocation(), remark.getRemarkName(),
              remark.getArgs().front().val,
              remark.getRemarkType() == llvm::remarks::Type::Missed});
  }

private:
  std::function<void(const tile::Remark &)> callback;
};

} // namespace

void tile::listenToRemarks(MLIRContext &context,
                           std::function<void(const Remark &)> listener) {
  remark::RemarkCategories categories;
  categories.passed = categories.missed = "tile";
  // Only a streamer that opens a file can fail.
  (void)remark::enableOptimizationRemarks(
      context, std::make_unique<Listener>(std::move(listener)),
      std::make_unique<remark::RemarkEmittingPolicyAll>(), categories);
}
