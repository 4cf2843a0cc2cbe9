#include "conformance/runner/bindings/choices.h"

namespace conformance {
namespace {

Outputs call_classification_summary(Arguments& a) {
  ct::ClassificationSummaryOptions options;
  a.read("label_num", options.label_num);
  a.read("beta", options.beta);
  a.read("ignore_label", options.ignore_label);
  const auto all = classification_summary(a.variable("y"), a.variable("t"), options);
  return ct::Variables{all.precision, all.recall, all.fbeta, all.support};
}

Binding<Outputs> class_score_binding(decltype(&ct::recall) function) {
  return {"y t label_num ignore_label", [function](Arguments& a) {
            ct::ClassScoreOptions options;
            a.read("label_num", options.label_num);
            a.read("ignore_label", options.ignore_label);
            const auto [score, support] = function(a.variable("y"), a.variable("t"), options);
            return ct::Variables{score, support};
          }};
}

Outputs call_r2_score(Arguments& a) {
  using enum ct::Multioutput;
  ct::R2ScoreOptions options;
  read_choice(a, "multioutput", options.multioutput,
              {{"uniform_average", uniform_average}, {"raw_values", raw_values}});
  return r2_score(a.variable("pred"), a.variable("true"), options);
}

Functions evaluation_functions() {
  return {
      {"classification_summary", {"y t label_num beta ignore_label", call_classification_summary}},
      {"f1_score", class_score_binding(ct::f1_score)},
      {"precision", class_score_binding(ct::precision)},
      {"r2_score", {"pred true sample_weight multioutput", call_r2_score}},
      {"recall", class_score_binding(ct::recall)},
  };
}

const Registration kEvaluationFunctions(evaluation_functions());

}  // namespace
}  // namespace conformance
