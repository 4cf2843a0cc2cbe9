#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

Outputs call_batch_renormalization(Arguments& a) {
  ct::BatchRenormalizationFunctionOptions options;
  a.read("eps", options.eps);
  a.read("running_mean", options.running_mean);
  a.read("running_var", options.running_var);
  a.read("decay", options.decay);
  a.read("update_statistics", options.update_statistics);
  return batch_renormalization(a.variable("x"), a.variable("gamma"), a.variable("beta"),
                               a["rmax"].as<double>(), a["dmax"].as<double>(), options);
}

template <class Options>
Options decorrelation_options(Arguments& a) {
  Options options;
  a.read("groups", options.groups);
  a.read("eps", options.eps);
  a.read("decay", options.decay);
  return options;
}

Outputs call_decorrelated_batch_normalization(Arguments& a) {
  auto options = decorrelation_options<ct::DecorrelatedBatchNormalizationFunctionOptions>(a);
  a.read("running_mean", options.running_mean);
  a.read("running_projection", options.running_projection);
  return decorrelated_batch_normalization(a.variable("x"), options);
}

BoundLink make_decorrelated_batch_normalization(Arguments& a) {
  const auto link = std::make_shared<ct::DecorrelatedBatchNormalization>(
      a["size"].as<std::int64_t>(),
      decorrelation_options<ct::DecorrelatedBatchNormalizationOptions>(a));
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_batch_renormalization(Arguments& a) {
  ct::BatchRenormalizationOptions options;
  a.read("rmax", options.rmax);
  a.read("dmax", options.dmax);
  a.read("decay", options.decay);
  a.read("eps", options.eps);
  const auto link =
      std::make_shared<ct::BatchRenormalization>(a["size"].as<std::int64_t>(), options);
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_group_normalization(Arguments& a) {
  ct::GroupNormalizationOptions options;
  a.read("eps", options.eps);
  const auto link = with_sizes<ct::GroupNormalization>(a["groups"], a["size"], options);
  return {link, {{"forward", plain_forward(link)}}};
}

Functions normalization_variant_functions() {
  using V = ct::Variable;
  return {
      {"batch_renormalization",
       {"x gamma beta rmax dmax eps running_mean running_var decay update_statistics",
        call_batch_renormalization}},
      {"decorrelated_batch_normalization",
       {"x groups eps running_mean running_projection decay",
        call_decorrelated_batch_normalization}},
      {"fixed_batch_renormalization",
       {"x gamma beta mean var eps",
        positional<V, V, V, V, V, double>(OVERLOADS(fixed_batch_renormalization))}},
      {"fixed_decorrelated_batch_normalization",
       {"x mean projection groups",
        positional<V, V, V, std::int64_t>(OVERLOADS(fixed_decorrelated_batch_normalization))}},
      {"group_normalization",
       {"x groups gamma beta eps",
        positional<V, std::int64_t, V, V, double>(OVERLOADS(group_normalization))}},
  };
}

Table<BoundLink> normalization_variant_links() {
  return {
      {"BatchRenormalization", {"size rmax dmax decay eps", make_batch_renormalization}},
      {"DecorrelatedBatchNormalization",
       {"size groups decay eps", make_decorrelated_batch_normalization}},
      {"GroupNormalization", {"groups size eps", make_group_normalization}},
  };
}

const Registration kNormalizationVariantFunctions(normalization_variant_functions());
const Registration kNormalizationVariantLinks(normalization_variant_links());

}  // namespace
}  // namespace conformance
