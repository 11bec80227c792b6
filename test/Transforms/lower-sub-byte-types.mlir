// RUN: tile-opt %s --tile-lower-sub-byte-types --canonicalize --cse --split-input-file --verify-diagnostics | FileCheck %s
// Canonicalization turns the atomics, whose results are unused, into `tile.accumulate`.

// CHECK-LABEL: func.func @load(
// CHECK-SAME: %[[Q:.*]]: memref<3x32xui8> {tile.packed}
// CHECK: tile.kernel (%[[ROW:.*]], %[[I:.*]]) in
// CHECK: %[[AT:.*]] = arith.floordivsi %[[I]], %c2_i32
// CHECK: tile.load %[[Q]][%[[ROW]], %[[AT]]] : memref<3x32xui8>
// CHECK: %[[BITS:.*]] = arith.shrsi
// CHECK: %[[CODE:.*]] = arith.andi %[[BITS]], %c15_i32
// CHECK: %[[BIASED:.*]] = arith.xori %[[CODE]], %c8_i32
// CHECK: arith.subi %[[BIASED]], %c8_i32
func.func @load(%Q: memref<3x64xi4>, %Y: memref<3x64xf32>) {
  tile.kernel (%row, %i) in (3, 64) threads(1) {
    %x = tile.load %Q[%row, %i] : memref<3x64xi4>
    %y = arith.sitofp %x : i4 to f32
    tile.store %y, %Y[%row, %i] : memref<3x64xf32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @lone_store_is_atomic(
// CHECK-SAME: %[[Q:.*]]: memref<32xui8>
// CHECK: %[[SET:.*]] = arith.shli %c9_i32, %[[SHIFT:.*]] : i32
// CHECK: %[[OTHER:.*]] = arith.shrsi %c240_i32, %[[SHIFT]]
// CHECK: arith.ori %[[SET]], %[[OTHER]]
// CHECK: tile.accumulate and %{{.*}}, %[[Q]][%[[AT:.*]]]
// CHECK: tile.accumulate or %{{.*}}, %[[Q]][%[[AT]]]
func.func @lone_store_is_atomic(%Q: memref<64xui4>) {
  %nine = arith.constant -7 : i4
  tile.kernel (%i) in (64) threads(1) {
    tile.store %nine, %Q[%i] : memref<64xui4>
  }
  return
}

// -----

// Only a store that may overwrite another thread's gets the load that draws a barrier.
// CHECK-LABEL: func.func @stores_of_two_threads(
// CHECK-NOT: tile.load
// CHECK-COUNT-2: tile.accumulate or
// CHECK: tile.load
// CHECK: scf.if
// CHECK: tile.accumulate and
func.func @stores_of_two_threads(%Q: memref<64xui4>) {
  %nine = arith.constant -7 : i4
  %one = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(32) {
    %tx = tile.thread_id 0
    %low = arith.trunci %tx : i32 to i4
    %next = arith.addi %tx, %one : i32
    tile.store %nine, %Q[%tx] : memref<64xui4>
    tile.store %low, %Q[%tx] : memref<64xui4>
    tile.store %low, %Q[%next] : memref<64xui4>
  }
  return
}

// -----

// CHECK-LABEL: func.func @whole_bytes_are_stored(
// CHECK: tile.parallel (%{{.*}}) in (8)
// CHECK-COUNT-2: math.roundeven
// CHECK-NOT: tile.accumulate
// CHECK: tile.store %{{.*}} : memref<32xui8>
// CHECK: tile.parallel (%{{.*}}) in (16)
// CHECK: tile.accumulate and
// CHECK: tile.accumulate or
func.func @whole_bytes_are_stored(%X: memref<16xf32>, %Q: memref<64xf4E2M1FN>) {
  %even = arith.constant 6 : i32
  %odd = arith.constant 33 : i32
  tile.kernel (%bx) in (1) threads(32) {
    %bytes = tile.slice %Q[%even] dims [0] : memref<64xf4E2M1FN> to !tile.slice<16xf4E2M1FN>
    tile.copy %X to %bytes : memref<16xf32> to !tile.slice<16xf4E2M1FN>
    %halves = tile.slice %Q[%odd] dims [0] : memref<64xf4E2M1FN> to !tile.slice<16xf4E2M1FN>
    tile.copy %X to %halves : memref<16xf32> to !tile.slice<16xf4E2M1FN>
  }
  return
}

// -----

// CHECK-LABEL: func.func @tiles_give_each_element_a_byte(
// CHECK-DAG: %[[MINUS:.*]] = arith.constant -1 : i8
// CHECK-DAG: %[[PLUS:.*]] = arith.constant 15 : i8
// CHECK: tile.fill %[[A:.*]], %[[MINUS]] : memref<3x3xi8, #shared>
// CHECK: tile.fill %[[B:.*]], %[[PLUS]] : memref<3x3xui8, #shared>
// CHECK: tile.gemm %[[A]], %[[B]]
// CHECK: tile.copy %[[A]] to %{{.*}} : memref<3x3xi8, #shared> to memref<3x3xi32>
#shared = #tile.scope<shared>
func.func @tiles_give_each_element_a_byte(%C: memref<3x3xi32>) {
  %ones = arith.constant -1 : i4
  tile.kernel (%bx) in (1) threads(32) {
    %a = tile.alloc : memref<3x3xi4, #shared>
    %b = tile.alloc : memref<3x3xui4, #shared>
    tile.fill %a, %ones : memref<3x3xi4, #shared>
    tile.fill %b, %ones : memref<3x3xui4, #shared>
    tile.gemm %a, %b, %C : memref<3x3xi4, #shared>, memref<3x3xui4, #shared>, memref<3x3xi32>
    tile.copy %a to %C : memref<3x3xi4, #shared> to memref<3x3xi32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @a_view_packs_its_tile(
// CHECK: %[[TILE:.*]] = tile.alloc : memref<4xui8, #shared>
// CHECK: tile.store %c51_i8, %[[TILE]]
// CHECK: tile.view %[[TILE]] : memref<4xui8, #shared> to memref<1xi32, #shared>
#shared = #tile.scope<shared>
func.func @a_view_packs_its_tile(%W: memref<1xi32>) {
  %three = arith.constant 3 : i4
  tile.kernel (%bx) in (1) threads(32) {
    %codes = tile.alloc : memref<8xui4, #shared>
    tile.fill %codes, %three : memref<8xui4, #shared>
    %word = tile.view %codes : memref<8xui4, #shared> to memref<1xi32, #shared>
    tile.copy %word to %W : memref<1xi32, #shared> to memref<1xi32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @dynamic_sizes(
// CHECK-SAME: %[[Q:.*]]: memref<2x?xui8, strided<[?, 1]>> {tile.packed}, %[[N:.*]]: i32, %[[PITCH:.*]]: i32
// CHECK: cf.assert %{{.*}} needs even strides
// CHECK: cf.assert %{{.*}} needs an even last dimension
// CHECK: %[[SIZE:.*]] = arith.floordivsi %[[N]], %c2_i32
// CHECK: %[[STRIDE:.*]] = arith.floordivsi %[[PITCH]], %c2_i32
// CHECK: tile.bind %[[Q]] sizes(%[[SIZE]]) strides(%[[STRIDE]])
// CHECK: tile.parallel (%{{.*}}, %{{.*}}) in (2, %{{.*}})
// CHECK-NEXT: arith.muli
// CHECK-NOT: tile.accumulate
// CHECK: tile.store %c0_i8
func.func @dynamic_sizes(%Q: memref<2x?xi4, strided<[?, 1]>>, %n: i32, %pitch: i32) {
  %zero = arith.constant 0 : i4
  tile.bind %Q sizes(%n) strides(%pitch) : memref<2x?xi4, strided<[?, 1]>>
  tile.kernel (%bx) in (1) threads(32) {
    tile.fill %Q, %zero : memref<2x?xi4, strided<[?, 1]>>
  }
  return
}

// -----

// expected-error @below {{a tensor of int4 needs an even last dimension, not 5}}
func.func @odd_row(%Q: memref<2x5xi4>) attributes {tile.program} {
  return
}

// -----

// expected-error @below {{a tensor of uint4 needs even strides, not 7}}
func.func @odd_stride(%Q: memref<2x4xui4, strided<[7, 1]>>) attributes {tile.program} {
  return
}

// -----

// expected-error @below {{a tensor of int4 must be contiguous along its last dimension}}
func.func @gaps(%Q: memref<4xi4, strided<[2]>>) attributes {tile.program} {
  return
}

// -----

// expected-error @below {{a tensor of float4_e2m1fn cannot be a scalar}}
func.func @scalar(%Q: memref<f4E2M1FN>) attributes {tile.program} {
  return
}

// -----

// expected-error @below {{needs --tile-resolve-signature first}}
func.func @unresolved(%Q: memref<?xi4>) attributes {tile.program} {
  return
}

// -----

func.func @packed_operand(%A: memref<4x4xi4>, %C: memref<4x4xi32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{holds two elements in each byte; copy it to a tile first}}
    tile.gemm %A, %A, %C : memref<4x4xi4>, memref<4x4xi4>, memref<4x4xi32>
  }
  return
}

// -----

func.func @leading_zeros(%Q: memref<4xi4>) {
  tile.kernel (%bx) in (1) threads(1) {
    %x = tile.load %Q[%bx] : memref<4xi4>
    // expected-error @below {{does not support 4-bit types; convert to a wider type first}}
    %y = math.ctlz %x : i4
  }
  return
}

// -----

func.func @chosen_buffer(%Q: memref<4xi4>, %R: memref<4xi4>, %first: i1) attributes {tile.program} {
  // expected-error @below {{cannot take or give a buffer of 4-bit elements}}
  %S = arith.select %first, %Q, %R : memref<4xi4>
  return
}
