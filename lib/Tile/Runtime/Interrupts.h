//===- Interrupts.h - Ends a launch at Ctrl-C -------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_INTERRUPTS_H
#define TILE_RUNTIME_INTERRUPTS_H

#include <csignal>

namespace tile::runtime {

/// While it lives, SIGINT ends the work that goes through `run`, on every
/// thread. The signal's own handler still runs.
class Interruptible {
public:
  /// It does nothing unless `isWanted`, this is the main thread,
  /// TileAllowInterrupts has allowed it, and SIGINT has a handler.
  explicit Interruptible(bool isWanted) : isArmed(isWanted && arm()) {}
  Interruptible(const Interruptible &) = delete;
  Interruptible &operator=(const Interruptible &) = delete;
  ~Interruptible() {
    if (isArmed)
      disarm();
  }

  /// `work` may be left at any instruction outside TilePrint, so it must own
  /// nothing. Any thread may call this.
  template <typename Work>
  void run(Work work) const {
    if (!isArmed)
      return work();
    runArmed([](void *work) { (*static_cast<Work *>(work))(); }, &work);
  }

  bool wasInterrupted() const { return isArmed && isStopping(); }

private:
  static bool arm();
  static void disarm();
  static void runArmed(void (*work)(void *), void *context);
  static bool isStopping();

  const bool isArmed;
};

/// What one thread of an interrupted launch sends the others. By default it is
/// ignored, so one that comes late does no harm.
inline constexpr int stopSignal = SIGURG;

} // namespace tile::runtime

#endif // TILE_RUNTIME_INTERRUPTS_H
