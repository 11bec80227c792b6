// RUN: tile-opt %s --tile-convert-to-emitc | tile-opt | FileCheck %s

// CHECK: module attributes {c.converted}
// CHECK: emitc.verbatim "typedef float float32x4 {{.*}}" {c.defines = "float32x4"}
// CHECK: emitc.verbatim "TILE_INLINE float32x4 load_float32x4({{.*}}" {c.defines = "load_float32x4", c.prototype =

// CHECK-LABEL: emitc.func @first_lane
// CHECK-SAME: %[[A:[^:]*]]: !emitc.ptr<!emitc.opaque<"const float">> {tile.name = "A"}
// CHECK: %[[ELEMENT:.*]] = subscript %[[A]]
// CHECK: %[[ADDRESS:.*]] = address_of %[[ELEMENT]]
// CHECK: call_opaque "load_float32x4"(%[[ADDRESS]]) {c.reads, tile.name = "lanes"}
func.func @first_lane(%A: memref<?xf32>, %i: i32) -> f32 {
  %lanes = tile_machine.read %A[%i : i32] : memref<?xf32> -> vector<4xf32>
  %0 = vector.extract %lanes[0] : f32 from vector<4xf32>
  return %0 : f32
}

// A buffer is constant only if no callee writes it.
// CHECK-LABEL: emitc.func @passes_on
// CHECK-SAME: !emitc.ptr<!emitc.opaque<"const uint8_t">> {tile.name = "From"}
// CHECK-SAME: !emitc.ptr<ui8> {tile.name = "To"}
func.func @passes_on(%From: memref<1xui8>, %To: memref<1xui8>) {
  func.call @copy(%From, %To) : (memref<1xui8>, memref<1xui8>) -> ()
  return
}
func.func private @copy(%a: memref<1xui8>, %b: memref<1xui8>) {
  %0 = arith.constant 0 : i32
  %1 = tile_machine.read %a[%0 : i32] : memref<1xui8> -> i8
  tile_machine.write %1, %b[%0 : i32] : i8, memref<1xui8>
  return
}

// A helper gives way to a function of the same name.
// CHECK-LABEL: emitc.func @min_int32
// CHECK: call_opaque "min_int32_"
func.func @min_int32(%a: i32, %b: i32) -> i32 {
  %0 = arith.minsi %a, %b : i32
  return %0 : i32
}
