//===- ScheduleOps.td - Blocks that do many tiles ----------*- tablegen -*-===//

def Tile_ResidentBlockOp : Machine_Op<"resident_block", [Pure, Tile_InKernel]> {
  let summary = "This block's number, and the count of blocks that were launched";
  let description = [{
    A kernel that holds this op is *persistent*. It is launched with only as many
    blocks as the GPU can run at once, or as its grid has if that is fewer, and it
    does not use its own coordinates. Its grid may have at most 2^30 points. If the
    kernel has clusters, both results count those.

    ```mlir
    %block, %blocks = tile_machine.resident_block
    scf.for %tile = %block to %tiles step %blocks : i32 {
    }
    ```
  }];
  let results = (outs I32:$number, I32:$count);
  let assemblyFormat = "attr-dict";
  let extraClassDeclaration = [{
    static constexpr int64_t maxTiles = int64_t(1) << 30;
  }];
  let hasVerifier = 1;
}

def Tile_LocateTileOp : Machine_Op<"locate_tile", [Pure, Tile_InKernel]> {
  let summary = "One coordinate of the point of a grid that has a given number";
  let description = [{
    `number` is below the product of the extents, so the coordinate is below its
    own extent, whose type it has. The first dimension counts fastest. With a
    `panel`, the first two are ordered as by `tile.panel` on a kernel.

    ```mlir
    %by = tile_machine.locate_tile %tile in(%columns, %rows : i32, i32) dim(1) panel(8) : i32
    ```
  }];
  let arguments = (ins I32:$number, Variadic<Tile_Integer>:$extents, I32Attr:$dim,
                       DefaultValuedAttr<SI32Attr, "0">:$panel);
  let results = (outs Tile_Integer:$result);
  let assemblyFormat = [{
    $number `in` `` `(` $extents `:` type($extents) `)` `dim` `(` $dim `)`
    (`panel` `(` $panel^ `)`)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}
