#include "catena/autograd/forget.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

Entries forgetful_rows() {
  return {
      {"forget",
       {kRows, {3}},
       [](In x) { return forget([w = x[1]](const Variable& v) { return sin(v * w) * v; }, x[0]); }},
  };
}

const Rows kForgetfulRows{forgetful_rows};

}  // namespace
}  // namespace catena::test
