// C = A B in float16 on a cluster of 2 x 2 blocks, from CuTe's atoms and
// CUTLASS's pipeline. The two blocks that need a tile each load half of it, and
// multicast that half. An entry's name gives the contiguous dimension of A and
// of B, and the bytes in a row of each one's layout atom. 16 means no swizzle.

#include <cute/tensor.hpp>

#include <cute/arch/copy_sm90_tma.hpp>
#include <cutlass/arch/reg_reconfig.h>
#include <cutlass/pipeline/sm90_pipeline.hpp>

using namespace cute;
using GMMA::Major;

constexpr int tileMN = 64, tileK = 32, stages = 2, warpgroup = 128;
using Pipeline = cutlass::PipelineTmaAsync<stages>;

/// The stages of A or B in shared memory. A TMA box is one layout atom.
template <Major major, template <class, Major> class Atoms> struct Operand {
  using Atom = Atoms<half_t, major>;
  using Stages = decltype(tile_to_shape(
      Atom{}, Shape<Int<tileMN>, Int<tileK>, Int<stages>>{}));
  static constexpr Major contiguous = major;
  alignas(1024) half_t data[cosize_v<Stages>];

  __device__ auto tensor() {
    return make_tensor(make_smem_ptr(data), Stages{});
  }

  __device__ void loadHalf(const TmaDescriptor &map, uint64_t *barrier,
                           uint16_t blocks, int half, int firstMN, int firstK,
                           int stage) {
    constexpr int rows = size<0>(Atom{}), depth = size<1>(Atom{});
    for (int box = half; box < tileMN / rows * (tileK / depth); box += 2) {
      int mn = box % (tileMN / rows) * rows, k = box / (tileMN / rows) * depth;
      SM90_TMA_LOAD_MULTICAST_2D::copy(
          &map, barrier, blocks, uint64_t(TMA::CacheHintSm90::EVICT_NORMAL),
          data + Stages{}.layout_b()(mn, k, stage),
          major == Major::K ? firstK + k : firstMN + mn,
          major == Major::K ? firstMN + mn : firstK + k);
    }
  }
};

template <class A, class B>
__device__ void multiply(const TmaDescriptor &mapA, const TmaDescriptor &mapB,
                         float *c, int steps) {
  __shared__ A a;
  __shared__ B b;
  __shared__ uint64_t barriers[2 * stages];

  bool isProducer = threadIdx.x < warpgroup;
  Pipeline::Params params;
  params.transaction_bytes = 2 * tileMN * tileK * sizeof(half_t);
  params.role = isProducer ? Pipeline::ThreadCategory::Producer
                           : Pipeline::ThreadCategory::Consumer;
  params.is_leader = threadIdx.x == 0;
  params.num_consumers = warpgroup;
  Pipeline pipeline(reinterpret_cast<Pipeline::SharedStorage &>(barriers),
                    params, Shape<_2, _2, _1>{});
  cluster_arrive_relaxed();
  cluster_wait();

  int top = blockIdx.x * tileMN, left = blockIdx.y * tileMN;
  if (isProducer) {
    cutlass::arch::warpgroup_reg_dealloc<40>();
    if (!params.is_leader)
      return;
    dim3 place = block_id_in_cluster();
    auto state = cutlass::make_producer_start_state<Pipeline>();
    for (int step = 0; step < steps; ++step, ++state) {
      pipeline.producer_acquire(state);
      uint64_t *full = pipeline.producer_get_barrier(state);
      a.loadHalf(mapA, full, 0b0101 << place.x, place.y, top, step * tileK,
                 state.index());
      b.loadHalf(mapB, full, 0b0011 << 2 * place.y, place.x, left, step * tileK,
                 state.index());
    }
    // A block must outlive the other blocks' arrivals at its barriers.
    pipeline.producer_tail(state);
    return;
  }

  auto mma = make_tiled_mma(
      SM90_64x64x16_F32F16F16_SS<A::contiguous, B::contiguous>{});
  auto mine = mma.get_slice(threadIdx.x - warpgroup);
  int pitch = gridDim.y * tileMN;
  auto out = mine.partition_C(
      make_tensor(make_gmem_ptr(c + top * pitch + left),
                  Shape<Int<tileMN>, Int<tileMN>>{}, make_stride(pitch, _1{})));
  auto descriptorsA = mine.make_fragment_A(mine.partition_A(a.tensor()));
  auto descriptorsB = mine.make_fragment_B(mine.partition_B(b.tensor()));
  auto total = mine.make_fragment_C(out);

  // One group stays in flight, so a stage is released a step after its use.
  Pipeline::PipelineState state, used;
  mma.accumulate_ = GMMA::ScaleOut::Zero;
  for (int step = 0; step < steps; ++step, ++state) {
    pipeline.consumer_wait(state);
    warpgroup_fence_operand(total);
    warpgroup_arrive();
    CUTE_UNROLL
    for (int k = 0; k < size<2>(descriptorsA); ++k) {
      gemm(mma, descriptorsA(_, _, k, state.index()),
           descriptorsB(_, _, k, state.index()), total);
      mma.accumulate_ = GMMA::ScaleOut::One;
    }
    warpgroup_commit_batch();
    warpgroup_wait<1>();
    warpgroup_fence_operand(total);
    if (step > 0) {
      pipeline.consumer_release(used);
      ++used;
    }
  }
  warpgroup_wait<0>();
  warpgroup_fence_operand(total);
  pipeline.consumer_release(used);
  CUTE_UNROLL
  for (int i = 0; i < size(total); ++i)
    out(i) = total(i);
}

#define ENTRY(name, majorA, atomA, majorB, atomB)                              \
  extern "C" __global__ __cluster_dims__(2, 2)                                 \
      __launch_bounds__(2 * warpgroup, 1) void name(                           \
          const __grid_constant__ TmaDescriptor a,                             \
          const __grid_constant__ TmaDescriptor b, float *c, int steps) {      \
    multiply<Operand<Major::majorA, GMMA::Layout_##atomA##_Atom>,              \
             Operand<Major::majorB, GMMA::Layout_##atomB##_Atom>>(a, b, c,     \
                                                                  steps);      \
  }

ENTRY(K16_N16, K, INTER, MN, INTER)
ENTRY(M16_K16, MN, INTER, K, INTER)
ENTRY(M32_N128, MN, SW32, MN, SW128)
ENTRY(M64_K32, MN, SW64, K, SW32)
