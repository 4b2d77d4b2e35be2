// An encoder that learns to give texts that are alike vectors that point the same way. Its table holds pairs with a
// score, pairs that match, or texts with a label.
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/linear/folds.h>
#include <heed/apps/train/metrics/correlation.h>
#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/autograd/autograd.h>
#include <heed/data/tokenizers/normalizers.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr double kCosineScale = 20;  // from cosines to logits, as in `sentence-transformers`
constexpr const char* kRecipeNote = "sentence_recipe";

bool has_scores(const data::Rows& rows) { return rows.problem == ProblemType::regression; }

void check_rows_tell_likeness(const data::Rows& rows) {
  if (rows.has_second() || rows.problem == ProblemType::single) return;
  fail("{}. An embedder needs pairs of texts, or one label for each text; for this table, use `train classifier`",
       rows.description);
}

// 1 where a row's text matches a candidate's partner: they have a label in common, or one of their two texts.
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

// For each row: the cross-entropy of picking its matches among all candidates. `cosines` is [rows, candidates].
Tensor contrastive_losses(const Tensor& cosines, const Tensor& matches) {
  return -sum(log_softmax(cosines * kCosineScale) * matches, 1) / maximum(sum(matches, 1), 1);
}

// The lowest score of training stands for a cosine of 0, and the highest for 1.
struct ScoreRange {
  explicit ScoreRange(const TablePart& rows) {
    if (!has_scores(*rows.table)) return;
    const Tensor scores = targets_of(all_rows_of(rows.table), {});
    lowest = min(scores).item(), highest = max(scores).item();
  }
  Tensor cosines_for(const TablePart& rows) const { return (targets_of(rows, {}) - lowest) / (highest - lowest); }

  double lowest = 0, highest = 1;
};

struct Embedder {
  const nn::Model& model;
  const data::Tokenizer& tokenizer;
  nn::SentenceRecipe recipe;
  TablePart rivals = {};  // more candidates, where the rows to be scored are few

  // Spearman's correlation of the cosines with the scores. Without scores, how often a text is nearest to a match,
  // among up to a thousand.
  Evaluation score(const TablePart& rows, Resampling resampling) const {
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
      const Tensor firsts = vectors_of(part, &data::Rows::text, truncated);
      const Tensor seconds = table.has_second() ? vectors_of(part, &data::Rows::second, truncated) : firsts;
      result.truncated += std::ranges::count(truncated, true);
      const std::vector<double> cosines = cosine_similarity(firsts, seconds).to_vector<double>();
      for (size_t i = 0; i < chosen.size(); ++i) result.answers[chosen[i]].second = cosines[i];
      if (has_scores(table)) continue;

      const UsePrecision exact(Precision::f32);
      const TablePart candidates = rivals.size() > 0 ? TableData{part, rivals, {}}.all() : part;
      std::vector<bool> ignored(rivals.size());
      const auto partner = table.has_second() ? &data::Rows::second : &data::Rows::text;
      const Tensor partners = rivals.size() > 0 ? concat({seconds, vectors_of(rivals, partner, ignored)}) : seconds;
      const Tensor own =
          table.has_second() ? full({part.size(), 1}, -1, DType::i32) : unsqueeze(arange(part.size()), 1);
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

  Tensor vectors_of(const TablePart& rows, std::string (data::Rows::*side)(int64_t) const,
                    std::vector<bool>& truncated) const {
    const auto texts = transformed(rows.numbers, [&](int64_t row) { return (*rows.table.*side)(row); });
    std::vector<float> values;
    auto is_cut = truncated.begin();
    for (const Embedded& one : embed(model, tokenizer, texts, {}, recipe)) {
      values.insert(values.end(), one.vector.begin(), one.vector.end());
      if (one.truncated) *is_cut = true;
      ++is_cut;
    }
    return to_unit_length(tensor(values, {rows.size(), -1}));
  }
};

// With scores, a pair's cosine is to be its score. Otherwise each text must pick out its partner among those of the
// whole batch. The partner of a labelled text is another of its class.
class Likeness final : public ExampleObjective {
 public:
  // `texts` holds each row's one or two.
  Likeness(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, TablePart rows,
           LabelledExamples texts, nn::Pooling pooling)
      : ExampleObjective(model, tokenizer, plan, rows.size()),
        rows_(std::move(rows)),
        range_(rows_),
        texts_(std::move(texts)),
        pooling_(pooling),
        by_class_(rows_.table->labels.size()) {
    for (int64_t i = 0; i < rows_.size() && !has_pairs(); ++i) by_class_[class_of(i)].push_back(i);
    if (!plan.starts_fresh) used_rows_.emplace(model, tokenizer, texts_.token_counts());
  }

  const ScoreRange& range() const { return range_; }

  PartSize size(const Part& part) const override {
    return {std::ssize(batch_of(part).ids) + std::ssize(partners_of(part).ids), part.count};
  }

  Tensor loss(const Part& part) const override {
    const TablePart rows = rows_.some(examples_of(part));
    const Tensor firsts = vectors_of(batch_of(part));
    const Part others = has_scores(*rows_.table) ? part : Part{part.step, 0, plan_.batch};
    // A partner's dropout is the same in every part of the batch, and not that of its own text.
    set_random_state({.seed = plan_.seed, .step = part.step, .first_example = plan_.batch + others.first});
    const Tensor seconds = vectors_of(partners_of(others));
    if (has_scores(*rows_.table))
      return mean_squared_error(cosine_similarity(firsts, seconds), range_.cosines_for(rows));
    const Tensor cosines = matmul(to_unit_length(firsts), transpose(to_unit_length(seconds)));
    return mean(contrastive_losses(cosines, matches_of(rows, rows_.some(examples_of(others)))));
  }

  optim::ParameterGroups parameter_groups(double weight_decay) const override {
    optim::ParameterGroups groups = ExampleObjective::parameter_groups(weight_decay);
    if (used_rows_) groups.back().parameters = {used_rows_->parameter()};
    return groups;
  }
  void updated() const override {
    if (used_rows_) used_rows_->store();
  }

 private:
  bool has_pairs() const { return rows_.table->has_second(); }
  int32_t class_of(int64_t row) const { return rows_.table->classes[rows_.numbers[row]]; }

  data::Example with_hidden_tokens(int64_t example, RandomKey /*key*/) const override {
    return texts_.at(has_pairs() ? 2 * example : example);
  }

  data::Batch partners_of(const Part& part) const {
    return data::pack(transformed(examples_of(part), [&](int64_t row) {
      if (has_pairs()) return texts_.at(2 * row + 1);
      const std::vector<int64_t>& peers = by_class_[class_of(row)];
      const int64_t own = std::ranges::lower_bound(peers, row) - peers.begin(), count = std::ssize(peers);
      const RandomKey key = RandomKey(plan_.seed) / "partners" / part.step / row;
      return texts_.at(peers[(own + 1 + key.below(std::max<int64_t>(1, count - 1))) % count]);
    }));
  }

  Tensor vectors_of(const data::Batch& batch) const {
    nn::Tokens text = tokens_of(batch);
    if (used_rows_) text.vectors = used_rows_->lookup(text.ids);
    return model_.embed(text, pooling_);
  }

  TablePart rows_;
  ScoreRange range_;
  LabelledExamples texts_;
  nn::Pooling pooling_;
  std::vector<std::vector<int64_t>> by_class_;
  std::optional<UsedRows> used_rows_;  // of a pretrained table
};

class EmbedderTask final : public ModelTask {
 public:
  EmbedderTask(const Request& request, const Start& start, Plan plan, const TableData& rows, LabelledExamples texts,
               const nn::SentenceRecipe& recipe, int64_t valid_tokens)
      : ModelTask(request, start, std::move(plan), rows.read,
                  {{"training data", rows.train.fingerprint()}, {"validation data", rows.valid.fingerprint()}}),
        embedder_{model_, tokenizer_, recipe},
        objective_(model_, tokenizer_, plan_, rows.train, std::move(texts), recipe.pooling),
        valid_(rows.valid),
        valid_tokens_(valid_tokens) {
    if (valid_.table == rows.train.table && valid_.size() < kRowsToTellScore)
      embedder_.rivals = rows.train.some(spread_evenly(kRowsToTellScore, rows.train.size()));
    summarize(rows.train.size(), valid_.size(), valid_[0].text);
    if (has_scores(*valid_.table)) summary_.loss_unit = "in mean squared error of the cosine";
    summary_.lines.emplace_back(has_scores(*valid_.table)    ? "A pair's cosine is to follow its score"
                                : valid_.table->has_second() ? "The two texts of a row are taken to match"
                                                             : "Texts with the same label are taken to match");
  }

  const Objective& objective() const override { return objective_; }
  int64_t valid_tokens() const override { return valid_tokens_; }
  std::string score_name() const override { return has_scores(*valid_.table) ? "spearman" : "accuracy"; }
  double validate(int64_t most_tokens) const override { return validate_with_score(most_tokens).loss; }

  Validation validate_with_score(int64_t most_tokens) const override {
    const Stopwatch stopwatch;
    const int64_t count = std::max<int64_t>(1, valid_.size() * std::min(most_tokens, valid_tokens_) / valid_tokens_);
    const TablePart rows = valid_.some(spread_evenly(count, valid_.size()));
    Evaluation result = embedder_.score(rows, Resampling::off);
    seconds_for_all_ = stopwatch.seconds() * valid_.size() / count;
    if (has_scores(*rows.table)) {
      const auto cosines = transformed<float>(result.answers, [](const auto& answer) { return answer.second; });
      result.loss = mean_squared_error(tensor(cosines, {-1, 1}), objective_.range().cosines_for(rows)).item();
      result.targets = count;
    }
    return validation_of(result, score_name());
  }

  Findings findings(double seconds) const override {
    return seconds < seconds_for_all_ ? Findings{} : embedder_.score(valid_, Resampling::on).findings;
  }

  void save_model(const NamedTensors& weights, const std::filesystem::path& folder) const override {
    ModelTask::save_model(weights, folder);
    nn::save_sentence_recipe(embedder_.recipe, plan_.model.width, folder);
  }

  Record notes() const override {
    Record notes = ModelTask::notes();
    const auto& [pooling, unit_length, lowercase, max_tokens] = embedder_.recipe;
    notes[kRecipeNote] =
        Json(std::vector<int64_t>{static_cast<int64_t>(pooling), unit_length, lowercase, max_tokens}).text();
    return notes;
  }

 private:
  Embedder embedder_;
  Likeness objective_;
  TablePart valid_;
  int64_t valid_tokens_;
  mutable double seconds_for_all_ = 0;
};

nn::SentenceRecipe starting_recipe(const Request& request) {
  if (!request.resumes()) {
    const std::optional<std::string>& from = request.settings.from;
    return from ? nn::load_sentence_recipe(*from) : nn::SentenceRecipe{.unit_length = true};
  }
  constexpr const char* kSource = "the checkpoint's sentence recipe";
  const Json note = Json::parse(Record(request.folder.files().saved()->notes)[kRecipeNote], kSource);
  const JsonView list(note, kSource);
  const auto numbers = transformed<int64_t>(list.array(), [&](const Json& one) { return list.item(one).count(); });
  if (numbers.size() != 4 || numbers[0] > static_cast<int64_t>(nn::Pooling::max) || numbers[3] < 1)
    fail("{} is damaged", kSource);
  return {static_cast<nn::Pooling>(numbers[0]), numbers[1] > 0, numbers[2] > 0, numbers[3]};
}

}  // namespace

std::unique_ptr<DataTask> make_embedder_task(const Request& request) {
  constexpr int64_t kMostMeasured = 10'000;
  const TableData rows = read_table_data(request, request.train.likeness());
  check_rows_tell_likeness(*rows.train.table);
  const int64_t sides = rows.train.table->has_second() ? 2 : 1;
  if (rows.valid.table->has_second() != (sides == 2))
    fail("{} is not laid out as {} is; give both the same columns", request.files.valid, request.files.train);
  const data::Corpus text = rows.train.corpus(data::RowsAre::lines);
  Start start = find_examples_start(request, text.sample(), text.size());
  nn::SentenceRecipe recipe = starting_recipe(request);

  const auto encode = [&](const TablePart& part, int64_t i) {
    const int64_t row = part.numbers[i / sides];
    const std::string one = i % sides == 0 ? part.table->text(row) : part.table->second(row);
    return encode_row(start.tokenizer, recipe.lowercase ? data::lower_case(one, nullptr) : one, "",
                      {recipe.max_tokens});
  };
  const int64_t count = sides * rows.train.size();
  const auto lengths = transformed<int64_t>(spread_evenly(kMostMeasured, count),
                                            [&](int64_t i) { return encode(rows.train, i).ids.size(); });
  recipe.max_tokens = std::min(recipe.max_tokens, choose_encoder_context(start, lengths));

  ExampleCounts counts;
  int64_t truncated = 0;
  LabelledExamples texts(start.config.vocabulary, 0, [&](const LabelledExamples::Visit& add) {
    tokenize_rows(
        count, [&](int64_t i) { return encode(rows.train, i); },
        [&](const data::Encoding& input) {
          add({input.ids, {}, {}});
          counts.add(input.ids, start.tokenizer);
          truncated += input.truncated ? 1 : 0;
        });
  });
  request.warn(describe_truncation(truncated, count, recipe.max_tokens));
  tokenize_rows(
      sides * rows.valid.size(), [&](int64_t i) { return encode(rows.valid, i).ids.size(); },
      [&](size_t length) { counts.valid_tokens += length; });
  counts.examples = rows.train.size();
  if (sides == 1) counts.tokens *= 2, counts.squared_lengths *= 2;  // with their partners
  // Each part of a batch reads all the partners, so parts would save little memory.
  if (!has_scores(*rows.train.table)) choose(start.settings.accumulate, 1);
  Plan plan = plan_examples(request, start, counts);
  return std::make_unique<EmbedderTask>(request, start, std::move(plan), rows, std::move(texts), recipe,
                                        counts.valid_tokens);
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
