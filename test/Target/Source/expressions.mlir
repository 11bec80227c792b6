// RUN: tile-opt %s --tile-set-target --tile-convert-to-emitc | tile-translate --tile-to-c -o %t.c
// RUN: FileCheck %s --match-full-lines < %t.c
// RUN: clang %strict -fsyntax-only %t.c
// RUN: %if gcc %{ gcc %strict -fsyntax-only %t.c %}

// CHECK-LABEL: int32_t parentheses(int32_t a, int32_t b, int32_t c) {
// CHECK-NEXT:    return ((a - (b - c)) * a + b) & (c >> (a | b));
func.func @parentheses(%a: i32, %b: i32, %c: i32) -> i32 {
  %0 = arith.subi %b, %c overflow<nsw> : i32
  %1 = arith.subi %a, %0 overflow<nsw> : i32
  %2 = arith.muli %1, %a overflow<nsw> : i32
  %3 = arith.addi %2, %b overflow<nsw> : i32
  %4 = arith.ori %a, %b : i32
  %5 = arith.shrsi %c, %4 : i32
  %6 = arith.andi %3, %5 : i32
  return %6 : i32
}

// CHECK-LABEL: bool logic(int32_t a, int32_t b, bool c) {
// CHECK-NEXT:    return (a < b && c) || (uint32_t)a <= (uint32_t)b;
func.func @logic(%a: i32, %b: i32, %c: i1) -> i1 {
  %true = arith.constant true
  %0 = arith.cmpi slt, %a, %b : i32
  %1 = arith.andi %0, %c : i1
  %2 = arith.cmpi ugt, %a, %b : i32
  %3 = arith.xori %2, %true : i1
  %4 = arith.ori %1, %3 : i1
  return %4 : i1
}

// CHECK-LABEL: bool itself(int32_t a) {
// CHECK:         return true;
func.func @itself(%a: i32) -> i1 {
  %0 = arith.cmpi sle, %a, %a : i32
  return %0 : i1
}

// CHECK-LABEL: int32_t wrapping(int32_t a, int32_t b, uint32_t u) {
// CHECK-NEXT:    return ((uint32_t)a * b + 7) / u;
func.func @wrapping(%a: i32, %b: i32, %u: i32 {tile.unsigned}) -> i32 {
  %seven = arith.constant 7 : i32
  %0 = arith.muli %a, %b : i32
  %1 = arith.addi %0, %seven : i32
  %2 = arith.divui %1, %u : i32
  return %2 : i32
}

// A literal alone would be an `int`.
// CHECK-LABEL: int64_t wide_literals(bool c, int64_t n) {
// CHECK-NEXT:    return (c ? 1ll : 2) >> n;
func.func @wide_literals(%c: i1, %n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %0 = arith.select %c, %one, %two : i64
  %1 = arith.shrsi %0, %n : i64
  return %1 : i64
}

// CHECK-LABEL: void constants(float* F, double* D, half* H) {
// CHECK-NEXT:    F[0] = 0.1f;
// CHECK-NEXT:    F[1] = -INFINITY;
// CHECK-NEXT:    D[0] = -0.0;
// CHECK-NEXT:    D[1] = 5e-324;
// CHECK-NEXT:    H[0] = 0x3e00 /* 1.5 */;
func.func @constants(%F: memref<2xf32>, %D: memref<2xf64>, %H: memref<1xf16>) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %tenth = arith.constant 0.1 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant -0.0 : f64
  %least = arith.constant 0x1 : f64
  %half = arith.constant 1.5 : f16
  tile_machine.write %tenth, %F[%0 : i32] : f32, memref<2xf32>
  tile_machine.write %lowest, %F[%1 : i32] : f32, memref<2xf32>
  tile_machine.write %zero, %D[%0 : i32] : f64, memref<2xf64>
  tile_machine.write %least, %D[%1 : i32] : f64, memref<2xf64>
  tile_machine.write %half, %H[%0 : i32] : f16, memref<1xf16>
  return
}

// CHECK-LABEL: void reads_stay_before_writes(float* A, const float* restrict B, int32_t i) {
// CHECK-NEXT:    float t0 = A[i];
// CHECK-NEXT:    A[i] += B[i];
// CHECK-NEXT:    A[0] = t0;
func.func @reads_stay_before_writes(%A: memref<?xf32>, %B: memref<?xf32> {tile.noalias}, %i: i32) {
  %zero = arith.constant 0 : i32
  %0 = tile_machine.read %A[%i : i32] : memref<?xf32> -> f32
  %1 = tile_machine.read %A[%i : i32] : memref<?xf32> -> f32
  %2 = tile_machine.read %B[%i : i32] : memref<?xf32> -> f32
  %3 = arith.addf %1, %2 : f32
  tile_machine.write %3, %A[%i : i32] : f32, memref<?xf32>
  tile_machine.write %0, %A[%zero : i32] : f32, memref<?xf32>
  return
}

// CHECK-LABEL: int32_t other_type(const float* A, int32_t i) {
// CHECK-NEXT:    return ((const int32_alias*)A)[i];
func.func @other_type(%A: memref<?xf32>, %i: i32) -> i32 {
  %0 = tile_machine.read %A[%i : i32] : memref<?xf32> -> i32
  return %0 : i32
}

// CHECK-LABEL: void nothing_unused(const float* A) {
// CHECK-NEXT:    (void)A;
// CHECK-NEXT:  }
func.func @nothing_unused(%A: memref<?xf32>) {
  %zero = arith.constant 0 : i32
  %copy = memref.alloca() : memref<4xf32>
  %x = tile_machine.read %A[%zero : i32] : memref<?xf32> -> f32
  tile_machine.write %x, %copy[%zero : i32] : f32, memref<4xf32>
  return
}

// CHECK-LABEL: void scale(float* A, float alpha) {
// CHECK-NEXT:    store_float32x4(A, load_float32x4(A) * alpha + 1.0f);
func.func @scale(%A: memref<4xf32>, %alpha: f32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant dense<1.0> : vector<4xf32>
  %0 = tile_machine.read %A[%zero : i32] : memref<4xf32> -> vector<4xf32>
  %1 = vector.broadcast %alpha : f32 to vector<4xf32>
  %2 = arith.mulf %0, %1 : vector<4xf32>
  %3 = arith.addf %2, %one : vector<4xf32>
  tile_machine.write %3, %A[%zero : i32] : vector<4xf32>, memref<4xf32>
  return
}
