// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:   | tile-opt --split-input-file --canonicalize | FileCheck %s

!stages = memref<2x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @padding_and_hints
// CHECK: tile.copy %{{.*}} to %{{.*}} padding(%arg1) async no_tma evict(last) vector_width(4) :
func.func @padding_and_hints(%X: memref<8xui8>, %fill: i8) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<8xf32, #tile.scope<shared>>
    %part = tile.slice %X[%b] dims [0] : memref<8xui8> to !tile.slice<8xui8>
    tile.copy %part to %s padding(%fill) vector_width(4) evict(last) no_tma async
        : !tile.slice<8xui8> to memref<8xf32, #tile.scope<shared>>
  }
  return
}

// CHECK-LABEL: @ring
// CHECK: %[[RING:.*]] = tile_machine.ring %[[S:.*]] : memref<2x8xf32, #shared>
// CHECK-NEXT: %[[FREE:.*]] = tile_machine.ring_acquire %[[RING]]
// CHECK-NEXT: tile_machine.copy_element %arg0[%arg1 : i64] to %[[S]][%[[FREE]], %{{.*}}] if(%arg2) else(%arg3) in_bounds async :
// CHECK-NEXT: tile_machine.copy_element %arg0[%arg1 : i64] to %[[S]][%[[FREE]], %{{.*}}] :
// CHECK-NEXT: tile_machine.ring_commit %[[RING]]
// CHECK-NEXT: tile_machine.ring_wait %[[RING]]
// CHECK-NEXT: tile_machine.ring_release %[[RING]]
func.func @ring(%X: memref<8xf32>, %at: i64, %inside: i1, %fill: f32) {
  %true = arith.constant true
  tile.kernel (%b) in (2) threads(32) {
    %s = tile.alloc : !stages
    %ring = tile_machine.ring %s : !stages
    %free = tile_machine.ring_acquire %ring
    tile_machine.copy_element %X[%at : i64] to %s[%free, %b] if(%inside) else(%fill) in_bounds async
        : memref<8xf32> to !stages
    tile_machine.copy_element %X[%at : i64] to %s[%free, %b] if(%true) else(%fill)
        : memref<8xf32> to !stages
    tile_machine.ring_commit %ring
    %stage = tile_machine.ring_wait %ring
    tile_machine.ring_release %ring
  }
  return
}

// -----

func.func @padding_of_another_type(%X: memref<8xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{padding has the element type of source}}
    "tile.copy"(%X, %X, %b) : (memref<8xf32>, memref<8xf32>, i32) -> ()
  }
  return
}

// -----

func.func @between_tensors(%X: memref<8xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects to copy from a tensor to a shared tile}}
    tile_machine.copy_element %X[%b] to %X[%b] : memref<8xf32> to memref<8xf32>
  }
  return
}

// -----

func.func @converts(%X: memref<8xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<8xf16, #tile.scope<shared>>
    // expected-error @below {{cannot convert float32 to float16}}
    tile_machine.copy_element %X[%b] to %s[%b] : memref<8xf32> to memref<8xf16, #tile.scope<shared>>
  }
  return
}

// -----

func.func @too_few_indices(%X: memref<8xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<8xf32, #tile.scope<shared>>
    // expected-error @below {{expects one index for each dimension}}
    tile_machine.copy_element %X[] to %s[%b] : memref<8xf32> to memref<8xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @padding_alone(%X: memref<8xf32>, %fill: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<8xf32, #tile.scope<shared>>
    // expected-error @below {{expects an 'if' for its 'else'}}
    tile_machine.copy_element %X[%b] to %s[%b] else(%fill)
        : memref<8xf32> to memref<8xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @empty_ring() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects at least one tile}}
    %ring = "tile_machine.ring"() : () -> !tile.ring
  }
  return
}

// -----

func.func @one_stage() {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<1xf32, #tile.scope<shared>>
    // expected-error @below {{expects shared tiles of two or more stages}}
    %ring = tile_machine.ring %s : memref<1xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @uneven_stages() {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<2xf32, #tile.scope<shared>>
    %t = tile.alloc : memref<3xf32, #tile.scope<shared>>
    // expected-error @below {{expects the same stages in each tile, but got 2 and 3}}
    %ring = tile_machine.ring %s, %t : memref<2xf32, #tile.scope<shared>>, memref<3xf32, #tile.scope<shared>>
  }
  return
}
