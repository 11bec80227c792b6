// RUN: tile-opt %s --split-input-file --tile-build-host-entry | FileCheck %s

// CHECK-LABEL: func.func @alone_run(
// CHECK-NOT: tile_machine.assume
// CHECK-LABEL: func.func @__tvm_ffi_alone(
// CHECK: tile_machine.require %{{.*}}, "alone: n must be positive"
// CHECK: call @alone_run(
func.func @alone(%n: i32 {tile.name = "n"}) -> i32 attributes {tile.host, tile.program = "alone"} {
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sgt, %n, %zero : i32
  tile_machine.assume %holds, "n must be positive"
  return %zero : i32
}

// -----

// A call needs only what the last fallback assumes.
// CHECK-LABEL: func.func @__tvm_ffi_chain(
// CHECK-NOT: must be positive
// CHECK: "chain: X is misaligned: it must start at a multiple of 4 bytes"
// CHECK: arith.cmpi sgt
// CHECK: scf.if
// CHECK-NEXT: call @chain_run(
// CHECK: else
// CHECK-NOT: arith.cmpi sgt
// CHECK: scf.if
// CHECK-NEXT: call @second(
// CHECK: else
// CHECK-NEXT: call @third(
// CHECK-NOT: __tvm_ffi
func.func @chain(%X: memref<8xf32> {tile.name = "X", tile.align = 16}, %n: i32 {tile.name = "n"}) -> i32
    attributes {tile.host, tile.program = "chain", tile.fallback = "second"} {
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sgt, %n, %zero : i32
  tile_machine.assume %holds, "n must be positive"
  %first = tile_machine.read %X[%zero : i32] : memref<8xf32> -> f32
  return %zero : i32
}

func.func private @second(%X: memref<8xf32> {tile.align = 8}, %n: i32) -> i32
    attributes {tile.host, tile.program = "chain", tile.fallback = "third"} {
  return %n : i32
}

func.func private @third(%X: memref<8xf32>, %n: i32) -> i32
    attributes {tile.host, tile.program = "chain"} {
  return %n : i32
}
