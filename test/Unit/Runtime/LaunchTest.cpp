//===- LaunchTest.cpp - Tests of TileLaunch -------------------------------===//

#include "Tile/Runtime/Runtime.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstring>
#include <functional>
#include <gtest/gtest.h>
#include <random>
#include <thread>

constexpr int threads = 4;
constexpr int64_t heavy = 1 << 20;

using Body = std::function<void(int64_t first, int64_t last, void *scratch)>;

static int32_t launch(int64_t blocks, int64_t scratch, int64_t cost,
                      Body body) {
  auto task = [](void *body, int64_t first, int64_t last, void *scratch) {
    (*static_cast<Body *>(body))(first, last, scratch);
  };
  return TileLaunch(task, &body, blocks, scratch, cost);
}

static bool runsEachBlockOnce(int64_t blocks, int64_t cost) {
  std::vector<int> runs(blocks);
  int32_t status = launch(blocks, 0, cost, [&](auto first, auto last, void *) {
    while (first < last)
      ++runs.at(first++);
  });
  return status == 0 && std::count(runs.begin(), runs.end(), 1) == blocks;
}

/// Gives up after a time that only a broken pool needs.
static bool waitFor(const std::atomic<int> &counter, int value) {
  for (int i = 0; i < 200000 && counter < value; ++i)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return counter >= value;
}

/// Whether `count` blocks all run at once.
static bool runTogether(int count) {
  std::atomic<int> arrived = 0, met = 0;
  launch(count, 0, heavy, [&](auto, auto, void *) {
    ++arrived;
    met += waitFor(arrived, count);
  });
  return met == count;
}

namespace {

class Launch : public testing::Test {
  void SetUp() override {
    setenv("TILE_NUM_THREADS", std::to_string(threads).c_str(), 1);
  }
};

} // namespace

TEST_F(Launch, RunsEachBlockOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    int64_t blocks = random() % 500, cost = (1 << random() % 22) - 1;
    ASSERT_TRUE(runsEachBlockOnce(blocks, cost)) << blocks << " " << cost;
  }
}

TEST_F(Launch, CoversAGridOfMoreThan32Bits) {
  std::atomic<int64_t> total = 0;
  launch(INT64_MAX, 0, INT64_MAX,
         [&](auto first, auto last, void *) { total += last - first; });
  EXPECT_EQ(total, INT64_MAX);
}

TEST_F(Launch, TinyGridRunsOnTheCallerInOnePiece) {
  std::thread::id caller = std::this_thread::get_id();
  int calls = 0;
  launch(16, 0, 100, [&](auto, auto, void *) {
    ++calls;
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
  EXPECT_EQ(calls, 1);
}

TEST_F(Launch, WakesEveryThreadAfterTheyHaveSlept) {
  for (int count : {threads, 2, threads, 3}) {
    EXPECT_TRUE(runTogether(count));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST_F(Launch, OthersTakeOverFromASlowThread) {
  std::atomic<int> done = 0;
  launch(1000, 0, heavy, [&](auto first, auto last, void *) {
    if (first == 0) {
      EXPECT_TRUE(waitFor(done, 900));
    }
    done += static_cast<int>(last - first);
  });
  EXPECT_EQ(done, 1000);
}

TEST_F(Launch, ScratchIsAlignedAndPrivate) {
  for (int64_t bytes : {1, 5000, 16 << 20}) {
    std::atomic<int> arrived = 0;
    launch(threads, bytes, heavy, [&](auto first, auto, void *scratch) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) % 64, 0U);
      std::memset(scratch, static_cast<int>(first), bytes);
      ++arrived;
      EXPECT_TRUE(waitFor(arrived, threads));
      EXPECT_EQ(static_cast<char *>(scratch)[0], first);
      EXPECT_EQ(static_cast<char *>(scratch)[bytes - 1], first);
    });
  }
}

TEST_F(Launch, ScratchIsReused) {
  launch(1, 4096, 1, [](auto, auto, void *scratch) {
    *static_cast<int *>(scratch) = 12345;
  });
  launch(1, 64, 1, [](auto, auto, void *scratch) {
    EXPECT_EQ(*static_cast<int *>(scratch), 12345);
  });
}

TEST_F(Launch, RunsNothingWithoutScratch) {
  EXPECT_EQ(launch(8, int64_t{1} << 60, heavy,
                   [](auto, auto, void *) { ADD_FAILURE(); }),
            -1);
  EXPECT_STREQ(TileLastError(), "cannot allocate 1152921504606846976 bytes "
                                "for a block's tiles");
  EXPECT_TRUE(runsEachBlockOnce(100, heavy));
}

TEST_F(Launch, ServesConcurrentCallers) {
  std::vector<std::thread> callers(6);
  for (std::thread &caller : callers)
    caller = std::thread([] {
      for (int blocks = 0; blocks < 500; ++blocks)
        ASSERT_TRUE(runsEachBlockOnce(blocks, heavy));
    });
  for (std::thread &caller : callers)
    caller.join();
}

TEST_F(Launch, ChildForkedDuringALaunchGetsItsOwnThreads) {
  std::atomic<int> arrived = 0, forked = 0;
  std::thread caller([&] {
    launch(threads, 0, heavy, [&](auto, auto, void *) {
      ++arrived;
      waitFor(forked, 1);
    });
  });
  EXPECT_TRUE(waitFor(arrived, threads));
  EXPECT_EXIT(_exit(runTogether(threads) ? 0 : 1), testing::ExitedWithCode(0),
              "");
  forked = 1;
  caller.join();
}

TEST_F(Launch, HelpersFollowTheCallersFloatMode) {
  for (int mode : {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    std::atomic<int> arrived = 0, agreed = 0;
    launch(threads, 0, heavy, [&](auto, auto, void *) {
      ++arrived;
      agreed += waitFor(arrived, threads) && std::fegetround() == mode;
    });
    EXPECT_EQ(agreed, threads);
  }
}
