//===- Module.cpp - The extension tile._core ------------------------------===//
//
// tile/_core.pyi documents what this defines.
//
//===----------------------------------------------------------------------===//

#include "CallKey.h"
#include "Compiling.h"
#include "Entry.h"
#include "Errors.h"
#include "Library.h"
#include "Tile/Driver/Compilation.h"
#include "Tile/Driver/Explain.h"
#include "Tile/Driver/Process.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace mlir::tile::driver;
using namespace nb::literals;
using namespace tile::python;

using WithoutGIL = nb::call_guard<Compiling>;

/// In the form that tile/signature.py describes.
static nb::object toPython(const Formula &formula) {
  if (formula.operation == "constant")
    return nb::int_(formula.value);
  nb::list items;
  items.append(formula.operation);
  if (!formula.name.empty())
    items.append(formula.name);
  for (const Formula &operand : formula.operands)
    items.append(toPython(operand));
  return items;
}

static nb::list toPython(const std::vector<Formula> &formulas) {
  nb::list items;
  for (const Formula &formula : formulas)
    items.append(toPython(formula));
  return items;
}

static nb::tuple getSignature(Compilation &compilation) {
  Signature signature = compilation.getSignature();
  nb::list parameters;
  for (const Parameter &p : signature.parameters)
    parameters.append(nb::make_tuple(p.name, p.dtype, toPython(p.shape),
                                     toPython(p.strides), p.isTensor,
                                     p.isWritten, p.isWorkspace));
  return nb::make_tuple(signature.name, parameters, signature.outputs,
                        signature.packedEntry, signature.shapesEntry);
}

static nb::bytes getObject(Compilation &compilation) {
  std::string object = [&] {
    Compiling guard;
    return compilation.getObject();
  }();
  return nb::bytes(object.data(), object.size());
}

static void loadObject(LoadedObject *self, const nb::bytes &bytes) {
  std::string object(bytes.c_str(), bytes.size());
  Compiling guard;
  new (self) LoadedObject(object);
}

static void bindArchitectures(nb::module_ &module) {
  using mlir::tile::Architecture;
  nb::class_<Architecture>(module, "Architecture")
      .def_ro("capability", &Architecture::capability)
      .def_ro("warps", &Architecture::warps)
      .def_ro("blocks", &Architecture::blocks)
      .def_ro("shared_kib", &Architecture::sharedKiB)
      .def_prop_ro("shared_limit", &Architecture::getSharedLimit)
      .def_prop_ro("has_specific_target",
                   [](const Architecture &self) {
                     return self.has(Architecture::SpecificTarget);
                   })
      .def_prop_ro("registers", [](const Architecture &) {
        return Architecture::registers;
      });
  module.def("architectures", [] {
    nb::dict known;
    for (const Architecture &each : mlir::tile::architectures)
      known[nb::int_(each.capability)] = nb::cast(each, nb::rv_policy::copy);
    return known;
  });
}

static void bindCompiler(nb::module_ &module) {
  module.def("verify", verify, "ir"_a, WithoutGIL());
  module.def("print_ir", printIR, "ir"_a, "locations"_a = false, WithoutGIL());
  module.def("prepare_export", prepareExport, "ir"_a, "symbol"_a, "name"_a,
             WithoutGIL());
  module.def("explain", explain, "ir"_a, "target"_a, "arch"_a, "cpu"_a,
             "disable"_a, "with_passes"_a, WithoutGIL());
  module.def("make_identifier", makeIdentifier, "name"_a);
  bindArchitectures(module);

  using Text = const std::string &;
  nb::class_<Compilation>(module, "Compilation")
      .def(nb::init<Text, Text, Text, Text, Text, bool, bool, bool>(), "ir"_a,
           "target"_a, "arch"_a, "cpu"_a, "disable"_a = "",
           "with_remarks"_a = false, "assume_aligned"_a = false,
           "verify_each"_a = false, WithoutGIL())
      .def("signature", getSignature)
      .def("features", &Compilation::getFeatures)
      .def("mapped_ir", &Compilation::getMappedIR, WithoutGIL())
      .def("lowered_ir", &Compilation::getLoweredIR, WithoutGIL())
      .def("kernel_source", &Compilation::getKernelSource, "line_directives"_a,
           WithoutGIL())
      .def("host_source", &Compilation::getHostSource, "line_directives"_a,
           WithoutGIL())
      .def("whole_source", &Compilation::getWholeSource, "line_directives"_a,
           WithoutGIL())
      .def("llvm_ir", &Compilation::getLLVMIR, WithoutGIL())
      .def("ptx", &Compilation::getPTX, "libdevice"_a = "", WithoutGIL())
      .def("object", getObject)
      .def("take_warnings", &Compilation::takeWarnings, WithoutGIL())
      .def("take_remarks", &Compilation::takeRemarks, WithoutGIL());
}

static void bindCalls(nb::module_ &module) {
  module.attr("output_hook") = getOutputHook();
  module.def("runtime_library", findRuntimeLibrary);
  module.def("find_device", findDevice, "arguments"_a);
  module.def("call_key", getCallKey);
  module.def("is_unchanged", isUnchanged);
  module.def("host_cpu", getHostCPU);
  module.def("host_features", getHostFeatures);
  module.def("build_id", getBuildId);
  nb::class_<LoadedObject>(module, "LoadedObject")
      .def("__init__", loadObject, "object"_a)
      .def("lookup", &LoadedObject::lookup, "symbol"_a);
  nb::class_<Library>(module, "Library")
      .def(nb::init<const std::filesystem::path &>(), "path"_a)
      .def("lookup", &Library::lookup, "symbol"_a);
  nb::class_<Entry>(module, "Entry")
      .def(nb::init<nb::handle, nb::object, nb::object, bool>(), "signature"_a,
           "code"_a, "find_allocator"_a, "on_host"_a)
      .def("call",
           [](Entry &entry, const nb::tuple &inputs) {
             return entry.call(inputs, /*context=*/0, /*lend=*/nb::none());
           })
      .def("call_on_device", &Entry::call, "inputs"_a, "context"_a,
           "lend"_a = nb::none());
}

NB_MODULE(_core, module) {
  // Kernels live in modules' globals and in caches until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error &error) {
          setError(error.what());
        }
      });
  bindCompiler(module);
  bindCalls(module);
}
