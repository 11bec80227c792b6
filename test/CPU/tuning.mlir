// RUN: tile-opt %s --tile-map="cpu=x86-64-v3" | FileCheck %s

// Each thread's own eight elements are one vector.
// CHECK-LABEL: func {{.*}}@own_elements_kernel
// CHECK: tile_machine.read %{{.*}}[%{{.*}} : i32] : memref<1024xf32> -> vector<8xf32>
// CHECK-NOT: vector.shuffle
// CHECK: tile_machine.write %{{.*}}[%{{.*}} : i32] : vector<8xf32>
func.func @own_elements(%X: memref<1024xf32>, %Y: memref<1024xf32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (1) threads(128) {
    tile.parallel (%t) in (128) {
      scf.for %v = %c0 to %c8 step %c1 : i32 {
        %first = arith.muli %t, %c8 : i32
        %at = arith.addi %first, %v : i32
        %x = tile.load %X[%at] : memref<1024xf32>
        tile.store %x, %Y[%at] : memref<1024xf32>
      }
    }
  }
  return
}

// Two windows cover every second element, and the last ends at the last lane.
// CHECK-LABEL: func {{.*}}@every_second_kernel
// CHECK-COUNT-2: tile_machine.read %{{.*}}[%{{.*}} : i32] : memref<255xf32> -> vector<8xf32>
// CHECK: vector.shuffle {{.*}} [0, 1, 2, 3, 9, 11, 13, 15]
func.func @every_second(%X: memref<255xf32>, %Y: memref<128xf32>) {
  %c2 = arith.constant 2 : i32
  tile.kernel (%bx) in (1) threads(128) {
    tile.parallel (%j) in (128) {
      %at = arith.muli %j, %c2 : i32
      %x = tile.load %X[%at] : memref<255xf32>
      tile.store %x, %Y[%j] : memref<128xf32>
    }
  }
  return
}
