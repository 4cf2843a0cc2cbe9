#include "catena/training/summary.h"

#include <cmath>
#include <utility>

#include "autograd/reporter.h"
#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"
#include "catena/io/snapshot.h"
#include "core/fail.h"
#include "training/log_format.h"

namespace catena {

Summary::Sum& Summary::sum_for(std::string_view name, double weight) {
  if (!(weight > 0) || !std::isfinite(weight)) {
    fail<ValueError>("Summary::add", "the weight {} is not finite and positive", weight);
  }
  if (const auto found = sums_.find(name); found != sums_.end()) return found->second;
  require_free_name(name);
  return sums_[std::string(name)];
}

void Summary::add(std::string_view name, double value, double weight) {
  Sum& sum = sum_for(name, weight);
  if (sum.total.device.defined()) {
    sum.total.device = sum.total.device + value * weight;
  } else {
    sum.total.host += value * weight;
  }
  sum.last = {value};
  sum.weight += weight;
}

void Summary::add(std::string_view name, const Array& value, double weight) {
  if (value.size() == 0) return;
  if (value.device().is_cpu()) {
    return add(name, (value.size() == 1 ? value : mean(value.astype(float64))).item(), weight);
  }
  Sum& sum = sum_for(name, weight);
  const Array number = mean(value.astype(float64));
  const Array term = weight == 1 ? number : number * weight;
  Number& total = sum.total;
  total.device = total.device.defined() ? total.device.to(term.device()) + term : term + total.host;
  sum.last.device = number;
  sum.weight += weight;
}

Observation Summary::means() const {
  Observation means;
  for (const auto& [name, sum] : sums_) {
    if (sum.weight > 0) means[name] = sum.total.read() / sum.weight;
  }
  return means;
}

Observation Summary::weights() const {
  Observation weights;
  for (const auto& [name, sum] : sums_) {
    if (sum.weight > 0) weights[name] = sum.weight;
  }
  return weights;
}

Observation Summary::latest() const {
  Observation latest;
  for (const auto& [name, sum] : sums_) latest[name] = sum.last.read();
  return latest;
}

void Summary::restart() {
  for (auto& [name, sum] : sums_) sum = {.total = {}, .last = sum.last};
}

// Three entries of a log hold the totals, the last values and the weights.
void Summary::serialize(Serializer& state) {
  const auto write = [this] {
    std::vector<LogEntry> parts(3);
    for (const auto& [name, sum] : sums_) {
      parts[0].values[name] = sum.total.read();
      parts[1].values[name] = sum.last.read();
      parts[2].values[name] = sum.weight;
    }
    return to_json_lines(parts);
  };
  state.text("sums", write, [this](const std::string& text) {
    std::vector<LogEntry> parts = parse_log("Summary", text);
    if (parts.size() != 3) fail<ValueError>("Summary", "it has {} lines, not 3", parts.size());
    decltype(sums_) sums;
    for (const auto& [name, total] : parts[0].values) {
      sums[name] = {{total}, {parts[1].values[name]}, parts[2].values[name]};
    }
    return [this, sums]() mutable { sums_.swap(sums); };
  });
}

struct ReportScope::Impl final : Reporter {
  Impl(Summary& into, std::string given_prefix, double given_weight)
      : summary(into), prefix(std::move(given_prefix)), weight(given_weight) {}

  void take(std::string_view name, const Array& value) override {
    summary.add(key_for(name), value, weight);
  }
  void take(std::string_view name, double value) override {
    summary.add(key_for(name), value, weight);
  }
  std::string key_for(std::string_view name) {
    has_loss = has_loss || name == "loss";
    return std::string(prefix).append(name);
  }

  Summary& summary;
  std::string prefix;
  double weight;
  bool has_loss = false;
  Reporter* outer = std::exchange(current_reporter(), this);
};

ReportScope::ReportScope(Summary& summary, std::string prefix, double weight)
    : impl_(std::make_unique<Impl>(summary, std::move(prefix), weight)) {}

ReportScope::~ReportScope() { current_reporter() = impl_->outer; }

bool ReportScope::has_loss() const { return impl_->has_loss; }

}  // namespace catena
