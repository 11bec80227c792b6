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

bool tile::python::isUnchanged(const nb::list &watched) {
  for (nb::handle entry : watched) {
    PyObject *holder = PyTuple_GET_ITEM(entry.ptr(), 0);
    PyObject *now =
        PyCell_Check(holder)
            ? PyCell_GET(holder)
            : PyDict_GetItem(holder, PyTuple_GET_ITEM(entry.ptr(), 1));
    // An entry has no third item if its variable had no value.
    bool hadValue = PyTuple_GET_SIZE(entry.ptr()) > 2;
    if (now != (hadValue ? PyTuple_GET_ITEM(entry.ptr(), 2) : nullptr))
      return false;
  }
  return true;
}
