#pragma once

#include <cstdint>
#include <string_view>

#include "catena/optimizers/rules.h"

// The arithmetic of the update rules, apart from who keeps their state: an Optimizer, or Python.
namespace catena {

/// One parameter's turn, as in ParameterUpdate.
class RuleStep {
 public:
  virtual const Array& value() const = 0;
  virtual const Array& grad() const = 0;
  virtual std::int64_t t() const = 0;
  virtual detail::MapBatch& batch() const = 0;
  const Array& state(std::string_view name, double initial = 0) const {
    return find_state(name, initial);
  }

 protected:
  ~RuleStep() = default;

 private:
  virtual const Array& find_state(std::string_view name, double initial) const = 0;
};

// These throw ValueError for settings that the rule cannot use.
void check_rule(const SGDOptions& options);
void check_rule(const MomentumSGDOptions& options);
void check_rule(const CorrectedMomentumSGDOptions& options);
void check_rule(const NesterovAGOptions& options);
void check_rule(const AdaGradOptions& options);
void check_rule(const AdaDeltaOptions& options);
void check_rule(const RMSpropOptions& options);
void check_rule(const RMSpropGravesOptions& options);
void check_rule(const SMORMS3Options& options);
void check_rule(const MSVAGOptions& options);
void check_rule(const AdamOptions& options, double initial_alpha);

void run_rule(const SGDOptions& options, const RuleStep& step);
void run_rule(const MomentumSGDOptions& options, const RuleStep& step);
void run_rule(const CorrectedMomentumSGDOptions& options, const RuleStep& step);
void run_rule(const NesterovAGOptions& options, const RuleStep& step);
void run_rule(const AdaGradOptions& options, const RuleStep& step);
void run_rule(const AdaDeltaOptions& options, const RuleStep& step);
void run_rule(const RMSpropOptions& options, const RuleStep& step);
void run_rule(const RMSpropGravesOptions& options, const RuleStep& step);
void run_rule(const SMORMS3Options& options, const RuleStep& step);
void run_rule(const MSVAGOptions& options, const RuleStep& step);
void run_rule(const AdamOptions& options, const RuleStep& step, double initial_alpha);

}  // namespace catena
