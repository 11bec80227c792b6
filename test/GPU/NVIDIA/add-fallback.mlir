// DEFINE: %{hopper} = tile-opt %s --tile-set-target="target=cuda arch=sm_90a"
// RUN: %{hopper} --tile-gpu-add-fallback --remarks-filter=tile 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: %{hopper} --tile-gpu-add-fallback=fallback=false | FileCheck %s --check-prefix=ALONE

// ALONE-NOT: no_tma

!tile = memref<64x64xf16, #tile.scope<shared>>
!box = !tile.slice<64x64xf16>

// CHECK-LABEL: func.func @both_ways(
// CHECK-SAME: tile.fallback = "both_ways_no_tma"
// CHECK-COUNT-2: tile_machine.bulk_copy
// CHECK-LABEL: func.func private @both_ways_no_tma(
// CHECK-NOT: bulk_copy
// CHECK: tile.parallel {{.*}} layout(
// CHECK-NOT: bulk_copy
// CHECK: tile.parallel {{.*}} layout(
// CHECK-NOT: bulk_copy
func.func @both_ways(%X: memref<640x64xf16>, %Y: memref<64x64xf16>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (1) threads(128) {
    %a = tile.alloc : !tile
    %rows = tile.slice %X[%x, %zero] dims [0, 1] : memref<640x64xf16> to !box
    tile_machine.bulk_copy %rows to %a : !box to !tile
    tile_machine.bulk_copy %a to %Y : !tile to memref<64x64xf16>
  }
  return
}

// With its only bulk copy gone, it needs no twin.
// REMARK: threads copy X in place of TMA, because the sizes of its view are not known at the launch
// CHECK-LABEL: func.func @unknown_to_host(
// CHECK-NOT: {{bulk_copy|no_tma}}
// CHECK: tile.parallel
// CHECK-NOT: {{bulk_copy|no_tma}}
func.func @unknown_to_host(%X: memref<4096xf16> {tile.name = "X"}) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (4) threads(128) {
    %a = tile.alloc : !tile
    %matrix = tile.view %X sizes(%x) : memref<4096xf16> to memref<?x64xf16>
    %rows = tile.slice %matrix[%zero, %zero] dims [0, 1] : memref<?x64xf16> to !box
    tile_machine.bulk_copy %rows to %a : !box to !tile
  }
  return
}
