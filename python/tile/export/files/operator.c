// Chooses a variant, lays out its workspace and runs it. Nothing here allocates
// or is shared.

#include "operator.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 256 };

/// Stands in for memory that does not exist yet. No real tensor can overlap it.
#define NOWHERE ((uintptr_t)1 << 62)

/// One variant's arguments.
typedef struct {
  TileValue values[TILE_MAX_PARAMETERS];
  DLTensor tensors[TILE_MAX_PARAMETERS];
  /// The shapes of outputs and workspace, in order.
  int64_t dims[TILE_MAX_DIMS];
  DLDevice device;
  size_t workspace_bytes;
} Call;

static TileStatus refuse(const TileOperator *op, const char *subject,
                         const char *complaint) {
  TileFail("%s: %s %s", op->name, subject, complaint);
  return TILE_INVALID_ARGUMENT;
}

/// Checks what a generated entry takes for granted.
static TileStatus check_pointers(const TileOperator *op, const TileValue *given,
                                 bool has_data) {
  const TileParameter *parameters = op->variants[0].parameters;
  for (int32_t i = 0; i < op->variants[0].count; ++i) {
    TileRole role = parameters[i].role;
    if (role == TILE_WORKSPACE)
      continue;
    const DLTensor *tensor = given++->tensor;
    if (role != TILE_SCALAR && (has_data || role != TILE_OUTPUT) &&
        (!tensor || (tensor->ndim > 0 && !tensor->shape)))
      return refuse(op, parameters[i].name,
                    tensor ? "has a null shape" : "is null");
  }
  return TILE_OK;
}

/// Checks the inputs, and works out the shapes that follow from them.
static bool bind_given(const TileVariant *variant, const TileValue *given,
                       bool has_data, Call *call) {
  call->device = (DLDevice){TILE_DEVICE, 0};
  bool has_device = false;
  for (int32_t i = 0; i < variant->count; ++i) {
    TileRole role = variant->parameters[i].role;
    call->values[i] = role == TILE_WORKSPACE ? (TileValue){0} : *given++;
    if (role == TILE_SCALAR || role == TILE_WORKSPACE ||
        (role == TILE_OUTPUT && !has_data))
      continue;
    DLTensor *tensor = &call->tensors[i];
    *tensor = *call->values[i].tensor;
    if (!has_data) {
      tensor->data = (void *)NOWHERE;
      tensor->device = call->device;
    } else if (tensor->data) {
      tensor->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    }
    tensor->byte_offset = 0;
    // The entry holds every other tensor to the first one's device.
    if (!has_device)
      call->device.device_id = tensor->device.device_id;
    has_device = true;
    call->values[i].tensor = tensor;
  }
  return variant->shapes(call->values, variant->count, call->dims) == 0;
}

/// Places the workspace tensors from `start` on, whatever its alignment, and
/// checks everything.
static bool bind_workspace(const TileOperator *op, const TileVariant *variant,
                           uintptr_t start, Call *call) {
  uintptr_t base = (start + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  size_t used = 0;
  int64_t *dims = call->dims;
  for (int32_t i = 0; i < variant->count; ++i) {
    const TileParameter *parameter = &variant->parameters[i];
    if (parameter->role == TILE_WORKSPACE) {
      call->tensors[i] = (DLTensor){(void *)(base + used),
                                    call->device,
                                    parameter->rank,
                                    parameter->dtype,
                                    dims,
                                    NULL,
                                    0};
      call->values[i] = TileTensorValue(&call->tensors[i]);
      size_t bytes = parameter->dtype.bits / 8;
      for (int32_t dim = 0; dim < parameter->rank; ++dim)
        if (__builtin_mul_overflow(bytes, dims[dim], &bytes) ||
            bytes > NOWHERE - used) {
          refuse(op, parameter->name, "would be larger than any memory");
          return false;
        }
      used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    if (parameter->role == TILE_WORKSPACE || parameter->role == TILE_OUTPUT)
      dims += parameter->rank;
  }
  call->workspace_bytes = used == 0 ? 0 : used + ALIGNMENT;
  return variant->check(call->values, variant->count) == 0;
}

static bool accepts(const TileOperator *op, const TileVariant *variant,
                    const TileValue *given, bool has_data, Call *call) {
  if (variant->suits_cpu && !variant->suits_cpu()) {
    refuse(op, "this CPU", "lacks the instructions that it was exported for");
    return false;
  }
  if (!bind_given(variant, given, has_data, call))
    return false;
  if (variant->rule && !variant->rule(given)) {
    refuse(op, "the arguments do not satisfy", variant->rule_text);
    return false;
  }
  return !has_data || bind_workspace(op, variant, NOWHERE, call);
}

/// Binds and returns the nearest variant that accepts the arguments, or the
/// first of equals. With none, it returns -1 and the error has a line for each
/// different reason.
static int32_t choose(const TileOperator *op, const TileValue *given,
                      bool has_data, Call *call) {
  if (check_pointers(op, given, has_data) != TILE_OK)
    return -1;
  char reasons[TileShortErrorBytes];
  reasons[0] = '\0';
  int32_t best = -1;
  double nearest = INFINITY;
  for (int32_t i = 0; i < op->count; ++i) {
    const TileVariant *variant = &op->variants[i];
    if (!accepts(op, variant, given, has_data, call)) {
      if (!strstr(reasons, TileLastError())) {
        TileFail("%s%s%s", reasons, reasons[0] ? "\n" : "", TileLastError());
        snprintf(reasons, sizeof reasons, "%s", TileLastError());
      }
    } else if (!variant->distance) {
      return i;
    } else if (variant->distance(given) < nearest) {
      nearest = variant->distance(given);
      best = i;
    }
  }
  if (best < 0)
    return TileFail("%s", reasons);
  accepts(op, &op->variants[best], given, has_data, call);
  return best;
}

double TileDistance(int64_t size, int64_t tuned) {
  return fabs(log2((double)TileMax(size, 1) / (double)TileMax(tuned, 1)));
}

TileStatus TileInferShapes(const TileOperator *op, const TileValue *given,
                           int64_t *const *shapes) {
  Call call;
  int32_t chosen = choose(op, given, false, &call);
  if (chosen < 0)
    return TILE_INVALID_ARGUMENT;
  const int64_t *dims = call.dims;
  for (int32_t i = 0; i < op->variants[chosen].count; ++i) {
    const TileParameter *parameter = &op->variants[chosen].parameters[i];
    int64_t *shape = parameter->role == TILE_OUTPUT ? *shapes++ : NULL;
    if (shape)
      memcpy(shape, dims, parameter->rank * sizeof *dims);
    if (parameter->role == TILE_OUTPUT || parameter->role == TILE_WORKSPACE)
      dims += parameter->rank;
  }
  return TILE_OK;
}

static bool takes_dtypes(const TileOperator *op, const TileVariant *variant,
                         const DLDataType *inputs) {
  for (int32_t i = 0; i < variant->count; ++i) {
    const TileParameter *parameter = &variant->parameters[i];
    if (parameter->role != TILE_INPUT && parameter->role != TILE_INOUT)
      continue;
    uint32_t actual, expected;
    memcpy(&actual, inputs++, sizeof actual);
    memcpy(&expected, &parameter->dtype, sizeof expected);
    if (actual != expected) {
      TileFail("%s: %s must have dtype {dtype}%s, but has {dtype}", op->name,
               parameter->name, (long long)expected,
               op->count > 1 ? " or that of another variant" : "",
               (long long)actual);
      return false;
    }
  }
  return true;
}

TileStatus TileInferDtypes(const TileOperator *op, const DLDataType *inputs,
                           DLDataType *const *outputs) {
  for (const TileVariant *variant = op->variants;
       variant < op->variants + op->count; ++variant) {
    if (!takes_dtypes(op, variant, inputs))
      continue;
    for (int32_t i = 0; i < variant->count; ++i) {
      DLDataType *output =
          variant->parameters[i].role == TILE_OUTPUT ? *outputs++ : NULL;
      if (output)
        *output = variant->parameters[i].dtype;
    }
    return TILE_OK;
  }
  return TILE_INVALID_ARGUMENT;
}

static int64_t *save(int64_t *state, const void *source, size_t bytes) {
  if (source)
    memcpy(state, source, bytes);
  return state + bytes / sizeof *state;
}

static int64_t *restore(int64_t *state, void *destination, size_t bytes) {
  memcpy(destination, state, bytes);
  return state + bytes / sizeof *state;
}

TileStatus TilePlan(const TileOperator *op, const TileValue *given,
                    size_t *workspace_bytes, int32_t *variant, int64_t *state) {
  if (!state || !workspace_bytes)
    return refuse(op, state ? "the workspace size" : "the executor", "is null");
  state[0] = 0;
  Call call;
  if ((*variant = choose(op, given, true, &call)) < 0)
    return TILE_INVALID_ARGUMENT;
  *workspace_bytes = call.workspace_bytes;

  *state++ = op->id;
  for (int32_t i = 0; i < op->variants[*variant].count; ++i) {
    TileRole role = op->variants[*variant].parameters[i].role;
    const DLTensor *tensor = &call.tensors[i];
    if (role == TILE_SCALAR) {
      state = save(state, &call.values[i], sizeof(TileValue));
    } else if (role != TILE_WORKSPACE) {
      size_t bytes =
          op->variants[*variant].parameters[i].rank * sizeof(int64_t);
      state = save(state, tensor, sizeof *tensor);
      state = save(state, tensor->shape, bytes);
      state = save(state, tensor->strides, bytes);
    }
  }
  return TILE_OK;
}

TileStatus TileExecute(const TileOperator *op, int32_t chosen, int64_t *state,
                       void *workspace, size_t workspace_bytes, void *stream) {
  if (*state++ != op->id || chosen < 0 || chosen >= op->count)
    return refuse(op, "the executor",
                  "does not come from this operator's GetWorkspaceSize");
  const TileVariant *variant = &op->variants[chosen];
  TileValue given[TILE_MAX_PARAMETERS];
  DLTensor tensors[TILE_MAX_PARAMETERS];
  for (int32_t i = 0, next = 0; i < variant->count; ++i) {
    const TileParameter *parameter = &variant->parameters[i];
    if (parameter->role == TILE_SCALAR) {
      state = restore(state, &given[next++], sizeof(TileValue));
    } else if (parameter->role != TILE_WORKSPACE) {
      DLTensor *tensor = &tensors[i];
      tensor->shape = state = restore(state, tensor, sizeof *tensor);
      tensor->strides = tensor->strides ? state + parameter->rank : NULL;
      state += 2 * parameter->rank;
      given[next++] = TileTensorValue(tensor);
    }
  }

  Call call;
  if (!bind_given(variant, given, true, &call) ||
      !bind_workspace(op, variant, NOWHERE, &call))
    return TILE_INVALID_ARGUMENT;
  if (call.workspace_bytes > (workspace ? workspace_bytes : 0)) {
    TileFail("%s: the workspace must have %lld bytes, but has %lld", op->name,
             (long long)call.workspace_bytes,
             (long long)(workspace ? workspace_bytes : 0));
    return TILE_WORKSPACE_TOO_SMALL;
  }
  if (call.workspace_bytes != 0 &&
      !bind_workspace(op, variant, (uintptr_t)workspace, &call))
    return TILE_INVALID_ARGUMENT;
  TileCudaContext context = {variant->program, call.device.device_id, stream};
  return TileRun(variant->run, context, call.values, variant->count)
             ? TILE_RUN_FAILED
             : TILE_OK;
}
