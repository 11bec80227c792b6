// RUN: tile-opt %s --tile-set-target="target=c cpu=haswell" --tile-cpu-lower-gemm | FileCheck %s

!a = memref<1x3xf32, #tile.scope<shared>>
!b = memref<3x8xf32, #tile.scope<shared>>
!c = memref<1x8xf32, #tile.scope<fragment>>

// CHECK-LABEL: @adds(
// CHECK: %[[C:.*]] = tile.alloc : memref<1x8xf32, #fragment>
// CHECK: tile.alloc : memref<1x3x8xf32, #shared>
// CHECK: scf.for {{.*}} -> (vector<8xf32>)
// CHECK: tile_machine.read %[[C]][
// CHECK: tile_machine.write %{{.*}}, %[[C]][
// CHECK-NOT: tile.gemm
func.func @adds() {
  tile.kernel (%block) in (1) threads(1) {
    %a = tile.alloc : !a
    %b = tile.alloc : !b
    %c = tile.alloc : !c
    tile.gemm %a, %b, %c : !a, !b, !c
  }
  return
}

// CHECK-LABEL: @always_clears(
// CHECK: %[[C:.*]] = tile.alloc : memref<1x8xf32, #fragment>
// CHECK-NOT: %[[C]][
// CHECK: tile_machine.write %{{.*}}, %[[C]][
// CHECK-NOT: tile.gemm
func.func @always_clears() {
  %true = arith.constant true
  tile.kernel (%block) in (1) threads(1) {
    %a = tile.alloc : !a
    %b = tile.alloc : !b
    %c = tile.alloc : !c
    tile.gemm %a, %b, %c clear_accum(%true) : !a, !b, !c
  }
  return
}

// CHECK-LABEL: @may_clear(
// CHECK: %[[C:.*]] = tile.alloc : memref<1x8xf32, #fragment>
// CHECK-NEXT: scf.if %arg0 {
// CHECK: tile.store %{{.*}}, %[[C]][
// CHECK: tile_machine.read %[[C]][
// CHECK: tile_machine.write %{{.*}}, %[[C]][
// CHECK-NOT: tile.gemm
func.func @may_clear(%clears: i1) {
  tile.kernel (%block) in (1) threads(1) {
    %a = tile.alloc : !a
    %b = tile.alloc : !b
    %c = tile.alloc : !c
    tile.gemm %a, %b, %c clear_accum(%clears) : !a, !b, !c
  }
  return
}
