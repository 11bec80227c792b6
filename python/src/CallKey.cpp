//===- CallKey.cpp - Recognises a repeated call of a jit function ---------===//
//
// Binding and comparing arguments in Python costs several times what a small
// kernel does. These keys are finer than tile/keys.py's, so that calls with one
// key here have one key there.
//
//===----------------------------------------------------------------------===//

#include "CallKey.h"
#include "Cells.h"
#include "Errors.h"
#include "NumPy.h"

#include <cstdlib>

namespace nb = nanobind;
using namespace tile::python;

namespace {

/// As `Role` in tile/dispatch.py.
enum Role : uint8_t { Setting, Passed, Measured };

class Key {
public:
  Key() { bytes.reserve(256); }

  void addText(std::string_view text) {
    add(text.size());
    bytes += text;
  }

  /// Returns false if the argument cannot be described.
  bool addArgument(nb::handle argument, nb::handle role) {
    switch (role ? PyLong_AsLong(role.ptr()) : Setting) {
    case Passed:
      return true;
    case Measured:
      return addLayout(argument);
    default:
      addSetting(argument.ptr());
      return true;
    }
  }

  template <typename T>
  void add(T value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof(T));
  }

  /// Numbers, strings and tuples count by value, and the rest by identity.
  void addSetting(PyObject *value) {
    add(reinterpret_cast<uintptr_t>(Py_TYPE(value)));
    if (PyTuple_CheckExact(value)) {
      add(PyTuple_GET_SIZE(value));
      for (nb::handle item : nb::borrow<nb::tuple>(value))
        addSetting(item.ptr());
    } else if (PyFloat_CheckExact(value)) {
      add(PyFloat_AS_DOUBLE(value));
    } else if (!addInteger(value) && !addString(value)) {
      add('@');
      add(reinterpret_cast<uintptr_t>(value));
    }
  }

  nb::bytes finish() const { return nb::bytes(bytes.data(), bytes.size()); }

private:
  bool addInteger(PyObject *value) {
    if (!PyLong_CheckExact(value))
      return false;
    int overflow = 0;
    int64_t integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow != 0)
      return false;
    add('=');
    add(integer);
    return true;
  }

  bool addString(PyObject *value) {
    if (!PyUnicode_CheckExact(value) || !PyUnicode_IS_COMPACT_ASCII(value))
      return false;
    add('=');
    addText({static_cast<const char *>(PyUnicode_DATA(value)),
             static_cast<size_t>(PyUnicode_GET_LENGTH(value))});
    return true;
  }

  bool addLayout(nb::handle object) {
    numpy::load();
    Cells cells(1, dlpack::unordered);
    try {
      cells.set(0, object);
    } catch (const Unusable &) {
      return false;
    }
    if (cells.data()->tag != TileTagTensor)
      return false;
    const TileTensor &tensor = *cells.data()->tensor;
    add(tensor.rank);
    for (int32_t dim = 0; dim < tensor.rank; ++dim) {
      add(tensor.shape[dim]);
      add(tensor.strides ? tensor.strides[dim] : INT64_MIN);
    }
    return true;
  }

  char storage[512];
  std::pmr::monotonic_buffer_resource arena{storage, sizeof storage};
  std::pmr::string bytes{&arena};
};

} // namespace

nb::object tile::python::getCallKey(const nb::tuple &arguments,
                                    const nb::dict &keywords,
                                    const nb::tuple &roles,
                                    const nb::dict &keywordRoles,
                                    const char *variable) {
  Key key;
  const char *setting = std::getenv(variable);
  key.addText(setting ? setting : "");
  key.add(arguments.size());
  size_t position = 0;
  for (nb::handle argument : arguments) {
    nb::handle role;
    if (position < roles.size())
      role = PyTuple_GET_ITEM(roles.ptr(), position++);
    if (!key.addArgument(argument, role))
      return nb::none();
  }
  for (auto [name, argument] : keywords) {
    key.addSetting(name.ptr());
    if (!key.addArgument(argument,
                         PyDict_GetItem(keywordRoles.ptr(), name.ptr())))
      return nb::none();
  }
  return key.finish();
}

/// The namespace of a class, or else `place` itself.
static PyObject *getSpace(PyObject *place) {
  return PyType_Check(place) ? reinterpret_cast<PyTypeObject *>(place)->tp_dict
                             : place;
}

/// Null if there is none. The result is only compared, and is not owned.
static PyObject *getField(PyObject *object, PyObject *name) {
  if (PyCell_Check(object))
    return PyCell_GET(object);
  nb::object field = nb::steal(PyObject_GenericGetAttr(object, name));
  if (!field)
    PyErr_Clear();
  return field.ptr();
}

/// Whether `container` holds exactly `items`: of a dict, its keys and then its
/// values.
static bool holds(PyObject *container, PyObject *items) {
  Py_ssize_t size = PyTuple_GET_SIZE(items), count = 0;
  auto areNext = [&](nb::handle iterable) {
    for (nb::handle item : iterable)
      if (count == size || item.ptr() != PyTuple_GET_ITEM(items, count++))
        return false;
    return true;
  };
  if (!PyDict_CheckExact(container)) {
    try {
      return areNext(container) &&
             (!PyDict_Check(container) ||
              areNext(nb::handle(container).attr("values")())) &&
             count == size;
    } catch (const nb::python_error &) {
      return false;
    }
  }

  if (PyDict_GET_SIZE(container) * 2 != size)
    return false;
  PyObject *key = nullptr, *value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(container, &at, &key, &value); ++count)
    if (key != PyTuple_GET_ITEM(items, count) ||
        value != PyTuple_GET_ITEM(items, size / 2 + count))
      return false;
  return true;
}

bool tile::python::isUnchanged(const nb::list &watched, nb::handle absent) {
  for (nb::handle entry : watched) {
    PyObject *place = PyTuple_GET_ITEM(entry.ptr(), 0);
    PyObject *names = PyTuple_GET_ITEM(entry.ptr(), 1);
    PyObject *values = PyTuple_GET_ITEM(entry.ptr(), 2);
    bool areFields = PyTuple_GET_ITEM(entry.ptr(), 3) == Py_True;
    if (names == Py_None) {
      if (!holds(getSpace(place), values))
        return false;
      continue;
    }
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(names); ++index) {
      PyObject *name = PyTuple_GET_ITEM(names, index);
      PyObject *now = areFields ? getField(place, name)
                                : PyDict_GetItem(getSpace(place), name);
      if ((now ? now : absent.ptr()) != PyTuple_GET_ITEM(values, index))
        return false;
    }
  }
  return true;
}
