// RUN: tile-opt %s --tile-gpu-raise-copies | FileCheck %s

!row = memref<128xf32, #tile.scope<shared>>
!tensor = memref<9x128xf32>

// CHECK-LABEL: @plain
// CHECK: tile.parallel (%[[I:.*]]) in
// CHECK-NEXT: tile_machine.copy_element %arg0[%{{.*}}, %[[I]]] to %{{.*}}[%[[I]]] :
// CHECK-NEXT: }
func.func @plain(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !row
      }
    }
  }
  return
}

// The read of the index stays under the condition.
// CHECK-LABEL: @gather_or_zero
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt
// CHECK-NEXT: %[[ROW:.*]] = scf.if %[[INSIDE]]
// CHECK-NEXT: tile.load %arg3
// CHECK-NOT: tile.load
// CHECK: tile_machine.copy_element %arg0[%[[ROW]], {{.*}} if(%[[INSIDE]]) :
// CHECK-NEXT: }
func.func @gather_or_zero(%X: !tensor, %Y: !tensor, %n: i32, %Rows: memref<100xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        %inside = arith.cmpi slt, %i, %n : i32
        %x = scf.if %inside -> f32 {
          %row = tile.load %Rows[%i] in_bounds : memref<100xi32>
          %read = tile.load %X[%row, %i] : !tensor
          scf.yield %read : f32
        } else {
          %other = arith.constant 0.0 : f32
          scf.yield %other : f32
        }
        tile.store %x, %s[%i] : !row
      }
    }
  }
  return
}

// CHECK-LABEL: @gather_or_negative_zero
// CHECK: %[[OTHER:.*]] = arith.constant -0.0
// CHECK: tile_machine.copy_element {{.*}} if(%{{.*}}) else(%[[OTHER]]) :
func.func @gather_or_negative_zero(%X: !tensor, %Y: !tensor, %n: i32, %Rows: memref<100xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        %inside = arith.cmpi slt, %i, %n : i32
        %x = scf.if %inside -> f32 {
          %row = tile.load %Rows[%i] in_bounds : memref<100xi32>
          %read = tile.load %X[%row, %i] : !tensor
          scf.yield %read : f32
        } else {
          %other = arith.constant -0.0 : f32
          scf.yield %other : f32
        }
        tile.store %x, %s[%i] : !row
      }
    }
  }
  return
}

// CHECK-LABEL: @writes_its_source
// CHECK-NOT: copy_element
// CHECK: return
func.func @writes_its_source(%X: !tensor, %Y: !tensor, %n: i32, %fill: f32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %fill, %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !row
      }
    }
  }
  return
}

// CHECK-LABEL: @no_stages
// CHECK-NOT: copy_element
// CHECK: return
func.func @no_stages(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(0) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !row
      }
    }
  }
  return
}
