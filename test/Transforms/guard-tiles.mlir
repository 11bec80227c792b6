// RUN: tile-opt %s --tile-guard-accesses=tiles | FileCheck %s

// CHECK-LABEL: @only_unproven_indices_into_tiles
// CHECK: %[[AT:.*]] = tile.load %{{.*}}] : memref<4xi32>
// CHECK-NEXT: tile.store %[[AT]], %{{.*}}] : memref
// CHECK: arith.cmpi sge, %[[AT]]
// CHECK: arith.cmpi slt, %[[AT]]
// CHECK: scf.if
// CHECK-NEXT: tile.store %{{.*}}[%[[AT]]] in_bounds
func.func @only_unproven_indices_into_tiles(%To: memref<4xi32>) {
  tile.kernel (%bx) in (4) threads(64) {
    %line = tile.alloc : memref<4xi32, #tile.scope<shared>>
    %at = tile.load %To[%bx] : memref<4xi32>
    tile.store %at, %line[%bx] : memref<4xi32, #tile.scope<shared>>
    tile.store %bx, %line[%at] : memref<4xi32, #tile.scope<shared>>
  }
  return
}
