//===- TorchTensors.cpp - What DLPack leaves out of a tensor --------------===//
//
// DLPack gives an address and a layout. Whether there is memory at the address,
// and what autograd knows of it, must be asked of torch. Every call does that,
// so only a call that autograd follows leaves C++, for runtime/autograd.py.
//
//===----------------------------------------------------------------------===//

#include "TorchTensors.h"
#include "Errors.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <dlfcn.h>
#include <optional>

namespace nb = nanobind;
using namespace tile::python;

static nb::object own(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

static nb::object intern(const char *name) {
  return own(PyUnicode_InternFromString(name));
}

namespace {

/// Where in its storage a tensor lies, and how it is read.
struct Placement {
  int64_t offset = 0, storageBytes = 0;
  bool isNegated = false;
};

/// Torch's stable C functions, which cost a fraction of its Python methods.
/// Each returns 0 if it succeeds, and is null if this torch is too old for it.
class StableFunctions {
public:
  std::optional<Placement> findPlacement(nb::handle object) const {
    void *tensor = nullptr;
    if (!open || !close || !isNegated || !getOffset || !getBytes ||
        open(object.ptr(), &tensor) != 0)
      return std::nullopt;
    Placement found;
    bool failed = isNegated(tensor, &found.isNegated) ||
                  getOffset(tensor, &found.offset) ||
                  getBytes(tensor, &found.storageBytes);
    close(tensor);
    return failed ? std::nullopt : std::optional(found);
  }

private:
  template <typename... Parameters>
  using Function = int32_t (*)(Parameters...);

  template <typename... Parameters>
  static Function<Parameters...> find(const char *name) {
    void *library = dlopen("libtorch_cpu.so", RTLD_NOW | RTLD_NOLOAD);
    return reinterpret_cast<Function<Parameters...>>(
        library ? dlsym(library, name) : nullptr);
  }

  Function<void *, void **> open =
      find<void *, void **>("torch_tensor_from_pyobject");
  Function<void *> close = find<void *>("aoti_torch_delete_tensor_object");
  Function<void *, bool *> isNegated = find<void *, bool *>("torch_is_neg");
  Function<void *, int64_t *> getOffset = find<void *, int64_t *>(
                                  "aoti_torch_get_storage_offset"),
                              getBytes = find<void *, int64_t *>(
                                  "aoti_torch_get_storage_size");
};

/// What is looked up once.
struct Api {
  nb::object module = nb::module_::import_("tile.runtime.autograd");
  nb::object isGradEnabled = module.attr("is_grad_enabled"),
             bumpVersions = module.attr("bump_versions"),
             forwardMode = module.attr("forward_ad").attr("__dict__");
  nb::object isNeg = intern("is_neg"), storage = intern("untyped_storage"),
             offset = intern("storage_offset"), bytes = intern("nbytes"),
             requiresGrad = intern("requires_grad"),
             level = intern("_current_level");
  StableFunctions stable;
};

} // namespace

static const Api &getApi() {
  // Never destroyed, because Python may have ended by then. An import lets go
  // of the GIL, so it must not run under the lock of a static's initialiser.
  static const Api *api = nullptr;
  if (!api)
    api = new Api;
  return *api;
}

static nb::object ask(nb::handle object, nb::handle method) {
  return own(PyObject_CallMethodNoArgs(object.ptr(), method.ptr()));
}

/// The elements from the first of `tensor` to its last.
static int64_t getSpan(const TileTensor &tensor) {
  int64_t span = 1;
  for (int32_t dim = 0; dim < tensor.rank; ++dim) {
    if (tensor.shape[dim] == 0)
      return 0;
    span +=
        (tensor.shape[dim] - 1) * (tensor.strides ? tensor.strides[dim] : span);
  }
  return span;
}

static Placement findPlacement(nb::handle object) {
  const Api &api = getApi();
  if (std::optional<Placement> found = api.stable.findPlacement(object))
    return *found;
  return {nb::cast<int64_t>(ask(object, api.offset)),
          nb::cast<int64_t>(ask(ask(object, api.storage), api.bytes)),
          ask(object, api.isNeg).ptr() == Py_True};
}

void torch::checkMemory(nb::handle object, const TileTensor &tensor) {
  auto [offset, size, isNegated] = findPlacement(object);
  if (isNegated)
    throw Unusable("is a lazily negated view; call resolve_neg() on it");
  int64_t span = getSpan(tensor);
  if (span == 0)
    return;

  // Without memory, a tensor's address is just its offset.
  int64_t itemBytes = (tensor.dtypeBits * tensor.dtypeLanes + 7) / 8;
  int64_t start = itemBytes * offset;
  if (!tensor.data || reinterpret_cast<intptr_t>(tensor.data) == start)
    throw Unusable("has no data: it is fake, wraps other tensors, or has had "
                   "its storage freed");
  int64_t end = start + span * itemBytes;
  if (end > size)
    throw Unusable("needs " + std::to_string(end) +
                   " bytes of storage, but has " + std::to_string(size));
}

void torch::Operands::addInput(nb::handle tensor, bool isWritten) {
  inputs.push_back(tensor);
  if (isWritten)
    written.push_back(tensor);
}

static nb::object toTuple(const std::pmr::vector<nb::handle> &items) {
  nb::object tuple = own(PyTuple_New(static_cast<Py_ssize_t>(items.size())));
  Py_ssize_t index = 0;
  for (nb::handle item : items)
    PyTuple_SET_ITEM(tuple.ptr(), index++, item.inc_ref().ptr());
  return tuple;
}

static bool mayBeFollowed(const std::pmr::vector<nb::handle> &inputs) {
  const Api &api = getApi();
  PyObject *level = PyDict_GetItem(api.forwardMode.ptr(), api.level.ptr());
  if (!level || nb::cast<int64_t>(nb::handle(level)) >= 0)
    return true;
  auto requiresGrad = [&](nb::handle input) {
    return nb::getattr(input, api.requiresGrad).ptr() == Py_True;
  };
  return std::any_of(inputs.begin(), inputs.end(), requiresGrad) &&
         api.isGradEnabled().ptr() == Py_True;
}

void torch::Operands::announce(const std::string &name) const {
  if (inputs.empty())
    return;
  const Api &api = getApi();
  if (mayBeFollowed(inputs))
    api.module.attr("record_call")(name, toTuple(inputs), toTuple(written),
                                   toTuple(outputs));
  if (!written.empty())
    api.bumpVersions(toTuple(written));
}
