//===- PrintSignals.cpp - Print a kernel's handoffs -----------------------===//

#include "Labels.h"
#include "Tile/Analysis/Passes.h"
#include "Tile/Analysis/Signals.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTSIGNALS
#include "Tile/Analysis/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void printSignals(KernelOp kernel, raw_ostream &os) {
  Signals signals(kernel);
  kernel.getBody()->walk([&](Operation *op) {
    const Handoff *handoff = signals.findHandoff(op);
    if (handoff && handoff->first == op)
      os << (handoff->isContended ? "a contended" : "a") << " handoff from "
         << getLabel(op) << " to " << getLabel(handoff->last) << "\n";
  });
  os << (signals.empty()         ? "all threads run in lockstep\n"
         : signals.splitsWarps() ? "lanes run apart\n"
                                 : "warps run apart\n");
}

namespace {

struct PrintSignalsPass : tile::impl::PrintSignalsBase<PrintSignalsPass> {
  void runOnOperation() override {
    printKernels(getOperation(), printSignals);
    markAllAnalysesPreserved();
  }
};

} // namespace
