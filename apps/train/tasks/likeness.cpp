#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/metrics/correlation.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/likeness.h>
#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr double kCosineScale = 20;  // from cosines to logits, as in `sentence-transformers`

Tensor vectors_of(const Embedder& embedder, const TablePart& rows, std::string (data::Rows::*side)(int64_t) const,
                  std::vector<bool>& truncated) {
  const auto texts = transformed(rows.numbers, [&](int64_t row) { return (*rows.table.*side)(row); });
  std::vector<float> values;
  auto is_cut = truncated.begin();
  for (const Embedded& one : embed(embedder.model, embedder.tokenizer, texts, {}, embedder.recipe)) {
    values.insert(values.end(), one.vector.begin(), one.vector.end());
    if (one.truncated) *is_cut = true;
    ++is_cut;
  }
  return to_unit_length(tensor(values, {rows.size(), -1}));
}

}  // namespace

void check_rows_tell_likeness(const data::Rows& rows) {
  if (rows.has_second() || rows.problem == ProblemType::single) return;
  fail("{}. An embedder needs pairs of texts, or one label for each text; for this table, use `train classifier`",
       rows.description);
}

Tensor matches_of(const TablePart& rows, const TablePart& candidates) {
  const auto keys_of = [](const TablePart& part) {
    const data::Rows& table = *part.table;
    return transformed(part.numbers, [&](int64_t row) -> std::pair<uint64_t, uint64_t> {
      if (!table.has_second()) return {table.classes[row], table.classes[row]};
      return {data::key_of_text(table.text(row)), data::key_of_text(table.second(row))};
    });
  };
  const auto theirs = keys_of(candidates);
  std::vector<float> matches;
  for (const auto& [first, second] : keys_of(rows))
    for (const auto& other : theirs) matches.push_back(first == other.first || second == other.second ? 1 : 0);
  return tensor(matches, {rows.size(), candidates.size()});
}

Tensor contrastive_losses(const Tensor& cosines, const Tensor& matches) {
  return -sum(log_softmax(cosines * kCosineScale) * matches, 1) / maximum(sum(matches, 1), 1);
}

Evaluation Embedder::score(const TablePart& rows, Resampling resampling) const {
  constexpr int64_t kMostCandidates = 1000;
  const data::Rows& table = *rows.table;
  Evaluation result{.examples = rows.size()};
  const int64_t blocks = (rows.size() + kMostCandidates - 1) / kMostCandidates;
  double right = 0, loss = 0;
  result.answers.resize(rows.size());
  for (int64_t block = 0; block < blocks; ++block) {
    std::vector<int64_t> chosen;
    for (int64_t i = block; i < rows.size(); i += blocks) chosen.push_back(i);
    const TablePart part = rows.some(chosen);
    std::vector<bool> truncated(chosen.size());
    const Tensor firsts = vectors_of(*this, part, &data::Rows::text, truncated);
    const Tensor seconds = table.has_second() ? vectors_of(*this, part, &data::Rows::second, truncated) : firsts;
    result.truncated += std::ranges::count(truncated, true);
    const std::vector<double> cosines = cosine_similarity(firsts, seconds).to_vector<double>();
    for (size_t i = 0; i < chosen.size(); ++i) result.answers[chosen[i]].second = cosines[i];
    if (has_scores(table)) continue;

    const UsePrecision exact(Precision::f32);
    const TablePart candidates = rivals.size() > 0 ? TableData{part, rivals, {}}.all() : part;
    std::vector<bool> ignored(rivals.size());
    const auto partner = table.has_second() ? &data::Rows::second : &data::Rows::text;
    const Tensor partners =
        rivals.size() > 0 ? concat({seconds, vectors_of(*this, rivals, partner, ignored)}) : seconds;
    const Tensor own = table.has_second() ? full({part.size(), 1}, -1, DType::i32) : unsqueeze(arange(part.size()), 1);
    const Tensor itself = equal(own, arange(candidates.size()));
    const Tensor all = where(itself, -100, matmul(firsts, transpose(partners)));
    const Tensor matches = where(itself, 0, matches_of(part, candidates));
    right += sum(pick(matches, argmax(all, 1))).item(), loss += sum(contrastive_losses(all, matches)).item();
    result.targets += std::llround(sum(max(matches, 1)).item());
  }
  if (!has_scores(table)) {
    const int64_t asked = std::max<int64_t>(result.targets, 1);
    result.loss = loss / asked;
    result.findings.scores = {Findings::Score::share_of_rows("accuracy", right / asked, asked)};
    return result;
  }
  const auto gold = transformed(rows.numbers, [&](int64_t row) { return table.score(row); });
  const auto cosines = transformed(result.answers, [](const auto& answer) { return answer.second; });
  const auto interval =
      resampling == Resampling::on ? metrics::estimate_spearman(gold, cosines).interval : metrics::Interval{};
  result.findings.scores = {{"spearman", metrics::spearman(gold, cosines), interval, rows.size(), "pair"}};
  return result;
}

Evaluation evaluate_likeness(const EvalRequest& request, data::Wanted wanted) {
  const auto rows = std::make_shared<const data::Rows>(request.rows(wanted));
  check_rows_tell_likeness(*rows);
  if (request.output.path && !rows->has_second())
    fail("--out: an embedder has a cosine for a pair, and no answer for one text; leave it out, or use `embed`");
  request.warn_of_lost_text(corpus_of(*rows, data::RowsAre::lines).sample());
  const Embedder embedder{request.model, request.tokenizer, request.recipe()};
  Evaluation result = embedder.score(all_rows_of(rows), Resampling::on);
  request.answer(*rows, {"cosine"}, [&](int64_t row) { return std::vector{number_cell(result.answers[row].second)}; });
  request.warn(describe_truncation(result.truncated, rows->size(),
                                   std::min(request.model.config().context, embedder.recipe.max_tokens)));
  return result;
}

Evaluation evaluate_embedder(const EvalRequest& request) {
  return evaluate_likeness(request, request.input.likeness());
}

}  // namespace heed::train
