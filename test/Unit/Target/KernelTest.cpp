//===- KernelTest.cpp - What CPU kernel code computes, on each CPU --------===//

#include "Lowered.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/TargetParser/Host.h"
#include "gmock/gmock.h"

#include <array>
#include <random>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

using namespace mlir::tile;
using llvm::APFloat;
using testing::ElementsAre;

namespace {

/// The parameter is a CPU, and a feature that tells whether we can run it.
struct Kernel : testing::TestWithParam<std::pair<std::string, std::string>> {
  void SetUp() override {
    const std::string &feature = GetParam().second;
    if (!feature.empty() && !llvm::sys::getHostCPUFeatures().lookup(feature))
      GTEST_SKIP() << "this machine lacks " << feature;
  }
  static std::string getTarget() {
    return "target=llvm cpu=" + GetParam().first;
  }
};

INSTANTIATE_TEST_SUITE_P(CPUs, Kernel,
                         testing::Values(std::pair("generic", ""),
                                         std::pair("haswell", "avx2"),
                                         std::pair("znver4", "avx512bf16")),
                         [](const auto &info) { return info.param.first; });

TEST_P(Kernel, MaskedLanesTouchNoMemory) {
  Lowered code(R"(
    func.func @tail(%X: memref<?xbf16>, %Y: memref<?xbf16>, %n: i32) {
      %zero = arith.constant 0 : i32
      %lanes = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
      %limit = vector.broadcast %n : i32 to vector<8xi32>
      %inside = arith.cmpi slt, %lanes, %limit : vector<8xi32>
      %x = tile_machine.read %X[%zero : i32] mask(%inside : vector<8xi1>) : memref<?xbf16> -> vector<8xbf16>
      tile_machine.write %x, %Y[%zero : i32] : vector<8xbf16>, memref<?xbf16>
      %ones = arith.constant dense<1.0> : vector<8xbf16>
      tile_machine.write %ones, %X[%zero : i32] mask(%inside : vector<8xi1>) : vector<8xbf16>, memref<?xbf16>
      return
    })",
               getTarget());
  size_t page = sysconf(_SC_PAGESIZE);
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  uint16_t *x = reinterpret_cast<uint16_t *>(pages + page) - 2;
  // A signalling NaN and a subnormal, which a conversion would change.
  x[0] = 0x7f81;
  x[1] = 0x0001;
  std::array<uint16_t, 8> y{9, 9, 9, 9};
  code.get<void(uint16_t *, uint16_t *, int32_t)>("tail")(x, y.data(), 2);
  EXPECT_THAT(y, ElementsAre(0x7f81, 0x0001, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(x[1], 0x3f80);
  munmap(pages, 2 * page);
}

TEST_P(Kernel, AnyMaskSelectsItsLanes) {
  for (auto [type, bytes] : {std::pair("i8", 1), {"f16", 2}, {"f64", 8}})
    for (int lanes : {8, 32, 128}) {
      Lowered code(fill(R"(
        func.func @move(%M: memref<?xi8>, %X: memref<?xi8>, %Y: memref<?xi8>, %Z: memref<?xi8>) {
          %zero = arith.constant 0 : i32
          %flags = tile_machine.read %M[%zero : i32] : memref<?xi8> -> vector<$Nxi8>
          %mask = arith.trunci %flags : vector<$Nxi8> to vector<$Nxi1>
          %some = tile_machine.read %X[%zero : i32] mask(%mask : vector<$Nxi1>) : memref<?xi8> -> vector<$Nx$T>
          tile_machine.write %some, %Y[%zero : i32] : vector<$Nx$T>, memref<?xi8>
          %all = tile_machine.read %X[%zero : i32] : memref<?xi8> -> vector<$Nx$T>
          tile_machine.write %all, %Z[%zero : i32] mask(%mask : vector<$Nxi1>) : vector<$Nx$T>, memref<?xi8>
          return
        })",
                        {{"$N", std::to_string(lanes)}, {"$T", type}}),
                   getTarget());
      auto *move = code.get<void(char *, char *, char *, char *)>("move");
      std::mt19937 random(lanes);
      for (double density : {0.0, 0.3, 0.9, 1.0}) {
        std::string mask, x, read, written;
        for (int lane = 0; lane < lanes; ++lane) {
          bool isSet = std::bernoulli_distribution(density)(random);
          auto letter = static_cast<char>('a' + random() % 26);
          mask += static_cast<char>(isSet);
          x.append(bytes, letter);
          read.append(bytes, isSet ? letter : '\0');
          written.append(bytes, isSet ? letter : '.');
        }
        std::string y(x.size(), '.');
        std::string z = y;
        move(mask.data(), x.data(), y.data(), z.data());
        EXPECT_EQ(y, read) << lanes << " x " << type;
        EXPECT_EQ(z, written) << lanes << " x " << type;
      }
    }
}

TEST_P(Kernel, GathersSignedOffsetsAndScattersInOrder) {
  Lowered code(R"(
    func.func @move(%X: memref<?xf32>, %Y: memref<?xf32>) {
      %from = arith.constant dense<[1, -1, 0, -2]> : vector<4xi32>
      %to = arith.constant dense<[2, 0, 1, 2]> : vector<4xi64>
      %x = tile_machine.read %X[%from : vector<4xi32>] : memref<?xf32> -> vector<4xf32>
      tile_machine.write %x, %Y[%to : vector<4xi64>] : vector<4xf32>, memref<?xf32>
      return
    })",
               getTarget());
  std::array<float, 4> x{1, 2, 3, 4};
  std::array<float, 3> y{};
  code.get<void(float *, float *)>("move")(&x[2], y.data());
  EXPECT_THAT(y, ElementsAre(2, 3, 1));
}

TEST_P(Kernel, RoundsEachOperation) {
  Lowered code(R"(
    func.func @square_less(%x: f32, %y: f32) -> f32 {
      %square = arith.mulf %x, %x : f32
      %less = arith.subf %square, %y : f32
      return %less : f32
    })",
               getTarget());
  // A fused multiply-add would give 2^-24.
  EXPECT_EQ(
      code.get<float(float, float)>("square_less")(1 + 0x1p-12F, 1 + 0x1p-11F),
      0);
}

TEST_P(Kernel, AllocaInALoopReusesItsSlot) {
  Lowered code(R"(
    func.func @count(%n: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %last = arith.constant 1023 : i32
      %total = scf.for %i = %zero to %n step %one iter_args(%sum = %zero) -> i32 : i32 {
        %tile = memref.alloca() : memref<1024xi32>
        %at = arith.andi %i, %last : i32
        tile_machine.write %one, %tile[%zero : i32] : i32, memref<1024xi32>
        tile_machine.write %zero, %tile[%at : i32] : i32, memref<1024xi32>
        %x = tile_machine.read %tile[%zero : i32] : memref<1024xi32> -> i32
        %next = arith.addi %sum, %x : i32
        scf.yield %next : i32
      }
      return %total : i32
    })",
               getTarget());
  EXPECT_EQ(code.get<int32_t(int32_t)>("count")(1 << 20), 1023 * 1024);
}

/// Checks `tile_machine.dot` against `multiply` of each part of random lanes.
template <typename Lhs, typename Rhs, typename Sum, typename Multiply>
void checkDot(const std::string &target, const char *kind, const char *sumType,
              uint32_t usableBits, Multiply multiply) {
  for (size_t lanes : {2, 4, 8, 32}) {
    Lowered code(
        fill(R"(
      func.func @dot(%A: memref<?xi32>, %B: memref<?xi32>, %S: memref<?xi32>) {
        %zero = arith.constant 0 : i32
        %a = tile_machine.read %A[%zero : i32] : memref<?xi32> -> vector<$Nxi32>
        %b = tile_machine.read %B[%zero : i32] : memref<?xi32> -> vector<$Nxi32>
        %s = tile_machine.read %S[%zero : i32] : memref<?xi32> -> vector<$Nx$T>
        %next = tile_machine.dot $K %a, %b, %s : vector<$Nxi32>, vector<$Nx$T>
        tile_machine.write %next, %S[%zero : i32] : vector<$Nx$T>, memref<?xi32>
        return
      })",
             {{"$N", std::to_string(lanes)}, {"$K", kind}, {"$T", sumType}}),
        target);
    constexpr size_t parts = 4 / sizeof(Lhs);
    std::mt19937 random(lanes);
    std::vector<Lhs> lhs(lanes * parts);
    std::vector<Rhs> rhs(lanes * parts);
    std::vector<Sum> sums(lanes, 5);
    std::vector<Sum> expected = sums;
    for (size_t i = lhs.size(); i-- > 0;) {
      lhs[i] = static_cast<Lhs>((random() & usableBits) | (~usableBits >> 1));
      rhs[i] = static_cast<Rhs>((random() & usableBits) | (~usableBits >> 1));
      expected[i / parts] += multiply(lhs[i], rhs[i]);
    }
    code.get<void(Lhs *, Rhs *, Sum *)>("dot")(lhs.data(), rhs.data(),
                                               sums.data());
    EXPECT_EQ(sums, expected) << kind << " with " << lanes << " lanes";
  }
}

TEST_P(Kernel, DotProducts) {
  auto integers = [](int32_t a, int32_t b) { return uint32_t(a * b); };
  checkDot<int16_t, int16_t, uint32_t>(getTarget(), "i16_pairs", "i32", ~0U,
                                       integers);
  checkDot<uint8_t, int8_t, uint32_t>(getTarget(), "u8_i8_quads", "i32", ~0U,
                                      integers);
  // The top of the exponent is fixed, which keeps values near one.
  checkDot<uint16_t, uint16_t, float>(
      getTarget(), "bf16_pairs", "f32", ~0x7e00U, [](uint32_t a, uint32_t b) {
        return llvm::bit_cast<float>(a << 16) * llvm::bit_cast<float>(b << 16);
      });
}

using Update = uint16_t(uint16_t *, uint16_t);

std::string getUpdateSource(const char *combiner, const char *type) {
  return fill(R"(
    func.func @update(%X: memref<?x$T>, %bits: i16) -> i16 {
      %zero = arith.constant 0 : i32
      %x = arith.bitcast %bits : i16 to $T
      %old = tile_machine.update $C %x, %X[%zero : i32] : $T, memref<?x$T>
      %result = arith.bitcast %old : $T to i16
      return %result : i16
    })",
              {{"$C", combiner}, {"$T", type}});
}

TEST_P(Kernel, NarrowAtomicsRoundLikeAPFloat) {
  using Combine = APFloat (*)(const APFloat &, const APFloat &);
  const std::pair<const char *, Combine> combiners[] = {
      {"add", [](const APFloat &a, const APFloat &b) { return a + b; }},
      {"max", llvm::maximumnum},
      {"minimum", llvm::minimum}};
  for (auto [type, semantics] : {std::pair("f16", &APFloat::IEEEhalf()),
                                 std::pair("bf16", &APFloat::BFloat())})
    for (auto [name, combine] : combiners) {
      Lowered code(getUpdateSource(name, type), getTarget(),
                   /*needsNumerics=*/true);
      auto *update = code.get<Update>("update");
      std::mt19937 random(1);
      for (uint32_t before = 0; before <= 0xffff; ++before) {
        // Nearby magnitudes reach ties, overflow and cancellation.
        auto operand = static_cast<uint16_t>(before ^ (random() & 0x8fff));
        APFloat lhs(*semantics, llvm::APInt(16, before));
        APFloat rhs(*semantics, llvm::APInt(16, operand));
        if (lhs.isSignaling() || rhs.isSignaling())
          continue;
        auto cell = static_cast<uint16_t>(before);
        ASSERT_EQ(update(&cell, operand), before);
        APFloat actual(*semantics, llvm::APInt(16, cell));
        APFloat expected = combine(lhs, rhs);
        ASSERT_TRUE(expected.isNaN() ? actual.isNaN() : actual == expected)
            << name << " of " << type << " " << before << " and " << operand;
      }
    }
}

TEST_P(Kernel, NarrowAtomicsLoseNoUpdate) {
  Lowered code(getUpdateSource("add", "f16"), getTarget(),
               /*needsNumerics=*/true);
  auto *update = code.get<Update>("update");
  std::vector<uint16_t> cells(200);
  auto addOnes = [&] {
    for (uint16_t &cell : cells)
      for (int i = 0; i < 1024; ++i)
        update(&cell, 0x3c00);
  };
  std::thread other(addOnes);
  addOnes();
  other.join();
  EXPECT_THAT(cells, testing::Each(0x6800)); // 2048
}

} // namespace
