// RUN: tile-opt %s --allow-unregistered-dialect --tile-set-target=target=cuda \
// RUN:   --tile-insert-barriers | FileCheck %s

#shared = #tile.scope<shared>

// An op that declares nothing may touch any shared tile or tensor.
// CHECK-LABEL: func @unknown
// CHECK: tile.store
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: "their.op"
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
func.func @unknown(%x: f32) {
  tile.kernel (%bx) in (1) threads(64) {
    %tile = tile.alloc : memref<64xf32, #shared>
    %tx = tile.thread_id 0
    tile.store %x, %tile[%tx] : memref<64xf32, #shared>
    "their.op"() : () -> ()
    %y = tile.load %tile[%tx] : memref<64xf32, #shared>
  }
  return
}

// CHECK-LABEL: func @outside_memory
// CHECK-NOT: tile.barrier
// CHECK: return
func.func @outside_memory(%x: f32) {
  tile.kernel (%bx) in (1) threads(64) {
    %tile = tile.alloc : memref<64xf32, #shared>
    %tx = tile.thread_id 0
    tile.store %x, %tile[%tx] : memref<64xf32, #shared>
    tile.print "here\n"
    %y = tile.load %tile[%tx] : memref<64xf32, #shared>
  }
  return
}

// Any op that says it is a barrier of the block serves as one.
// CHECK-LABEL: func @declared_barrier
// CHECK-NOT: tile.barrier
// CHECK: return
func.func @declared_barrier(%x: f32, %other: i32, %found: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    %tile = tile.alloc : memref<64xf32, #shared>
    %tx = tile.thread_id 0
    tile.store %x, %tile[%tx] : memref<64xf32, #shared>
    %any = tile_machine.barrier_vote %found
    %y = tile.load %tile[%other] : memref<64xf32, #shared>
  }
  return
}
