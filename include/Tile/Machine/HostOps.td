//===- HostOps.td - Argument checks and launches -----------*- tablegen -*-===//

include "mlir/IR/SymbolInterfaces.td"

def Tile_ArgumentOp : Machine_Op<"argument", [MemoryEffects<[MemRead]>]> {
  let summary = "Read part of one argument of a packed call";
  let description = [{
    `cells` points to an array of `TileCell`, and a tensor's cell to a
    `TileTensor`; `Tile/Runtime/ABI.h` defines both.

    | Field | Type | Reads |
    |---|---|---|
    | `tag`, `flags` | `i32` | the cell's header |
    | `integer`, `real` | `i64`, `f64` | a scalar's cell |
    | `data` | a memref | the tensor's pointer |
    | `byte_offset` | `i64` | |
    | `device_type`, `device_id`, `rank` | `i32` | |
    | `dtype` | `i32` | `code + (bits << 8) + (lanes << 16)` |
    | `shape` | `i64` | the extent of `dim` |
    | `stride` | `i64` | the stride of `dim`, or the row-major one if the tensor has no strides |

    ```mlir
    %rows = tile_machine.argument %args[1] shape dim(0) : i64
    ```
  }];
  let arguments = (ins Tile_HandleType:$cells, I32Attr:$position,
                       Tile_ArgumentField:$field, OptionalAttr<I32Attr>:$dim);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $cells `[` $position `]` $field (`dim` `(` $dim^ `)`)? attr-dict
    `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_RequireOp : Machine_Op<"require"> {
  let summary = "Return -1 from a host function unless a condition holds";
  let description = [{
    It stands directly in a function that returns `i32`. With a message, it
    first calls `TileFail(message, values...)`, whose format
    `Tile/Runtime/Runtime.h` describes. With none, a callee has set the error.

    ```mlir
    tile_machine.require %same, "X must have rank 2, but has rank %lld"(%rank)
    ```
  }];
  let arguments = (ins I1:$condition, OptionalAttr<StrAttr>:$message,
                       Variadic<I64>:$values);
  let assemblyFormat = [{
    $condition (`,` $message^)? (`` `(` $values^ `)`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Tile_AssumeOp : Machine_Op<"assume"> {
  let summary = "A condition on a call's sizes that a program's kernels rely on";
  let description = [{
    It stands directly in a host function, and depends only on scalar parameters.
    `--tile-build-host-entry` tests it before the first launch. Where it fails, the
    entry calls the program's fallback, or refuses the call with the message if
    there is none.

    ```mlir
    tile_machine.assume %has_whole_rows, "A does not suit a tensor map"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

def Tile_DescribeTensorOp : Machine_Op<"describe_tensor", [Pure,
                                                           SameVariadicOperandSize]> {
  let summary = "What a launch needs to encode a tensor map";
  let description = [{
    A `TileTensorMap`, which `Tile/Runtime/Cuda.h` defines. The tensor starts where
    `storage` does, and has elements of `bytes` each. Sizes, strides and the box
    count those, and list the contiguous dimension last.

    ```mlir
    %map = tile_machine.describe_tensor %A bytes(2) sizes(%m, %k) strides(%k, %one)
        box [128, 64] swizzle(128) : memref<?x?xf16>
    ```
  }];
  let arguments = (ins Tile_Buffer:$storage, I32Attr:$bytes, Variadic<I64>:$sizes,
      Variadic<I64>:$strides, DenseI64ArrayAttr:$box,
      DefaultValuedAttr<I32Attr, "0">:$swizzle);
  let results = (outs Tile_TensorMapType:$result);
  let assemblyFormat = [{
    $storage `bytes` `(` $bytes `)` `sizes` `(` $sizes `)` `strides` `(` $strides `)`
    `box` $box (`swizzle` `(` $swizzle^ `)`)? attr-dict `:` type($storage)
  }];
  let hasVerifier = 1;
}

def Tile_LaunchOp : Machine_Op<"launch", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Run the blocks of a grid on all CPU cores";
  let description = [{
    Calls `callee(arguments..., first, last, scratch)` on ranges of blocks that
    together cover `[0, blocks)`. `first` and `last` are `i64`. `scratch` is a
    `memref<?xi8>` of that many bytes, aligned to 64, that no other running call
    uses; with `scratch(0)` the callee has no such parameter. `cost` estimates
    the instructions in one block, so that a tiny grid wakes no other core. It
    is negated if a block may take far longer, so that Ctrl-C is watched for.

    Returns 0, or -1 if the scratch could not be allocated or the launch was
    interrupted.

    ```mlir
    %status = tile_machine.launch @add_blocks(%A, %B) blocks(%n) scratch(0) cost(900)
        : memref<?xf32>, memref<?xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, I64:$blocks,
                       Variadic<AnyType>:$arguments, I64Attr:$scratch,
                       I64Attr:$cost);
  let results = (outs I32:$status);
  let assemblyFormat = [{
    $callee `(` $arguments `)` `blocks` `(` $blocks `)`
    `scratch` `(` $scratch `)` `cost` `(` $cost `)`
    attr-dict (`:` type($arguments)^)?
  }];
}

def Tile_LaunchGPUOp : Machine_Op<"launch_gpu", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Launch a `gpu.func` through the CUDA driver";
  let description = [{
    Calls `TileCudaLaunch`. Each memref is passed as a bare pointer, and `i1`
    as a byte. Tensor maps come last, and `TileCudaLaunchWithMaps` encodes them.
    With `persistent`, `TileCudaLaunchPersistent` launches only as many blocks as
    run at once, along x. With `cooperative`, `TileCudaLaunchCooperative` refuses a
    grid that cannot run at once. Returns 0, or -1 with the error set.

    ```mlir
    %status = tile_machine.launch_gpu @kernels::@add_kernel(%A) on %context
        grid(%x, %y, %z) threads [128, 1, 1] shared(0) : memref<?xf32>
    ```
  }];
  let arguments = (ins SymbolRefAttr:$kernel, Tile_HandleType:$launchContext,
      I64:$gridX, I64:$gridY, I64:$gridZ, Variadic<AnyType>:$arguments,
      ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<3>]>:$threads,
      I32Attr:$sharedBytes, UnitAttr:$persistent, UnitAttr:$cooperative);
  let results = (outs I32:$status);
  let assemblyFormat = [{
    $kernel `(` $arguments `)` `on` $launchContext
    `grid` `(` $gridX `,` $gridY `,` $gridZ `)` `threads` $threads
    `shared` `(` $sharedBytes `)` (`persistent` $persistent^)?
    (`cooperative` $cooperative^)?
    attr-dict (`:` type($arguments)^)?
  }];
  let extraClassDeclaration = [{
    unsigned getNumTensorMaps();
  }];
  let hasVerifier = 1;
}
