//===- TensorMapOps.td - Tensors for the copy engine -------*- tablegen -*-===//

include "mlir/Interfaces/ViewLikeInterface.td"

def Tile_TensorMapOp : Op<NVIDIA_Dialect, "tensor_map", [
    Pure, ViewLikeOpInterface]> {
  let summary = "How the copy engine reaches boxes of a tensor";
  let description = [{
    The map has the dimensions of `tensor`, which may be a view, and `box` gives
    the extent in each of one instruction's box. Both list the contiguous dimension
    last, whereas an instruction's coordinates list it first. With `swizzle(n)`, a
    box lies in shared memory with the swizzle of `n` bytes, which is 32, 64 or 128.
    Elements outside the tensor read as zero. Writes to them are dropped only 16
    bytes at a time, so the rows of a tensor that is written through a map must be a
    multiple of 16 bytes long.

    ```mlir
    %map = tile_nvidia.tensor_map %A box [128, 64] swizzle(128) : memref<?x?xf16>
    ```

    It may stand anywhere in a kernel, but the host must be able to compute the
    tensor's sizes. `--tile-gpu-outline-kernels` makes equal maps one parameter. A
    map is a view of its tensor, so an op that declares an effect on the map has that
    effect on the tensor.
  }];
  let arguments = (ins Tile_Buffer:$tensor, DenseI64ArrayAttr:$box,
                       DefaultValuedAttr<I32Attr, "0">:$swizzle);
  let results = (outs Tile_TensorMapType:$result);
  let assemblyFormat = [{
    $tensor `box` $box (`swizzle` `(` $swizzle^ `)`)? attr-dict `:` type($tensor)
  }];
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getTensor(); }
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchTensorMapOp : NVIDIA_Op<"prefetch_tensor_map", [
    Tile_ActsOutsideMemory]> {
  let summary = "Bring a tensor map into the copy engine's cache";
  let description = [{
    ```mlir
    tile_nvidia.prefetch_tensor_map %map
    ```
  }];
  let arguments = (ins Tile_TensorMapType:$map);
  let assemblyFormat = "$map attr-dict";
}
