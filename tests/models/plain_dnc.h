#pragma once

#include <map>
#include <string>
#include <vector>

#include "catena/models/dnc.h"
#include "support/naive.h"

namespace catena::test {

using Matrix = std::vector<Values>;

/// The DNC's equations for one sequence, as loops over doubles, with a model's weights.
class PlainDNC {
 public:
  PlainDNC(const DNC& model, int rows);

  /// Runs the backward controller, if there is one, over (time, in).
  void look_ahead(const Array& xs);
  Values step(const Values& x);

  Matrix cells, hidden, memory, links, read_weights, read_vectors, read_modes;
  Values usage, precedence, write_weights, free_gates;
  double allocation_gate = 0;
  double write_gate = 0;

 private:
  Values affine(const std::string& link, const Values& x) const;
  Values control(const Values& x);
  void step_lstm(const std::string& link, const Values& x, Values& c, Values& h) const;
  Values interface_of(const Values& h) const;
  Values look_up(const Values& key, double strength, const Values& mask) const;
  Values allocation() const;
  void write(const Values& erase, const Values& vector);
  void link();
  void read(std::size_t head, const Values& content, const Values& sharpness);

  DNCOptions options_;
  /// The backward controller's outputs, from the last step to the next.
  Matrix ahead_;
  std::map<std::string, Values> weights_;
};

}  // namespace catena::test
