// How a Serializer keeps numbers, text and arrays.

#include <algorithm>

#include "array/internal.h"
#include "array/step_recording.h"
#include "io/state_list.h"

namespace catena {
namespace {

template <class T>
Array host_array(const T* values, const Shape& shape) {
  Array result = allocate(shape, dtype_of<T>(), Device());
  std::copy_n(values, result.size(), result.mutable_data<T>());
  return result;
}

template <class T>
detail::StateList::Item number_item(const std::string& key, T& value) {
  return {[key, &value](NamedArrays& out) { out[key] = host_array(&value, {}); },
          [key, &value](SavedValues& saved) -> Commit {
            const Array number = saved.take(key, {}, dtype_of<T>());
            return [&value, loaded = number.item<T>()] { value = loaded; };
          }};
}

template <class T>
detail::StateList::Item list_item(const std::string& key, std::vector<T>& values) {
  return {[key, &values](NamedArrays& out) {
            out[key] = host_array(values.data(), {std::ssize(values)});
          },
          [key, &values](SavedValues& saved) -> Commit {
            const Array list = saved.take(key, {-1}, dtype_of<T>());
            return [&values, loaded = list.to_vector<T>()]() mutable { values.swap(loaded); };
          }};
}

}  // namespace

std::string detail::StateList::claim(const Serializer& serializer, const std::string& key) {
  std::string whole = serializer.prefix_ + key;
  if (key.empty() || ("/" + whole + "/").find("//") != std::string::npos) {
    fail<ValueError>("Serializer", "a part of the key \"{}\" is empty", whole);
  }
  if (!of(serializer).keys.insert(whole).second) {
    fail<ValueError>("Serializer", "the key \"{}\" is given twice", whole);
  }
  return whole;
}

Serializer Serializer::operator[](const std::string& key) const {
  return {*list_, prefix_ + key + "/"};
}

void Serializer::operator()(const std::string& key, std::int64_t& value) {
  list_->others.push_back(number_item(detail::StateList::claim(*this, key), value));
}

void Serializer::operator()(const std::string& key, int& value) {
  list_->others.push_back(number_item(detail::StateList::claim(*this, key), value));
}

void Serializer::operator()(const std::string& key, double& value) {
  list_->others.push_back(number_item(detail::StateList::claim(*this, key), value));
}

void Serializer::operator()(const std::string& key, bool& value) {
  list_->others.push_back(number_item(detail::StateList::claim(*this, key), value));
}

void Serializer::operator()(const std::string& key, std::vector<std::int64_t>& values) {
  list_->others.push_back(list_item(detail::StateList::claim(*this, key), values));
}

void Serializer::operator()(const std::string& key, std::vector<double>& values) {
  list_->others.push_back(list_item(detail::StateList::claim(*this, key), values));
}

void Serializer::operator()(const std::string& key, std::string& value) {
  text(
      key, [&value] { return value; },
      [&value](const std::string& saved) { return [&value, saved] { value = saved; }; });
}

void Serializer::operator()(const std::string& key, Array& value) {
  const std::string whole = detail::StateList::claim(*this, key);
  list_->others.push_back({[whole, &value](NamedArrays& out) { out[whole] = value; },
                           [whole, &value](SavedValues& saved) -> Commit {
                             Array loaded = saved.take(whole);
                             if (loaded.defined()) {
                               loaded =
                                   loaded.to(value.defined() ? value.device() : config().device);
                             }
                             return [&value, loaded] {
                               desert("load", value);
                               value = loaded;
                             };
                           }});
}

void serialize_constant(const Serializer& serializer, const std::string& key, Variable& value) {
  const std::string whole = detail::StateList::claim(serializer, key);
  const auto read = [whole, &value](SavedValues& saved) -> Commit {
    const Array found = saved.take(whole);
    const Device device = value.defined() ? value.device() : config().device;
    return [&value, loaded = found.defined() ? found.to(device) : found] { value = loaded; };
  };
  detail::StateList::of(serializer)
      .others.push_back({[whole, &value](NamedArrays& out) { out[whole] = value.array(); }, read});
}

void Serializer::bounded(const std::string& key, std::int64_t& value, std::int64_t least,
                         std::int64_t most) {
  const std::string whole = detail::StateList::claim(*this, key);
  detail::StateList::Item item = number_item(whole, value);
  item.read = [=, read = item.read](SavedValues& saved) {
    const auto loaded = saved.take(whole, {}, int64).item<std::int64_t>();
    if (loaded < least || loaded > most) {
      saved.file.refuse("\"{}\" is {}, not from {} to {}", whole, loaded, least, most);
    }
    return read(saved);
  };
  list_->others.push_back(std::move(item));
}

void Serializer::expect(const std::string& key, std::int64_t value) {
  const std::string whole = detail::StateList::claim(*this, key);
  list_->others.push_back({[=](NamedArrays& out) { out[whole] = saved_count(value); },
                           [=](SavedValues& saved) -> Commit {
                             const auto loaded = saved.take(whole, {}, int64).item<std::int64_t>();
                             if (loaded == value) return {};
                             saved.file.refuse("its \"{}\" is {}, but this program's is {}", whole,
                                               loaded, value);
                           }});
}

void Serializer::text(const std::string& key, std::function<std::string()> write,
                      std::function<std::function<void()>(const std::string&)> parse) {
  const std::string whole = detail::StateList::claim(*this, key);
  const auto write_bytes = [whole, write = std::move(write)](NamedArrays& out) {
    const std::string bytes = write();
    out[whole] =
        host_array(reinterpret_cast<const std::uint8_t*>(bytes.data()), {std::ssize(bytes)});
  };
  const auto read_bytes = [whole, parse = std::move(parse)](SavedValues& saved) {
    const auto bytes = saved.take(whole, {-1}, uint8).to_vector<std::uint8_t>();
    try {
      return parse({bytes.begin(), bytes.end()});
    } catch (const Error& error) {
      saved.file.refuse("\"{}\" cannot be read ({})", whole, error.what());
    }
  };
  list_->others.push_back({write_bytes, read_bytes});
}

void Serializer::after_load(std::function<void()> function) {
  list_->after_load.push_back(std::move(function));
}

}  // namespace catena
