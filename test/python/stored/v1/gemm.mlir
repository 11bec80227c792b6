#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @gemm(%arg0: memref<32x96xf32>, %arg1: memref<96x32xf32>) -> memref<3x32x32xf32> {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c2_i32 = arith.constant 2 : i32
    %c3_i32 = arith.constant 3 : i32
    %c32_i32 = arith.constant 32 : i32
    %cst = arith.constant 1.000000e+00 : f32
    %0 = tile.empty : memref<3x32x32xf32>
    tile.kernel (%arg2) in (1) threads(64) {
      %1 = tile.alloc : memref<32x32xf32, #shared>
      %2 = tile.alloc : memref<32x32xf32, #shared>
      %3 = tile.alloc : memref<32x32xf32, #fragment>
      tile.fill %3, %cst : memref<32x32xf32, #fragment>
      %4 = tile.alloc : memref<32x32xf32, #fragment>
      tile.fill %4, %cst : memref<32x32xf32, #fragment>
      %5 = tile.alloc : memref<32x32xf32, #fragment>
      tile.fill %5, %cst : memref<32x32xf32, #fragment>
      tile.pipelined %arg3 = %c0_i32 to %c3_i32 stages(2) : i32 {
        %9 = arith.muli %arg3, %c32_i32 : i32
        %10 = tile.slice %arg0[%c0_i32, %9] dims [0, 1] : memref<32x96xf32> to !tile.slice<32x32xf32>
        %11 = tile.slice %arg1[%9, %c0_i32] dims [0, 1] : memref<96x32xf32> to !tile.slice<32x32xf32>
        tile.copy %10 to %1 : !tile.slice<32x32xf32> to memref<32x32xf32, #shared>
        tile.copy %11 to %2 : !tile.slice<32x32xf32> to memref<32x32xf32, #shared>
        tile.gemm %1, %2, %3 : memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>
        tile.gemm %1, %2, %4 transpose_a precision(tf32) policy(full_row) : memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>
        tile.gemm %1, %2, %5 transpose_b precision(tf32) policy(full_col) : memref<32x32xf32, #shared>, memref<32x32xf32, #shared>, memref<32x32xf32, #fragment>
      }
      %6 = tile.slice %0[%c0_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<3x32x32xf32> to !tile.slice<32x32xf32>
      tile.copy %3 to %6 : memref<32x32xf32, #fragment> to !tile.slice<32x32xf32>
      %7 = tile.slice %0[%c1_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<3x32x32xf32> to !tile.slice<32x32xf32>
      tile.copy %4 to %7 : memref<32x32xf32, #fragment> to !tile.slice<32x32xf32>
      %8 = tile.slice %0[%c2_i32, %c0_i32, %c0_i32] dims [1, 2] : memref<3x32x32xf32> to !tile.slice<32x32xf32>
      tile.copy %5 to %8 : memref<32x32xf32, #fragment> to !tile.slice<32x32xf32>
    }
    return %0 : memref<3x32x32xf32>
  }
}
