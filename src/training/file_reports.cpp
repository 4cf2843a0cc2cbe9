#include <bit>
#include <ctime>
#include <span>

#include "catena/training/reports.h"
#include "training/log_format.h"
#include "training/run_files.h"

namespace catena {
namespace {

/// Brings a file up to date with the log, from scratch the first time.
template <class Encode>
void follow_log(const io::Origin& file, const Progress& progress,
                std::optional<std::size_t>& written, std::string_view preamble, Encode encode) {
  const std::span<const LogEntry> log = progress.log();
  // After a failure it starts afresh, so that no half of a line stays.
  const std::optional<std::size_t> count = std::exchange(written, {});
  if (!count || *count > log.size()) {
    replace_text(file, std::string(preamble) + encode(log));
  } else {
    append_text(file, encode(log.subspan(*count)));
  }
  written = log.size();
}

// TensorBoard's file is a list of records, each an `Event` in the wire format of Protocol Buffers.
namespace events {

template <class T>
std::string little_endian(T value) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(unsigned number, std::int64_t value) {
  return varint(number << 3) + varint(value);
}
std::string field(unsigned number, double value) {
  return varint(number << 3 | 1) + little_endian(value);
}
std::string field(unsigned number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}
std::string field(unsigned number, float value) {
  return varint(number << 3 | 5) + little_endian(value);
}

/// The bytes, and their masked CRC-32C, which is not the CRC that zlib has.
std::string checked(const std::string& bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
  }
  return bytes + little_endian<std::uint32_t>(std::rotr(~crc, 15) + 0xA282EAD8);
}

std::string record(double wall_time, const std::string& rest) {
  const std::string event = field(1, wall_time) + rest;
  return checked(little_endian<std::uint64_t>(event.size())) + checked(event);
}

std::string scalars(double wall_time, const LogEntry& entry) {
  std::string summary;
  for (const auto& [name, value] : entry.values) {
    summary += field(1, field(1, name) + field(2, static_cast<float>(value)));
  }
  return record(wall_time, field(2, entry.iteration) + field(5, summary));
}

}  // namespace events
}  // namespace

void LogReport::operator()(const Progress& progress) {
  if (written_ == progress.log().size()) return;
  follow_log({"LogReport", path_}, progress, written_, "", to_json_lines);
}

void TensorBoard::operator()(const Progress& progress) {
  if (written_ == progress.log().size()) return;
  const double start = static_cast<double>(std::time(nullptr)) - progress.now().elapsed_time;
  const std::string version = events::record(start, events::field(3, std::string("brain.Event:2")));
  follow_log({"TensorBoard", path_in(folder_, kEventsFileName)}, progress, written_, version,
             [&](std::span<const LogEntry> entries) {
               std::string bytes;
               for (const LogEntry& entry : entries) {
                 bytes += events::scalars(start + entry.elapsed_time, entry);
               }
               return bytes;
             });
}

}  // namespace catena
