// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-build-host-entry | FileCheck %s

// CHECK-LABEL: func @scale_run(
// CHECK-SAME: tile.packed_entry = "__tvm_ffi_scale"
// CHECK-NOT: @scale_shapes
// CHECK-LABEL: func @__tvm_ffi_scale(
// CHECK: "scale: takes 2 arguments (X, by), but got %lld"
// CHECK: "scale: by must be a number"
// CHECK: %[[BY:.*]] = arith.truncf
// CHECK: "scale: X must have dtype float32
// CHECK: "scale: X must have rank 1
// CHECK: "scale: X is written, but is read-only"
// CHECK: "scale: X has the wrong shape{{.*}}"(%c8_i64
// CHECK: "scale: X must be contiguous
// CHECK: %[[X:.*]] = tile_machine.argument %arg1[0] data
// CHECK: %[[STATUS:.*]] = call @scale_run(%[[X]], %[[BY]])
// CHECK-NEXT: return %[[STATUS]]
func.func @scale(%X: memref<8xf32> {tile.name = "X", tile.written}, %by: f32 {tile.name = "by"}) -> i32
    attributes {tile.host, tile.program = "scale"} {
  %ok = arith.constant 0 : i32
  return %ok : i32
}

// -----

// Both entries solve n from X. One gives Y's size, and the other checks it.
// CHECK-LABEL: func @grow_run(
// CHECK-NOT: tile.bind
// CHECK-LABEL: func @grow_shapes(
// CHECK: %[[N:.*]] = arith.trunci
// CHECK: %[[TWICE:.*]] = arith.addi %[[N]], %[[N]]
// CHECK: %[[SIZE:.*]] = arith.extsi %[[TWICE]]
// CHECK: tile_machine.write %[[SIZE]], %arg2
// CHECK-LABEL: func @__tvm_ffi_grow(
// CHECK: "grow: X makes n %lld, but it must be from 0 to 2147483647"
// CHECK: %[[N:.*]] = arith.trunci
// CHECK: "grow: Y has the wrong shape
// CHECK: call @grow_run(%{{.*}}, %{{.*}}, %[[N]])
func.func @grow(%X: memref<?xi8> {tile.name = "X"},
                %Y: memref<?xi8> {tile.name = "Y", tile.result = 0, tile.written},
                %n: i32 {tile.name = "n", tile.size}) -> i32
    attributes {tile.host, tile.program = "grow"} {
  %ok = arith.constant 0 : i32
  %twice = arith.addi %n, %n : i32
  tile.bind %X sizes(%n) : memref<?xi8>
  tile.bind %Y sizes(%twice) : memref<?xi8>
  return %ok : i32
}

// -----

// expected-error @below {{Y is an output, so it must be a contiguous tensor}}
func.func @strided(%Y: memref<8xf32, strided<[2]>> {tile.name = "Y", tile.result = 0}) -> i32
    attributes {tile.host, tile.program = "strided"} {
  %ok = arith.constant 0 : i32
  return %ok : i32
}
