//===- DriverHeaderTest.cpp - Our declarations against cuda.h -------------===//

#include "Tile/Sim/Driver.h"

#include <gtest/gtest.h>

#if !__has_include(<cuda.h>)

TEST(DriverHeader, MatchesTheToolkit) {
  GTEST_SKIP() << "cuda.h was not found";
}

#else

#include <cuda.h>

namespace tile::cuda {
namespace {

/// NVIDIA's spelling of one of our types.
template <typename T>
struct Theirs {
  using Type = T;
};
template <typename T>
using TheirType = typename Theirs<T>::Type;

template <typename T>
struct Theirs<T *> {
  using Type = TheirType<T> *;
};
template <typename Return, typename... Parameters>
struct Theirs<Return(Parameters...)> {
  using Type = TheirType<Return>(TheirType<Parameters>...);
};

#define CORRESPONDS(Ours, Nvidia)                                              \
  template <>                                                                  \
  struct Theirs<Ours> {                                                        \
    static_assert(sizeof(Ours) == sizeof(Nvidia));                             \
    using Type = Nvidia;                                                       \
  }
CORRESPONDS(Result, CUresult);
CORRESPONDS(DeviceAttribute, CUdevice_attribute);
CORRESPONDS(FunctionAttribute, CUfunction_attribute);
CORRESPONDS(JitOption, CUjit_option);
CORRESPONDS(Context, CUcontext);
CORRESPONDS(Module, CUmodule);
CORRESPONDS(Function, CUfunction);
CORRESPONDS(Stream, CUstream);
CORRESPONDS(CaptureMode, CUstreamCaptureMode);
CORRESPONDS(LaunchAttribute, CUlaunchAttribute);
CORRESPONDS(const LaunchConfig, const CUlaunchConfig);
CORRESPONDS(TensorMap, CUtensorMap);
CORRESPONDS(MapElement, CUtensorMapDataType);
CORRESPONDS(MapInterleave, CUtensorMapInterleave);
CORRESPONDS(MapSwizzle, CUtensorMapSwizzle);
CORRESPONDS(MapPromotion, CUtensorMapL2promotion);
CORRESPONDS(MapFill, CUtensorMapFloatOOBfill);
CORRESPONDS(Graph, CUgraph);
CORRESPONDS(GraphExec, CUgraphExec);

TEST(DriverHeader, FunctionsHaveTheSameTypes) {
#define COMPARE(symbol, parameters)                                            \
  EXPECT_TRUE(                                                                 \
      (std::is_same_v<TheirType<Result parameters>, decltype(::symbol)>))      \
      << #symbol;
  TILE_CUDA_DRIVER_FUNCTIONS(COMPARE)
  TILE_CUDA_OPTIONAL_FUNCTIONS(COMPARE)
}

// cuda.h renames a function with a macro when a newer version replaces it.
TEST(DriverHeader, NoFunctionIsSuperseded) {
#define SPELL(symbol) #symbol
#define EXPAND(symbol, parameters) EXPECT_STREQ(#symbol, SPELL(symbol));
  TILE_CUDA_DRIVER_FUNCTIONS(EXPAND)
  TILE_CUDA_OPTIONAL_FUNCTIONS(EXPAND)
}

TEST(DriverHeader, ConstantsHaveTheSameValues) {
#define SAME(ours, nvidia) EXPECT_EQ(int(ours), int(nvidia))
  SAME(Result::Success, CUDA_SUCCESS);
  SAME(Result::InvalidValue, CUDA_ERROR_INVALID_VALUE);
  SAME(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  SAME(Result::NotInitialized, CUDA_ERROR_NOT_INITIALIZED);
  SAME(Result::InvalidDevice, CUDA_ERROR_INVALID_DEVICE);
  SAME(Result::InvalidContext, CUDA_ERROR_INVALID_CONTEXT);
  SAME(Result::InvalidPtx, CUDA_ERROR_INVALID_PTX);
  SAME(Result::InvalidHandle, CUDA_ERROR_INVALID_HANDLE);
  SAME(Result::NotFound, CUDA_ERROR_NOT_FOUND);
  SAME(Result::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
  SAME(Result::LaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT);
  SAME(Result::Assert, CUDA_ERROR_ASSERT);
  SAME(Result::IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
  SAME(Result::MisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS);
  SAME(Result::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
  SAME(Result::NotSupported, CUDA_ERROR_NOT_SUPPORTED);
  SAME(Result::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  SAME(Result::IllegalState, CUDA_ERROR_ILLEGAL_STATE);
  SAME(Result::CaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  SAME(Result::CaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  SAME(Result::CaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);

  SAME(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL);
  SAME(CaptureMode::ThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  SAME(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);

  SAME(DeviceAttribute::MaxThreadsPerBlock,
       CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  SAME(DeviceAttribute::MaxBlockX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  SAME(DeviceAttribute::MaxBlockY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
  SAME(DeviceAttribute::MaxBlockZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  SAME(DeviceAttribute::MaxGridX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  SAME(DeviceAttribute::MaxGridY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
  SAME(DeviceAttribute::MaxGridZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  SAME(DeviceAttribute::MaxSharedBytes,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  SAME(DeviceAttribute::MaxSharedBytesOptIn,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  SAME(DeviceAttribute::Multiprocessors,
       CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  SAME(DeviceAttribute::CapabilityMajor,
       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  SAME(DeviceAttribute::CapabilityMinor,
       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  SAME(DeviceAttribute::WarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  SAME(DeviceAttribute::CacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  SAME(DeviceAttribute::MaxThreadsPerMultiprocessor,
       CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  SAME(DeviceAttribute::MaxSharedBytesPerMultiprocessor,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);

  SAME(FunctionAttribute::StaticSharedBytes,
       CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  SAME(FunctionAttribute::MaxDynamicSharedBytes,
       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  SAME(FunctionAttribute::RequiredClusterWidth,
       CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  SAME(FunctionAttribute::AllowsNonPortableClusters,
       CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  SAME(DeviceAttribute::ClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
  SAME(Result::InvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  SAME(LaunchOption::NoOption, CU_LAUNCH_ATTRIBUTE_IGNORE);
  SAME(LaunchOption::ClusterSize, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  SAME(LaunchOption::ClusterScheduling,
       CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  SAME(LaunchOption::DependentLaunch,
       CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  SAME(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  SAME(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  SAME(MapElement::UInt8, CU_TENSOR_MAP_DATA_TYPE_UINT8);
  SAME(MapElement::UInt16, CU_TENSOR_MAP_DATA_TYPE_UINT16);
  SAME(MapElement::UInt32, CU_TENSOR_MAP_DATA_TYPE_UINT32);
  SAME(MapElement::UInt64, CU_TENSOR_MAP_DATA_TYPE_UINT64);
  SAME(MapInterleave::NoInterleave, CU_TENSOR_MAP_INTERLEAVE_NONE);
  SAME(MapSwizzle::NoSwizzle, CU_TENSOR_MAP_SWIZZLE_NONE);
  SAME(MapSwizzle::Swizzle32, CU_TENSOR_MAP_SWIZZLE_32B);
  SAME(MapSwizzle::Swizzle64, CU_TENSOR_MAP_SWIZZLE_64B);
  SAME(MapSwizzle::Swizzle128, CU_TENSOR_MAP_SWIZZLE_128B);
  SAME(MapPromotion::Promote128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
  SAME(MapFill::FillZero, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  SAME(JitOption::ErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  SAME(JitOption::ErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
}

} // namespace
} // namespace tile::cuda

#endif
