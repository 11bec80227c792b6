module {
  func.func private @twice(%arg0: f32) -> f32 {
    %0 = arith.addf %arg0, %arg0 : f32
    return %0 : f32
  }
  func.func @buffers(%arg0: memref<?x8xf32, strided<[?, 1]>> {tile.name = "X"}, %arg1: memref<?xi32>, %arg2: memref<?xui8> {tile.result = 0 : i32}, %arg3: i8 {tile.unsigned}, %arg4: f32) attributes {tile.exported, tile.program} {
    %c0_i32 = arith.constant 0 : i32
    %c4_i32 = arith.constant 4 : i32
    %0 = tile.symbol "n" : i32
    %1 = tile.symbol "pitch" : i64
    %2 = arith.muli %0, %c4_i32 : i32
    tile.bind %arg0 sizes(%0) strides(%1 : i64) : memref<?x8xf32, strided<[?, 1]>>
    tile.bind %arg1 sizes(%0) : memref<?xi32>
    tile.bind %arg2 sizes(%2) : memref<?xui8>
    %3 = arith.cmpi sgt, %0, %c0_i32 : i32
    tile.assert %3, "there are no rows"
    %4 = tile.empty sizes(%0) : memref<?x8xf32>
    %5 = tile.view %arg1 sizes(%2) : memref<?xi32> to memref<?xui8>
    tile.kernel (%arg5) in (%0) threads(32) {
      tile.parallel (%arg6 : i64) in (8) {
        %8 = tile.load %arg0[%arg5, %arg6 : i64] in_bounds : memref<?x8xf32, strided<[?, 1]>>
        %9 = func.call @twice(%8) : (f32) -> f32
        %10 = arith.mulf %9, %arg4 : f32
        tile.store %10, %4[%arg5, %arg6 : i64] in_bounds : memref<?x8xf32>
      }
      tile.grid_barrier
      %c1_i32 = arith.constant 1 : i32
      %7 = arith.addi %arg5, %c1_i32 : i32
      tile.parallel (%arg6) in (8) {
        %8 = tile.load %4[%7, %arg6] : memref<?x8xf32>
        tile.store %8, %arg0[%arg5, %arg6] : memref<?x8xf32, strided<[?, 1]>>
      }
    }
    tile.kernel (%arg5) in (1) threads(64) {
      %7 = tile.slice %5[%c0_i32] dims [0] sizes(%2) : memref<?xui8> to !tile.slice<?xui8>
      %8 = tile.slice %arg2[%c0_i32] dims [0] sizes(%2) : memref<?xui8> to !tile.slice<?xui8>
      tile.copy %7 to %8 : !tile.slice<?xui8> to !tile.slice<?xui8>
    }
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg1, %c0 : memref<?xi32>
    %6 = arith.index_cast %dim : index to i32
    tile.kernel (%arg5) in (1) threads(32) {
      tile.parallel (%arg6) in (%6) {
        %7 = arith.index_cast %arg6 : i32 to index
        %8 = tile.load %arg1[%7 : index] : memref<?xi32>
        %9 = arith.extui %arg3 : i8 to i32
        %10 = tile.mod %8, %9 : i32
        tile.store %10, %arg1[%7 : index] : memref<?xi32>
      }
    } {tile.any_threads}
    return
  }
}
