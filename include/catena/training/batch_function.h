#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "catena/autograd/report.h"
#include "catena/training/summary.h"

namespace catena {

/// What a Trainer or an Evaluator calls: any callable, a `static_graph` too. It takes the batch as
/// `Arrays` or `Variables`, or its fields as up to 8 arguments, or nothing. If it returns a
/// Variable, an Array, a number or a struct with a `loss`, that is reported as "loss", unless it
/// has reported one itself. It is moved in; pass `std::ref(model)` to keep a link.
class BatchFunction {
 public:
  template <class F>
  requires(!std::same_as<F, BatchFunction>) BatchFunction(F function) {
    adopt(std::make_shared<F>(std::move(function)));
  }

  /// False for one that takes nothing.
  bool takes_batch() const { return arity_ != 0; }
  /// Calls it, in this scope. Throws ValueError if the batch has another number of fields.
  void operator()(const Arrays& batch, const ReportScope& scope) const;

 private:
  static constexpr std::size_t kMostFields = 8;
  static constexpr std::size_t kWholeBatch = kMostFields + 1;

  template <std::size_t>
  using Field = const Array&;

  template <class Call>
  static void report_result(const Call& call, const ReportScope& scope) {
    if constexpr (requires { report("loss", call()); }) {
      const auto loss = call();
      if (!scope.has_loss()) report("loss", loss);
    } else if constexpr (requires { report("loss", call().loss); }) {
      report_result([&] { return call().loss; }, scope);
    } else {
      call();
    }
  }

  template <class F>
  void adopt(const std::shared_ptr<F>& own) {
    if constexpr (std::invocable<F&>) {
      adopt_fields(own, std::index_sequence<>());
    } else if constexpr (std::invocable<F&, const Arrays&>) {
      call_ = [own](const Arrays& batch, const ReportScope& scope) {
        report_result([&] { return (*own)(batch); }, scope);
      };
    } else if constexpr (std::invocable<F&, const Variables&>) {
      call_ = [own](const Arrays& batch, const ReportScope& scope) {
        report_result([&] { return (*own)(Variables(batch.begin(), batch.end())); }, scope);
      };
    } else {
      adopt_fields(own, std::index_sequence<0>());
    }
  }

  template <class F, std::size_t... I>
  void adopt_fields(const std::shared_ptr<F>& own, std::index_sequence<I...> /*fields*/) {
    if constexpr (std::invocable<F&, Field<I>...>) {
      arity_ = sizeof...(I);
      call_ = [own]([[maybe_unused]] const Arrays& batch, const ReportScope& scope) {
        report_result([&] { return (*own)(batch[I]...); }, scope);
      };
    } else if constexpr (sizeof...(I) < kMostFields) {
      adopt_fields(own, std::make_index_sequence<sizeof...(I) + 1>());
    } else {
      static_assert(sizeof...(I) < kMostFields,
                    "the function must take Arrays, or an Array or a Variable for each field");
    }
  }

  std::function<void(const Arrays&, const ReportScope&)> call_;
  std::size_t arity_ = kWholeBatch;
};

}  // namespace catena
