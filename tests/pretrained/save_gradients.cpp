// save_gradients FOLDER TEXT TARGET FILE [PRECISION] writes the loss that `heed step` takes, the logits, and every
// parameter's gradient under its name in the checkpoint. An empty TARGET is none.
#include <heed/apps/explain/subject.h>
#include <heed/autograd/error.h>
#include <heed/autograd/hooks.h>
#include <heed/autograd/io/safetensors.h>
#include <heed/autograd/runtime.h>
#include <heed/autograd/scopes.h>

int main(int count, char** arguments) try {
  using namespace heed;
  if (count != 5 && count != 6) fail("expected FOLDER TEXT TARGET FILE [PRECISION]");
  const UsePrecision precision(precision_named(count == 6 ? arguments[5] : "").value_or(Precision::f32));
  explain::SubjectText example{arguments[2]};
  if (*arguments[3] != '\0') example.target = arguments[3];
  const explain::Subject subject = explain::open_subject(arguments[1], example);
  Tensor logits;
  const ForwardHook keep_last([&](const ForwardStep& step) {
    if (step.module != "loss" && step.id >= 0) logits = step.value.detach();
    return step.value;
  });
  const Tensor loss = subject.loss(), last = logits;
  loss.backward();

  NamedTensors gradients = subject.parameters;
  for (NamedTensor& parameter : gradients) parameter.tensor = parameter.tensor.grad();
  NamedTensors saved = subject.to_checkpoint_names(gradients);
  saved.push_back({"loss", loss});
  saved.push_back({"logits", last});
  save_safetensors(arguments[4], {saved});
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
