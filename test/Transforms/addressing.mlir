// RUN: tile-opt %s --tile-guard-accesses | FileCheck %s --check-prefixes=ALL,GUARD
// RUN: tile-opt %s --tile-guard-accesses --tile-flatten-accesses --tile-mark-no-wrap \
// RUN:   | FileCheck %s --check-prefixes=ALL,FLAT

// Only the columns can be outside, and only past their end.
// ALL-LABEL: func @ragged
// GUARD: tile.kernel (%{{.*}}, %[[BX:.*]]) in
// GUARD-NOT: arith.cmpi
// GUARD: %[[INSIDE:.*]] = arith.cmpi slt, %[[BX]], %c7
// GUARD-NEXT: scf.if %[[INSIDE]]
// GUARD-NEXT: tile.store {{.*}} in_bounds
// FLAT: %[[ROW:.*]] = arith.muli %{{.*}}, %c7{{.*}} overflow<nsw> : i32
// FLAT: %[[AT:.*]] = arith.addi %[[ROW]], %{{.*}} overflow<nsw> : i32
// FLAT: tile_machine.write %{{.*}}[%[[AT]] : i32]
func.func @ragged(%X: memref<4x7xi32>) {
  tile.kernel (%by, %bx) in (4, 8) threads(1) {
    tile.store %bx, %X[%by, %bx] : memref<4x7xi32>
  }
  return
}

// ALL-LABEL: func @large
// GUARD-NOT: scf.if
// FLAT: tile_machine.write %{{.*}}[%{{.*}} : i64]
func.func @large(%X: memref<65536x65536xi32>) {
  tile.kernel (%by, %bx) in (65536, 65536) threads(1) {
    tile.store %bx, %X[%by, %bx] : memref<65536x65536xi32>
  }
  return
}

// ALL-LABEL: func @data_may_wrap
// FLAT: arith.addi %{{[^ ]*}}, %{{[^ ]*}} : i32
func.func @data_may_wrap(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (4) threads(1) {
    %sum = arith.addi %n, %bx : i32
    tile.store %sum, %X[%bx] : memref<4xi32>
  }
  return
}
