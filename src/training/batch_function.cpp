#include "catena/training/batch_function.h"

#include "core/fail.h"

namespace catena {

void BatchFunction::operator()(const Arrays& batch, const ReportScope& scope) const {
  if (arity_ != kWholeBatch && arity_ != batch.size()) {
    fail<ValueError>("BatchFunction", "the function takes {} arguments, but a batch has {} fields",
                     arity_, batch.size());
  }
  call_(batch, scope);
}

}  // namespace catena
