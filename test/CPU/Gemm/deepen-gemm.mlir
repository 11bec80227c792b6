// RUN: tile-opt %s --tile-set-target=target=c --tile-cpu-deepen-gemm | FileCheck %s

!a = memref<8x32xf32, #tile.scope<shared>>
!c = memref<8x8xf32, #tile.scope<fragment>>

// CHECK-LABEL: @two_trips_in_one(
// CHECK: scf.for %{{.*}} to %c2_i32
// CHECK-COUNT-2: tile.parallel {{.*}} in (8, 64)
// CHECK: tile.gemm {{.*}} : memref<8x64xf32, #shared>, memref<8x64xf32, #shared>
// CHECK-NOT: tile.gemm
func.func @two_trips_in_one(%A: memref<8x128xf32>, %clears: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c32 = arith.constant 32 : i32
  tile.kernel (%block) in (1) threads(1) {
    %a = tile.alloc : !a
    %b = tile.alloc : !a
    %c = tile.alloc : !c
    scf.for %step = %c0 to %c4 step %c1 : i32 {
      %first = arith.muli %step, %c32 : i32
      tile.parallel (%i, %k) in (8, 32) {
        %at = arith.addi %first, %k : i32
        %x = tile.load %A[%i, %at] : memref<8x128xf32>
        tile.store %x, %a[%i, %k] : !a
      }
      tile.parallel (%i, %k) in (8, 32) {
        %at = arith.addi %first, %k : i32
        %x = tile.load %A[%i, %at] : memref<8x128xf32>
        tile.store %x, %b[%i, %k] : !a
      }
      tile.gemm %a, %b, %c transpose_b : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @clears_between_trips(
// CHECK-NOT: 8x64
// CHECK: tile.gemm {{.*}} : memref<8x32xf32, #shared>
func.func @clears_between_trips(%A: memref<8x128xf32>, %clears: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c32 = arith.constant 32 : i32
  tile.kernel (%block) in (1) threads(1) {
    %a = tile.alloc : !a
    %b = tile.alloc : !a
    %c = tile.alloc : !c
    scf.for %step = %c0 to %c4 step %c1 : i32 {
      %first = arith.muli %step, %c32 : i32
      tile.parallel (%i, %k) in (8, 32) {
        %at = arith.addi %first, %k : i32
        %x = tile.load %A[%i, %at] : memref<8x128xf32>
        tile.store %x, %a[%i, %k] : !a
      }
      tile.parallel (%i, %k) in (8, 32) {
        %at = arith.addi %first, %k : i32
        %x = tile.load %A[%i, %at] : memref<8x128xf32>
        tile.store %x, %b[%i, %k] : !a
      }
      tile.gemm %a, %b, %c transpose_b clear_accum(%clears) : !a, !a, !c
    }
  }
  return
}
