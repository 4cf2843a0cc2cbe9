#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "catena/array/creation.h"
#include "catena/autograd/variable.h"

// How arguments and results cross the border of a step. Nothing here is API.
namespace catena::detail {

/// Any nest of them, taken apart.
struct StepValues {
  Variables arrays;
  /// Plain numbers, and the sizes of containers.
  std::vector<std::int64_t> words;
};

template <class T>
void put(StepValues& to, const T& value) {
  if constexpr (std::is_same_v<T, Array> || std::is_same_v<T, Variable>) {
    to.arrays.emplace_back(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    to.words.push_back(std::bit_cast<std::int64_t>(static_cast<double>(value)));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    to.words.push_back(static_cast<std::int64_t>(value));
  } else if constexpr (requires(T & own) { own.fields(); }) {
    put(to, const_cast<T&>(value).fields());
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](const auto&... each) { (put(to, each), ...); }, value);
  } else {
    static_assert(
        requires(T & own) { own.resize(0); },
        "a step takes and returns Arrays, Variables and numbers; tuples and vectors of them; and "
        "structs with `auto fields() { return std::tie(...); }`");
    put(to, value.size());
    for (const typename T::value_type& each : value) put(to, each);
  }
}

class StepReader {
 public:
  explicit StepReader(const StepValues& from)
      : array_(from.arrays.data()), word_(from.words.data()) {}

  template <class T>
  void take(T& value) {
    if constexpr (std::is_same_v<T, Variable>) {
      value = *array_++;
    } else if constexpr (std::is_same_v<T, Array>) {
      value = array_++->array();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(std::bit_cast<double>(*word_++));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(*word_++);
    } else if constexpr (requires { value.fields(); }) {
      auto fields = value.fields();
      take(fields);
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply([this](auto&... each) { (this->take(each), ...); }, value);
    } else {
      for (std::int64_t left = *word_++; left > 0; --left) {
        typename T::value_type each{};
        take(each);
        value.push_back(std::move(each));
      }
    }
  }

 private:
  const Variable* array_;
  const std::int64_t* word_;
};

/// An argument for a parameter of type Array or Variable. A number becomes an array without axes.
template <class T>
struct ArrayOrNumber {
  template <std::convertible_to<T> Given>
  ArrayOrNumber(const Given& given) : value(given) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> ArrayOrNumber(Number number)
      : value(full({}, number,
                   std::is_floating_point_v<Number>                    ? config().dtype
                   : std::is_same_v<Number, bool>                      ? bool_
                   : sizeof(Number) < 4 || std::is_same_v<Number, int> ? int32
                                                                       : int64)) {}

  operator const T&() const { return value; }

  T value;
};

template <class T>
using StepArgument = std::conditional_t<std::is_same_v<T, Array> || std::is_same_v<T, Variable>,
                                        const ArrayOrNumber<T>&, const T&>;

}  // namespace catena::detail
