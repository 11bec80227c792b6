// Operators as tables, and the calls that are the same for all of them.
//
// `given` holds an operator's parameters in order, without its workspace.

#ifndef TILE_OPERATOR_H
#define TILE_OPERATOR_H

#include "support.h"

typedef enum {
  TILE_SCALAR,
  TILE_INPUT,
  /// An input that is also written.
  TILE_INOUT,
  TILE_OUTPUT,
  TILE_WORKSPACE
} TileRole;

typedef struct {
  const char *name;
  TileRole role;
  DLDataType dtype;
  int32_t rank;
} TileParameter;

typedef struct {
  const TileParameter *parameters;
  int32_t count;
  TileRunEntry *run;
  TileCheckEntry *check;
  TileShapesEntry *shapes;
  TileCudaProgram *program;
  /// Null where it has no such condition. The last two read checked inputs.
  bool (*suits_cpu)(void);
  bool (*rule)(const TileValue *given);
  double (*distance)(const TileValue *given);
  const char *rule_text;
} TileVariant;

typedef struct {
  const char *name;
  /// Marks this operator's executors.
  int64_t id;
  const TileVariant *variants;
  int32_t count;
} TileOperator;

/// Ends with null.
extern const TileOperator *const TileOperators[];

/// Writes the shape of each output to the next of `shapes`. Reads neither the
/// outputs in `given`, nor the inputs' data and device.
TileStatus TileInferShapes(const TileOperator *op, const TileValue *given,
                           int64_t *const *shapes);

/// Likewise, from the dtypes of the input tensors alone.
TileStatus TileInferDtypes(const TileOperator *op, const DLDataType *inputs,
                           DLDataType *const *outputs);

/// Chooses a variant and copies `given` to `state`, which has one word, two for
/// each scalar, and for each tensor six and two for each dimension.
TileStatus TilePlan(const TileOperator *op, const TileValue *given,
                    size_t *workspace_bytes, int32_t *variant, int64_t *state);

TileStatus TileExecute(const TileOperator *op, int32_t variant, int64_t *state,
                       void *workspace, size_t workspace_bytes, void *stream);

/// How many doublings lie between a size and the one that was tuned for.
double TileDistance(int64_t size, int64_t tuned);

#endif
