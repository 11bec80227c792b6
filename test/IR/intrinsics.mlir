// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: tile-opt %s --split-input-file --verify-diagnostics --verify-roundtrip -o /dev/null

// CHECK: module attributes {tile.source = "int f();"}
module attributes {tile.source = "int f();"} {
  // CHECK-LABEL: @round_trip
  func.func @round_trip(%X: memref<8xf16>, %x: f32, %n: i32) {
    tile.kernel (%bx) in (1) threads(32) {
      // CHECK: tile.ieee fma rd %{{.*}}, %{{.*}}, %{{.*}} : f32
      %y = tile.ieee fma rd %x, %x, %x : f32
      // CHECK: tile.warp_match %{{.*}} : i32
      %peers = tile.warp_match %n : i32
      // CHECK: tile_nvidia.match %{{.*}} mask(%{{.*}}) : i32
      %again = tile_nvidia.match %n mask(%peers) : i32
      // CHECK: tile.memory_fence system
      tile.memory_fence system
      // CHECK: tile.call_extern "ns::f<4, true>"({{.*}}) as [ui32, f16] : (i32, memref<8xf16>, i32) -> f32
      %z = tile.call_extern "ns::f<4, true>"(%n, %X, %n) as [ui32, f16] : (i32, memref<8xf16>, i32) -> f32
      // CHECK: tile.call_extern "g"() as [] : () -> ()
      tile.call_extern "g"() as [] : () -> ()
    }
    return
  }
}

// -----

func.func @too_few(%x: f32) {
  // expected-error @below {{expects 2 operands for 'add', but got 1}}
  %y = tile.ieee add rn %x : f32
  return
}

// -----

func.func @narrow_direction(%x: f16) {
  // expected-error @below {{rounds float16 only to nearest, but got 'rz'}}
  %y = tile.ieee sqrt rz %x : f16
  return
}

// -----

func.func @not_a_name() {
  // expected-error @below {{expects the name of a function}}
  tile.call_extern "f(); g"() as [] : () -> ()
  return
}

// -----

func.func @no_type(%x: f32) {
  // expected-error @below {{has 1 arguments, but 0 types for them}}
  tile.call_extern "f"(%x) as [] : (f32) -> ()
  return
}

// -----

func.func @wrong_type(%x: f32) {
  // expected-error @below {{cannot pass 'f32' as 'i32'}}
  tile.call_extern "f"(%x) as [i32] : (f32) -> ()
  return
}

// -----

func.func @wrong_result() {
  // expected-error @below {{cannot return 'f8E5M2'}}
  %y = tile.call_extern "f"() as [] : () -> f8E5M2
  return
}

// -----

func.func @no_offset(%X: memref<8xf32>) {
  // expected-error @below {{expects an i32 or i64 offset after each buffer}}
  tile.call_extern "f"(%X) as [f32] : (memref<8xf32>) -> ()
  return
}

// -----

func.func @fragment(%X: memref<8xf32, #tile.scope<fragment>>, %at: i32) {
  // expected-error @below {{foreign code cannot take a fragment}}
  tile.call_extern "f"(%X, %at) as [ui8] : (memref<8xf32, #tile.scope<fragment>>, i32) -> ()
  return
}

// -----

func.func @four_bits(%X: memref<8xi4>, %at: i32) {
  // expected-error @below {{cannot point to elements of 4 bits}}
  tile.call_extern "f"(%X, %at) as [ui8] : (memref<8xi4>, i32) -> ()
  return
}

// -----

func.func @swizzled(%X: memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 8>>, %at: i32) {
  // expected-error @below {{cannot take a swizzled tile}}
  tile.call_extern "f"(%X, %at) as [ui8] : (memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 8>>, i32) -> ()
  return
}
