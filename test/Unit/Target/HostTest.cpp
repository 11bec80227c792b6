//===- HostTest.cpp - Arguments, checks and launches in host code ---------===//

#include "Lowered.h"
#include "Tile/Runtime/ABI.h"
#include "Tile/Runtime/Runtime.h"
#include "gmock/gmock.h"

#include <array>

using namespace mlir::tile;
using testing::ElementsAre;

namespace {

TEST(Host, ReadsEachFieldOfItsArguments) {
  Lowered code(R"(
    func.func @read(%cells: !tile.handle, %Small: memref<?xi32>, %Large: memref<?xi64>) -> f64
        attributes {tile.host} {
      %tag = tile_machine.argument %cells[2] tag : i32
      %flags = tile_machine.argument %cells[2] flags : i32
      %type = tile_machine.argument %cells[2] device_type : i32
      %id = tile_machine.argument %cells[2] device_id : i32
      %rank = tile_machine.argument %cells[2] rank : i32
      %dtype = tile_machine.argument %cells[2] dtype : i32
      %integer = tile_machine.argument %cells[0] integer : i64
      %data = tile_machine.argument %cells[2] data : memref<?xi64>
      %offset = tile_machine.argument %cells[2] byte_offset : i64
      %shape = tile_machine.argument %cells[2] shape dim(1) : i64
      %outer = tile_machine.argument %cells[2] stride dim(0) : i64
      %inner = tile_machine.argument %cells[2] stride dim(2) : i64
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c2 = arith.constant 2 : i32
      %c3 = arith.constant 3 : i32
      %c4 = arith.constant 4 : i32
      %c5 = arith.constant 5 : i32
      %first = tile_machine.read %data[%c0 : i32] : memref<?xi64> -> i64
      tile_machine.write %tag, %Small[%c0 : i32] : i32, memref<?xi32>
      tile_machine.write %flags, %Small[%c1 : i32] : i32, memref<?xi32>
      tile_machine.write %type, %Small[%c2 : i32] : i32, memref<?xi32>
      tile_machine.write %id, %Small[%c3 : i32] : i32, memref<?xi32>
      tile_machine.write %rank, %Small[%c4 : i32] : i32, memref<?xi32>
      tile_machine.write %dtype, %Small[%c5 : i32] : i32, memref<?xi32>
      tile_machine.write %integer, %Large[%c0 : i32] : i64, memref<?xi64>
      tile_machine.write %first, %Large[%c1 : i32] : i64, memref<?xi64>
      tile_machine.write %offset, %Large[%c2 : i32] : i64, memref<?xi64>
      tile_machine.write %shape, %Large[%c3 : i32] : i64, memref<?xi64>
      tile_machine.write %outer, %Large[%c4 : i32] : i64, memref<?xi64>
      tile_machine.write %inner, %Large[%c5 : i32] : i64, memref<?xi64>
      %real = tile_machine.argument %cells[1] real : f64
      return %real : f64
    })",
               "target=llvm");
  int64_t data = 99;
  std::array<int64_t, 3> shape{4, 5, 6};
  TileTensor tensor{&data, TileDeviceCUDA, 8,       3, TileDtypeFloat, 16,
                    1,     shape.data(),   nullptr, 64};
  std::array<TileCell, 3> cells{};
  cells[0].integer = -3;
  cells[1].real = 2.5;
  cells[2].tag = TileTagTensor;
  cells[2].flags = TileFlagReadOnly;
  cells[2].tensor = &tensor;

  auto *read = code.get<double(TileCell *, int32_t *, int64_t *)>("read");
  std::array<int32_t, 6> small{};
  std::array<int64_t, 6> large{};
  EXPECT_EQ(read(cells.data(), small.data(), large.data()), 2.5);
  EXPECT_THAT(small, ElementsAre(7, 1, 2, 8, 3, 0x11002));
  EXPECT_THAT(large, ElementsAre(-3, 99, 64, 5, 30, 1));

  std::array<int64_t, 3> strides{100, 20, 2};
  tensor.strides = strides.data();
  read(cells.data(), small.data(), large.data());
  EXPECT_THAT(large, ElementsAre(-3, 99, 64, 5, 100, 2));
}

TEST(Host, StopsAtTheFirstFailedCheck) {
  Lowered code(R"(
    func.func @check(%first: i1, %second: i1, %rank: i64) -> i32 attributes {tile.host} {
      tile_machine.require %first, "X has rank %lld"(%rank)
      tile_machine.require %second
      %zero = arith.constant 0 : i32
      return %zero : i32
    })",
               "target=llvm");
  auto *check = code.get<int32_t(bool, bool, int64_t)>("check");
  EXPECT_EQ(check(true, true, 1), 0);
  EXPECT_EQ(check(false, false, 2), -1);
  EXPECT_STREQ(TileLastError(), "X has rank 2");
  EXPECT_EQ(check(true, false, 3), -1);
  EXPECT_STREQ(TileLastError(), "X has rank 2");
}

TEST(Host, LaunchesEveryBlockWithItsArguments) {
  Lowered code(R"(
    func.func private @blocks(%flag: i1, %X: memref<?xf32>, %x: f32, %first: i64, %last: i64,
                              %scratch: memref<?xi8>) {
      %one = arith.constant 1 : i64
      %start = arith.constant 64 : index
      %tile = memref.view %scratch[%start][] : memref<?xi8> to memref<2xf32>
      scf.for %i = %first to %last step %one : i64 {
        %old = tile_machine.read %X[%i : i64] : memref<?xf32> -> f32
        tile_machine.write %old, %tile[%one : i64] : f32, memref<2xf32>
        scf.if %flag {
          %kept = tile_machine.read %tile[%one : i64] : memref<2xf32> -> f32
          %sum = arith.addf %kept, %x : f32
          tile_machine.write %sum, %X[%i : i64] : f32, memref<?xf32>
        }
      }
      return
    }
    func.func @add(%flag: i1, %X: memref<?xf32>, %x: f32, %n: i64) -> i32 {
      %status = tile_machine.launch @blocks(%flag, %X, %x) blocks(%n) scratch(128) cost(100000)
          : i1, memref<?xf32>, f32
      return %status : i32
    })",
               "target=llvm cpu=native");
  auto *add = code.get<int32_t(bool, float *, float, int64_t)>("add");
  std::vector<float> x(1000, 1);
  EXPECT_EQ(add(false, x.data(), 7, 1000), 0);
  EXPECT_EQ(add(true, x.data(), 2, 1000), 0);
  EXPECT_THAT(x, testing::Each(3));
}

int32_t checkCudaLaunch(void *context, const char *kernel, int64_t gridX,
                        int64_t gridY, int64_t gridZ, int32_t blockX,
                        int32_t blockY, int32_t blockZ, int32_t sharedBytes,
                        void **params) {
  EXPECT_STREQ(kernel, "fill_kernel");
  EXPECT_THAT((std::array<int64_t, 7>{gridX, gridY, gridZ, blockX, blockY,
                                      blockZ, sharedBytes}),
              ElementsAre(1LL << 33, 2, 3, 32, 4, 5, 1024));
  EXPECT_EQ(*static_cast<uint8_t *>(params[0]), 1);
  EXPECT_EQ(*static_cast<char **>(params[1]), static_cast<char *>(context) + 1);
  EXPECT_EQ(*static_cast<uint16_t *>(params[2]), 0x3f80);
  return 42;
}

TEST(Host, PassesGPUParametersByAddress) {
  Lowered code(R"(
    gpu.module @kernels {
      gpu.func @fill_kernel(%flag: i1, %X: memref<?xbf16>, %x: bf16) kernel {
        gpu.return
      }
    }
    func.func @run(%X: memref<?xbf16>, %context: !tile.handle) -> i32 attributes {tile.host} {
      %flag = arith.constant true
      %one = arith.constant 1.0 : bf16
      %x = arith.constant 8589934592 : i64
      %y = arith.constant 2 : i64
      %z = arith.constant 3 : i64
      %status = tile_machine.launch_gpu @kernels::@fill_kernel(%flag, %X, %one) on %context
          grid(%x, %y, %z) threads [32, 4, 5] shared(1024) : i1, memref<?xbf16>, bf16
      return %status : i32
    })",
               "target=nvvm");
  std::unique_ptr<JIT> jit = code.load(
      {{"TileCudaLaunch", reinterpret_cast<void *>(&checkCudaLaunch)}});
  ASSERT_TRUE(jit) << code.diagnostics;
  EXPECT_EQ(jit->lookup("fill_kernel"), nullptr);
  std::array<char, 2> memory{};
  auto *run = reinterpret_cast<int32_t (*)(char *, char *)>(jit->lookup("run"));
  EXPECT_EQ(run(&memory[1], memory.data()), 42);
}

} // namespace
