#include <heed/apps/train/linear/folds.h>
#include <heed/apps/train/run/pace.h>
#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/tasks/cross_validation.h>
#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::train {

Folds fold_rows(TableData& rows, int64_t count, uint64_t seed) {
  TablePart& all = rows.train = rows.all();
  if (all.size() < 2 * count)
    fail("--folds {} needs {} rows, and there are {}; give fewer", count, 2 * count, all.size());
  std::vector<std::pair<int32_t, uint64_t>> keys;
  for (const int64_t row : all.numbers) {
    const uint64_t text = data::key_of_text(all.table->text(row) + '\n' + all.table->second(row));
    keys.emplace_back(all.table->classes.empty() ? 0 : all.table->classes[row],
                      (RandomKey(seed ^ text) / "folds").bits());
  }
  const std::vector<int32_t> dealt = deal_folds(keys, 0, static_cast<int32_t>(count));
  Folds folds;
  rows.valid.numbers.clear();
  for (int32_t fold = 0; fold < count && rows.valid.size() < kRowsToTellScore; ++fold) {
    folds.emplace_back();
    for (int64_t i = 0; i < all.size(); ++i)
      if (dealt[i] == fold) folds.back().push_back(i), rows.valid.numbers.push_back(all.numbers[i]);
  }
  return folds;
}

std::string FoldLogits::text() const { return Json(concat({at_start, at_end}).to_vector<double>()).compact(); }

FoldLogits FoldLogits::parse(const std::string& text, const Shape& shape) {
  constexpr const char* kSource = "the checkpoint's cross-validation";
  const Json list = Json::parse(text, kSource, INT32_MAX);
  std::vector<float> logits;
  for (const Json& value : JsonView(list, kSource).array())
    logits.push_back(static_cast<float>(JsonView(value, kSource).number()));
  if (std::ssize(logits) != 2 * shape[0] * shape[1]) fail("{} is of other rows; give the same training data", kSource);
  const Tensor both = tensor(logits, {2, shape[0], shape[1]});
  return {select(both, 0, 0), select(both, 0, 1)};
}

FoldLogits cross_validate(const std::function<nn::Model()>& copy_model, const data::Tokenizer& tokenizer,
                          const Plan& plan, const LabelledData& data, const Folds& folds, const HeadFit* head) {
  const int64_t steps = plan.flags.steps.value_or(0);
  const Pace pace(plan.flags, {}, 0);
  const data::LongJob job("Cross-validating", std::ssize(folds) * steps);
  int64_t done = 0;
  std::vector<Tensor> at_start, at_end;
  for (const std::vector<int64_t>& fold : folds) {
    const auto is_taught = [&](int64_t example) { return !std::ranges::binary_search(fold, example); };
    std::vector<int64_t> order, unseen;  // the fold's own examples come last
    for (int64_t example = 0; example < data.examples.count(); ++example)
      if (is_taught(example)) order.push_back(example);
    for (const int64_t example : fold) unseen.push_back(std::ssize(order)), order.push_back(example);
    LabelledData part{.examples = {plan.model.vocabulary, std::ssize(plan.model.labels),
                                   [&](const LabelledExamples::Visit& add) {
                                     for (const int64_t example : order) add(data.examples.at(example));
                                   }},
                      .held_out = std::ssize(fold)};
    if (data.targets) {
      part.targets = [&](const std::vector<int64_t>& examples) {
        return data.targets(transformed(examples, [&](int64_t example) { return order[example]; }));
      };
    }

    const nn::Model model = copy_model();
    if (head != nullptr) head->fit(model, is_taught);
    const Labelling objective(model, tokenizer, plan, part);
    objective.answer(unseen, [&](const Tensor& logits) { at_start.push_back(logits); });
    Stepper stepper(objective, step_options(plan.flags, nullptr));
    for (int64_t step = 0; step < steps; ++step, job.reach(++done)) stepper.step(step, pace.rate(step));
    objective.answer(unseen, [&](const Tensor& logits) { at_end.push_back(logits); });
  }
  return {concat(at_start), concat(at_end)};
}

}  // namespace heed::train
