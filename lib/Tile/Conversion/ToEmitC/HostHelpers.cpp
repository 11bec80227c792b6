//===- HostHelpers.cpp - Helpers that read arguments and launch grids -----===//
//
// The declarations here repeat those of Tile/Runtime, so that emitted source
// needs no header of ours.
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"
#include "Tile/Runtime/ABI.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static std::string defineTensor(Prelude &p) {
  return p.define("TileTensor", [] {
    return R"(typedef struct {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t dtype_code, dtype_bits;
  uint16_t dtype_lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} $N;)";
  });
}

static std::string defineCell(Prelude &p) {
  std::string tensor = defineTensor(p);
  return p.define("TileCell", [&] {
    return fill(R"(typedef struct {
  int32_t tag;
  uint32_t flags;
  union {
    int64_t integer;
    double real;
    $0 *tensor;
  };
} $N;)",
                tensor);
  });
}

static std::string defineTensorOfCell(Prelude &p) {
  std::string type = "const " + defineTensor(p) + " *";
  return p.defineFunction(
      "argument_tensor", type, "const " + defineCell(p) + " *cells, int i",
      [&] {
        return fill(R"(// TVM-FFI's own tensors start with an object header.
return ($0)((const char *)cells[i].tensor + (cells[i].tag == $1 ? $2 : 0));)",
                    {type, std::to_string(TileTagTensorObject),
                     std::to_string(TileObjectHeaderBytes)});
      });
}

/// The result type and statements of the helper for `field`, in which `$0`
/// stands for the cell's tensor.
static std::pair<StringRef, std::string> spellField(ArgumentField field) {
  std::string name = stringifyArgumentField(field).str();
  switch (field) {
  case ArgumentField::Tag:
  case ArgumentField::Flags:
    return {"int32_t", "return cells[i]." + name + ";"};
  case ArgumentField::Integer:
    return {"int64_t", "return cells[i].integer;"};
  case ArgumentField::Real:
    return {"double", "return cells[i].real;"};
  case ArgumentField::Data:
    return {"void *", "return cells[i].tag ? $0->data : 0;"};
  case ArgumentField::ByteOffset:
    return {"int64_t", "return $0->byte_offset;"};
  case ArgumentField::DeviceType:
  case ArgumentField::DeviceId:
  case ArgumentField::Rank:
    return {"int32_t", "return $0->" + name + ";"};
  case ArgumentField::Dtype:
    return {"int32_t", R"(uint32_t lanes = $0->dtype_lanes;
return $0->dtype_code | $0->dtype_bits << 8 | lanes << 16;)"};
  case ArgumentField::Shape:
    return {"int64_t", "return $0->shape[dim];"};
  case ArgumentField::Stride:
    return {"int64_t", R"(if ($0->strides)
  return $0->strides[dim];
uint64_t stride = 1;
while (++dim < $0->rank)
  stride *= $0->shape[dim];
return stride;)"};
  }
  llvm_unreachable("unknown field");
}

std::string helper::argument(Prelude &p, ArgumentField field) {
  bool hasDim = field == ArgumentField::Shape || field == ArgumentField::Stride;
  std::pair<StringRef, std::string> spelled = spellField(field);
  return p.defineFunction(
      "argument_" + stringifyArgumentField(field), spelled.first,
      "const " + defineCell(p) + " *cells, int i" + (hasDim ? ", int dim" : ""),
      [&] {
        if (!StringRef(spelled.second).contains("$0"))
          return spelled.second;
        return fill(spelled.second, {defineTensorOfCell(p) + "(cells, i)"});
      });
}

std::string helper::fail(Prelude &p) {
  return p.define("TileFail",
                  [] { return "int32_t $N(const char *format, ...);"; });
}

/// With Tile's runtime nothing calls it.
static std::string swapFloatMode(Prelude &p) {
  return p.defineFunction(
      "tile_swap_float_mode", "__attribute__((unused)) uint64_t",
      "const uint64_t *next", [] {
        return R"(// Returns this thread's rounding and flush-to-zero mode, and sets it to any `next`.
uint64_t mode = 0;
#if defined(__x86_64__)
mode = __builtin_ia32_stmxcsr();
__builtin_ia32_ldmxcsr((uint32_t)(next ? *next : mode));
#elif defined(__aarch64__)
__asm__ volatile("mrs %0, fpcr" : "=r"(mode));
__asm__ volatile("msr fpcr, %0" : : "r"(next ? *next : mode));
#else
(void)next;
#endif
return mode;)";
      });
}

std::string helper::launch(Prelude &p) {
  std::string task = p.define("TileTask", [] {
    return "typedef void (*$N)(void *arguments, int64_t first, int64_t last, "
           "void *scratch);";
  });
  std::string parameters = task + " task, void *arguments, int64_t blocks, "
                                  "int64_t scratch_bytes, int64_t block_cost";
  return p.defineFunction("tile_launch", "int32_t", parameters, [&] {
    return fill(R"(#ifdef TILE_RUNTIME
int32_t TileLaunch($0, void *, int64_t, int64_t, int64_t);
return TileLaunch(task, arguments, blocks, scratch_bytes, block_cost);
#else
// Uses all cores if built with -fopenmp, and fails if none has memory for its scratch.
int64_t chunk = 1 + 100000 / (__builtin_llabs(block_cost) + 1) + blocks / 1024, next = 0;
uint64_t callers_mode = $1(0);
#ifdef _OPENMP
#pragma omp parallel if (blocks > chunk)
#endif
{
  uint64_t own_mode = $1(&callers_mode);
  char *memory = __builtin_malloc(scratch_bytes + 64);
  for (int64_t first;
       memory && (first = __atomic_fetch_add(&next, chunk, __ATOMIC_RELAXED)) < blocks;)
    task(arguments, first, blocks - first < chunk ? blocks : first + chunk,
         memory + (64 - (uintptr_t)memory % 64));
  __builtin_free(memory);
  $1(&own_mode);
}
return next < blocks ? -1 : 0;
#endif)",
                {task, swapFloatMode(p)});
  });
}

std::string helper::launchGPU(Prelude &p) {
  return p.define("TileCudaLaunch", [] {
    return R"(int32_t $N(void *context, const char *kernel, int64_t grid_x, int64_t grid_y,
                       int64_t grid_z, int32_t threads_x, int32_t threads_y, int32_t threads_z,
                       int32_t shared_bytes, void **arguments);)";
  });
}

/// Declares a launch that takes tensor maps. `counted` is what its grid counts.
static std::string declareLaunch(Prelude &p, StringRef name,
                                 StringRef counted) {
  return p.define(name, [&] {
    std::string indent(StringRef("int32_t (").size() + name.size(), ' ');
    return llvm::formatv(
               R"(int32_t $N(void *context, const char *kernel, int64_t {0}_x, int64_t {0}_y,
{1}int64_t {0}_z, int32_t threads_x, int32_t threads_y,
{1}int32_t threads_z, int32_t shared_bytes, void **arguments,
{1}int32_t first_map, int32_t maps);)",
               counted, indent)
        .str();
  });
}

std::string helper::launchGPUWithMaps(Prelude &p) {
  return declareLaunch(p, "TileCudaLaunchWithMaps", "grid");
}

std::string helper::launchGPUCooperative(Prelude &p) {
  return declareLaunch(p, "TileCudaLaunchCooperative", "grid");
}

std::string helper::launchGPUPersistent(Prelude &p) {
  return declareLaunch(p, "TileCudaLaunchPersistent", "tiles");
}

std::string helper::tensorDescription(Prelude &p) {
  return p.define("tensor_map", [] {
    return R"(typedef struct {
  const void *data;
  int32_t element_bytes, swizzle_bytes, rank;
  const int64_t *sizes, *strides, *box;
} $N;)";
  });
}
