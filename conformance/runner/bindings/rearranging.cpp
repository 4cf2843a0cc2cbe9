#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_copy(Arguments& a) {
  if (a["dst"].as<int>() != -1) throw Failure("the destination is not the CPU");
  const ct::Variable x = a.variable("x");
  return ct::copy(x, ct::Device()).to(x.device());
}

Outputs call_pad(Arguments& a) {
  using ct::PadMode;
  const std::map<std::string, PadMode> modes{{"constant", PadMode::constant},
                                             {"edge", PadMode::edge},
                                             {"reflect", PadMode::reflect},
                                             {"symmetric", PadMode::symmetric},
                                             {"wrap", PadMode::wrap}};
  const PadMode mode = modes.at(a["mode"].as<std::string>());
  ct::PadOptions options;
  if (a.has("constant_values")) options.constant_values = a["constant_values"].as<double>();
  const Value given = a["pad_width"];
  if (!given.holds<Value::List>())
    return pad(a.variable("x"), given.as<std::int64_t>(), mode, options);
  auto pairs = given.as<std::vector<Value>>();
  if (!pairs.at(0).holds<Value::List>()) pairs = {given};
  std::vector<ct::PadWidth> widths;
  for (const Value& pair : pairs) {
    const auto ends = pair.as<std::vector<std::int64_t>>();
    widths.push_back({ends.front(), ends.back()});
  }
  return pad(a.variable("x"), widths, mode, options);
}

Outputs call_pad_sequence(Arguments& a) {
  ct::PadSequenceOptions options;
  a.read("length", options.length);
  if (a.has("padding")) options.padding = a["padding"].as<std::int64_t>();
  return pad_sequence(a["xs"].as<ct::Variables>(), options);
}

Outputs call_permutate(Arguments& a) {
  ct::PermutateOptions options;
  a.read("axis", options.axis);
  a.read("inv", options.inv);
  return permutate(a.variable("x"), a["indices"].as<ct::Array>(), options);
}

Functions rearranging_functions() {
  using ct::Axes, ct::Axis, ct::Shape, ct::Variable, ct::Variables, std::int64_t;
  return {
      {"as_strided",
       {"x shape strides storage_offset",
        positional<Variable, Shape, Shape, int64_t>(OVERLOADS(as_strided))}},
      {"copy", {"x dst", call_copy}},
      {"depth2space", {"X r", positional<Variable, int64_t>(ct::depth2space)}},
      {"dstack", {"xs", positional<Variables>(ct::dstack)}},
      {"flatten", unary(ct::flatten)},
      {"flip", {"x axis", positional<Variable, Axes>(OVERLOADS(flip))}},
      {"fliplr", unary(ct::fliplr)},
      {"flipud", unary(ct::flipud)},
      {"hstack", {"xs", positional<Variables>(ct::hstack)}},
      {"moveaxis", {"x source destination", positional<Variable, Axes, Axes>(OVERLOADS(moveaxis))}},
      {"pad", {"x pad_width mode constant_values", call_pad}},
      {"pad_sequence", {"xs length padding", call_pad_sequence}},
      {"permutate", {"x indices axis inv", call_permutate}},
      {"repeat",
       {"x repeats axis",
        positional<Variable, std::vector<int64_t>, std::optional<Axis>>(OVERLOADS(repeat))}},
      {"rollaxis", {"x axis start", positional<Variable, Axis, Axis>(OVERLOADS(rollaxis))}},
      {"scatter_add",
       {"a slices b", positional<Variable, std::vector<ct::Index>, Variable>(ct::scatter_add)}},
      {"select_item", binary(ct::select_item, "x t")},
      {"space2depth", {"X r", positional<Variable, int64_t>(ct::space2depth)}},
      {"tile", {"x reps", positional<Variable, Shape>(OVERLOADS(tile))}},
      {"transpose_sequence", {"xs", positional<Variables>(ct::transpose_sequence)}},
      {"vstack", {"xs", positional<Variables>(ct::vstack)}},
  };
}

const Registration kRearrangingFunctions(rearranging_functions());

}  // namespace
}  // namespace conformance
