#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @partitions(%arg0: memref<5x16x16xf32>, %arg1: i32, %arg2: memref<16x16xf32>) attributes {tile.program} {
    %c128_i32 = arith.constant 128 : i32
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    tile.kernel (%arg3) in (1) threads(160) {
      %0 = tile.alloc : memref<16x16xf32, #shared>
      %1 = tile.alloc : memref<16x16xf32, #fragment>
      %2 = tile.thread_id 0
      %3 = arith.cmpi slt, %2, %c128_i32 : i32
      scf.if %3 {
        tile.fill %1, %cst : memref<16x16xf32, #fragment>
        scf.for %arg4 = %c0_i32 to %arg1 step %c1_i32  : i32 {
          tile.barrier id(1) threads(160)
          tile.gemm %0, %0, %1 precision(tf32) : memref<16x16xf32, #shared>, memref<16x16xf32, #shared>, memref<16x16xf32, #fragment>
          tile.barrier id(2) threads(160)
        }
        tile.copy %1 to %arg2 : memref<16x16xf32, #fragment> to memref<16x16xf32>
      } else {
        scf.for %arg4 = %c0_i32 to %arg1 step %c1_i32  : i32 {
          %4 = tile.slice %arg0[%arg4, %c0_i32, %c0_i32] dims [1, 2] : memref<5x16x16xf32> to !tile.slice<16x16xf32>
          tile.copy %4 to %0 : !tile.slice<16x16xf32> to memref<16x16xf32, #shared>
          tile.barrier id(1) threads(160)
          tile.barrier id(2) threads(160)
        }
      }
    }
    return
  }
}
