//===- RunTimeBufferOps.td - Buffers settled at run time ---*- tablegen -*-===//

def Tile_TensorAtOp : Tile_Op<"tensor_at", [Pure, AttrSizedOperandSegments]> {
  let summary = "The global tensor that starts at an address";
  let description = [{
    Takes one value for each `?` in the shape, then one for each `?` in a
    strided layout. The tensor follows the bounds rule, but nothing checks the
    address: it must be aligned to an element, and lead to memory of that size
    on the kernel's device.

    The tensor may overlap any other, except one that the same operation on
    tiles or the same `tile.parallel` uses at other indices.

    ```mlir
    %address = tile.load %Table[%k] : memref<3xi64>
    %X = tile.tensor_at %address sizes(%n) : memref<?x64xf16>
    ```
  }];
  let arguments = (ins I64:$address, Variadic<Tile_Integer>:$sizes,
                       Variadic<Tile_Integer>:$strides);
  let results = (outs Tile_Buffer:$result);
  let assemblyFormat = [{
    $address (`sizes` `(` custom<Integers>($sizes, type($sizes))^ `)`)?
    (`strides` `(` custom<Integers>($strides, type($strides))^ `)`)?
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_AllocDynamicOp : Tile_Op<"alloc_dynamic", [Tile_InKernel]> {
  let summary = "Allocate an uninitialised shared tile of run-time shape";
  let description = [{
    Takes one value for each `?`. Each must have a small bound, or follow from
    the program's parameters; the host entry then refuses a call whose tile does
    not fit. The tile cannot have a view.

    ```mlir
    %table = tile.alloc_dynamic sizes(%n) : memref<?xf32, #tile.scope<shared>>
    ```
  }];
  let arguments = (ins Variadic<Tile_Integer>:$sizes);
  let results = (outs Res<Tile_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    `sizes` `(` custom<Integers>($sizes, type($sizes)) `)`
    attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}
