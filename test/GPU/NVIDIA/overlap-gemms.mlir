// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-overlap-gemms | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=overlap" --tile-gpu-overlap-gemms \
// RUN:   | FileCheck %s --check-prefix=OFF

!tile = memref<64x64xf16, #tile.scope<shared>>
!stages = memref<2x64x64xf16, #tile.scope<shared>>
!stage = !tile.slice<64x64xf16>
!p = memref<64x64xf16, #tile.scope<fragment>>
!c = memref<64x64xf32, #tile.scope<fragment>>
#wgmma = #tile_nvidia.wgmma<n = 64, a = f16, b = f16>

// CHECK-LABEL: @each_at_its_first_use(
// CHECK: tile.gemm %[[A:.*]], %[[A]], %[[C:[0-9]+]] mma({{.*}}async = true>)
// CHECK-NEXT: tile.gemm %[[A]], %[[A]], %[[D:[0-9]+]]
// CHECK-NEXT: gemm_wait pending(1) %[[A]], %[[C]] :
// CHECK-NEXT: tile.parallel
// CHECK: }
// CHECK-NEXT: schedule_fence
// CHECK-NEXT: gemm_wait pending(0) %[[A]], %[[D]] :
// CHECK-NEXT: tile.barrier
// OFF-LABEL: @each_at_its_first_use(
// OFF: tile.gemm
// OFF-NEXT: gemm_wait pending(0)
// OFF-NEXT: tile.gemm
// OFF-NEXT: gemm_wait pending(0)
func.func @each_at_its_first_use(%x: f32) {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc : !c
    %d = tile.alloc : !c
    tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
    tile.gemm %a, %a, %d mma(#wgmma) : !tile, !tile, !c
    tile.parallel (%i, %j) in (64, 64) {
      tile.store %x, %c[%i, %j] : !c
    }
    tile.barrier
  }
  return
}

// CHECK-LABEL: @one_accumulator(
// CHECK: tile.gemm
// CHECK-NEXT: tile.gemm
// CHECK-NEXT: gemm_wait pending(0)
// CHECK-NEXT: tile.gemm {{.*}}n = 32
func.func @one_accumulator() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc : !c
    tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
    tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
    tile.gemm %a, %a, %c mma(#tile_nvidia.wgmma<n = 32, a = f16, b = f16>) : !tile, !tile, !c
  }
  return
}

// CHECK-LABEL: @into_the_next_trip(
// CHECK: %[[RING:.*]] = tile_machine.ring %[[A:.*]] :
// CHECK: scf.for %[[K:.*]] = %[[FIRST:.*]] to %[[LIMIT:.*]] step
// CHECK: tile.gemm {{.*}}, %[[C:[0-9]+]] mma
// CHECK-NEXT: gemm_wait pending(1) %[[A]] :
// CHECK-NEXT: %[[LATER:.*]] = arith.cmpi slt, %[[FIRST]], %[[K]]
// CHECK-NEXT: scf.if %[[LATER]]
// CHECK-NEXT: ring_release %[[RING]]
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: gemm_wait pending(0) %[[A]], %[[C]] :
// CHECK-NEXT: %[[ANY:.*]] = arith.cmpi slt, %[[FIRST]], %[[LIMIT]]
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-NEXT: ring_release %[[RING]]
func.func @into_the_next_trip(%first: i32, %limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !stages
    %c = tile.alloc : !c
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %first to %limit step %one : i32 {
      %stage = tile_machine.ring_wait %ring
      %part = tile.slice %a[%stage, %zero, %zero] dims [1, 2] : !stages to !stage
      tile.gemm %part, %part, %c mma(#wgmma) : !stage, !stage, !c
      tile_machine.ring_release %ring
    }
  }
  return
}

// CHECK-LABEL: @next_trip_rewrites_an_operand(
// CHECK: tile.gemm
// CHECK-NEXT: gemm_wait pending(0)
// CHECK-NEXT: }
// CHECK-NOT: gemm_wait
func.func @next_trip_rewrites_an_operand(%x: f16, %limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc : !c
    scf.for %k = %zero to %limit step %one : i32 {
      tile.store %x, %a[%k, %zero] : !tile
      tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
    }
  }
  return
}

// CHECK-LABEL: @a_in_registers(
// CHECK: tile.gemm
// CHECK-NEXT: gemm_wait pending(0)
// CHECK-NEXT: ring_release
// CHECK-NEXT: }
func.func @a_in_registers(%limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %b = tile.alloc : !stages
    %p = tile.alloc : !p
    %c = tile.alloc : !c
    %ring = tile_machine.ring %b : !stages
    scf.for %k = %zero to %limit step %one : i32 {
      %stage = tile_machine.ring_wait %ring
      %part = tile.slice %b[%stage, %zero, %zero] dims [1, 2] : !stages to !stage
      tile.gemm %p, %part, %c mma(#wgmma) : !p, !stage, !c
      tile_machine.ring_release %ring
    }
  }
  return
}

// CHECK-LABEL: @synchronous(
// CHECK-NOT: gemm_wait
func.func @synchronous() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc : !c
    tile.gemm %a, %a, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) : !tile, !tile, !c
  }
  return
}
