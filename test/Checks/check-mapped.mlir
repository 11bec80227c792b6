// RUN: tile-opt %s --tile-check-mapped --split-input-file --verify-diagnostics

func.func @portable(%x: f32, %h: f16, %b: vector<8xbf16>, %flag: i1, %i: i32, %v: vector<4xi32>) {
  %moved = arith.select %flag, %b, %b : vector<8xbf16>
  %sum = arith.addf %x, %x : f32
  // expected-error @below {{'math.exp' op is not mapped IR for a CPU}}
  %exp = math.exp %x : f32
  // expected-error @below {{'arith.floordivsi' op is not mapped IR for a CPU}}
  %quotient = arith.floordivsi %i, %i : i32
  // expected-error @below {{'arith.addf' op on 'f16' is not mapped IR for a CPU}}
  %half = arith.addf %h, %h : f16
  // expected-error @below {{'arith.extf' op is not mapped IR for a CPU without f16c}}
  %wide = arith.extf %h : f16 to f32
  // expected-error @below {{'math.floor' op is not mapped IR for a CPU without avx2}}
  %floor = math.floor %x : f32
  // expected-error @below {{on 'vector<3xf32>' is not mapped IR}}
  %odd = vector.broadcast %x : f32 to vector<3xf32>
  // expected-error @below {{must broadcast a scalar}}
  %same = vector.broadcast %v : vector<4xi32> to vector<4xi32>
  // expected-error @below {{must be <or> on a mask}}
  %total = vector.reduction <add>, %v : vector<4xi32> into i32
  // expected-error @below {{must have a static, row-major shape}}
  %tile = memref.alloca() : memref<4xf32, strided<[2]>>
  %one = arith.constant 1 : index
  // expected-error @below {{'scf.for' op on 'index' is not mapped IR}}
  scf.for %k = %one to %one step %one {
  }
  return
}

// expected-error @below {{'func.func' op on 'f8E5M2' is not mapped IR}}
func.func private @eight_bits(f8E5M2)

// expected-error @below {{is device code, but the target is a CPU}}
gpu.module @kernels {
}

// -----

module attributes {tile.target = #tile.target<kind = llvm, arch = "haswell", features = "avx2,f16c,fma">} {
  func.func @avx2(%h: vector<8xf16>, %b: bf16, %d: f64) {
    %wide = arith.extf %h : vector<8xf16> to vector<8xf32>
    %floor = math.floor %wide : vector<8xf32>
    // expected-error @below {{on 'bf16' is not mapped IR for a CPU}}
    %x = arith.extf %b : bf16 to f32
    // expected-error @below {{on 'f16' is not mapped IR for a CPU}}
    %y = arith.truncf %d : f64 to f16
    return
  }
}

// -----

module attributes {tile.target = #tile.target<kind = nvvm, arch = "sm_80">} {
  gpu.module @kernels {
    gpu.func @device(%X: memref<?xf16>, %h: f16, %x: f32) kernel {
      %id = gpu.thread_id x
      %i = arith.index_cast %id : index to i32
      %sum = arith.addf %h, %h : f16
      %exp = math.exp %x : f32
      %zeros = arith.constant dense<0.0> : vector<8xf16>
      tile_machine.write %zeros, %X[%i : i32] aligned : vector<8xf16>, memref<?xf16>
      // expected-error @below {{must give no mask, and at most 16 bytes, on a GPU}}
      %wide = arith.constant dense<1.0> : vector<16xf16>
      // expected-error @below {{must be a shared tile with an offset}}
      %tile = tile.alloc : memref<8xf16, #tile.scope<shared>>
      %ones = arith.constant dense<1.0> : vector<8xf16>
      // expected-error @below {{works on a GPU only on pairs}}
      %twos = arith.addf %ones, %ones : vector<8xf16>
      // expected-error @below {{on 'f16' is not mapped IR for a GPU}}
      %small = math.exp %h : f16
      // expected-error @below {{must cast from index}}
      %back = arith.index_cast %i : i32 to index
      // expected-error @below {{must give no mask}}
      %mask = arith.constant dense<false> : vector<8xi1>
      // expected-error @below {{takes no mask or vector of offsets on a GPU}}
      tile_machine.write %zeros, %X[%i : i32] mask(%mask : vector<8xi1>) : vector<8xf16>, memref<?xf16>
      // expected-error @below {{'tile_machine.fence' op is not mapped IR for a GPU}}
      tile_machine.fence
      // expected-error @below {{has no instruction; run --tile-expand-atomics}}
      %max = tile_machine.update max %h, %X[%i : i32] : f16, memref<?xf16>
      // expected-error @below {{has no instruction; run --tile-expand-atomics}}
      %ordered = tile_machine.update add %h, %X[%i : i32] order(acquire) : f16, memref<?xf16>
      // expected-error @below {{must be relaxed, and wider than a byte, on a GPU}}
      %seen = tile_machine.compare_swap %X from %i to %i order(release) : i32, memref<?xf16>
      // expected-error @below {{must be wider than a byte on a GPU}}
      %byte = tile_machine.atomic_read %X : memref<?xf16> -> i8
      // expected-error @below {{must move 32 bits; run --tile-expand-shuffles}}
      %moved = tile.shuffle xor %h, %i width(32) mask(%i) : f16
      %part = tile_nvidia.extract_byte %i[%i]
      // expected-error @below {{needs sm_89 or later}}
      %code = tile_nvidia.encode_float8 %x as f8E4M3FN : f32
      gpu.return
    }
  }

  func.func @host(%x: f32) attributes {tile.host} {
    // expected-error @below {{is not mapped IR for a CPU}}
    %exp = math.exp %x : f32
    // expected-error @below {{'tile_nvidia.async_commit' op is not mapped IR for a CPU}}
    tile_nvidia.async_commit
    return
  }
}
