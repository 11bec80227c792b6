#fragment = #tile.scope<fragment>
module attributes {tile.target = #tile.target<kind = c, arch = "haswell", features = "avx2,f16c,fma">} {
  func.func @grid(%arg0: memref<16x8xf32>, %arg1: memref<2x3x5x2xi32>, %arg2: f32) attributes {tile.fast_math} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c5_i32 = arith.constant 5 : i32
    tile.kernel (%arg3, %arg4, %arg5) in (5, 3, 2) threads(32) {
      %0 = arith.muli %arg4, %c5_i32 : i32
      %1 = arith.addi %0, %arg3 : i32
      tile.store %1, %arg1[%arg5, %arg4, %arg3, %c0_i32] : memref<2x3x5x2xi32>
    } {tile.panel = 2 : i64}
    tile.kernel (%arg3, %arg4, %arg5) in (5, 3, 2) threads(32) {
      tile.store %arg5, %arg1[%arg5, %arg4, %arg3, %c1_i32] : memref<2x3x5x2xi32>
    } {tile.panel = -2 : i64}
    tile.kernel (%arg3) in (1) threads(64) {
      %0 = tile.alloc {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2, 2 x same>} : memref<16x8xf32, #fragment>
      tile.copy %arg0 to %0 : memref<16x8xf32> to memref<16x8xf32, #fragment>
      tile.parallel (%arg4, %arg5) in (16, 8) {
        %1 = tile.load %0[%arg4, %arg5] : memref<16x8xf32, #fragment>
        %2 = arith.cmpf ole, %1, %arg2 : f32
        tile.assert %2, "over the limit"
        %3 = math.sqrt %1 : f32
        tile.store %3, %arg0[%arg4, %arg5] : memref<16x8xf32>
      } {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2, 2 x same>}
      tile.parallel (%arg4) in (1) {
        %c-1_i64 = arith.constant -1 : i64
        %1 = arith.extf %arg2 : f32 to f64
        tile.print "%lld %llu %f 100%%\0A"(%c-1_i64, %c-1_i64, %1 : i64, i64, f64)
      }
    }
    return
  }
}
