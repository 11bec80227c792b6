// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{unknown attribute 'tile.fastmath'; did you mean 'tile.fast_math'?}}
func.func @misspelt() attributes {tile.fastmath} {
  return
}

// -----

// expected-error-re @below {{unknown attribute 'tile.read_only'{{$}}}}
func.func @unknown(%X: memref<8xf32> {tile.read_only}) {
  return
}

// -----

func.func @hint_on_the_wrong_loop() {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{'tile.unroll' belongs on an 'scf.for', not on 'tile.parallel'}}
    tile.parallel (%i) in (8) {
    } {tile.unroll}
  }
  return
}

// -----

// expected-error @below {{'tile.fast_math' belongs on a function, not on an argument}}
func.func @on_an_argument(%x: f32 {tile.fast_math}) {
  return
}

// -----

// expected-error @below {{'tile.unsigned' belongs on a function's argument, not on 'func.func'}}
func.func @on_the_function(%x: i32) attributes {tile.unsigned} {
  return
}

// -----

// expected-error @below {{a function's result takes no 'tile.name'}}
func.func private @on_a_result() -> (memref<8xf32> {tile.name = "Y"})

// -----

// A flag that says false would still be set.
// expected-error @below {{'tile.fast_math' must be given with no value}}
func.func @false_flag() attributes {tile.fast_math = false} {
  return
}

// -----

func.func @unknown_rule(%X: memref<i32>, %x: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{'tile.if_uniform' must be "once" or "refused"}}
    %old = tile.atomic add %x, %X[] {tile.if_uniform = "twice"} : memref<i32>
  }
  return
}
