// RUN: tile-opt %s --tile-set-target="target=llvm cpu=haswell" --tile-convert-to-llvm \
// RUN:   | tile-translate --tile-to-llvmir | llc | FileCheck %s

// Narrowed to f16, these operations would run a lane at a time.

// CHECK-LABEL: floor:
// CHECK: vcvtph2ps {{.*}}ymm
// CHECK: vroundps {{.*}}ymm
// CHECK: vcvtps2ph {{.*}}ymm
func.func @floor(%x: vector<8xf16>) -> vector<8xf16> {
  %wide = arith.extf %x : vector<8xf16> to vector<8xf32>
  %floor = math.floor %wide : vector<8xf32>
  %narrow = arith.truncf %floor : vector<8xf32> to vector<8xf16>
  return %narrow : vector<8xf16>
}

// CHECK-LABEL: to_integer:
// CHECK: vcvtph2ps {{.*}}ymm
// CHECK: vcvttps2dq {{.*}}ymm
func.func @to_integer(%x: vector<8xf16>) -> vector<8xi16> {
  %wide = arith.extf %x : vector<8xf16> to vector<8xf32>
  %integer = arith.fptoui %wide : vector<8xf32> to vector<8xi16>
  return %integer : vector<8xi16>
}

// LLVM has no streaming store for a vector of f16.
// CHECK-LABEL: streamed:
// CHECK: vmovnt
func.func @streamed(%x: vector<16xf16>, %Y: memref<?xf16>, %i: i32) {
  tile_machine.write %x, %Y[%i : i32] aligned streaming : vector<16xf16>, memref<?xf16>
  return
}
