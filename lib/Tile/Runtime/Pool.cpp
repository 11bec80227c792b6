//===- Pool.cpp - Threads that help a caller with its work ----------------===//

#include "Pool.h"
#include "Cores.h"
#include "Interrupts.h"

#include <chrono>
#include <csignal>
#include <pthread.h>

using namespace tile::runtime;

/// Long enough to bridge the gap between two calls from Python, and short
/// enough not to hold a core that another library's threads want.
constexpr std::chrono::microseconds spinTime(50);

static void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

template <typename Condition>
void Pool::Signal::waitUntil(Condition condition) {
  auto deadline = std::chrono::steady_clock::now() + spinTime;
  do {
    if (condition())
      return;
    relax();
  } while (std::chrono::steady_clock::now() < deadline);

  std::unique_lock lock(mutex);
  ++sleepers;
  changed.wait(lock, condition);
  --sleepers;
}

void Pool::Signal::wake(int count) {
  int asleep = sleepers;
  if (asleep == 0)
    return;
  // A sleeper that has counted itself holds the mutex until it really waits.
  mutex.lock();
  mutex.unlock();
  if (count >= asleep)
    return changed.notify_all();
  while (count-- > 0)
    changed.notify_one();
}

static std::atomic<Pool *> instance = nullptr;

/// A forked child has none of the helpers, and may hold their locks.
[[gnu::constructor]] static void forgetPoolOnFork() {
  pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
}

Pool *Pool::get() {
  Pool *pool = instance;
  if (pool)
    return pool;
  std::optional<int> count = chooseThreadCount();
  if (!count)
    return nullptr;
  auto *made = new Pool(*count);
  if (instance.compare_exchange_strong(pool, made))
    return made;
  delete made;
  return pool;
}

/// If the system refuses a thread, the others do its share.
void Pool::startHelpers(int count) {
  // Helpers inherit this mask, and leave the process's signals to its threads.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int own : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGPROF, stopSignal})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);

  auto main = [](void *pool) -> void * { static_cast<Pool *>(pool)->help(); };
  for (pthread_t thread;
       started < count && pthread_create(&thread, nullptr, main, this) == 0;
       ++started) {
    pthread_setname_np(thread, "tile");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

/// Applies `change` to `state` in one step, unless it returns false.
template <typename State, typename Change>
static bool update(std::atomic<State> &state, Change change) {
  State seen = state, next;
  do {
    next = seen;
    if (!change(next))
      return false;
  } while (!state.compare_exchange_weak(seen, next));
  return true;
}

void Pool::help() {
  uint32_t lastJob = 0;
  while (true) {
    jobPosted.waitUntil([&] { return state.load().job != lastJob; });
    bool seated = update(state, [&](State &next) {
      lastJob = next.job;
      ++next.working;
      return next.freeSeats-- > 0;
    });
    if (!seated)
      continue;
    currentWork(currentContext);
    update(state, [](State &next) { return next.working-- > 0; });
    helpersDone.wake(1);
  }
}

bool Pool::tryRun(Work work, void *context, int helpers) {
  if (taken.exchange(true))
    return false;
  if (started < helpers)
    startHelpers(helpers);
  currentWork = work;
  currentContext = context;
  state = State{state.load().job + 1, static_cast<uint16_t>(helpers), 0};
  jobPosted.wake(helpers);

  work(context);

  update(state, [](State &next) {
    next.freeSeats = 0;
    return true;
  });
  helpersDone.waitUntil([&] { return state.load().working == 0; });
  taken = false;
  return true;
}
