// RUN: tile-opt %s --tile-check-mapped --tile-convert-to-llvm | tile-opt | FileCheck %s

// CHECK-LABEL: llvm.func @bare_pointers
// CHECK-SAME: (%[[X:.*]]: !llvm.ptr {llvm.align = 16 : i64, llvm.noalias, {{.*}}}, %[[Y:.*]]: !llvm.ptr, %[[I:.*]]: i32)
func.func @bare_pointers(%X: memref<?x7xf32> {tile.noalias, tile.align = 16}, %Y: memref<?xui8>, %i: i32) {
  // CHECK: %[[FROM:.*]] = llvm.getelementptr %[[X]][%[[I]]] : {{.*}}, f32
  // CHECK: %[[V:.*]] = llvm.load %[[FROM]] {alignment = 4 : i64}
  %x = tile_machine.read %X[%i : i32] : memref<?x7xf32> -> vector<8xf32>
  // The offset counts elements of the value, not of the buffer.
  // CHECK: %[[TO:.*]] = llvm.getelementptr %[[Y]][%[[I]]] : {{.*}}, f32
  // CHECK: llvm.store %[[V]], %[[TO]] {alignment = 32 : i64, nontemporal}
  tile_machine.write %x, %Y[%i : i32] aligned streaming : vector<8xf32>, memref<?xui8>
  // CHECK: llvm.fence seq_cst
  tile_machine.fence
  return
}

// CHECK-LABEL: llvm.func @masks
func.func @masks(%X: memref<?xf32>, %i: i64, %lanes: vector<4xi32>, %mask: vector<4xi1>) {
  // CHECK: %[[ZERO:.*]] = llvm.mlir.zero : vector<4xf32>
  // CHECK: llvm.intr.masked.load %{{.*}}, %{{.*}}, %[[ZERO]] {alignment = 4 : i32}
  %x = tile_machine.read %X[%i : i64] mask(%mask : vector<4xi1>) : memref<?xf32> -> vector<4xf32>
  // CHECK: llvm.intr.masked.scatter
  tile_machine.write %x, %X[%lanes : vector<4xi32>] mask(%mask : vector<4xi1>) : vector<4xf32>, memref<?xf32>
  // CHECK: %[[ALL:.*]] = llvm.mlir.constant(dense<true>
  // CHECK: llvm.intr.masked.gather %{{.*}}, %[[ALL]],
  %y = tile_machine.read %X[%lanes : vector<4xi32>] : memref<?xf32> -> vector<4xf32>
  // CHECK: llvm.intr.masked.store
  tile_machine.write %y, %X[%i : i64] mask(%mask : vector<4xi1>) : vector<4xf32>, memref<?xf32>
  return
}

// CHECK-LABEL: llvm.func @atomics
func.func @atomics(%X: memref<?xui32>, %i: i32, %n: i32) {
  // CHECK: llvm.atomicrmw add {{.*}} monotonic
  %a = tile_machine.update add %n, %X[%i : i32] unsigned : i32, memref<?xui32>
  // CHECK: llvm.atomicrmw xchg {{.*}} acq_rel
  %b = tile_machine.update exchange %n, %X[%i : i32] order(acq_rel) : i32, memref<?xui32>
  // CHECK: %[[AT:.*]] = llvm.getelementptr {{.*}} -> !llvm.ptr, i32
  %at = tile_machine.element %X[%i : i32] : memref<?xui32> -> memref<1xf32>
  // CHECK: %[[OLD:.*]] = llvm.load %[[AT]] atomic monotonic
  %old = tile_machine.atomic_read %at : memref<1xf32> -> i32
  // CHECK: llvm.cmpxchg %[[AT]], %[[OLD]], %{{.*}} release monotonic
  %seen = tile_machine.compare_swap %at from %old to %n order(release) : i32, memref<1xf32>
  return
}

// CHECK-LABEL: llvm.func @scratch
func.func @scratch(%scratch: memref<?xi8>, %ahead: i64) -> i64 {
  %offset = arith.constant 128 : index
  // CHECK: %[[TILE:.*]] = llvm.getelementptr %{{.*}} -> !llvm.ptr, i8
  %tile = memref.view %scratch[%offset][] : memref<?xi8> to memref<8x8xf32>
  // CHECK: %[[LINE:.*]] = llvm.getelementptr %[[TILE]]{{.*}} -> !llvm.ptr, i8
  // CHECK: prefetch"(%[[LINE]]) <{cache = 1 : i32, hint = 2 : i32, rw = 0 : i32}>
  tile_machine.prefetch %tile[%ahead] locality(2) : memref<8x8xf32>
  // CHECK: llvm.ptrtoint %[[TILE]]
  %address = tile_machine.address %tile : memref<8x8xf32>
  return %address : i64
}

// CHECK-LABEL: llvm.func @alloca_in_loop
// CHECK-NEXT: %[[BYTES:.*]] = llvm.mlir.constant(48 : i64)
// CHECK-NEXT: llvm.alloca %[[BYTES]] x i8
func.func @alloca_in_loop(%zero: i32, %n: i32, %step: i32) {
  // CHECK: %[[NEXT:.*]] = llvm.add %{{.*}} overflow<nsw>
  // CHECK: llvm.br ^{{.*}}(%[[NEXT]] : i32) {loop_annotation
  scf.for %i = %zero to %n step %step : i32 {
    %tile = memref.alloca() : memref<3x4xi32, #tile.scope<local>>
    tile_machine.write %i, %tile[%zero : i32] : i32, memref<3x4xi32, #tile.scope<local>>
  }
  return
}

// CHECK-LABEL: llvm.func internal @narrow_floats
// CHECK-SAME: (%{{.*}}: i1 {llvm.zeroext}, %{{.*}}: i16) -> vector<2xi16>
// CHECK-SAME: always_inline
func.func private @narrow_floats(%flag: i1, %x: f16) -> vector<2xbf16> attributes {tile.helper} {
  // CHECK: llvm.mlir.constant(15360 : i16)
  %one = arith.constant 1.0 : f16
  // CHECK: llvm.select {{.*}} : i1, i16
  %y = arith.select %flag, %x, %one : f16
  // CHECK: llvm.mlir.constant(dense<[16256, -16384]> : vector<2xi16>)
  %pair = arith.constant dense<[1.0, -2.0]> : vector<2xbf16>
  return %pair : vector<2xbf16>
}
