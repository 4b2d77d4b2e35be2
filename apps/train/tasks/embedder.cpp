// An encoder that learns to give texts that are alike vectors that point the same way. Its table holds pairs with a
// score, pairs that match, or texts with a label.
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/linear/folds.h>
#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/likeness.h>
#include <heed/autograd/autograd.h>
#include <heed/data/tokenizers/normalizers.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr const char* kRecipeNote = "sentence_recipe";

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

// With scores, a pair's cosine is to be its score. Otherwise each text must pick out its partner among those of the
// whole batch. The partner of a labelled text is another of its class.
class SentenceObjective final : public ExampleObjective {
 public:
  // `texts` holds each row's one or two.
  SentenceObjective(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, TablePart rows,
                    LabelledExamples texts, nn::Pooling pooling)
      : ExampleObjective(model, tokenizer, plan, rows.size()),
        rows_(std::move(rows)),
        range_(rows_),
        texts_(std::move(texts)),
        pooling_(pooling),
        by_class_(rows_.table->labels.size()) {
    for (int64_t i = 0; i < rows_.size() && !has_pairs(); ++i) by_class_[class_of(i)].push_back(i);
    if (!plan.starts_fresh && model.body().tokens().weight().requires_grad())
      used_rows_.emplace(model, tokenizer, texts_.token_counts());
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
    const int64_t count = sample_size(valid_.size(), valid_tokens_, most_tokens);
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
  SentenceObjective objective_;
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

}  // namespace heed::train
