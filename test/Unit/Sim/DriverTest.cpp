//===- DriverTest.cpp - The simulator is as strict as a real driver -------===//

#include "Tile/Runtime/Cuda.h"
#include "Tile/Runtime/Runtime.h"
#include "Tile/Sim/Sim.h"

#include <gmock/gmock.h>

#include <string>
#include <thread>

using namespace tile::cuda;

#define DECLARE(symbol, parameters) extern "C" Result symbol parameters;
TILE_CUDA_DRIVER_FUNCTIONS(DECLARE)

namespace {

const std::string increment = R"(
  .version 8.0
  .target sm_80
  .address_size 64
  .entry increment(.param .u64 counter) {
    .reg .b64 %counter;
    ld.param.u64 %counter, [counter];
    red.add.u32 [%counter], 1;
  })";

class Driver : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_EQ(cuInit(0), Result::Success);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), Result::Success);
    ASSERT_EQ(cuCtxPushCurrent_v2(context), Result::Success);
    ASSERT_EQ(
        cuModuleLoadDataEx(&module, increment.c_str(), 0, nullptr, nullptr),
        Result::Success);
    ASSERT_EQ(cuModuleGetFunction(&function, module, "increment"),
              Result::Success);
    address = TileSimRegister(&counter, sizeof counter, 0, true, "counter");
  }

  void TearDown() override {
    TileSimUnregister(address);
    EXPECT_EQ(cuCtxPopCurrent_v2(&context), Result::Success);
    EXPECT_EQ(cuDevicePrimaryCtxRelease_v2(0), Result::Success);
  }

  Result launch(unsigned blocks = 1, unsigned sharedBytes = 0) {
    return cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, sharedBytes, nullptr,
                          parameters, nullptr);
  }

  Context context = nullptr;
  Module module = nullptr;
  Function function = nullptr;
  int counter = 0;
  uint64_t address = 0;
  void *parameters[1] = {&address};
};

TEST_F(Driver, RefusesAnEmptyGrid) {
  EXPECT_EQ(launch(0), Result::InvalidValue);
  EXPECT_EQ(launch(3), Result::Success);
  EXPECT_EQ(counter, 3);
}

TEST_F(Driver, LargeSharedMemoryNeedsTheOptIn) {
  EXPECT_EQ(launch(1, 48 * 1024), Result::Success);
  EXPECT_EQ(launch(1, 48 * 1024 + 1), Result::InvalidValue);
  EXPECT_EQ(cuFuncSetAttribute(
                function, FunctionAttribute::MaxDynamicSharedBytes, 163 * 1024),
            Result::Success);
  EXPECT_EQ(launch(1, 163 * 1024), Result::Success);
}

TEST_F(Driver, EachThreadNeedsItsContext) {
  std::thread([&] { EXPECT_EQ(launch(), Result::InvalidContext); }).join();
}

TEST_F(Driver, RefusesAFunctionOfAnUnloadedModule) {
  ASSERT_EQ(cuModuleUnload(module), Result::Success);
  EXPECT_EQ(launch(), Result::InvalidHandle);
}

TEST_F(Driver, KernelsSeeOnlyRegisteredMemory) {
  TileSimUnregister(address);
  EXPECT_EQ(launch(), Result::IllegalAddress);
  address = reinterpret_cast<uintptr_t>(&counter);
  EXPECT_EQ(launch(), Result::IllegalAddress);
  EXPECT_EQ(counter, 0);
}

class Capture : public Driver {
protected:
  void SetUp() override {
    Driver::SetUp();
    ASSERT_EQ(cuStreamCreate(&stream, 0), Result::Success);
    ASSERT_EQ(cuStreamBeginCapture_v2(stream, CaptureMode::Global),
              Result::Success);
    ASSERT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters,
                             nullptr),
              Result::Success);
  }

  void TearDown() override {
    EXPECT_EQ(cuStreamDestroy_v2(stream), Result::Success);
    Driver::TearDown();
  }

  Result load() {
    Module other = nullptr;
    return cuModuleLoadDataEx(&other, increment.c_str(), 0, nullptr, nullptr);
  }

  Stream stream = nullptr;
  Graph graph = nullptr;
};

TEST_F(Capture, AGraphRunsItsKernelsWhileTheyAreLoaded) {
  GraphExec instance = nullptr;
  ASSERT_EQ(cuStreamEndCapture(stream, &graph), Result::Success);
  ASSERT_EQ(cuGraphInstantiateWithFlags(&instance, graph, 0), Result::Success);
  EXPECT_EQ(cuGraphDestroy(graph), Result::Success);
  EXPECT_EQ(counter, 0);
  EXPECT_EQ(cuGraphLaunch(instance, stream), Result::Success);
  EXPECT_EQ(cuGraphLaunch(instance, nullptr), Result::Success);
  EXPECT_EQ(counter, 2);
  EXPECT_EQ(cuModuleUnload(module), Result::Success);
  EXPECT_EQ(cuGraphLaunch(instance, stream), Result::InvalidHandle);
  EXPECT_EQ(cuGraphExecDestroy(instance), Result::Success);
}

TEST_F(Capture, TheLegacyStreamSpoilsIt) {
  EXPECT_EQ(launch(), Result::CaptureImplicit);
  EXPECT_EQ(cuStreamEndCapture(stream, &graph), Result::CaptureInvalidated);
}

TEST_F(Capture, LoadingSpoilsIt) {
  EXPECT_EQ(load(), Result::CaptureUnsupported);
  EXPECT_EQ(cuStreamEndCapture(stream, &graph), Result::CaptureInvalidated);
}

TEST_F(Capture, ARelaxedThreadMayLoadButNotUnload) {
  CaptureMode mode = CaptureMode::Relaxed;
  cuThreadExchangeStreamCaptureMode(&mode);
  EXPECT_EQ(load(), Result::Success);
  EXPECT_EQ(cuModuleUnload(module), Result::CaptureUnsupported);
  cuThreadExchangeStreamCaptureMode(&mode);
}

TEST_F(Driver, TheRuntimeLaunchesFromManyThreadsAndRestoresTheirContexts) {
  TileCudaDriver *driver = TileCudaOpenDriver(TILE_SIM_LIBRARY);
  ASSERT_NE(driver, nullptr) << TileLastError();
  TileCudaContext where{
      TileCudaCreateProgram(driver, increment.data(), increment.size()), 0,
      nullptr};

  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([&] {
      EXPECT_EQ(
          TileCudaLaunch(&where, "increment", 5, 1, 1, 2, 1, 1, 0, parameters),
          0);
      EXPECT_EQ(
          TileCudaLaunch(&where, "absent", 1, 1, 1, 1, 1, 1, 0, parameters),
          -1);
      EXPECT_EQ(cuStreamSynchronize(nullptr), Result::InvalidContext);
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(counter, 40);

  // The stream reaches the driver, which knows no such stream.
  where.stream = &where;
  EXPECT_EQ(
      TileCudaLaunch(&where, "increment", 1, 1, 1, 1, 1, 1, 0, parameters), -1);
  EXPECT_THAT(TileLastError(), testing::HasSubstr("CUDA_ERROR_INVALID_HANDLE"));
  TileCudaDestroyProgram(where.program);
}

} // namespace
