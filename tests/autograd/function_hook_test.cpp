#include <sstream>

#include "catena/catena.h"
#include "support/functions.h"

namespace catena::test {
namespace {

struct DiaryHook : FunctionHook {
  void forward_preprocess(std::string_view function) override { text.append(function) += "("; }
  void forward_postprocess(const ForwardCall& call) override {
    // It does not see this call.
    text += std::to_string(sum(Variable(call.outputs[0])).item<int>()) + ") ";
  }
  void backward_preprocess(const BackwardCall& call) override { text.append(call.label) += "["; }
  void backward_postprocess(const BackwardCall& call) override {
    text += std::to_string(sum(call.grad_inputs[0]).item<int>()) + "] ";
  }

  std::string text;
};

TEST(FunctionHook, SeesEachCallWhileItIsInScope) {
  const Variable x = leaf({1, 2});
  DiaryHook diary;
  {
    const auto scope = using_hook(diary);
    sum(square(x.reshape({2, 1}).reshape({1, 2}))).backward();
  }
  square(x);
  EXPECT_EQ(diary.text,
            "reshape(3) reshape(3) square(5) sum(5) sum[2] square[6] reshape[6] reshape[6] ");
}

TEST(FunctionHook, TimesAndPrints) {
  const Variable x = leaf({1, 2}, {-1, 2});
  TimerHook timer;
  std::ostringstream out;
  PrintHook printer(out);
  const auto timing = using_hook(timer);
  {
    const auto printing = using_hook(printer);
    grad(x * 3, x);
  }
  EXPECT_EQ(out.str(),
            "forward multiply [_ * 3]: float32 (1, 2) in [-1, 2] -> float32 (1, 2) in [-3, 6]\n"
            "backward multiply [_ * 3]: float32 (1, 2) in [1, 1] -> float32 (1, 2) in [3, 3]\n");
  sum(normalize(normalize(x))).backward();
  const FunctionTime& time = timer.summary().at("normalize");
  EXPECT_EQ(time.calls, 2);
  EXPECT_GT(std::min(time.forward_seconds, time.backward_seconds), 0);
  EXPECT_GT(timer.total_time(), time.forward_seconds + time.backward_seconds);
  timer.print_report(out);
  EXPECT_NE(out.str().find("normalize  "), std::string::npos);
}

}  // namespace
}  // namespace catena::test
