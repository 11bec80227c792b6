#fragment = #tile.scope<fragment>
#local = #tile.scope<local>
#shared = #tile.scope<shared>
module {
  func.func @layouts(%arg0: memref<16x8xf32>, %arg1: memref<16x8xf32>, %arg2: memref<16x8xi32>, %arg3: memref<32xf32>, %arg4: memref<4x4xf32>) attributes {tile.program} {
    %c2_i32 = arith.constant 2 : i32
    %cst = arith.constant 0.000000e+00 : f32
    %c8_i32 = arith.constant 8 : i32
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %c16_i32 = arith.constant 16 : i32
    %c5_i32 = arith.constant 5 : i32
    %c3_i32 = arith.constant 3 : i32
    %c32_i32 = arith.constant 32 : i32
    %c14_i32 = arith.constant 14 : i32
    %c6_i32 = arith.constant 6 : i32
    %cst_0 = arith.constant -1.000000e+00 : f32
    tile.kernel (%arg5) in (1) threads(32) {
      %0 = tile.alloc {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2>} : memref<16x8xf32, #fragment>
      %1 = tile.view %arg1 : memref<16x8xf32> to memref<4x16x2xf32>
      %2 = tile.thread_id 0
      tile.copy %arg0 to %0 : memref<16x8xf32> to memref<16x8xf32, #fragment>
      tile.parallel (%arg6, %arg7) in (16, 8) {
        %5 = tile.load %0[%arg6, %arg7] : memref<16x8xf32, #fragment>
        %6 = arith.floordivsi %arg7, %c2_i32 : i32
        %7 = tile.mod %arg7, %c2_i32 : i32
        tile.store %5, %1[%6, %arg6, %7] : memref<4x16x2xf32>
      } {tile.layout = #tile.layout<8 x d0, 4 x d1 * 2>}
      %3 = tile.alloc : memref<f32, #local>
      tile.store %cst, %3[] : memref<f32, #local>
      scf.for %arg6 = %c0_i32 to %c16_i32 step %c1_i32  : i32 {
        scf.for %arg7 = %c0_i32 to %c8_i32 step %c1_i32  : i32 {
          %5 = tile.thread_id 0
          %6 = arith.floordivsi %arg7, %c2_i32 : i32
          %7 = arith.muli %6, %c8_i32 : i32
          %8 = tile.mod %arg6, %c8_i32 : i32
          %9 = arith.addi %7, %8 : i32
          %10 = arith.cmpi eq, %5, %9 : i32
          scf.if %10 {
            %11 = tile.load %3[] : memref<f32, #local>
            %12 = tile.load %0[%arg6, %arg7] : memref<16x8xf32, #fragment>
            %13 = arith.addf %11, %12 : f32
            tile.store %13, %3[] : memref<f32, #local>
          }
        }
      }
      %4 = tile.load %3[] : memref<f32, #local>
      tile.store %4, %arg3[%2] : memref<32xf32>
      scf.for %arg6 = %c0_i32 to %c16_i32 step %c1_i32  : i32 {
        scf.for %arg7 = %c0_i32 to %c8_i32 step %c1_i32  : i32 {
          %5 = tile.thread_id 0
          %6 = arith.muli %arg6, %c5_i32 : i32
          %7 = arith.muli %arg7, %c3_i32 : i32
          %8 = arith.addi %6, %7 : i32
          %9 = tile.mod %8, %c32_i32 : i32
          %10 = arith.cmpi eq, %5, %9 : i32
          scf.if %10 {
            tile.store %2, %arg2[%arg6, %arg7] : memref<16x8xi32>
          }
        }
      }
    }
    tile.kernel (%arg5) in (1) threads(32) {
      %0 = tile.alloc : memref<4x4xf32, #shared>
      tile.parallel (%arg6, %arg7) in (4, 4) {
        %1 = arith.addi %c14_i32, %arg6 : i32
        %2 = arith.cmpi slt, %1, %c16_i32 : i32
        %3 = arith.addi %c6_i32, %arg7 : i32
        %4 = arith.cmpi slt, %3, %c8_i32 : i32
        %5 = arith.andi %2, %4 : i1
        %6 = scf.if %5 -> (f32) {
          %7 = tile.load %arg0[%1, %3] : memref<16x8xf32>
          scf.yield %7 : f32
        } else {
          scf.yield %cst_0 : f32
        }
        tile.store %6, %0[%arg6, %arg7] : memref<4x4xf32, #shared>
      }
      tile.copy %0 to %arg4 : memref<4x4xf32, #shared> to memref<4x4xf32>
    }
    return
  }
}
