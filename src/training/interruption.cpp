#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "catena/training/snapshots.h"
#include "training/clock.h"

namespace catena {
namespace {

constexpr std::array kStopSignals{SIGINT, SIGTERM};
/// `timeout` and job launchers send one signal both to the process and to its group.
constexpr double kSecondsOfEchoes = 1;

std::atomic<int> caught_signal = 0;
std::atomic<double> caught_at = 0;

struct SignalHandlers {
  std::mutex mutex;
  int users = 0;
  std::array<struct sigaction, kStopSignals.size()> earlier{};

  void restore() const {
    for (std::size_t i = 0; i < earlier.size(); ++i)
      ::sigaction(kStopSignals[i], &earlier[i], nullptr);
  }
} signal_handlers;

/// The first process of a container outlives a signal that it raises.
[[noreturn]] void die_of(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
  ::_exit(128 + signal);
}

void note_signal(int signal) {
  if (caught_signal == 0) {
    caught_at = steady_seconds();
    caught_signal = signal;
  } else if (steady_seconds() - caught_at >= kSecondsOfEchoes) {
    die_of(signal);
  }
}

}  // namespace

Interruption::Interruption() {
  const std::scoped_lock lock(signal_handlers.mutex);
  if (signal_handlers.users++ > 0) return;
  caught_signal = 0;
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  for (std::size_t i = 0; i < kStopSignals.size(); ++i) {
    struct sigaction& earlier = signal_handlers.earlier[i];
    ::sigaction(kStopSignals[i], nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) ::sigaction(kStopSignals[i], &action, nullptr);
  }
}

Interruption::~Interruption() {
  const std::scoped_lock lock(signal_handlers.mutex);
  if (--signal_handlers.users == 0) signal_handlers.restore();
}

bool Interruption::requested() { return caught_signal != 0; }

void Interruption::exit_if_requested() {
  const int signal = caught_signal.exchange(0);
  if (signal == 0) return;
  static_cast<void>(std::fflush(nullptr));
  const struct sigaction& earlier = signal_handlers.earlier[signal == kStopSignals[0] ? 0 : 1];
  if (earlier.sa_handler == SIG_DFL) die_of(signal);
  struct sigaction own {};
  ::sigaction(signal, &earlier, &own);
  static_cast<void>(std::raise(signal));
  ::sigaction(signal, &own, nullptr);
}

}  // namespace catena
