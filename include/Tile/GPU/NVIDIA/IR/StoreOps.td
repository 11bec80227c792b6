//===- StoreOps.td - The instructions of an epilogue -------*- tablegen -*-===//

def Tile_StoreMatrixOp : NVIDIA_Op<"store_matrix", [Tile_Synchronizes]> {
  let summary = "A warp's write of 8 by 8 matrices of 16 bits to shared memory";
  let description = [{
    `stmatrix`, the counterpart of `tile_nvidia.load_matrix`. Each lane gives one
    32-bit word of each of the `count` matrices (1, 2 or 4). The words lie in
    `rows` equal runs, which start one row of `source` apart. Lane `8m + r` gives
    the start of row `r` of matrix `m`, which is aligned to 16 bytes. With
    `transpose`, that row receives the matrix's column `r`.

    ```mlir
    tile_nvidia.store_matrix %c[%i] to %tile[%row] count(4) rows(2) transpose
        : memref<2x4xf16, #local>, memref<16x16xf16, #shared>
    ```
  }];
  let arguments = (ins Arg<Tile_Buffer, "", [MemRead]>:$source, I32:$sourceOffset,
      Arg<Tile_Buffer, "", [MemWrite]>:$dest, I32:$destOffset, I32Attr:$count,
      DefaultValuedAttr<I32Attr, "1">:$rows, UnitAttr:$transpose);
  let assemblyFormat = [{
    $source `[` $sourceOffset `]` `to` $dest `[` $destOffset `]`
    `count` `(` $count `)` (`rows` `(` $rows^ `)`)? (`transpose` $transpose^)?
    attr-dict `:` type($source) `,` type($dest)
  }];
  let hasVerifier = 1;
}

def Tile_BulkCommitOp : NVIDIA_Op<"bulk_commit", [Tile_Synchronizes]> {
  let summary = "End this thread's current group of bulk stores";
  let assemblyFormat = "attr-dict";
}

def Tile_BulkWaitOp : NVIDIA_Op<"bulk_wait", [Tile_Synchronizes]> {
  let summary = "Wait for the bulk stores that this thread has committed";
  let description = [{
    `cp.async.bulk.wait_group 0`. With `read` it waits only until they have read
    their tiles, which may then be written again. A thread that has committed
    none goes on at once, so others learn of the wait only through a barrier.

    ```mlir
    tile_nvidia.bulk_wait read
    ```
  }];
  let arguments = (ins UnitAttr:$read);
  let assemblyFormat = "(`read` $read^)? attr-dict";
}
