//===- Entry.cpp - Calls a program's packed entry -------------------------===//

#include "Entry.h"
#include "Errors.h"
#include "Loans.h"
#include "Tile/Runtime/Cuda.h"
#include "Torch.h"
#include "TorchTensors.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <csignal>

namespace nb = nanobind;
using namespace tile::python;

template <typename Function>
static Function lookup(nb::handle code, nb::handle symbol) {
  auto address = nb::cast<uintptr_t>(code.attr("lookup")(symbol));
  return reinterpret_cast<Function>(address);
}

nb::handle tile::python::getOutputHook() {
  static PyObject *variable = PyContextVar_New("output_hook", nullptr);
  return variable;
}

Entry::Entry(nb::handle signature, nb::object code, nb::object findAllocator,
             bool onHost)
    : name(nb::cast<std::string>(signature.attr("name"))),
      outputIndices(nb::cast<std::vector<size_t>>(signature.attr("outputs"))),
      code(std::move(code)), findAllocator(std::move(findAllocator)),
      onHost(onHost) {
  numpy::load();
  packedEntry =
      lookup<TilePackedEntry>(this->code, signature.attr("packed_entry"));
  if (nb::object symbol = signature.attr("shapes_entry"); nb::len(symbol) != 0)
    shapesEntry = lookup<TileShapesEntry>(this->code, symbol);

  for (nb::handle parameter : signature.attr("parameters")) {
    size_t index = parameterNames.size();
    parameterNames.push_back(nb::cast<std::string>(parameter.attr("name")));
    isWritten.push_back(nb::cast<bool>(parameter.attr("is_written")));
    bool isWorkspace = nb::cast<bool>(parameter.attr("is_workspace"));
    if (!isWorkspace &&
        std::count(outputIndices.begin(), outputIndices.end(), index) == 0) {
      inputIndices.push_back(index);
      continue;
    }
    Allocation &allocation = allocations.emplace_back();
    allocation.index = index;
    allocation.isOutput = !isWorkspace;
    allocation.dtype = parameter.attr("dtype");
    allocation.numpyDtype =
        numpy::getDtype(nb::cast<std::string>(allocation.dtype));
    for (nb::handle size : parameter.attr("shape"))
      allocation.shape.push_back(
          nb::isinstance<nb::int_>(size) ? nb::cast<int64_t>(size) : 0);
  }
}

void Entry::refuseCount(size_t count) const {
  auto listNames = [&](const std::vector<size_t> &indices) {
    std::string names;
    for (size_t index : indices)
      names += (names.empty() ? "" : ", ") + parameterNames[index];
    return names;
  };
  size_t expected = inputIndices.size();
  std::string message = name + "(" + listNames(inputIndices) + ") takes " +
                        std::to_string(expected) +
                        (expected == 1 ? " argument" : " arguments") +
                        ", but got " + std::to_string(count);
  if (count > expected && !outputIndices.empty())
    message += "; it allocates and returns " + listNames(outputIndices);
  refuse(message, "TileValueError");
}

/// Every dimension of each allocation, in order.
std::pmr::vector<int64_t> Entry::findShapes(Cells &cells) const {
  std::pmr::vector<int64_t> dims(cells.getArena());
  for (const Allocation &allocation : allocations)
    dims.insert(dims.end(), allocation.shape.begin(), allocation.shape.end());
  if (shapesEntry && shapesEntry(cells.data(), cells.size(), dims.data()) != 0)
    refuse(TileLastError());
  return dims;
}

static nb::tuple toTuple(const numpy::Extents &extents) {
  nb::list list;
  for (int64_t extent : extents)
    list.append(extent);
  return nb::tuple(list);
}

/// None if a NumPy array will do.
nb::object Entry::getAllocator(Allocation &allocation,
                               const numpy::Extents &shape,
                               const Cells::Foreign &like) {
  if (!like.object)
    return onHost ? nb::none()
                  : findAllocator(nb::none(), toTuple(shape), allocation.dtype);

  const Likeness &last = allocation.likeness;
  if (like.object.type().is(last.type) &&
      like.tensor->deviceType == last.deviceType &&
      like.tensor->deviceId == last.deviceId &&
      std::equal(shape.begin(), shape.end(), last.shape.begin()))
    return allocation.allocator;

  // Python may switch threads here, so what is remembered changes afterwards.
  nb::object found =
      findAllocator(like.object, toTuple(shape), allocation.dtype);
  allocation.likeness = {nb::borrow(like.object.type()),
                         like.tensor->deviceType,
                         like.tensor->deviceId,
                         {shape.begin(), shape.end()}};
  allocation.allocator = found;
  return found;
}

nb::object Entry::allocate(Allocation &allocation, const int64_t *dims,
                           Cells &cells) {
  numpy::Extents shape(dims, dims + allocation.shape.size(), cells.getArena());
  nb::object allocator = getAllocator(allocation, shape, cells.getForeign());
  nb::object tensor = allocator.is_none()
                          ? numpy::allocate(allocation.numpyDtype, shape)
                          : allocator();
  PyObject *hook = nullptr;
  if (PyContextVar_Get(getOutputHook().ptr(), nullptr, &hook) != 0)
    throw nb::python_error();
  if (hook)
    nb::steal(hook)(tensor);
  return tensor;
}

/// Ctrl-C ends a launch if Python would raise for it. A program with a handler
/// of its own may mean to go on, so it takes a second one.
static int32_t countInterruptsToEnd() {
  // An import may let go of the GIL, so it must not be a static's initialiser.
  static nb::handle find, raising;
  if (!find) {
    nb::object module = nb::module_::import_("_signal");
    raising = nb::object(module.attr("default_int_handler")).release();
    find = nb::object(module.attr("getsignal")).release();
  }
  return find(SIGINT).is(raising) ? 1 : 2;
}

void Entry::run(Cells &cells, uintptr_t context) const {
  TileUseTeam(cells.getForeign().isTorch ? findTorchTeam() : nullptr);
  TileAllowInterrupts(context ? 0 : countInterruptsToEnd());
  int32_t status = 0;
  {
    nb::gil_scoped_release release;
    TileCell result{};
    status = packedEntry(reinterpret_cast<void *>(context), cells.data(),
                         cells.size(), &result);
  }
  TileUseTeam(nullptr);
  TileAllowInterrupts(0);
  if (status == 0)
    return;
  std::string message = TileLastError();
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
  refuse(message);
}

static std::optional<dlpack::Stream> findStream(uintptr_t context) {
  if (!context)
    return std::nullopt;
  void *stream = reinterpret_cast<TileCudaContext *>(context)->stream;
  return stream ? reinterpret_cast<dlpack::Stream>(stream)
                : dlpack::legacyStream;
}

nb::object Entry::call(const nb::tuple &inputs, uintptr_t context,
                       nb::handle lend) {
  if (inputs.size() != inputIndices.size())
    refuseCount(inputs.size());

  Cells cells(parameterNames.size(),
              onHost ? std::nullopt : findStream(context));
  std::pmr::vector<nb::object> allocated(cells.size(), cells.getArena());
  Loans loans;
  torch::Operands operands(cells.getArena());
  size_t index = 0;
  auto set = [&](nb::handle object) {
    cells.set(index, object);
    if (!lend.is_none())
      loans.add(parameterNames[index], object, cells.data()[index]);
  };
  try {
    for (size_t input = 0; input < inputIndices.size(); ++input) {
      index = inputIndices[input];
      set(inputs[input]);
      if (cells.wasTorch())
        operands.addInput(inputs[input], isWritten[index]);
    }
    std::pmr::vector<int64_t> dims = findShapes(cells);
    const int64_t *nextDims = dims.data();
    for (Allocation &allocation : allocations) {
      index = allocation.index;
      allocated[index] = allocate(allocation, nextDims, cells);
      set(allocated[index]);
      if (cells.wasTorch() && allocation.isOutput)
        operands.addOutput(allocated[index]);
      nextDims += allocation.shape.size();
    }
  } catch (const Unusable &why) {
    refuse(name + ": " + parameterNames[index] + " " + why.what());
  }

  // A kernel that fails may have written something, so this comes first.
  operands.announce(name);
  if (!lend.is_none())
    loans.moveToDevice(lend);
  run(cells, context);

  if (outputIndices.empty())
    return nb::none();
  if (outputIndices.size() == 1)
    return allocated[outputIndices.front()];
  nb::list outputs;
  for (size_t output : outputIndices)
    outputs.append(allocated[output]);
  return outputs;
}
