//===- Interrupts.cpp - Ends a launch at Ctrl-C ---------------------------===//
//
// Generated code holds no lock and owns no memory, so a signal handler can jump
// out of it, and no loop has to poll. SIGINT's handler sends `stopSignal` to
// each thread that is at work, and that signal's handler makes the jump.
//
// Only the main thread's launch is interruptible, so the state is global.
//
//===----------------------------------------------------------------------===//

#include "Interrupts.h"
#include "Cores.h"
#include "FloatMode.h"
#include "Tile/Runtime/Runtime.h"

#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace tile::runtime;

namespace {

/// A thread that is at work. Handlers read it, and may not use thread-local
/// storage, which is allocated on first use.
struct alignas(64) Worker {
  std::atomic<pid_t> thread;
  /// Null while the thread is not in generated code.
  std::atomic<sigjmp_buf *> exit;
};

} // namespace

static Worker workers[maxThreads + 1];
static std::atomic<int> workerCount, interruptsLeft;
static std::atomic<bool> watching, stopping;
static struct sigaction ownInterruptAction, ownStopAction;

static thread_local int32_t allowedInterrupts = 0;
static thread_local Worker *self = nullptr;
static thread_local pid_t knownThread = 0, knownProcess = 0;

static pid_t askThread() { return static_cast<pid_t>(syscall(SYS_gettid)); }

static pid_t getThread() {
  if (knownThread == 0) {
    knownThread = askThread();
    knownProcess = getpid();
  }
  return knownThread;
}

/// Puts the process's own handlers back.
static void reset() {
  if (watching.exchange(false))
    sigaction(SIGINT, &ownInterruptAction, nullptr);
  if (stopping.exchange(false))
    sigaction(stopSignal, &ownStopAction, nullptr);
  for (; workerCount > 0; --workerCount)
    workers[workerCount - 1].thread = 0;
}

[[gnu::constructor]] static void resetOnFork() {
  pthread_atfork(nullptr, nullptr, [] {
    knownThread = 0;
    reset();
  });
}

static void onStop(int) {
  pid_t thread = askThread();
  for (int index = 0; stopping && index < workerCount; ++index)
    if (workers[index].thread == thread)
      if (sigjmp_buf *exit = workers[index].exit.exchange(nullptr))
        siglongjmp(*exit, 1);
}

static void onInterrupt(int signal, siginfo_t *info, void *context) {
  if (ownInterruptAction.sa_flags & SA_SIGINFO)
    ownInterruptAction.sa_sigaction(signal, info, context);
  else
    ownInterruptAction.sa_handler(signal);
  if (--interruptsLeft != 0)
    return;

  int error = errno;
  struct sigaction action = {};
  action.sa_handler = onStop;
  // The jump does not restore the mask, so the signal must not be in it.
  action.sa_flags = SA_NODEFER | SA_RESTART;
  sigaction(stopSignal, &action, &ownStopAction);
  stopping = true;
  for (int index = 0; index < workerCount; ++index)
    if (pid_t thread = workers[index].thread)
      syscall(SYS_tgkill, getpid(), thread, stopSignal);
  errno = error;
}

bool Interruptible::arm() {
  if (allowedInterrupts <= 0 || getThread() != knownProcess)
    return false;
  // A handler on another thread may have outlasted the last launch.
  reset();
  interruptsLeft = allowedInterrupts;
  // Asking first keeps a signal from finding no handler to pass it to.
  sigaction(SIGINT, nullptr, &ownInterruptAction);
  if (ownInterruptAction.sa_handler == SIG_DFL ||
      ownInterruptAction.sa_handler == SIG_IGN)
    return false;
  struct sigaction action = ownInterruptAction;
  action.sa_sigaction = onInterrupt;
  action.sa_flags |= SA_SIGINFO;
  // This handler must end before its own thread jumps.
  sigaddset(&action.sa_mask, stopSignal);
  watching = true;
  sigaction(SIGINT, &action, nullptr);
  return true;
}

void Interruptible::disarm() { reset(); }

bool Interruptible::isStopping() { return stopping; }

void Interruptible::runArmed(void (*work)(void *), void *context) {
  // A thread keeps its place for the whole launch.
  if (!self || self->thread != getThread()) {
    self = &workers[workerCount++];
    self->thread = getThread();
  }
  // A handler starts in the default mode, and the jump would keep that.
  FloatMode::Restorer restorer;
  sigjmp_buf exit;
  if (sigsetjmp(exit, /*savemask=*/0) != 0)
    return;
  self->exit = &exit;
  if (!stopping)
    work(context);
  self->exit = nullptr;
}

void TileAllowInterrupts(int32_t count) { allowedInterrupts = count; }

int TilePrint(int file, const char *format, ...) {
  bool isWorker = self && self->thread == getThread();
  sigjmp_buf *exit = isWorker ? self->exit.exchange(nullptr) : nullptr;
  va_list values;
  va_start(values, format);
  int written = vdprintf(file, format, values);
  va_end(values);
  if (exit) {
    self->exit = exit;
    if (stopping)
      onStop(stopSignal);
  }
  return written;
}
