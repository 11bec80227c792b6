// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-widen-accesses \
// RUN:   | FileCheck %s --implicit-check-not=copy_element

!tensor = memref<64x64xf16>
!tile = memref<64x64xf16, #tile.scope<shared>>
!swizzled = memref<64x64xf16, #tile.swizzle<width = 4, rows = 1, phases = 2>>

// CHECK-LABEL: @staged
// CHECK-SAME: %arg0: memref<64x64xf16> {tile.align = 16 : i64}
// CHECK: tile_machine.read %arg0{{.*}} aligned {{.*}} -> vector<8xf16>
// CHECK: scf.for
// CHECK-NOT: %arg{{[01]}}[
// CHECK: {tile.unroll}
// CHECK: tile_machine.write %{{.*}}, %arg1{{.*}} aligned : vector<8xf16>
func.func @staged(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      %x = tile.load %X[%row, %lane] in_bounds : !tensor
      %y = arith.negf %x : f16
      tile.store %y, %Y[%row, %lane] in_bounds : !tensor
    }
  }
  return
}

// CHECK-LABEL: @forwarded
// CHECK: %[[X:.*]] = tile_machine.read %arg0{{.*}} -> vector<8xf16>
// CHECK-NEXT: tile_machine.write %[[X]], %arg1
// CHECK-NEXT: }
func.func @forwarded(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      %x = tile.load %X[%row, %lane] in_bounds : !tensor
      tile.store %x, %Y[%row, %lane] in_bounds : !tensor
    }
  }
  return
}

// CHECK-LABEL: @asynchronous
// CHECK: tile_nvidia.async_copy %arg0{{.*}} bytes(16) if(%arg4)
// CHECK-NEXT: }
func.func @asynchronous(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      tile_machine.copy_element %X[%row, %lane] to %s[%row, %lane] if(%inside) in_bounds async
          : !tensor to !tile
    }
  }
  return
}

// CHECK-LABEL: @padded
// CHECK: scf.if %arg4
// CHECK: tile_nvidia.async_copy %arg0{{.*}} bytes(16) :
// CHECK-NEXT: } else {
// CHECK: %[[FILL:.*]] = vector.broadcast %arg5 : f16 to vector<8xf16>
// CHECK: tile_machine.write %[[FILL]]
func.func @padded(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1, %fill: f16) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      tile_machine.copy_element %X[%row, %lane] to %s[%row, %lane] if(%inside) else(%fill) in_bounds async
          : !tensor to !tile
    }
  }
  return
}

// CHECK-LABEL: @synchronous
// CHECK: %[[X:.*]] = tile_machine.read %arg0{{.*}} -> vector<8xf16>
// CHECK-NEXT: tile_machine.write %[[X]], {{.*}} #shared
func.func @synchronous(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      tile_machine.copy_element %X[%row, %lane] to %s[%row, %lane] in_bounds
          : !tensor to !tile
    }
  }
  return
}

// CHECK-LABEL: @narrow_swizzle
// CHECK-COUNT-2: tile_nvidia.async_copy {{.*}} bytes(8)
func.func @narrow_swizzle(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !swizzled
    scf.for %lane = %zero to %eight step %one : i32 {
      tile_machine.copy_element %X[%row, %lane] to %s[%row, %lane] if(%inside) in_bounds async
          : !tensor to !swizzled
    }
  }
  return
}

// CHECK-LABEL: @edge
// CHECK: %[[IS_WHOLE:.*]] = arith.cmpi slt, %c7{{.*}}, %arg3
// CHECK-NEXT: scf.if %[[IS_WHOLE]]
// CHECK: tile_nvidia.async_copy {{.*}} bytes(16) :
// CHECK: } else {
// CHECK: scf.if
// CHECK-NEXT: tile.load %arg0
// CHECK: tile.store
func.func @edge(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      %is_before = arith.cmpi slt, %lane, %n : i32
      tile_machine.copy_element %X[%row, %lane] to %s[%row, %lane] if(%is_before) in_bounds async
          : !tensor to !tile
    }
  }
  return
}

// Only the read can be wide, so the elements pass through registers.
// CHECK-LABEL: @transposing
// CHECK: tile_machine.read %arg0{{.*}} -> vector<8xf16>
// CHECK: scf.for
// CHECK: tile.load {{.*}} #local
// CHECK: tile.store {{.*}} #shared
func.func @transposing(%X: !tensor, %Y: !tensor, %row: i32, %n: i32, %inside: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    scf.for %lane = %zero to %eight step %one : i32 {
      tile_machine.copy_element %X[%row, %lane] to %s[%lane, %row] if(%inside) in_bounds async
          : !tensor to !tile
    }
  }
  return
}
