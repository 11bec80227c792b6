// RUN: tile-opt %s --tile-set-target=target=cuda --tile-insert-barriers | FileCheck %s --implicit-check-not=tile.barrier

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
#lanes = #tile.layout<64 x d0>
#pairs = #tile.layout<64 x d0 * 2>
#twice = #tile.layout<32 x d0, 2 x same>

// CHECK-LABEL: @same_thread
func.func @same_thread(%X: memref<128xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : memref<128xi32, #shared>
    tile.parallel (%i) in (128) {
      tile.store %i, %s[%i] : memref<128xi32, #shared>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      %x = tile.load %s[%i] : memref<128xi32, #shared>
      tile.store %x, %X[%i] : memref<128xi32>
    } {tile.layout = #lanes}
  }
  return
}

// CHECK-LABEL: @same_thread_in_tiles_that_share_bytes
// CHECK: {{^ *}}}{{$}}
// CHECK-NEXT: tile.barrier
func.func @same_thread_in_tiles_that_share_bytes(%x: f32) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc offset(0) : memref<1xi32, #shared>
    %t = tile.alloc offset(0) : memref<1xf32, #shared>
    tile.parallel (%i) in (1) {
      tile.store %i, %s[%i] : memref<1xi32, #shared>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (1) {
      tile.store %x, %t[%i] : memref<1xf32, #shared>
    } {tile.layout = #lanes}
  }
  return
}

// CHECK-LABEL: @other_layout
// CHECK: {{^ *}}}{{$}}
// CHECK-NEXT: tile.barrier
func.func @other_layout(%X: memref<128xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    tile.parallel (%i) in (128) {
      tile.store %i, %X[%i] : memref<128xi32>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      tile.store %b, %X[%i] : memref<128xi32>
    } {tile.layout = #pairs}
  }
  return
}

// CHECK-LABEL: @other_element
// CHECK: {{^ *}}}{{$}}
// CHECK-NEXT: tile.barrier
func.func @other_element(%X: memref<129xi32>) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    tile.parallel (%i) in (128) {
      tile.store %i, %X[%i] : memref<129xi32>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      %next = arith.addi %i, %c1 : i32
      tile.store %i, %X[%next] : memref<129xi32>
    } {tile.layout = #lanes}
  }
  return
}

// Only the first warp writes, but both read.
// CHECK-LABEL: @spare_threads
// CHECK: {{^ *}}}{{$}}
// CHECK-NEXT: tile.barrier
func.func @spare_threads(%X: memref<32xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    %f = tile.alloc {tile.layout = #twice} : memref<32xi32, #fragment>
    tile.parallel (%i) in (32) {
      tile.store %i, %X[%i] : memref<32xi32>
    } {tile.layout = #twice}
    tile.parallel (%i) in (32) {
      %x = tile.load %X[%i] : memref<32xi32>
      tile.store %x, %f[%i] : memref<32xi32, #fragment>
    } {tile.layout = #twice}
  }
  return
}

// CHECK-LABEL: @a_row_for_each_trip
func.func @a_row_for_each_trip(%X: memref<8x128xi32>, %Order: memref<128xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(64) {
    scf.for %k = %c0 to %c8 step %c1 : i32 {
      tile.parallel (%i) in (128) {
        %at = tile.load %Order[%i] : memref<128xi32>
        tile.store %i, %X[%k, %at] : memref<8x128xi32>
      } {tile.layout = #lanes}
    }
  }
  return
}

// CHECK-LABEL: @atomics
// CHECK: tile.accumulate add
// CHECK: tile.accumulate add
// CHECK: tile.barrier
// CHECK: tile.accumulate max
// CHECK: tile.barrier
// CHECK: tile.atomic max
func.func @atomics(%X: memref<128xi32>, %Old: memref<128xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    tile.parallel (%i) in (128) {
      tile.accumulate add %i, %X[%b] : memref<128xi32>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      tile.accumulate add %i, %X[%i] : memref<128xi32>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      tile.accumulate max %i, %X[%b] : memref<128xi32>
    } {tile.layout = #lanes}
    tile.parallel (%i) in (128) {
      %old = tile.atomic max %i, %X[%i] : memref<128xi32>
      tile.store %old, %Old[%i] : memref<128xi32>
    } {tile.layout = #lanes}
  }
  return
}

// The barrier that the trips need also serves the store before the loop.
// CHECK-LABEL: @loop_that_starts_with_a_barrier
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
// CHECK: tile.store
// CHECK: tile.barrier
func.func @loop_that_starts_with_a_barrier(%X: memref<128xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    tile.store %b, %X[%b] : memref<128xi32>
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile.parallel (%i) in (128) {
        tile.store %k, %X[%i] : memref<128xi32>
      } {tile.layout = #lanes}
      tile.parallel (%i) in (128) {
        tile.store %i, %X[%i] : memref<128xi32>
      } {tile.layout = #pairs}
    }
    // The loop may have had no trip.
    // CHECK: tile.parallel {{.*}} layout(#tile.layout<64 x d0 * 2>)
    // CHECK: }
    // CHECK-NEXT: }
    // CHECK-NEXT: tile.barrier
    tile.store %n, %X[%b] : memref<128xi32>
  }
  return
}

// A barrier before the wait does not show one thread's copy to another.
// CHECK-LABEL: @asynchronous_copy
// CHECK: tile.barrier
// CHECK-NEXT: tile_nvidia.async_wait
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @asynchronous_copy(%X: memref<64xi32>, %Y: memref<64xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    %t = tile.thread_id 0
    %s = tile.alloc : memref<64xi32, #shared>
    tile_machine.copy_element %X[%t] to %s[%t] async : memref<64xi32> to memref<64xi32, #shared>
    tile_nvidia.async_commit
    tile.barrier
    tile_nvidia.async_wait 0
    %x = tile.load %s[%b] : memref<64xi32, #shared>
    tile.store %x, %Y[%t] : memref<64xi32>
  }
  return
}

// CHECK-LABEL: @loop_of_a_partition
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
func.func @loop_of_a_partition(%X: memref<128xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    tile.partition warps(0 to 2) {
      tile.store %b, %X[%b] : memref<128xi32>
      scf.for %k = %c0 to %n step %c1 : i32 {
        tile.barrier
        tile.parallel (%i) in (128) {
          tile.store %k, %X[%i] : memref<128xi32>
        } {tile.layout = #lanes}
      }
    }
  }
  return
}
