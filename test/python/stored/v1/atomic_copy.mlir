#fragment = #tile.scope<fragment>
module {
  func.func @atomic_copy(%arg0: memref<4x32xf32>, %arg1: memref<4x32xi32>, %arg2: memref<5x4x32xf32>, %arg3: memref<3x4x32xi32>) {
    %c0_i32 = arith.constant 0 : i32
    tile.kernel (%arg4) in (1) threads(64) {
      %0 = tile.alloc : memref<4x32xf32, #fragment>
      tile.copy %arg0 to %0 : memref<4x32xf32> to memref<4x32xf32, #fragment>
      %c0_i32_0 = arith.constant 0 : i32
      %1 = tile.slice %arg2[%c0_i32_0, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      tile.copy %0 to %1 atomic(add) : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c1_i32 = arith.constant 1 : i32
      %2 = tile.slice %arg2[%c1_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      tile.copy %0 to %2 atomic(min) : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c2_i32 = arith.constant 2 : i32
      %3 = tile.slice %arg2[%c2_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      tile.copy %0 to %3 atomic(max) : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c3_i32 = arith.constant 3 : i32
      %4 = tile.slice %arg2[%c3_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      tile.copy %0 to %4 atomic(minimum) : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c4_i32 = arith.constant 4 : i32
      %5 = tile.slice %arg2[%c4_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      tile.copy %0 to %5 atomic(maximum) : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %6 = tile.alloc : memref<4x32xi32, #fragment>
      tile.copy %arg1 to %6 : memref<4x32xi32> to memref<4x32xi32, #fragment>
      %c0_i32_1 = arith.constant 0 : i32
      %7 = tile.slice %arg3[%c0_i32_1, %c0_i32, %c0_i32] dims [1, 2] : memref<3x4x32xi32> to !tile.slice<4x32xi32>
      tile.copy %6 to %7 atomic(and) : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
      %c1_i32_2 = arith.constant 1 : i32
      %8 = tile.slice %arg3[%c1_i32_2, %c0_i32, %c0_i32] dims [1, 2] : memref<3x4x32xi32> to !tile.slice<4x32xi32>
      tile.copy %6 to %8 atomic(or) : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
      %c2_i32_3 = arith.constant 2 : i32
      %9 = tile.slice %arg3[%c2_i32_3, %c0_i32, %c0_i32] dims [1, 2] : memref<3x4x32xi32> to !tile.slice<4x32xi32>
      tile.copy %6 to %9 atomic(xor) : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
    }
    return
  }
}
