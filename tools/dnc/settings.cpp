#include "settings.h"

#include <nlohmann/json.hpp>

#include "core/fail.h"

namespace catena::dnc_tool {
namespace {

constexpr std::int64_t kModelVersion = 1;

/// The names are the model file's, so they never change.
template <class S, class Visit>
void for_each_setting(S& s, const Visit& visit) {
  visit("task", s.task);
  visit("hidden", s.dnc.hidden_size);
  visit("layers", s.dnc.layers);
  visit("width", s.dnc.memory_width);
  visit("heads", s.dnc.read_heads);
  visit("controller", s.dnc.controller);
  visit("links", s.dnc.links);
  visit("sparse-links", s.dnc.sparse_links);
  visit("masking", s.dnc.masking);
  visit("deallocation", s.dnc.deallocation);
  visit("sharpening", s.dnc.sharpening);
  visit("layer-norm", s.dnc.layer_normalization);
  visit("dropout", s.dnc.bypass_dropout);
  visit("bidirectional", s.dnc.bidirectional);
  visit("rows", s.rows);
  visit("test-rows", s.test_rows);
  visit("length", s.length);
  visit("test-length", s.test_length);
  visit("inputs", s.inputs);
  visit("embedding", s.embedding);
  visit("target", s.target);
  visit("outputs", s.outputs);
  visit("groups", s.groups);
  visit("words", s.words);
  visit("data-checksum", s.checksum);
  visit("held-out-test", s.holds_out_test);
}

nlohmann::json json_of(const Settings& settings) {
  nlohmann::json json{{"version", kModelVersion}};
  for_each_setting(settings, [&](const char* name, const auto& value) { json[name] = value; });
  return json;
}

Settings settings_in(const std::string& text) try {
  const nlohmann::json json = nlohmann::json::parse(text);
  if (json.at("version") != kModelVersion) {
    fail<FileError>("the model", "its version is not {}; use a later release", kModelVersion);
  }
  Settings settings;
  for_each_setting(settings, [&](const char* name, auto& value) { json.at(name).get_to(value); });
  if (settings.groups < 1 || settings.outputs % settings.groups != 0 ||
      (settings.task == "babi" && settings.outputs != std::ssize(settings.words))) {
    fail<FileError>("the model", "its sizes do not fit together");
  }
  return settings;
} catch (const nlohmann::json::exception& error) {
  fail<FileError>("the model", "its settings are damaged: {:.200}", error.what());
}

}  // namespace

void Settings::serialize(Serializer& state) {
  state.text(
      "json", [this] { return json_of(*this).dump(); },
      [this](const std::string& text) {
        return [this, saved = settings_in(text)] { *this = saved; };
      });
}

void SameSettings::serialize(Serializer& state) const {
  const nlohmann::json own = json_of(settings);
  const auto compare = [own](const std::string& text) {
    const nlohmann::json saved = json_of(settings_in(text));
    for (const auto& item : own.items()) {
      if (saved.at(item.key()) == item.value()) continue;
      fail<FileError>("--resume", "the run's {} was {:.40}, and is now {:.40}", item.key(),
                      saved.at(item.key()).dump(), item.value().dump());
    }
    return [] {};
  };
  state.text(
      "json", [own] { return own.dump(); }, compare);
}

}  // namespace catena::dnc_tool
