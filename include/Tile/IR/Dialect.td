//===- Dialect.td - The tile dialect -----------------------*- tablegen -*-===//

#ifndef TILE_IR_DIALECT_TD
#define TILE_IR_DIALECT_TD

include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "Kernels written as operations on tiles";
  let description = [{
    A *program* is a `func.func` that launches kernels. Its arguments are
    tensors (`memref`) and scalars; scalar maths and control flow are upstream
    `arith`, `math` and `scf`.

    ```mlir
    func.func @add(%A: memref<64xf16>, %B: memref<64xf16>) -> memref<64xf16> {
      %C = tile.empty : memref<64xf16>
      tile.kernel (%bx) in (1) threads(64) {
        tile.parallel (%i) in (64) {
          %a = tile.load %A[%i] : memref<64xf16>
          %b = tile.load %B[%i] : memref<64xf16>
          %sum = arith.addf %a, %b : f16
          tile.store %sum, %C[%i] : memref<64xf16>
        }
      }
      return %C : memref<64xf16>
    }
    ```

    Values are signless, as `arith` requires. Buffers are not: a
    `memref<8xui8>` holds unsigned elements, and `i1` takes a byte. Indices
    and extents are signed and `i32` unless the syntax says otherwise, as in
    `%A[%i, %j : i64]`.

    `i4`, `ui4` and `f4E2M1FN` have 4 bits. A tensor of them has two in each byte
    along its last dimension, the first in the low bits, and a view shows a tile
    the same way. So that dimension is contiguous, and its size and the other
    strides are even. The caller passes the bytes. Such elements can be loaded,
    stored, copied, converted and multiplied by `tile.gemm`, but not accumulated
    in or updated atomically. `tile.saturate` rounds to `f4E2M1FN`, and a float
    becomes `i4` through `i32`.

    Integer arithmetic never traps: division by zero and a negative shift give
    an unspecified value, and a shift by the width or more moves every bit out.

    Any other `tile.*` attribute than these, or one in another place, is an error.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tile.program` | function | A program, even if it launches nothing |
    | `tile.fast_math` | function | Approximate maths is allowed |
    | `tile.source` | module | CUDA source that defines the functions of `tile.call_extern` |
    | `tile.exported` | function | A program that gets entries to check a call and to give its outputs' shapes, without running |
    | `tile.name` | argument | The author's name, where the location has none |
    | `tile.unsigned` | argument | An unsigned scalar |
    | `tile.packed` | argument | Bytes that each hold two 4-bit elements, for which any dtype of 8 bits will do |
    | `tile.result` | argument | An output that the caller allocates: its position among the results |
    | `tile.unroll` | `scf.for` | A hint to unroll the loop, by its value if it has one. No result depends on it. On a GPU, lowering adds it to the loops that index registers. |
    | `tile.any_threads` | `tile.kernel` | The author chose no number of threads, so a result that depends on it is refused |
    | `tile.cooperative` | `tile.kernel` | Its blocks wait for each other, so a GPU must run them all at once or refuse the launch |
    | `tile.once` | `tile.atomic` | Version 1's spelling of `by(block)` |
    | `tile.if_uniform` | `tile.atomic` | Version 1's spelling of `by(thread_or_block)`, as `"once"`, and of `by(distinct_threads)`, as `"refused"` |
    | `tile.panel` | `tile.kernel` | A hint to run a GPU's blocks in panels of this many rows of the grid, or columns if negative |

    Lowering adds these:

    | Attribute | On | Meaning |
    |---|---|---|
    | `tile.target` | module | The `#tile.target` being compiled for |
    | `tile.host` | function | Host code; every other function belongs to the kernel source |
    | `tile.packed_entry`, `tile.shapes_entry` | function | The names of a program's packed entry, and of the one that gives its outputs' shapes |
    | `tile.fallback` | function | The name of its twin, for the calls that its own kernels do not suit |
    | `tile.wrapper` | function | The name of the function that [calls it from MLIR](../embedding.md) |
    | `tile.helper` | function | A small function that is always inlined |
    | `tile.extra_warps` | `tile.kernel` | How many warps are launched after its `threads`, for [a producer](../hopper.md#producers-and-consumers) |
    | `tile.cluster_size` | `tile.kernel`, function | How many blocks run each point of a kernel's grid, as a cluster |
    | `tile.min_blocks` | `tile.kernel`, function | How many of a kernel's blocks must fit a multiprocessor, if more than one |
    | `tile.workspace` | argument | A tensor that the caller allocates and discards |
    | `tile.size` | argument | A dynamic size or stride, which the packed entry solves |
    | `tile.written` | argument | A tensor that may be written |
    | `tile.in_place` | argument | The positions of the tensors that a caller may pass this same tensor for |
    | `tile.noalias` | argument | A buffer whose elements, once one thread touches them, no other pointer or thread writes |
    | `tile.align` | argument | The alignment in bytes that the kernels rely on |
  }];

  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits> {
  // lib/Tile/IR/Bytecode.cpp stores attributes by name.
  let useCustomPropertiesEncoding = 1;
}

#endif // TILE_IR_DIALECT_TD
