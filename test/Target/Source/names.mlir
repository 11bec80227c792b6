// RUN: tile-opt %s --tile-set-target --tile-convert-to-emitc --mlir-print-debuginfo \
// RUN:   | tile-translate --tile-to-c --line-directives -o %t.c
// RUN: FileCheck %s --match-full-lines < %t.c
// RUN: clang %strict -fsyntax-only %t.c

// CHECK-LABEL: void awkward(half* half_1, float int_, float u6570u636e, float v2_x__, float v__LINE__,
// CHECK-NEXT:               float INT32_MAX_, float exp, float expf_1) {
func.func private @expf(f32) -> f32
func.func @awkward(%0: memref<1xf16> {tile.name = "half"}, %1: f32 {tile.name = "int"},
                   %2: f32 {tile.name = "数据"}, %3: f32 {tile.name = "2 x*/"},
                   %4: f32 {tile.name = "__LINE__"}, %5: f32 {tile.name = "INT32_MAX"},
                   %6: f32 {tile.name = "exp"}, %7: f32 {tile.name = "expf"}) {
  %zero = arith.constant 0 : i32
  %8 = func.call @expf(%7) : (f32) -> f32
  tile_machine.write %8, %0[%zero : i32] : f32, memref<1xf16>
  return
}

// Only a name that is still in scope needs a suffix.
// CHECK-LABEL: void scopes(int32_t* A, int32_t n) {
// CHECK:         for (int32_t i = 0; i < n; ++i) {
// CHECK:         for (int32_t i = 0; i < n; ++i) {
// CHECK:           int32_t n_1 = i ^ n;
func.func @scopes(%A: memref<?xi32>, %n: i32) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  scf.for %i = %0 to %n step %1 : i32 {
    tile_machine.write %i, %A[%i : i32] : i32, memref<?xi32>
  }
  scf.for %i = %0 to %n step %1 : i32 {
    %2 = arith.xori %i, %n : i32 loc("n")
    tile_machine.write %2, %A[%i : i32] : i32, memref<?xi32>
  }
  return
}

// CHECK-LABEL: void lines(int32_t* A, int32_t i) {
// CHECK-NEXT:  #line 7 "a \"b\"\\?\?/\n\303\251.py"
// CHECK-NEXT:    A[i] = i;
// CHECK-NEXT:    A[i] = i;
// CHECK-NEXT:  #line 8
// CHECK-NEXT:    A[i] = i;
func.func @lines(%A: memref<?xi32>, %i: i32) {
  tile_machine.write %i, %A[%i : i32] : i32, memref<?xi32> loc("a \"b\"\\??/\né.py":7:1)
  tile_machine.write %i, %A[%i : i32] : i32, memref<?xi32> loc("a \"b\"\\??/\né.py":8:1)
  tile_machine.write %i, %A[%i : i32] : i32, memref<?xi32> loc("a \"b\"\\??/\né.py":8:1)
  return
}
