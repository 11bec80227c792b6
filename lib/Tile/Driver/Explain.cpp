//===- Explain.cpp - What the compiler did to a program -------------------===//

#include "Tile/Driver/Explain.h"
#include "BugReporter.h"
#include "Tile/GPU/Describe.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::driver;
namespace json = llvm::json;

namespace {

struct Record {
  json::Array remarks, kernels, schedules, passes;
};

class Recorder : public PassInstrumentation {
public:
  Recorder(Record &record, ModuleOp module, bool withPasses)
      : record(record), module(module), withPasses(withPasses),
        text(withPasses ? printModule(module, /*locations=*/false) : "") {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getArgument() == "tile-gpu-lower-split-rings")
      record.schedules = describeSchedules(module);
    start = Clock::now();
  }

  void runAfterPass(Pass *pass, Operation *) override {
    std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (pass->getArgument() == "tile-gpu-allocate-shared")
      record.kernels = describeKernels(module);
    if (!withPasses)
      return;
    json::Object entry{{"name", pass->getArgument().str()},
                       {"ms", time.count()}};
    if (std::string now = printModule(module, /*locations=*/false); now != text)
      entry["text"] = toText(text = std::move(now));
    record.passes.push_back(std::move(entry));
  }

private:
  using Clock = std::chrono::steady_clock;

  Record &record;
  ModuleOp module;
  bool withPasses;
  std::string text;
  Clock::time_point start;
};

} // namespace

static json::Object printWithPlaces(ModuleOp module) {
  AsmState::LocationMap positions;
  AsmState state(module,
                 OpPrintingFlags().printNameLocAsPrefix().assumeVerified(),
                 &positions);
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, state);
  std::vector<json::Value> places(StringRef(text).count('\n') + 1, nullptr);
  for (auto [op, position] : positions)
    if (op != module && !op->hasTrait<OpTrait::ConstantLike>())
      places[position.first - 1] = toPlace(op->getLoc());
  return json::Object{{"text", toText(text)}, {"places", places}};
}

std::string driver::explain(const std::string &ir, const std::string &target,
                            const std::string &arch, const std::string &cpu,
                            const std::string &disable, bool withPasses) {
  Record record;
  Session session;
  listenToRemarks(*session.getContext(), [&](const Remark &remark) {
    json::Value entry = json::Object{{"place", toPlace(remark.loc)},
                                     {"topic", toText(remark.topic)},
                                     {"message", toText(remark.message)},
                                     {"missed", remark.isMissed}};
    if (!llvm::is_contained(record.remarks, entry))
      record.remarks.push_back(std::move(entry));
  });
  OwningOpRef<ModuleOp> module = session.parse(ir);
  json::Object result{{"ir", printWithPlaces(*module)}};

  LowerOptions options;
  options.target = target;
  options.arch = arch;
  options.cpu = cpu;
  options.disable = disable;
  options.assumeAligned = true;
  PassManager pm(session.getContext());
  // Its time would count as the passes'.
  pm.enableVerifier(false);
  pm.addInstrumentation(
      std::make_unique<Recorder>(record, *module, withPasses));
  buildMappingPipeline(pm, options);
  BugReporter(session, ir, arch, cpu, disable).runPasses(pm, module, target);

  for (auto [kernel, schedule] : llvm::zip(record.kernels, record.schedules))
    for (auto &[key, value] : *schedule.getAsObject())
      (*kernel.getAsObject())[key] = std::move(value);
  size_t next = 0;
  module->walk([&](gpu::GPUFuncOp function) {
    if (function.isKernel() && next < record.kernels.size())
      (*record.kernels[next++].getAsObject())["symbol"] =
          toText(function.getName());
  });
  result["mapped"] = printWithPlaces(*module);
  result["remarks"] = std::move(record.remarks);
  result["kernels"] = std::move(record.kernels);
  result["passes"] = std::move(record.passes);
  return llvm::formatv("{0}", json::Value(std::move(result)));
}
