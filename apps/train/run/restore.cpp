#include <heed/apps/train/run/restore.h>
#include <heed/autograd/error.h>

namespace heed::train {

StepOptions step_options(const Settings& settings, Ranks* ranks) {
  const StepOptions usual;
  return {.batch = settings.batch.value_or(usual.batch),
          .parts = settings.accumulate.value_or(usual.parts),
          .optimizer = settings.optimizer == "sgd"    ? OptimizerKind::sgd
                       : settings.optimizer == "adam" ? OptimizerKind::adam
                       : settings.optimizer == "muon" ? OptimizerKind::muon
                                                      : OptimizerKind::adamw,
          .weight_decay = settings.weight_decay.value_or(usual.weight_decay),
          .seed = static_cast<uint64_t>(settings.seed.value_or(usual.seed)),
          .ranks = ranks};
}

Record identity_of(const Task& task) {
  Record identity = task.identity();
  identity[kPrecisionKey] = precision_name();
  Fingerprint frozen;
  for (const nn::Parameter& parameter : task.objective().model().describe_parameters()) {
    if (parameter.trains) continue;
    for_each_piece(parameter.tensor, DType::f32, [&](std::string_view bytes) { frozen.add(bytes); });
  }
  if (frozen.text() != Fingerprint().text()) identity["frozen body"] = frozen.text();
  return identity;
}

std::string describe_differences(const Record& saved, const Record& ours) {
  std::string differences;
  for (const auto& [what, value] : ours) {
    const auto theirs = saved.find(what);
    if (theirs != saved.end() && theirs->second == value) continue;
    differences += fmt::format("{}its {} was {}, and this one is {}", differences.empty() ? "" : "; ", what,
                               theirs == saved.end() ? "none" : theirs->second, value);
  }
  return differences;
}

}  // namespace heed::train
