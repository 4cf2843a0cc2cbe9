#include "catena/io/serializers.h"

#include "catena/array/arithmetic.h"
#include "core/function_scope.h"
#include "io/npz_format.h"
#include "links/values.h"

namespace catena {
namespace {

[[noreturn]] void refuse_missing(const io::Origin& file, const io::NpzReader& reader,
                                 const std::string& prefix, const std::string& name) {
  for (const auto& [key, index] : reader.members()) {
    if (key == name || key.ends_with("/" + name)) {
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

}  // namespace

void save(const std::string& path, const Link& link, const SaveOptions& options) {
  const FunctionScope scope("save");
  NamedArrays arrays;
  for (const LinkValue& value : values_of(link)) arrays[value.name()] = value.array();
  io::write_npz({"save", path}, arrays, options);
}

void load(const std::string& path, Link& link, const LoadOptions& options) {
  const FunctionScope scope("load");
  const io::Origin file{"load", path};
  const io::NpzReader reader(file);
  std::string prefix = options.prefix;
  if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';

  // Everything is read and checked before anything changes.
  std::vector<LinkValue> targets = values_of(link);
  std::vector<std::pair<LinkValue*, Array>> changes;
  for (LinkValue& target : targets) {
    const std::string key = prefix + target.name();
    if (!reader.members().contains(key)) {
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

}  // namespace catena
