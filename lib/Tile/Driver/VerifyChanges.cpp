//===- VerifyChanges.cpp - Verify only what a pass changed ----------------===//

#include "VerifyChanges.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

/// Covers all that a verifier looks at. `OperationFingerPrint` does too, but by
/// SHA-1, which takes about as long as verifying.
static uint64_t fingerprint(Operation *root) {
  uint64_t hash = 0;
  auto mix = [&](uint64_t word) {
    hash = (llvm::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
  };
  auto mixPointer = [&](const void *pointer) {
    mix(reinterpret_cast<uintptr_t>(pointer));
  };
  auto mixValue = [&](Value value) {
    mixPointer(value.getAsOpaquePointer());
    mixPointer(value.getType().getAsOpaquePointer());
  };
  root->walk([&](Operation *op) {
    mixPointer(op->getName().getAsOpaquePointer());
    mixPointer(op->getBlock());
    mixPointer(op->getRawDictionaryAttrs().getAsOpaquePointer());
    if (op->getPropertiesStorageSize() != 0)
      mix(op->hashProperties());
    for (OpOperand &operand : op->getOpOperands())
      mixPointer(operand.get().getAsOpaquePointer());
    for (unsigned i = 0; i < op->getNumResults(); ++i)
      mixValue(op->getResult(i));
    for (Block *successor : op->getSuccessors())
      mixPointer(successor);
    for (Region &region : op->getRegions()) {
      mixPointer(&region);
      for (Block &block : region) {
        mixPointer(&block);
        llvm::for_each(block.getArguments(), mixValue);
      }
    }
  });
  return hash;
}

namespace {

struct ChangeVerifier : PassInstrumentation {
  void runBeforePass(Pass *, Operation *op) override {
    if (!verified)
      verified = fingerprint(op);
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    uint64_t current = fingerprint(op);
    if (std::exchange(verified, current) != current && failed(verify(op)))
      signalPassFailure(pass);
  }

  std::optional<uint64_t> verified;
};

} // namespace

std::unique_ptr<PassInstrumentation> tile::driver::createChangeVerifier() {
  return std::make_unique<ChangeVerifier>();
}
