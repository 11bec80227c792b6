// RUN: tile-opt %s --tile-set-target=cpu=x86-64-v3 --tile-cpu-stream-writes | FileCheck %s
// RUN: tile-opt %s --tile-set-target --tile-cpu-stream-writes | FileCheck %s --check-prefix=PORTABLE --implicit-check-not=streaming
// PORTABLE: func @large

!large = memref<4194304xf32>

// CHECK-LABEL: func @large
// CHECK: tile_machine.address %arg0
// CHECK: %[[SLACK:.*]] = arith.andi %{{.*}}, %c31_i64
// CHECK: %[[ALIGNED:.*]] = arith.cmpi eq, %[[SLACK]], %c0_i64
// CHECK: scf.for
// CHECK: scf.if %[[ALIGNED]] {
// CHECK-NEXT: tile_machine.write {{.*}}] aligned streaming :
// CHECK-NEXT: } else {
// CHECK-NEXT: tile_machine.write {{.*}}] : vector
func.func @large(%Y: !large, %x: vector<8xf32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (1) threads(32) {
    scf.for %step = %c0 to %c8 step %c1 : i32 {
      %at = arith.muli %step, %c8 : i32
      tile_machine.write %x, %Y[%at : i32] : vector<8xf32>, !large
    }
  }
  return
}

// CHECK-LABEL: func @small_read_or_with_gaps
// CHECK-NOT: streaming
// CHECK: return
func.func @small_read_or_with_gaps(%Small: memref<4194303xf32>, %Read: !large, %Gaps: !large) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (1) threads(32) {
    scf.for %step = %c0 to %c8 step %c1 : i32 {
      %at = arith.muli %step, %c8 : i32
      %apart = arith.muli %at, %c8 : i32
      %x = tile_machine.read %Read[%at : i32] : !large -> vector<8xf32>
      tile_machine.write %x, %Small[%at : i32] : vector<8xf32>, memref<4194303xf32>
      tile_machine.write %x, %Read[%at : i32] : vector<8xf32>, !large
      tile_machine.write %x, %Gaps[%apart : i32] : vector<8xf32>, !large
    }
  }
  return
}
