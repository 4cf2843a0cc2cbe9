#include "io/safetensors_header.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "io/source.h"

namespace catena::io {
namespace {

constexpr const char* kMetadataKey = "__metadata__";

/// Takes the header token by token, so that one past a limit is refused before it fills memory.
class SafetensorsEvents final : public nlohmann::json::json_sax_t {
 public:
  SafetensorsEvents(const Origin& file, SafetensorsHeader& header) : file_(file), header_(header) {}

  bool key(std::string& text) override {
    if (depth_ == Depth::file) name_ = text;
    if (depth_ == Depth::entry) field_ = text;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == Depth::file) {
      field_.clear();
      tensor_ = {};
    } else if (depth_ != Depth::outside) {
      other_value();
    }
    return descend();
  }

  bool end_object() override {
    if (--depth_ == Depth::file && name_ != kMetadataKey) add_tensor();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (auto* list = current_list(); list != nullptr && depth_ == Depth::entry && !*list) {
      list->emplace();
    } else {
      other_value();
    }
    return descend();
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool string(std::string& text) override {
    if (depth_ != Depth::entry) return other_value();
    if (name_ == kMetadataKey) {
      header_.metadata[field_] = text;
    } else if (field_ == "dtype" && tensor_.type == nullptr) {
      tensor_.type = std::ranges::find(kStoredTypes, text, &StoredType::safetensors_code);
      if (tensor_.type == kStoredTypes.end()) {
        tensor().refuse("its type '{:.32}' is not one that Catena has", text);
      }
    } else {
      other_value();
    }
    return true;
  }

  bool number_unsigned(std::uint64_t number) override {
    auto* list = current_list();
    if (list == nullptr || depth_ != Depth::list || number > INT64_MAX) return other_value();
    if ((*list)->size() == kMaxDims) {
      tensor().refuse("its {} has more than {} numbers, which is the limit", field_, kMaxDims);
    }
    (*list)->push_back(static_cast<std::int64_t>(number));
    return true;
  }

  // MLX writes null for no metadata.
  bool null() override { return (depth_ == Depth::file && name_ == kMetadataKey) || other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool number_integer(std::int64_t /*negative*/) override { return other_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return other_value();
  }
  bool binary(binary_t& /*value*/) override { return other_value(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    file_.refuse("its header is not valid JSON at byte {}", position);
  }

 private:
  struct Depth {
    enum : std::uint8_t { outside, file, entry, list, most = 32 };
  };
  using List = std::optional<std::vector<std::int64_t>>;
  struct Fields {
    const StoredType* type = nullptr;
    List shape;
    List offsets;
  };

  Origin tensor() const { return file_.member(name_); }

  bool descend() {
    if (++depth_ > Depth::most) file_.refuse("its header nests deeper than {}", int{Depth::most});
    return true;
  }

  List* current_list() {
    if (depth_ < Depth::entry || name_ == kMetadataKey) return nullptr;
    if (field_ == "shape") return &tensor_.shape;
    return field_ == "data_offsets" ? &tensor_.offsets : nullptr;
  }

  /// Allowed only within a field that the format does not define, which is ignored.
  bool other_value() {
    if (depth_ == Depth::outside) file_.refuse("its header is not a JSON object");
    if (name_ == kMetadataKey) file_.refuse("its metadata is not a map from text to text");
    if (depth_ == Depth::file) tensor().refuse("it is not a JSON object");
    if (field_ == "dtype" || current_list() != nullptr) {
      tensor().refuse("its {} is malformed", field_);
    }
    return true;
  }

  void add_tensor() {
    const Origin origin = tensor();
    const auto& [type, lengths, offsets] = tensor_;
    if (type == nullptr || !lengths || !offsets || offsets->size() != 2) {
      origin.refuse("it needs a dtype, a shape and two data_offsets");
    }
    const Shape shape = checked_shape(origin, *lengths);
    const std::int64_t bytes = shape.elements() * item_size(type->bits);
    if (const std::int64_t given = offsets->back() - offsets->front(); given != bytes) {
      origin.refuse("the shape {} of {} needs {} bytes, but its offsets give {}", shape,
                    type->name(), bytes, given);
    }
    const StoredTensor stored{type, shape, static_cast<std::uint64_t>(offsets->front()),
                              static_cast<std::uint64_t>(offsets->back())};
    if (!header_.tensors.emplace(name_, stored).second) origin.refuse("it is there twice");
    check_member_count(file_, header_.tensors.size());
  }

  const Origin& file_;
  SafetensorsHeader& header_;
  int depth_ = Depth::outside;
  std::string name_;
  std::string field_;
  Fields tensor_;
};

void check_tensors_cover(const Origin& file, const SafetensorsHeader& header,
                         std::uint64_t data_bytes) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, const std::string*>> ranges;
  ranges.reserve(header.tensors.size());
  for (const auto& [key, tensor] : header.tensors) {
    ranges.emplace_back(tensor.begin, tensor.end, &key);
  }
  std::ranges::sort(ranges);
  std::uint64_t covered = 0;
  for (const auto& [begin, end, key] : ranges) {
    if (begin < covered) file.member(*key).refuse("it overlaps another");
    if (begin > covered) file.member(*key).refuse("{} unused bytes precede it", begin - covered);
    covered = end;
  }
  if (covered != data_bytes) {
    file.refuse("its tensors need {} bytes, but it holds {}", covered, data_bytes);
  }
}

}  // namespace

SafetensorsHeader parse_safetensors_header(const Origin& file, std::string_view text,
                                           std::uint64_t data_bytes) {
  SafetensorsHeader header;
  SafetensorsEvents events(file, header);
  nlohmann::json::sax_parse(text.begin(), text.end(), &events);
  check_tensors_cover(file, header, data_bytes);
  return header;
}

std::string format_safetensors_header(const Origin& file, const SafetensorsHeader& header) {
  check_member_count(file, header.tensors.size());
  if (header.tensors.contains(kMetadataKey)) file.refuse("the name {} is reserved", kMetadataKey);
  auto entries = nlohmann::json::object();
  if (!header.metadata.empty()) entries[kMetadataKey] = header.metadata;
  for (const auto& [key, tensor] : header.tensors) {
    entries[key] = {{"dtype", tensor.type->safetensors_code},
                    {"shape", std::vector(tensor.shape.begin(), tensor.shape.end())},
                    {"data_offsets", {tensor.begin, tensor.end}}};
  }
  std::string text;
  try {
    text = entries.dump();
  } catch (const nlohmann::json::type_error&) {
    file.refuse("a name or the metadata is not UTF-8");
  }
  text.append((8 - text.size() % 8) % 8, ' ');
  if (text.size() > kMaxSafetensorsHeaderBytes) {
    file.refuse("its header would have {} bytes, and the limit is {}", text.size(),
                kMaxSafetensorsHeaderBytes);
  }
  return text;
}

}  // namespace catena::io
