//===- DLPack.cpp - Tensors from torch and other libraries ----------------===//
//
// A producer is asked in the fastest way that it supports: through its table of
// C functions, or else through `__dlpack__`, versioned or not.
//
//===----------------------------------------------------------------------===//

#include "DLPack.h"
#include "Errors.h"
#include "TorchTensors.h"

#include <algorithm>

namespace nb = nanobind;
using namespace nb::literals;
using namespace tile::python;

namespace {

/// DLPack's DLManagedTensorVersioned.
struct VersionedTensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  TileTensor tensor;
};

/// DLPack's DLPackExchangeAPI, as far as we call it.
struct ExchangeAPI {
  uint32_t major, minor;
  void *previous, *allocate, *exportOwned, *importOwned;
  int (*describe)(void *object, TileTensor *tensor);
};

/// What a type of tensor offers.
struct Producer {
  nb::object type;
  decltype(ExchangeAPI::describe) describe = nullptr;
  bool isTorch = false;
};

} // namespace

constexpr uint64_t readOnlyFlag = 1, copiedFlag = 2;
/// Host memory that CUDA has pinned.
constexpr int32_t pinnedDevice = 3;

template <typename T>
static T *openCapsule(nb::handle capsule, const char *name) {
  if (!PyCapsule_IsValid(capsule.ptr(), name))
    return nullptr;
  return static_cast<T *>(PyCapsule_GetPointer(capsule.ptr(), name));
}

/// Looks at a type only when it is not the one that was seen last.
static Producer findProducer(nb::handle type) {
  // Never destroyed, because Python may have ended by then.
  static Producer &last = *new Producer;
  if (!type.is(last.type)) {
    auto *table = openCapsule<ExchangeAPI>(
        nb::getattr(type, "__dlpack_c_exchange_api__", nb::none()),
        "dlpack_exchange_api");
    last = {nb::borrow(type),
            table && table->major == 1 ? table->describe : nullptr,
            nb::hasattr(type, "__torch_function__") &&
                nb::hasattr(type, "is_neg")};
  }
  return last;
}

static bool isOnCuda(nb::handle object) {
  nb::object ask = nb::getattr(object, "__dlpack_device__", nb::none());
  int32_t type = ask.is_none() ? 0 : nb::cast<int32_t>(nb::int_(ask()[0]));
  return type == TileDeviceCUDA || type == TileDeviceCUDAManaged;
}

static nb::object exportCapsule(nb::object object,
                                std::optional<dlpack::Stream> stream) {
  // Older versions of torch export no tensor that autograd follows.
  if (nb::getattr(object, "requires_grad", nb::none()).is(nb::bool_(true)))
    object = object.attr("detach")();
  nb::object method = object.attr("__dlpack__");
  nb::dict options;
  if (stream && isOnCuda(object))
    options["stream"] = *stream;
  options["max_version"] = nb::make_tuple(1, 0);
  // A producer may not know a keyword, and need not accept `unordered`.
  for (const char *keyword : {"max_version", "stream"}) {
    if (!options.contains(keyword))
      break;
    try {
      return method(**options);
    } catch (nb::python_error &error) {
      bool isOptional =
          options.contains("stream") && stream == dlpack::unordered;
      if (!error.matches(isOptional ? PyExc_Exception : PyExc_TypeError))
        throw;
    }
    nb::del(options[keyword]);
  }
  return method();
}

/// The capsule is left unconsumed, so dropping it releases the tensor.
static dlpack::Borrowed
describeThroughCapsule(nb::handle object, TileTensor &tensor,
                       std::optional<dlpack::Stream> stream) {
  nb::object capsule = exportCapsule(nb::borrow(object), stream);
  if (auto *plain = openCapsule<TileTensor>(capsule, "dltensor")) {
    tensor = *plain;
    return {0, capsule};
  }
  auto *versioned = openCapsule<VersionedTensor>(capsule, "dltensor_versioned");
  if (!versioned || versioned->major != 1)
    throw Unusable("exports something other than a DLPack 1 tensor");
  tensor = versioned->tensor;
  // What is written to a copy would be lost.
  bool readOnly = versioned->flags & (readOnlyFlag | copiedFlag);
  return {readOnly ? uint32_t{TileFlagReadOnly} : 0, capsule};
}

static int64_t *copyExtents(const int64_t *extents, int32_t rank,
                            std::pmr::memory_resource &arena) {
  if (!extents)
    return nullptr;
  int64_t *copy =
      std::pmr::polymorphic_allocator<int64_t>(&arena).allocate(rank);
  std::copy_n(extents, rank, copy);
  return copy;
}

std::optional<dlpack::Borrowed>
dlpack::describe(nb::handle object, TileTensor &tensor,
                 std::pmr::memory_resource &arena, Consumer consumer) {
  Borrowed borrowed;
  Producer producer = findProducer(object.type());
  bool isTorch = producer.isTorch;
  // The table orders nothing, so it serves only in the producer's own stream.
  bool changesStream =
      consumer.stream && consumer.isTorch.value_or(isTorch) != isTorch;
  try {
    if (!producer.describe || changesStream) {
      if (!nb::hasattr(object, "__dlpack__"))
        return std::nullopt;
      borrowed = describeThroughCapsule(object, tensor, consumer.stream);
    } else if (producer.describe(object.ptr(), &tensor) != 0) {
      throw nb::python_error();
    }
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    std::string why = nb::str(error.value()).c_str();
    throw Unusable("cannot be shared through DLPack: " +
                   why.substr(0, why.find('\n')));
  }

  // Another thread may reshape the object while the kernel runs.
  tensor.shape = copyExtents(tensor.shape, tensor.rank, arena);
  tensor.strides = copyExtents(tensor.strides, tensor.rank, arena);
  tensor.data = static_cast<char *>(tensor.data) + tensor.byteOffset;
  tensor.byteOffset = 0;
  if (tensor.deviceType == pinnedDevice)
    tensor.deviceType = TileDeviceCPU;
  if (tensor.deviceType == TileDeviceCUDAManaged)
    tensor.deviceType = TileDeviceCUDA;
  if (tensor.deviceType == TileDeviceCPU)
    tensor.deviceId = 0;
  borrowed.isTorch = isTorch;
  if (isTorch)
    torch::checkMemory(object, tensor);
  return borrowed;
}
