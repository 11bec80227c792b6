// RUN: tile-opt %s --tile-convert-to-emitc --split-input-file --verify-diagnostics

func.func @unmapped(%x: f32) -> f32 {
  // expected-error @below {{'math.exp' op has no translation to C}}
  %0 = math.exp %x : f32
  return %0 : f32
}

// -----

func.func @storage_only(%x: f16) -> f16 {
  // expected-error @below {{'arith.addf' op has no translation to C}}
  %0 = arith.addf %x, %x : f16
  return %0 : f16
}

// -----

func.func @odd_lanes(%x: f32) {
  // expected-error @below {{source cannot hold a value of 'vector<3xf32>'}}
  %0 = vector.broadcast %x : f32 to vector<3xf32>
  return
}

// -----

// expected-error @below {{'a.b' is exported, so it must be an identifier in C}}
func.func @a.b() {
  return
}

// -----

// expected-error @below {{recursion is not supported}}
func.func @forever() {
  func.call @forever() : () -> ()
  return
}

// -----

// expected-error @below {{source needs structured control flow}}
func.func @jumps() {
  cf.br ^end
^end:
  return
}

// -----

// expected-error @below {{source cannot hold a value of 'i4'}}
func.func @four_bits(%x: i4) {
  return
}
