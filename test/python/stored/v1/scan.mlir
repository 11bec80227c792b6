#fragment = #tile.scope<fragment>
module {
  func.func @scan(%arg0: memref<4x32xf32>, %arg1: memref<4x32xi32>, %arg2: memref<5x4x32xf32>, %arg3: memref<4x4x32xi32>) {
    %c0_i32 = arith.constant 0 : i32
    tile.kernel (%arg4) in (1) threads(64) {
      %0 = tile.alloc : memref<4x32xf32, #fragment>
      tile.copy %arg0 to %0 : memref<4x32xf32> to memref<4x32xf32, #fragment>
      %c0_i32_0 = arith.constant 0 : i32
      %1 = tile.slice %arg2[%c0_i32_0, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      %2 = tile.alloc : memref<4x32xf32, #fragment>
      tile.scan add %0 to %2 dim(1) : memref<4x32xf32, #fragment> to memref<4x32xf32, #fragment>
      tile.copy %2 to %1 : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c1_i32 = arith.constant 1 : i32
      %3 = tile.slice %arg2[%c1_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      %4 = tile.alloc : memref<4x32xf32, #fragment>
      tile.scan min %0 to %4 dim(1) : memref<4x32xf32, #fragment> to memref<4x32xf32, #fragment>
      tile.copy %4 to %3 : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c2_i32 = arith.constant 2 : i32
      %5 = tile.slice %arg2[%c2_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      %6 = tile.alloc : memref<4x32xf32, #fragment>
      tile.scan max %0 to %6 dim(1) : memref<4x32xf32, #fragment> to memref<4x32xf32, #fragment>
      tile.copy %6 to %5 : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c3_i32 = arith.constant 3 : i32
      %7 = tile.slice %arg2[%c3_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      %8 = tile.alloc : memref<4x32xf32, #fragment>
      tile.scan minimum %0 to %8 dim(1) : memref<4x32xf32, #fragment> to memref<4x32xf32, #fragment>
      tile.copy %8 to %7 : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %c4_i32 = arith.constant 4 : i32
      %9 = tile.slice %arg2[%c4_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<5x4x32xf32> to !tile.slice<4x32xf32>
      %10 = tile.alloc : memref<4x32xf32, #fragment>
      tile.scan maximum %0 to %10 dim(1) : memref<4x32xf32, #fragment> to memref<4x32xf32, #fragment>
      tile.copy %10 to %9 : memref<4x32xf32, #fragment> to !tile.slice<4x32xf32>
      %11 = tile.alloc : memref<4x32xi32, #fragment>
      tile.copy %arg1 to %11 : memref<4x32xi32> to memref<4x32xi32, #fragment>
      %c0_i32_1 = arith.constant 0 : i32
      %12 = tile.slice %arg3[%c0_i32_1, %c0_i32, %c0_i32] dims [1, 2] : memref<4x4x32xi32> to !tile.slice<4x32xi32>
      %13 = tile.alloc : memref<4x32xi32, #fragment>
      tile.scan and %11 to %13 dim(1) : memref<4x32xi32, #fragment> to memref<4x32xi32, #fragment>
      tile.copy %13 to %12 : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
      %c1_i32_2 = arith.constant 1 : i32
      %14 = tile.slice %arg3[%c1_i32_2, %c0_i32, %c0_i32] dims [1, 2] : memref<4x4x32xi32> to !tile.slice<4x32xi32>
      %15 = tile.alloc : memref<4x32xi32, #fragment>
      tile.scan or %11 to %15 dim(1) : memref<4x32xi32, #fragment> to memref<4x32xi32, #fragment>
      tile.copy %15 to %14 : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
      %c2_i32_3 = arith.constant 2 : i32
      %16 = tile.slice %arg3[%c2_i32_3, %c0_i32, %c0_i32] dims [1, 2] : memref<4x4x32xi32> to !tile.slice<4x32xi32>
      %17 = tile.alloc : memref<4x32xi32, #fragment>
      tile.scan xor %11 to %17 dim(1) : memref<4x32xi32, #fragment> to memref<4x32xi32, #fragment>
      tile.copy %17 to %16 : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
      %c3_i32_4 = arith.constant 3 : i32
      %18 = tile.slice %arg3[%c3_i32_4, %c0_i32, %c0_i32] dims [1, 2] : memref<4x4x32xi32> to !tile.slice<4x32xi32>
      %19 = tile.alloc : memref<4x32xi32, #fragment>
      tile.scan add %11 to %19 dim(0) reverse : memref<4x32xi32, #fragment> to memref<4x32xi32, #fragment>
      tile.copy %19 to %18 : memref<4x32xi32, #fragment> to !tile.slice<4x32xi32>
    }
    return
  }
}
