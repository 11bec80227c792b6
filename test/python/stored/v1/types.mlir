#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @types(%arg0: memref<8xf32>, %arg1: memref<8xf64>, %arg2: memref<19x8xf64>) {
    %c0_i32 = arith.constant 0 : i32
    tile.kernel (%arg3) in (1) threads(32) {
      %c0_i32_0 = arith.constant 0 : i32
      %0 = tile.alloc : memref<8xi1, #shared>
      tile.copy %arg0 to %0 : memref<8xf32> to memref<8xi1, #shared>
      %1 = tile.slice %arg2[%c0_i32_0, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %0 to %1 : memref<8xi1, #shared> to !tile.slice<8xf64>
      %c1_i32 = arith.constant 1 : i32
      %2 = tile.alloc : memref<8xi8, #fragment>
      tile.copy %arg0 to %2 : memref<8xf32> to memref<8xi8, #fragment>
      %3 = tile.slice %arg2[%c1_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %2 to %3 : memref<8xi8, #fragment> to !tile.slice<8xf64>
      %c2_i32 = arith.constant 2 : i32
      %4 = tile.alloc : memref<8xi16, #shared>
      tile.copy %arg0 to %4 : memref<8xf32> to memref<8xi16, #shared>
      %5 = tile.slice %arg2[%c2_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %4 to %5 : memref<8xi16, #shared> to !tile.slice<8xf64>
      %c3_i32 = arith.constant 3 : i32
      %6 = tile.alloc : memref<8xi32, #fragment>
      tile.copy %arg0 to %6 : memref<8xf32> to memref<8xi32, #fragment>
      %7 = tile.slice %arg2[%c3_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %6 to %7 : memref<8xi32, #fragment> to !tile.slice<8xf64>
      %c4_i32 = arith.constant 4 : i32
      %8 = tile.alloc : memref<8xi64, #shared>
      tile.copy %arg0 to %8 : memref<8xf32> to memref<8xi64, #shared>
      %9 = tile.slice %arg2[%c4_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %8 to %9 : memref<8xi64, #shared> to !tile.slice<8xf64>
      %c5_i32 = arith.constant 5 : i32
      %10 = tile.alloc : memref<8xui8, #fragment>
      tile.copy %arg0 to %10 : memref<8xf32> to memref<8xui8, #fragment>
      %11 = tile.slice %arg2[%c5_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %10 to %11 : memref<8xui8, #fragment> to !tile.slice<8xf64>
      %c6_i32 = arith.constant 6 : i32
      %12 = tile.alloc : memref<8xui16, #shared>
      tile.copy %arg0 to %12 : memref<8xf32> to memref<8xui16, #shared>
      %13 = tile.slice %arg2[%c6_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %12 to %13 : memref<8xui16, #shared> to !tile.slice<8xf64>
      %c7_i32 = arith.constant 7 : i32
      %14 = tile.alloc : memref<8xui32, #fragment>
      tile.copy %arg0 to %14 : memref<8xf32> to memref<8xui32, #fragment>
      %15 = tile.slice %arg2[%c7_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %14 to %15 : memref<8xui32, #fragment> to !tile.slice<8xf64>
      %c8_i32 = arith.constant 8 : i32
      %16 = tile.alloc : memref<8xui64, #shared>
      tile.copy %arg0 to %16 : memref<8xf32> to memref<8xui64, #shared>
      %17 = tile.slice %arg2[%c8_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %16 to %17 : memref<8xui64, #shared> to !tile.slice<8xf64>
      %c9_i32 = arith.constant 9 : i32
      %18 = tile.alloc : memref<8xf16, #fragment>
      tile.copy %arg0 to %18 : memref<8xf32> to memref<8xf16, #fragment>
      %19 = tile.slice %arg2[%c9_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %18 to %19 : memref<8xf16, #fragment> to !tile.slice<8xf64>
      %c10_i32 = arith.constant 10 : i32
      %20 = tile.alloc : memref<8xbf16, #shared>
      tile.copy %arg0 to %20 : memref<8xf32> to memref<8xbf16, #shared>
      %21 = tile.slice %arg2[%c10_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %20 to %21 : memref<8xbf16, #shared> to !tile.slice<8xf64>
      %c11_i32 = arith.constant 11 : i32
      %22 = tile.alloc : memref<8xf32, #fragment>
      tile.copy %arg0 to %22 : memref<8xf32> to memref<8xf32, #fragment>
      %23 = tile.slice %arg2[%c11_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %22 to %23 : memref<8xf32, #fragment> to !tile.slice<8xf64>
      %c12_i32 = arith.constant 12 : i32
      %24 = tile.alloc : memref<8xf64, #shared>
      tile.copy %arg0 to %24 : memref<8xf32> to memref<8xf64, #shared>
      %25 = tile.slice %arg2[%c12_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %24 to %25 : memref<8xf64, #shared> to !tile.slice<8xf64>
      %c13_i32 = arith.constant 13 : i32
      %26 = tile.alloc : memref<8xf8E4M3FN, #fragment>
      tile.copy %arg0 to %26 : memref<8xf32> to memref<8xf8E4M3FN, #fragment>
      %27 = tile.slice %arg2[%c13_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %26 to %27 : memref<8xf8E4M3FN, #fragment> to !tile.slice<8xf64>
      %c14_i32 = arith.constant 14 : i32
      %28 = tile.alloc : memref<8xf8E5M2, #shared>
      tile.copy %arg0 to %28 : memref<8xf32> to memref<8xf8E5M2, #shared>
      %29 = tile.slice %arg2[%c14_i32, %c0_i32] dims [1] : memref<19x8xf64> to !tile.slice<8xf64>
      tile.copy %28 to %29 : memref<8xf8E5M2, #shared> to !tile.slice<8xf64>
      tile.parallel (%arg4) in (8) {
        %30 = tile.load %arg1[%arg4] : memref<8xf64>
        %31 = arith.truncf %30 : f64 to f32
        %c15_i32 = arith.constant 15 : i32
        %32 = tile.saturate %31 : f32 to f8E4M3FN
        %33 = arith.extf %32 : f8E4M3FN to f64
        tile.store %33, %arg2[%c15_i32, %arg4] : memref<19x8xf64>
        %c16_i32 = arith.constant 16 : i32
        %34 = tile.saturate %31 : f32 to f8E5M2
        %35 = arith.extf %34 : f8E5M2 to f64
        tile.store %35, %arg2[%c16_i32, %arg4] : memref<19x8xf64>
        %c17_i32 = arith.constant 17 : i32
        %36 = tile.saturate %30 : f64 to f8E4M3FN
        %37 = arith.extf %36 : f8E4M3FN to f64
        tile.store %37, %arg2[%c17_i32, %arg4] : memref<19x8xf64>
        %c18_i32 = arith.constant 18 : i32
        %38 = tile.saturate %30 : f64 to f8E5M2
        %39 = arith.extf %38 : f8E5M2 to f64
        tile.store %39, %arg2[%c18_i32, %arg4] : memref<19x8xf64>
      }
    }
    return
  }
}
