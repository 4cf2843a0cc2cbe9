#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace catena {

/// Where an array's memory is and its computations run. A Device is only a name: whether it exists
/// shows when it is first used, by a DeviceError that says what is missing.
class Device {
 public:
  /// The back ends.
  enum class Kind : std::uint8_t { cpu, cuda };

  /// The CPU.
  constexpr Device() = default;
  /// By name: "cpu", "cuda" (which is "cuda:0") or "cuda:1". Throws DeviceError for any other.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}
  /// Throws DeviceError for an index outside 0 to 254, or other than 0 for the CPU.
  Device(Kind kind, int index);

  /// "cuda:1" has the kind `cuda` and the index 1.
  constexpr Kind kind() const { return is_cpu() ? Kind::cpu : Kind::cuda; }
  constexpr int index() const { return is_cpu() ? 0 : code_ - 1; }
  constexpr bool is_cpu() const { return code_ == 0; }

  friend bool operator==(Device, Device) = default;

 private:
  std::uint8_t code_ = 0;
};

/// "cpu" or "cuda:0".
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace catena
