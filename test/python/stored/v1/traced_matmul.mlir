#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @matmul(%arg0: memref<?x?xf16>, %arg1: memref<?x32xf16>, %arg2: memref<?x32xf32>) attributes {tile.program} {
    %0 = tile.symbol "m" : i32
    %1 = tile.symbol "k" : i32
    %c32_i32 = arith.constant 32 : i32
    %cst = arith.constant 5.000000e+00 : f32
    %c0_i32 = arith.constant 0 : i32
    %c16_i32 = arith.constant 16 : i32
    %c1_i32 = arith.constant 1 : i32
    %cst_0 = arith.constant 0.000000e+00 : f32
    tile.bind %arg0 sizes(%0, %1) : memref<?x?xf16>
    tile.bind %arg1 sizes(%1) : memref<?x32xf16>
    tile.bind %arg2 sizes(%0) : memref<?x32xf32>
    %2 = arith.ceildivsi %0, %c32_i32 : i32
    tile.kernel (%arg3) in (%2) threads(64) {
      %3 = tile.alloc : memref<32x16xf16, #shared>
      %4 = tile.alloc : memref<16x32xf16, #shared>
      %5 = tile.alloc : memref<32x32xf32, #fragment>
      tile.fill %5, %cst : memref<32x32xf32, #fragment>
      %6 = arith.ceildivsi %1, %c16_i32 : i32
      tile.pipelined %arg4 = %c0_i32 to %6 stages(3) : i32 {
        %9 = arith.muli %arg3, %c32_i32 : i32
        %10 = arith.muli %arg4, %c16_i32 : i32
        %11 = tile.slice %arg0[%9, %10] dims [0, 1] : memref<?x?xf16> to !tile.slice<32x16xf16>
        tile.copy %11 to %3 : !tile.slice<32x16xf16> to memref<32x16xf16, #shared>
        %12 = arith.muli %arg4, %c16_i32 : i32
        %13 = tile.slice %arg1[%12, %c0_i32] dims [0, 1] : memref<?x32xf16> to !tile.slice<16x32xf16>
        tile.copy %13 to %4 : !tile.slice<16x32xf16> to memref<16x32xf16, #shared>
        %14 = arith.cmpi eq, %arg4, %c0_i32 : i32
        scf.if %14 {
          tile.fill %5, %cst_0 : memref<32x32xf32, #fragment>
        }
        tile.gemm %3, %4, %5 : memref<32x16xf16, #shared>, memref<16x32xf16, #shared>, memref<32x32xf32, #fragment>
      }
      %7 = arith.muli %arg3, %c32_i32 : i32
      %8 = tile.slice %arg2[%7, %c0_i32] dims [0, 1] : memref<?x32xf32> to !tile.slice<32x32xf32>
      tile.copy %5 to %8 : memref<32x32xf32, #fragment> to !tile.slice<32x32xf32>
    }
    return
  }
}
