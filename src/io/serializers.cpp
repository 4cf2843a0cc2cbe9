#include "catena/io/serializers.h"

#include <algorithm>

#include "catena/array/arithmetic.h"
#include "core/function_scope.h"
#include "io/model_file.h"
#include "links/values.h"
#include "optimizers/host_numbers.h"
#include "optimizers/saved_state.h"

namespace catena {
namespace {

[[noreturn]] void refuse_missing(const io::Origin& file, const io::ModelReader& reader,
                                 const std::string& prefix, const std::string& name) {
  const std::string ending = io::with_dots("." + name);
  for (const std::string& key : reader.keys()) {
    if (io::with_dots("." + key).ends_with(ending)) {
      file.refuse(R"(it has no "{}{}"; the prefix "{}" would find "{}")", prefix, name,
                  key.substr(0, key.size() - name.size()), key);
    }
  }
  file.refuse("it has no \"{}{}\"", prefix, name);
}

/// Whether the member has a value to read. Refuses one that does not fit.
bool has_value(const io::Origin& member, const io::NpyHeader& header, const LinkValue& target,
               bool strict) {
  if (header.marks_no_value()) {
    if (strict && target.array().defined()) member.refuse("it was saved before it had a value");
    return false;
  }
  if (target.fits(header.shape)) return true;
  if (!target.array().defined()) member.refuse("the link cannot take its shape {}", header.shape);
  member.refuse("its shape {} is not the link's {}", header.shape, target.array().shape());
}

/// Floats may round, but nothing may overflow or lose a fraction.
Array converted(const io::Origin& file, const std::string& key, const Array& value, Dtype dtype) {
  if (value.dtype() == dtype) return value;
  Array result = value.astype(dtype);
  const bool is_faithful = is_floating(dtype)
                               ? array_equal(isfinite(result), isfinite(value.astype(float64)))
                               : array_equal(result.astype(value.dtype()), value);
  if (!is_faithful) {
    file.refuse("the {} values of \"{}\" do not fit the link's {}", value.dtype(), key, dtype);
  }
  return result;
}

std::string prefix_of(const LoadOptions& options) {
  const std::string& prefix = options.prefix;
  return prefix.empty() || prefix.ends_with('/') || prefix.ends_with('.') ? prefix : prefix + '/';
}

class StateFile : public StateSource {
 public:
  StateFile(const std::string& path, const LoadOptions& options)
      : file_{"load", path}, reader_(file_), prefix_(prefix_of(options)), strict_(options.strict) {}

  bool has(const std::string& key) const override {
    if (!reader_.contains(prefix_ + key)) return false;
    bool is_set = false;
    reader_.read(prefix_ + key, [&](const io::Origin& /*member*/, const io::NpyHeader& header) {
      is_set = !header.marks_no_value();
      return false;
    });
    return is_set;
  }

  Array read(const std::string& key, const Shape& shape, Dtype dtype) const override {
    if (!reader_.contains(prefix_ + key)) {
      if (strict_) refuse_missing(file_, reader_, prefix_, key);
      return {};
    }
    const Array value =
        reader_.read(prefix_ + key, [&](const io::Origin& member, const io::NpyHeader& header) {
          if (header.marks_no_value()) member.refuse("it was saved before it had a value");
          if (header.shape != shape) member.refuse("its shape {} is not {}", header.shape, shape);
          return true;
        });
    return converted(file_, prefix_ + key, value, dtype);
  }

  [[noreturn]] void refuse(const std::string& reason) const override { file_.refuse("{}", reason); }

 protected:
  io::Origin file_;
  io::ModelReader reader_;
  std::string prefix_;
  bool strict_;
};

/// Chainer 1 kept one count of updates, "t", where later ones also keep one for each parameter.
class OptimizerFile final : public StateFile {
 public:
  OptimizerFile(const std::string& path, const LoadOptions& options)
      : StateFile(path, options),
        has_one_count_(std::ranges::none_of(reader_.keys(), [&](const std::string& key) {
          const std::string dotted = io::with_dots(key);
          return dotted.starts_with(io::with_dots(prefix_)) &&
                 dotted.substr(prefix_.size()).ends_with(".t");
        })) {}

  bool has(const std::string& key) const override { return StateFile::has(stored(key)); }

  Array read(const std::string& key, const Shape& shape, Dtype dtype) const override {
    return StateFile::read(stored(key), shape, dtype);
  }

 private:
  std::string stored(const std::string& key) const {
    if (!has_one_count_ || !key.ends_with("/t")) return key;
    // A load that is not strict leaves alone a parameter of which the file knows nothing.
    const std::string parameter = prefix_ + key.substr(0, key.size() - 1);
    const auto next = reader_.keys().lower_bound(parameter);
    return strict_ || (next != reader_.keys().end() && next->starts_with(parameter)) ? "t" : key;
  }

  bool has_one_count_;
};

template <class Owner>
void save_state(const std::string& path, const Owner& owner, const SaveOptions& options) {
  const FunctionScope scope("save");
  refuse_in_step("save", "a replay would not write the file again");
  io::write_model({"save", path}, SavedState::of(owner), options);
}

template <class File = StateFile, class Owner>
void load_state(const std::string& path, Owner& owner, const LoadOptions& options) {
  const FunctionScope scope("load");
  refuse_in_step("load", "a replay would not read the file again");
  const auto on_host = using_device(Device());
  SavedState::read(File(path, options), owner)();
}

}  // namespace

void save(const std::string& path, const Link& link, const SaveOptions& options) {
  const FunctionScope scope("save");
  NamedArrays arrays;
  for (const LinkValue& value : values_of(link)) arrays[value.name()] = value.array();
  io::write_model({"save", path}, arrays, options);
}

void load(const std::string& path, Link& link, const LoadOptions& options) {
  const FunctionScope scope("load");
  const io::Origin file{"load", path};
  const io::ModelReader reader(file);
  const std::string prefix = prefix_of(options);

  // Everything is read and checked before anything changes.
  std::vector<LinkValue> targets = values_of(link);
  std::vector<std::pair<LinkValue*, Array>> changes;
  for (LinkValue& target : targets) {
    const std::string key = prefix + target.name();
    if (!reader.contains(key)) {
      if (options.strict) refuse_missing(file, reader, prefix, target.name());
      continue;
    }
    const Array value =
        reader.read(key, [&](const io::Origin& member, const io::NpyHeader& header) {
          return has_value(member, header, target, options.strict);
        });
    if (!value.defined()) continue;
    changes.emplace_back(&target, converted(file, key, value, target.dtype()).to(target.device()));
  }
  for (const auto& [target, value] : changes) target->store(value);
}

void save(const std::string& path, const Optimizer& optimizer, const SaveOptions& options) {
  save_state(path, optimizer, options);
}

void load(const std::string& path, Optimizer& optimizer, const LoadOptions& options) {
  load_state<OptimizerFile>(path, optimizer, options);
}

void save(const std::string& path, const LBFGS& optimizer, const SaveOptions& options) {
  save_state(path, optimizer, options);
}

void load(const std::string& path, LBFGS& optimizer, const LoadOptions& options) {
  load_state(path, optimizer, options);
}

void save(const std::string& path, const ExponentialMovingAverage& average,
          const SaveOptions& options) {
  save_state(path, average, options);
}

void load(const std::string& path, ExponentialMovingAverage& average, const LoadOptions& options) {
  load_state(path, average, options);
}

}  // namespace catena
