#fragment = #tile.scope<fragment>
#shared = #tile.scope<shared>
module {
  func.func @four_bits(%arg0: memref<16x32xui8> {tile.packed}, %arg1: memref<16x32xui8> {tile.packed}, %arg2: memref<32xui8> {tile.packed}, %arg3: memref<64xf32>, %arg4: memref<16x16xi32>, %arg5: memref<64xf32>, %arg6: memref<32xui8> {tile.packed}, %arg7: memref<32xui8> {tile.packed}) attributes {tile.program} {
    %c2_i32 = arith.constant 2 : i32
    %c4_i32 = arith.constant 4 : i32
    %c15_i32 = arith.constant 15 : i32
    %c8_i32 = arith.constant 8 : i32
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 2.000000e+00 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %cst_2 = arith.constant 4.000000e+00 : f32
    %cst_3 = arith.constant 1.000000e+00 : f32
    %c127_i32 = arith.constant 127 : i32
    %c48_i32 = arith.constant 48 : i32
    %c5_i32 = arith.constant 5 : i32
    %c1_i32 = arith.constant 1 : i32
    %c240_i32 = arith.constant 240 : i32
    tile.kernel (%arg8) in (1) threads(32) {
      %0 = tile.alloc : memref<16x64xi8, #shared>
      %1 = tile.alloc : memref<16x64xi8, #shared>
      %2 = tile.alloc : memref<16x16xi32, #fragment>
      tile.parallel (%arg9, %arg10) in (16, 64) {
        %4 = arith.floordivsi %arg10, %c2_i32 : i32
        %5 = tile.load %arg0[%arg9, %4] : memref<16x32xui8>
        %6 = arith.extui %5 : i8 to i32
        %7 = tile.mod %arg10, %c2_i32 : i32
        %8 = arith.muli %7, %c4_i32 : i32
        %9 = arith.shrsi %6, %8 : i32
        %10 = arith.andi %9, %c15_i32 : i32
        %11 = arith.xori %10, %c8_i32 : i32
        %12 = arith.subi %11, %c8_i32 : i32
        %13 = arith.trunci %12 : i32 to i8
        tile.store %13, %0[%arg9, %arg10] : memref<16x64xi8, #shared>
      }
      tile.parallel (%arg9, %arg10) in (16, 64) {
        %4 = arith.floordivsi %arg10, %c2_i32 : i32
        %5 = tile.load %arg1[%arg9, %4] : memref<16x32xui8>
        %6 = arith.extui %5 : i8 to i32
        %7 = tile.mod %arg10, %c2_i32 : i32
        %8 = arith.muli %7, %c4_i32 : i32
        %9 = arith.shrsi %6, %8 : i32
        %10 = arith.andi %9, %c15_i32 : i32
        %11 = arith.xori %10, %c8_i32 : i32
        %12 = arith.subi %11, %c8_i32 : i32
        %13 = arith.trunci %12 : i32 to i8
        tile.store %13, %1[%arg9, %arg10] : memref<16x64xi8, #shared>
      }
      tile.fill %2, %c0_i32 : memref<16x16xi32, #fragment>
      tile.gemm %0, %1, %2 transpose_b : memref<16x64xi8, #shared>, memref<16x64xi8, #shared>, memref<16x16xi32, #fragment>
      tile.copy %2 to %arg4 : memref<16x16xi32, #fragment> to memref<16x16xi32>
      tile.parallel (%arg9) in (64) {
        %4 = arith.floordivsi %arg9, %c2_i32 : i32
        %5 = tile.load %arg2[%4] : memref<32xui8>
        %6 = arith.extui %5 : i8 to i32
        %7 = tile.mod %arg9, %c2_i32 : i32
        %8 = arith.muli %7, %c4_i32 : i32
        %9 = arith.shrsi %6, %8 : i32
        %10 = arith.andi %9, %c15_i32 : i32
        %11 = arith.trunci %10 : i32 to i8
        %12 = arith.uitofp %11 : i8 to f32
        tile.store %12, %arg5[%arg9] : memref<64xf32>
      }
      %3 = tile.alloc : memref<64xf8E4M3FN, #fragment>
      tile.parallel (%arg9) in (64) {
        %4 = tile.load %arg3[%arg9] : memref<64xf32>
        %5 = math.absf %4 : f32
        %6 = arith.minnumf %5, %cst : f32
        %7 = arith.cmpf olt, %6, %cst_0 : f32
        %8 = scf.if %7 -> (f32) {
          scf.yield %cst_1 : f32
        } else {
          %14 = arith.cmpf olt, %6, %cst_2 : f32
          %15 = arith.select %14, %cst_3, %cst_0 : f32
          scf.yield %15 : f32
        }
        %9 = arith.divf %6, %8 : f32
        %10 = math.roundeven %9 : f32
        %11 = arith.mulf %10, %8 : f32
        %12 = math.copysign %11, %4 : f32
        %13 = tile.saturate %12 : f32 to f8E4M3FN
        tile.store %13, %3[%arg9] : memref<64xf8E4M3FN, #fragment>
      }
      tile.parallel (%arg9) in (32) {
        %4 = arith.muli %c2_i32, %arg9 : i32
        %5 = tile.load %3[%4] : memref<64xf8E4M3FN, #fragment>
        %6 = arith.bitcast %5 : f8E4M3FN to i8
        %7 = arith.extui %6 : i8 to i32
        %8 = arith.andi %7, %c127_i32 : i32
        %9 = arith.cmpi sle, %8, %c48_i32 : i32
        %10 = scf.if %9 -> (i32) {
          %28 = arith.shrsi %8, %c5_i32 : i32
          scf.yield %28 : i32
        } else {
          %28 = arith.subi %8, %c48_i32 : i32
          %29 = arith.shrsi %28, %c2_i32 : i32
          scf.yield %29 : i32
        }
        %11 = arith.shrsi %7, %c4_i32 : i32
        %12 = arith.andi %11, %c8_i32 : i32
        %13 = arith.ori %10, %12 : i32
        %14 = arith.addi %4, %c1_i32 : i32
        %15 = tile.load %3[%14] : memref<64xf8E4M3FN, #fragment>
        %16 = arith.bitcast %15 : f8E4M3FN to i8
        %17 = arith.extui %16 : i8 to i32
        %18 = arith.andi %17, %c127_i32 : i32
        %19 = arith.cmpi sle, %18, %c48_i32 : i32
        %20 = scf.if %19 -> (i32) {
          %28 = arith.shrsi %18, %c5_i32 : i32
          scf.yield %28 : i32
        } else {
          %28 = arith.subi %18, %c48_i32 : i32
          %29 = arith.shrsi %28, %c2_i32 : i32
          scf.yield %29 : i32
        }
        %21 = arith.shrsi %17, %c4_i32 : i32
        %22 = arith.andi %21, %c8_i32 : i32
        %23 = arith.ori %20, %22 : i32
        %24 = arith.shli %23, %c4_i32 : i32
        %25 = arith.ori %13, %24 : i32
        %26 = arith.trunci %25 : i32 to i8
        %27 = arith.floordivsi %4, %c2_i32 : i32
        tile.store %26, %arg6[%27] : memref<32xui8>
      }
      tile.parallel (%arg9) in (64) {
        %4 = tile.load %arg3[%arg9] : memref<64xf32>
        %5 = arith.fptosi %4 : f32 to i32
        %6 = arith.andi %5, %c15_i32 : i32
        %7 = arith.xori %6, %c8_i32 : i32
        %8 = arith.subi %7, %c8_i32 : i32
        %9 = arith.trunci %8 : i32 to i8
        %10 = arith.extsi %9 : i8 to i32
        %11 = arith.andi %10, %c15_i32 : i32
        %12 = tile.mod %arg9, %c2_i32 : i32
        %13 = arith.muli %12, %c4_i32 : i32
        %14 = arith.shrsi %c240_i32, %13 : i32
        %15 = arith.trunci %14 : i32 to i8
        %16 = arith.floordivsi %arg9, %c2_i32 : i32
        %17 = tile.atomic and %15, %arg7[%16] : memref<32xui8>
        %18 = arith.shli %11, %13 : i32
        %19 = arith.trunci %18 : i32 to i8
        %20 = tile.atomic or %19, %arg7[%16] : memref<32xui8>
      }
    }
    return
  }
}
