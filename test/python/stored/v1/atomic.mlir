#fragment = #tile.scope<fragment>
module {
  func.func @atomic(%arg0: memref<32xf32>, %arg1: memref<32xi32>, %arg2: memref<5x32xf32>, %arg3: memref<5x32xi32>, %arg4: memref<4xi32>) {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c2_i32 = arith.constant 2 : i32
    %c3_i32 = arith.constant 3 : i32
    %c4_i32 = arith.constant 4 : i32
    tile.kernel (%arg5) in (1) threads(32) {
      tile.parallel (%arg6) in (32) {
        %7 = tile.load %arg0[%arg6] : memref<32xf32>
        %8 = tile.load %arg1[%arg6] : memref<32xi32>
        %9 = tile.atomic add %7, %arg2[%c0_i32, %arg6] : memref<5x32xf32>
        %10 = tile.atomic min %7, %arg2[%c1_i32, %arg6] order(acquire) : memref<5x32xf32>
        %11 = tile.atomic max %7, %arg2[%c2_i32, %arg6] order(release) : memref<5x32xf32>
        %12 = tile.atomic minimum %7, %arg2[%c3_i32, %arg6] order(acq_rel) : memref<5x32xf32>
        %13 = tile.atomic maximum %7, %arg2[%c4_i32, %arg6] order(seq_cst) : memref<5x32xf32>
        %14 = tile.atomic and %8, %arg3[%c0_i32, %arg6] in_bounds : memref<5x32xi32>
        %15 = tile.atomic or %8, %arg3[%c1_i32, %arg6] in_bounds : memref<5x32xi32>
        %16 = tile.atomic xor %8, %arg3[%c2_i32, %arg6] in_bounds : memref<5x32xi32>
        %17 = tile.atomic exchange %8, %arg3[%c3_i32, %arg6] in_bounds : memref<5x32xi32>
        tile.store %17, %arg3[%c4_i32, %arg6] : memref<5x32xi32>
      }
      %0 = tile.atomic add %c1_i32, %arg4[%c0_i32] : memref<4xi32>
      %1 = tile.atomic add %c1_i32, %arg4[%c1_i32] {tile.once} : memref<4xi32>
      %2 = tile.alloc : memref<2xi32, #fragment>
      tile.fill %2, %c0_i32 : memref<2xi32, #fragment>
      %3 = tile.thread_id 0
      %4 = tile.atomic add %c3_i32, %2[%c0_i32] {tile.if_uniform = "once"} : memref<2xi32, #fragment>
      %5 = tile.atomic add %3, %2[%c1_i32] {tile.if_uniform = "refused"} : memref<2xi32, #fragment>
      %6 = tile.slice %arg4[%c2_i32] dims [0] : memref<4xi32> to !tile.slice<2xi32>
      tile.copy %2 to %6 : memref<2xi32, #fragment> to !tile.slice<2xi32>
    }
    return
  }
}
