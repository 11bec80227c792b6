//===- Cells.cpp - Python objects as a packed call's arguments ------------===//
//
// Nothing here knows what a parameter expects. The generated entry checks that.
//
//===----------------------------------------------------------------------===//

#include "Cells.h"
#include "Errors.h"
#include "NumPy.h"

namespace nb = nanobind;
using namespace tile::python;

static void setInteger(TileCell &cell, PyObject *integer) {
  int overflow = 0;
  cell.tag = TileTagInteger;
  cell.integer = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (overflow == 0)
    return;
  cell.flags = TileFlagAboveInt64;
  cell.integer = static_cast<int64_t>(PyLong_AsUnsignedLongLong(integer));
  if (PyErr_Occurred()) {
    PyErr_Clear();
    throw Unusable("is an integer that does not fit in 64 bits");
  }
}

/// Returns false unless `object` is one of Python's own scalars.
static bool setScalar(TileCell &cell, nb::handle object) {
  PyObject *value = object.ptr();
  if (PyBool_Check(value)) {
    cell.tag = TileTagBool;
    cell.integer = value == Py_True;
  } else if (PyLong_Check(value)) {
    setInteger(cell, value);
  } else if (PyFloat_Check(value)) {
    cell.tag = TileTagReal;
    cell.real = PyFloat_AS_DOUBLE(value);
  } else {
    return object.is_none();
  }
  return true;
}

Cells::Cells(size_t count, std::optional<dlpack::Stream> stream)
    : cells(count, &arena), owners(count, &arena), consumer{stream, {}} {}

bool Cells::setTensor(TileCell &cell, nb::handle object) {
  auto *tensor =
      std::pmr::polymorphic_allocator<TileTensor>(&arena).allocate(1);
  nb::object &owner = owners[&cell - cells.data()];
  owner = nb::borrow(object);
  if (numpy::isArray(object)) {
    cell.flags = numpy::describe(object, *tensor, arena);
  } else if (auto borrowed =
                 dlpack::describe(object, *tensor, arena, consumer)) {
    cell.flags = borrowed->flags;
    lastIsTorch = borrowed->isTorch;
    if (borrowed->capsule)
      owner = nb::make_tuple(object, borrowed->capsule);
    if (!foreign.object) {
      foreign = {object, tensor, borrowed->isTorch};
      consumer.isTorch = borrowed->isTorch;
    }
  } else {
    return false;
  }
  cell.tag = TileTagTensor;
  cell.tensor = tensor;
  return true;
}

void Cells::set(size_t index, nb::handle object) {
  TileCell &cell = cells[index];
  lastIsTorch = false;
  if (setScalar(cell, object))
    return;
  if (nb::object scalar = numpy::toPythonScalar(object))
    setScalar(cell, scalar);
  else if (!setTensor(cell, object))
    throw Unusable(std::string("must be an array, a tensor or a number, but "
                               "is of type ") +
                   nb::inst_name(object).c_str());
}

int32_t tile::python::findDevice(const nb::tuple &arguments) {
  numpy::load();
  for (nb::handle argument : arguments) {
    if (numpy::isArray(argument))
      break;
    Cells cells(1, dlpack::unordered);
    try {
      cells.set(0, argument);
    } catch (const Unusable &) {
      // The call refuses it, under its parameter's name.
      break;
    }
    if (cells.data()->tag == TileTagTensor)
      return cells.data()->tensor->deviceType;
  }
  return TileDeviceCPU;
}
