//===- NumPy.cpp - NumPy's arrays and scalars -----------------------------===//
//
// Through NumPy's C API, because its DLPack cannot carry ml_dtypes and costs
// more than a small kernel does.
//
//===----------------------------------------------------------------------===//

#include "NumPy.h"
#include "Errors.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <optional>
#include <string_view>

namespace nb = nanobind;
using namespace tile::python;

static_assert(std::is_same_v<npy_intp, int64_t>);

constexpr int64_t alignment = 64;

/// DLPack's codes for the whole-byte types of ml_dtypes.
constexpr std::pair<std::string_view, uint8_t> mlDtypes[] = {
    {"ml_dtypes.bfloat16", TileDtypeBFloat},
    {"ml_dtypes.float8_e4m3", TileDtypeFloat8E4M3},
    {"ml_dtypes.float8_e4m3fnuz", TileDtypeFloat8E4M3FNUZ},
    {"ml_dtypes.float8_e5m2fnuz", TileDtypeFloat8E5M2FNUZ},
    {"ml_dtypes.float8_e4m3fn", TileDtypeFloat8E4M3FN},
    {"ml_dtypes.float8_e5m2", TileDtypeFloat8E5M2},
    {"ml_dtypes.float8_e8m0fnu", TileDtypeFloat8E8M0FNU},
};

static std::optional<uint8_t> getCode(const PyArray_Descr *dtype) {
  int type = dtype->type_num;
  if (PyTypeNum_ISBOOL(type))
    return TileDtypeBool;
  if (PyTypeNum_ISINTEGER(type))
    return PyTypeNum_ISSIGNED(type) ? TileDtypeInt : TileDtypeUInt;
  if (PyTypeNum_ISFLOAT(type))
    return TileDtypeFloat;
  if (type == NPY_CFLOAT || type == NPY_CDOUBLE)
    return TileDtypeComplex;
  for (auto [name, code] : mlDtypes)
    if (name == dtype->typeobj->tp_name)
      return code;
  return std::nullopt;
}

void numpy::load() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

bool numpy::isArray(nb::handle object) { return PyArray_Check(object.ptr()); }

static bool hasMask(nb::handle array) {
  if (PyArray_CheckExact(array.ptr()))
    return false;
  // Whoever has a masked array has imported its module.
  nb::handle ma = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
  return ma && nb::isinstance(array, ma.attr("MaskedArray"));
}

uint32_t numpy::describe(nb::handle object, TileTensor &tensor,
                         std::pmr::memory_resource &arena) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  std::optional<uint8_t> code = getCode(PyArray_DESCR(array));
  if (!code)
    throw Unusable(std::string("has dtype ") +
                   nb::str(nb::getattr(object, "dtype")).c_str() +
                   ", which no kernel takes");
  if (PyArray_ISBYTESWAPPED(array))
    throw Unusable("is not in this machine's byte order");
  if (hasMask(object))
    throw Unusable("is a masked array, and a kernel sees no mask; pass its "
                   "filled() or its data");

  int rank = PyArray_NDIM(array);
  int64_t itemBytes = PyArray_ITEMSIZE(array);
  int64_t *shape = std::pmr::polymorphic_allocator<int64_t>(&arena).allocate(
      2 * static_cast<size_t>(rank));
  int64_t *strides = shape + rank;
  for (int dim = 0; dim < rank; ++dim) {
    shape[dim] = PyArray_DIM(array, dim);
    int64_t bytes = PyArray_STRIDE(array, dim);
    if (bytes % itemBytes != 0 && shape[dim] > 1)
      throw Unusable("has a stride of " + std::to_string(bytes) +
                     " bytes, which is not a whole number of elements");
    strides[dim] = bytes / itemBytes;
  }
  auto bits = static_cast<uint8_t>(8 * itemBytes);
  tensor = {PyArray_DATA(array), TileDeviceCPU,
            /*deviceId=*/0,      rank,          *code,   bits,
            /*dtypeLanes=*/1,    shape,         strides,
            /*byteOffset=*/0};
  return PyArray_ISWRITEABLE(array) ? 0 : uint32_t{TileFlagReadOnly};
}

nb::object numpy::toPythonScalar(nb::handle object) {
  PyObject *scalar = object.ptr();
  if (!PyArray_IsScalar(scalar, Generic))
    return {};
  auto dtype =
      nb::steal(reinterpret_cast<PyObject *>(PyArray_DescrFromScalar(scalar)));
  std::optional<uint8_t> code =
      getCode(reinterpret_cast<PyArray_Descr *>(dtype.ptr()));
  if (!code || code == TileDtypeComplex)
    return {};
  if (code == TileDtypeBool)
    return nb::bool_(object);
  if (code == TileDtypeInt || code == TileDtypeUInt)
    return nb::int_(object);
  return nb::float_(object);
}

nb::object numpy::getDtype(const std::string &name) {
  // Importing ml_dtypes takes time that most kernels need not spend.
  for (auto [known, code] : mlDtypes)
    if (known == "ml_dtypes." + name)
      nb::module_::import_("ml_dtypes");
  return nb::module_::import_("numpy").attr("dtype")(name.c_str());
}

nb::object numpy::allocate(nb::handle dtype, const Extents &shape) {
  auto *descr = reinterpret_cast<PyArray_Descr *>(dtype.ptr());
  int64_t bytes = PyDataType_ELSIZE(descr);
  for (int64_t extent : shape)
    if (__builtin_mul_overflow(bytes, extent, &bytes) ||
        bytes > INT64_MAX - alignment)
      throw Unusable("is too large to allocate");

  // NumPy owns the memory, so its cache, huge pages and tracing all apply.
  npy_intp padded = bytes + alignment;
  nb::object storage = nb::steal(PyArray_SimpleNew(1, &padded, NPY_UINT8));
  if (!storage)
    throw nb::python_error();
  char *data = PyArray_BYTES(reinterpret_cast<PyArrayObject *>(storage.ptr()));
  data += -reinterpret_cast<uintptr_t>(data) % alignment;

  dtype.inc_ref();
  nb::object array = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, descr, static_cast<int>(shape.size()), shape.data(),
      /*strides=*/nullptr, data, NPY_ARRAY_WRITEABLE, nullptr));
  if (!array ||
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(array.ptr()),
                            storage.release().ptr()) < 0)
    throw nb::python_error();
  return array;
}
