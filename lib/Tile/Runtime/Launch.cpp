//===- Launch.cpp - Spreads a grid's blocks over the cores ----------------===//
//
// Threads claim contiguous chunks, which shrink as the grid runs out. Early
// chunks are long, which suits the prefetchers, and late ones short, so that
// threads finish together even when blocks are uneven.
//
//===----------------------------------------------------------------------===//

#include "FloatMode.h"
#include "Interrupts.h"
#include "Pool.h"
#include "Scratch.h"
#include "Tile/Runtime/Runtime.h"

#include <algorithm>
#include <cstdlib>

using namespace tile::runtime;

/// The instructions that repay waking one more thread.
constexpr int64_t threadCost = 32768;
/// The instructions that repay claiming a chunk.
constexpr int64_t chunkCost = 4096;
/// A chunk is at most this fraction of a thread's share of what is left.
constexpr int64_t chunksPerShare = 4;
/// The instructions that repay the system calls of watching for Ctrl-C.
constexpr int64_t interruptCost = 1 << 22;

static thread_local const TileTeam *borrowedTeam = nullptr;

/// The fewest blocks that together cost `cost`.
static int64_t countBlocks(int64_t cost, int64_t blockCost) {
  return 1 + (cost - 1) / std::max<int64_t>(blockCost, 1);
}

namespace {

struct Grid {
  TileTask task;
  void *arguments;
  int64_t blocks;
  int64_t scratchBytes;
  int64_t shortestChunk;
  int64_t threads;
  const Interruptible &interruptible;
  FloatMode callersMode = {};
  std::atomic<int64_t> joined = 0;
  alignas(64) std::atomic<int64_t> next = 0;

  /// Returns false if no block was left.
  bool runChunk(void *scratch) {
    int64_t first = next.load(std::memory_order_relaxed), last = 0;
    do {
      int64_t left = blocks - first;
      if (left == 0 || interruptible.wasInterrupted())
        return false;
      int64_t size = std::max(shortestChunk, left / (chunksPerShare * threads));
      last = first + std::min(size, left);
    } while (
        !next.compare_exchange_weak(first, last, std::memory_order_relaxed));
    interruptible.run([&] { task(arguments, first, last, scratch); });
    return true;
  }

  /// A helper that gets no scratch leaves the blocks to the others.
  static void runChunks(void *context) {
    auto &grid = *static_cast<Grid *>(context);
    void *scratch = getScratch(grid.scratchBytes);
    if (grid.scratchBytes > 0 && !scratch)
      return;
    FloatMode::Restorer restorer;
    grid.callersMode.apply();
    while (grid.runChunk(scratch))
      ;
  }

  /// A team is called whole, because OpenMP ends the threads that it leaves
  /// out.
  static void runChunksIfNeeded(void *context) {
    auto &grid = *static_cast<Grid *>(context);
    if (grid.joined++ < grid.threads)
      runChunks(context);
  }
};

} // namespace

static void spread(Grid &grid, Pool &pool, const TileTeam *team,
                   void *scratch) {
  if (team) {
    team->run(Grid::runChunksIfNeeded, &grid, /*threads=*/0, /*flags=*/0);
    // Blocks are left only if no thread that joined could get its scratch.
    return Grid::runChunks(&grid);
  }
  // While another caller has the pool, work alone and keep asking.
  int helpers = static_cast<int>(grid.threads) - 1;
  while (!pool.tryRun(Grid::runChunks, &grid, helpers) &&
         grid.runChunk(scratch))
    ;
}

void TileUseTeam(const TileTeam *team) { borrowedTeam = team; }

int32_t TileLaunch(TileTask task, void *arguments, int64_t blocks,
                   int64_t scratchBytes, int64_t blockCost) {
  if (blocks <= 0)
    return 0;
  Pool *pool = Pool::get();
  if (!pool)
    return -1;
  void *scratch = scratchBytes > 0 ? getScratch(scratchBytes) : nullptr;
  if (scratchBytes > 0 && !scratch)
    return TileFail("cannot allocate %lld bytes for a block's tiles",
                    static_cast<long long>(scratchBytes));

  bool isUnbounded = blockCost < 0;
  blockCost = std::abs(blockCost);
  Interruptible interruptible(isUnbounded ||
                              blocks >= countBlocks(interruptCost, blockCost));
  int64_t threads = std::min<int64_t>(
      pool->getThreadCount(), blocks / countBlocks(threadCost, blockCost));
  const TileTeam *team = threads > 1 ? borrowedTeam : nullptr;
  if (team)
    threads = std::min<int64_t>(threads, team->getSize());
  if (threads <= 1) {
    interruptible.run([&] { task(arguments, 0, blocks, scratch); });
  } else {
    int64_t shortestChunk = countBlocks(chunkCost, blockCost);
    Grid grid{task,          arguments, blocks,       scratchBytes,
              shortestChunk, threads,   interruptible};
    spread(grid, *pool, team, scratch);
  }
  if (interruptible.wasInterrupted())
    return TileFail("a kernel was interrupted, and its outputs are unfinished");
  return 0;
}
