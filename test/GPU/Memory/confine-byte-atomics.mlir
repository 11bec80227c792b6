// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-confine-byte-atomics | FileCheck %s

#shared = #tile.scope<shared>

// CHECK-LABEL: @tensor(
// CHECK: tile_machine.address
// CHECK: scf.if
// CHECK-NEXT: tile.atomic add
// CHECK: } else {
// CHECK: %[[LOCK:.*]] = tile_machine.lock_word
// CHECK: scf.while
// CHECK: tile_machine.update exchange %{{.*}}, %[[LOCK]]{{.*}} order(acquire)
// CHECK: tile_machine.read
// CHECK: tile_machine.write
// CHECK: tile_machine.update exchange %{{.*}}, %[[LOCK]]{{.*}} order(release)
func.func @tensor(%X: memref<3xi8>, %x: i8) {
  tile.kernel (%b) in (3) threads(1) {
    %old = tile.atomic add %x, %X[%b] in_bounds : memref<3xi8>
  }
  return
}

// CHECK-LABEL: @neighbours(
// CHECK: tile.atomic exchange
// CHECK-NEXT: tile.atomic add
// CHECK: %[[VALUE:.*]] = tile.atomic or
// CHECK-NEXT: tile.store %[[VALUE]]
func.func @neighbours(%Y: memref<32xi8>, %x: i8) {
  tile.kernel (%b) in (1) threads(32) {
    %t = tile.thread_id 0
    %s = tile.alloc : memref<32xi8, #shared>
    tile.store %x, %s[%t] : memref<32xi8, #shared>
    %old = tile.atomic add %x, %s[%t] : memref<32xi8, #shared>
    %y = tile.load %s[%t] : memref<32xi8, #shared>
    tile.store %y, %Y[%t] in_bounds : memref<32xi8>
  }
  return
}

// Only the load that no barrier separates from the atomic goes byte by byte.
// CHECK-LABEL: @wider_view(
// CHECK: tile.store {{.*}}xf16
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.atomic add
// CHECK-COUNT-2: tile.atomic or {{.*}} : memref<16x2xi8
// CHECK: arith.bitcast {{.*}} : i16 to f16
func.func @wider_view(%Y: memref<16xf16>, %x: i8, %h: f16) {
  tile.kernel (%b) in (1) threads(16) {
    %t = tile.thread_id 0
    %s = tile.alloc : memref<32xi8, #shared>
    %halves = tile.view %s : memref<32xi8, #shared> to memref<16xf16, #shared>
    tile.store %h, %halves[%t] : memref<16xf16, #shared>
    tile.barrier
    %old = tile.atomic add %x, %s[%t] : memref<32xi8, #shared>
    %y = tile.load %halves[%t] : memref<16xf16, #shared>
    tile.store %y, %Y[%t] in_bounds : memref<16xf16>
  }
  return
}
