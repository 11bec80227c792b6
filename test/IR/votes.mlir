// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @roundtrip
func.func @roundtrip(%found: i1, %x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    // CHECK: %[[LANES:.*]] = tile.warp_vote ballot %[[FOUND:.*]]{{$}}
    %lanes = tile.warp_vote ballot %found
    // CHECK: tile.warp_reduce add %{{.*}} : f32
    %sum = tile.warp_reduce add %x : f32
    // CHECK: tile.warp_reduce min %[[LANES]] unsigned : i32
    %least = tile.warp_reduce min %lanes unsigned : i32
    // CHECK: %[[ALL:.*]] = tile.block_vote all %[[FOUND]]
    %all = tile.block_vote all %found
    // CHECK: %[[HITS:.*]] = tile_machine.barrier_vote %[[ALL]] count id(1) threads(32)
    %hits = tile_machine.barrier_vote %all count id(1) threads(32)
    // CHECK: tile_nvidia.vote any %[[FOUND]] mask(%[[LANES]])
    %any = tile_nvidia.vote any %found mask(%lanes)
    // CHECK: tile_nvidia.redux max %[[HITS]] unsigned mask(%[[LANES]])
    %peak = tile_nvidia.redux max %hits unsigned mask(%lanes)
  }
  return
}

// -----

func.func @warp_count(%found: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{expects 'any', 'all' or 'ballot'}}
    %0 = tile.warp_vote count %found
  }
  return
}

// -----

func.func @block_ballot(%found: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{expects 'any', 'all' or 'count'}}
    %0 = tile.block_vote ballot %found
  }
  return
}

// -----

func.func @block_vote_in_a_loop(%found: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (32) {
      // expected-error @below {{cannot be in a parallel loop}}
      %0 = tile.block_vote any %found
    }
  }
  return
}

// -----

func.func @unsigned_float(%x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{expects an integer for 'unsigned', but got float32}}
    %0 = tile.warp_reduce max %x unsigned : f32
  }
  return
}

// -----

func.func @no_such_vote(%found: i1, %mask: i32) {
  // expected-error @below {{expects 'any', 'all' or 'ballot'}}
  %0 = tile_nvidia.vote count %found mask(%mask)
  return
}

// -----

func.func @no_such_redux(%x: i32) {
  // expected-error @below {{cannot combine by 'maximum'}}
  %0 = tile_nvidia.redux maximum %x mask(%x)
  return
}
