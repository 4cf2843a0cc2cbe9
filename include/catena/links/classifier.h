#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

#include "catena/autograd/report.h"
#include "catena/functions/loss.h"
#include "catena/links/link.h"

namespace catena {

struct ClassifierOptions {
  /// A function of the prediction and the labels.
  using Measure = std::function<Variable(const Variable& y, const Variable& t)>;

  Measure lossfun = [](const Variable& y, const Variable& t) {
    return softmax_cross_entropy(y, t);
  };
  Measure accfun = [](const Variable& y, const Variable& t) { return accuracy(y, t); };
  bool compute_accuracy = true;
};

/// Joins a link to a loss: `Classifier model(Linear(10)); sgd.minimize(model(x, t));`.
/// It reports "loss" and "accuracy".
template <std::derived_from<Link> Predictor>
class Classifier : public Link {
 public:
  explicit Classifier(Predictor link, ClassifierOptions options = {})
      : predictor(add("predictor", std::move(link))), options_(std::move(options)) {}

  /// The loss. The last argument is the labels, and the others go to the predictor.
  template <class... Arguments>
  requires(sizeof...(Arguments) > 0) Variable operator()(const Arguments&... arguments) const {
    constexpr std::size_t kLast = sizeof...(Arguments) - 1;
    const auto all = std::tie(arguments...);
    const Variable t = std::get<kLast>(all);
    // The last call's graph goes before the next is built.
    for (const CarriedState* kept : {&y_, &loss_, &accuracy_}) kept->reset();
    const Variable y = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return predictor(std::get<I>(all)...);
    }
    (std::make_index_sequence<kLast>());
    Variable loss = options_.lossfun(y, t);
    y_.set(y);
    loss_.set(loss);
    report("loss", loss);
    if (options_.compute_accuracy) {
      const Variable score = options_.accfun(y, t);
      accuracy_.set(score);
      report("accuracy", score);
    }
    return loss;
  }

  // What the last call computed, under `static_graph` too. Before one, they are not `defined()`.
  Variable y() const { return y_.get(); }
  Variable loss() const { return loss_.get(); }
  Variable accuracy() const { return accuracy_.get(); }

  Predictor& predictor;

 private:
  ClassifierOptions options_;
  CarriedState y_ = add_state();
  CarriedState loss_ = add_state();
  CarriedState accuracy_ = add_state();
};

}  // namespace catena
