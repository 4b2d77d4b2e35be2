// A model of any family that learns to give a text, or a pair of texts, a label.
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/autograd/ops.h>

#include <algorithm>
#include <numeric>

namespace heed::train {
namespace {

using LabelledRows = std::vector<data::LabelledText>;

std::string both_texts(const data::LabelledText& row, std::string_view gap) {
  return row.second.empty() ? row.text : fmt::format("{}{}{}", row.text, gap, row.second);
}

using UseProbabilities = std::function<void(const std::vector<double>&)>;

// Scores: accuracy, majority_baseline, macro_f1. `answer_each` gives the probabilities of each row, in order.
Evaluation score_answers(const std::vector<std::string>& labels, const LabelledRows& rows, Resampling resampling,
                         const std::function<void(const UseProbabilities&)>& answer_each) {
  Evaluation result{.examples = std::ssize(rows)};
  Marking marking(labels, result);
  metrics::Calibrator calibrator;
  std::vector<std::string> gold, predicted;
  std::vector<metrics::MarkedAnswer> marked;
  answer_each([&](const std::vector<double>& probabilities) {
    const data::LabelledText& row = rows[gold.size()];
    const int64_t best = likeliest(probabilities);
    marking.add(row.label, probabilities, best, [&] { return both_texts(row, " | "); });
    gold.push_back(row.label);
    predicted.push_back(labels[best]);
    marked.push_back({probabilities[best], labels[best] == row.label});
    const auto logit_of = [](double p) { return std::log(std::max(p, std::numeric_limits<double>::min())); };
    if (const auto right = marking.number_of(row.label); right && calibrator.has_room())
      calibrator.add(transformed(probabilities, logit_of), static_cast<int64_t>(*right));
  });
  result.calibration = calibrator.fit(metrics::kTrainedScale);
  result.findings.coverage = metrics::coverage_by_threshold(marked);

  const metrics::Classification& scores =
      result.findings.classification.emplace(metrics::score_labels(gold, predicted));
  const metrics::Interval of_f1 =
      resampling == Resampling::on ? metrics::estimate_macro_f1(scores).interval : metrics::Interval{};
  result.findings.scores = {
      Findings::Score::share_of_rows("accuracy", scores.accuracy, result.examples),
      Findings::Score::share_of_rows("majority_baseline", scores.majority_baseline, result.examples),
      {"macro_f1", scores.macro_f1, of_f1, result.examples}};
  return result;
}

Evaluation score_classes(const nn::Model& model, const data::Tokenizer& tokenizer, const LabelledRows& rows,
                         Resampling resampling) {
  const auto inputs = transformed(rows, [](const auto& row) { return TextOrPair(row.text, row.second); });
  int64_t truncated = 0;
  Evaluation result = score_answers(model.config().labels, rows, resampling, [&](const UseProbabilities& use) {
    classify_each(model, tokenizer, inputs, [&](size_t, const Classified& answer) {
      use(answer.probabilities);
      truncated += answer.truncated ? 1 : 0;
    });
  });
  result.truncated = truncated;
  return result;
}

constexpr const char* kVotesNote = "starts_from_votes";

class ClassifierTask final : public LabellingTask {
 public:
  ClassifierTask(const Request& request, const Start& start, Plan plan, const LabelledData& data, const TableData& rows,
                 std::vector<Findings::Mistake> suspects)
      : LabellingTask(request, start, std::move(plan), data),
        suspects_(std::move(suspects)),
        first_valid_(data.held_out > 0 ? rows.train.size() : -1) {
    constexpr int64_t kCandidates = 20, kFewValidRows = 200;
    for (int64_t i = 0; i < rows.valid.size(); ++i) valid_.push_back(rows.valid[i]);
    const auto text_of = [&](int64_t row) { return both_texts(valid_[row], "\t"); };
    const int64_t shortest =
        std::ranges::min(some_rows(kCandidates), {}, [&](int64_t row) { return text_of(row).size(); });
    summarize(rows.train.size(), data.valid_rows, text_of(shortest));
    if (!data.votes) return;

    summary_.lines.push_back(fmt::format("It starts as a linear model{}, which its layers then try to beat",
                                         data.held_out > 0 ? " that has learned from the held-out rows too" : ""));
    if (!request.resumes()) calibrate_start(data.examples);
    if (data.held_out > 0 && data.held_out < kFewValidRows)
      for (int64_t i = 0; i < data.examples.count(); ++i) all_rows_.push_back(rows.at(i));
  }

  // Whoever asks that rare classes count as much as common ones wants that of the score too.
  std::string score_name() const override { return plan_.balances_classes ? "macro_f1" : "accuracy"; }

  Record notes() const override {
    Record notes = LabellingTask::notes();
    if (summary_.starts_fitted) notes[kVotesNote] = "yes";
    return notes;
  }

  Findings findings(double seconds) const override {
    Findings findings = LabellingTask::findings(seconds);
    if (!all_rows_.empty() && !findings.scores.empty() && is_still_linear()) {
      std::vector<int64_t> examples(all_rows_.size());
      std::iota(examples.begin(), examples.end(), 0);
      findings = score_unseen(examples, all_rows_, Resampling::on).findings;
      findings.is_cross_validated = true;
    }
    if (first_valid_ >= 0) findings.samples.clear();  // the votes have learned these
    findings.suspects = suspects_;
    return findings;
  }

 private:
  Evaluation score(const std::vector<int64_t>& rows, Resampling resampling) const override {
    const LabelledRows chosen = transformed(rows, [&](int64_t row) { return valid_[row]; });
    if (first_valid_ < 0) return score_classes(model_, tokenizer_, chosen, resampling);
    return score_unseen(transformed(rows, [&](int64_t row) { return first_valid_ + row; }), chosen, resampling);
  }
  Findings::Sample sample(int64_t row) const override {
    const auto& [text, second, label] = valid_[row];
    return {both_texts(valid_[row], " | "), classify(model_, tokenizer_, {TextOrPair(text, second)})[0].label, label};
  }

  // Of examples that the votes have learned from, each with the votes that have not seen it.
  Evaluation score_unseen(const std::vector<int64_t>& examples, const LabelledRows& rows, Resampling resampling) const {
    return score_answers(plan_.model.labels, rows, resampling, [&](const UseProbabilities& use) {
      objective_.answer(examples, [&](const Tensor& logits) {
        for_each_softmax(logits, [&](int64_t, const std::vector<double>& probabilities) { use(probabilities); });
      });
    });
  }

  void calibrate_start(const LabelledExamples& examples) const {
    constexpr int64_t kMostRows = 2000;
    std::vector<int64_t> rows(std::min(examples.count(), kMostRows));
    for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = evenly_spread(i, std::ssize(rows), examples.count());
    metrics::Calibrator calibrator;
    auto row = rows.begin();
    objective_.answer(rows, [&](const Tensor& logits) {
      for (int64_t i = 0; i < logits.shape(0); ++i)
        calibrator.add(select(logits, 0, i).to_vector<double>(), examples.at(*row++).targets[0]);
    });
    scale_logits(model_.parameters(), calibrator.fit(metrics::kUnknownScale).scale);
  }

  // At step 0 the head reads only the votes, which are the last channels.
  bool is_still_linear() const {
    return sum_of_squares(select(find_tensor(model_.parameters(), "classifier.weight").detach(), 1, 0)).item() == 0;
  }

  LabelledRows valid_, all_rows_;  // the second only if the first are too few to tell a score
  std::vector<Findings::Mistake> suspects_;
  int64_t first_valid_;  // among the objective's examples; -1 if the validation rows are not there
};

std::vector<Findings::Mistake> find_suspects(const TokenVotes& votes, const TableData& rows,
                                             const std::vector<std::string>& labels) {
  constexpr size_t kMostSuspects = 1000;
  return transformed(votes.doubts(kMostSuspects), [&](const TokenVotes::Doubt& doubt) {
    const data::LabelledText row = rows.at(doubt.example);
    return Findings::Mistake{both_texts(row, " | "), row.label, labels[doubt.rival], doubt.probability,
                             rows.line_of(doubt.example)};
  });
}

data::Encoding encode_labelled(const data::Tokenizer& tokenizer, const data::LabelledText& row, int64_t context) {
  // Offsets take time, and only cutting a text needs them.
  if (row.second.empty()) {
    std::vector<int32_t> ids = tokenizer.with_template(tokenizer.encode(row.text));
    if (const size_t size = ids.size(); size > 0 && std::ssize(ids) <= context)
      return {std::move(ids), std::vector<int32_t>(size), {}, {}};
  }
  return encode_row(tokenizer, row.text, row.second, {.max_length = context});
}

LabelledData encode_rows(const Request& request, Start& start, const TableData& rows, int64_t held_out) {
  constexpr int64_t kMostMeasured = 100'000;
  const data::Tokenizer& tokenizer = start.tokenizer;
  const nn::Config& base = start.config;
  const int64_t count = rows.train.size() + held_out, measured = std::min(count, kMostMeasured);
  std::vector<int64_t> lengths;
  tokenize_rows(
      measured,
      [&](int64_t i) {
        return encode_labelled(tokenizer, rows.at(evenly_spread(i, measured, count)), INT64_MAX).ids.size();
      },
      [&](size_t length) { lengths.push_back(length); });
  const int64_t context = choose_encoder_context(start, lengths);

  const auto example_of = [&](int64_t i) {
    const data::LabelledText row = rows.at(i);
    data::Encoding input = encode_labelled(tokenizer, row, context);
    std::vector<int32_t> targets(input.ids.size(), kNoTarget);
    targets.at(0) = static_cast<int32_t>(std::ranges::lower_bound(base.labels, row.label) - base.labels.begin());
    return std::pair(data::Example{std::move(input.ids), std::move(targets), std::move(input.segments)},
                     input.truncated);
  };
  int64_t truncated = 0;
  LabelledData data{
      .examples = {},
      .valid_rows = rows.valid.size(),
      .read = rows.read,
      .identity = {{"training data", rows.train.fingerprint()}, {"validation data", rows.valid.fingerprint()}},
      .held_out = held_out};
  data.examples = {base.vocabulary, std::ssize(base.labels), [&](const LabelledExamples::Visit& add) {
                     tokenize_rows(count, example_of, [&](const auto& made) {
                       add(made.first);
                       truncated += made.second;
                     });
                   }};
  request.warn(describe_truncation(truncated, count, context));
  tokenize_rows(
      rows.valid.size(), [&](int64_t i) { return encode_labelled(tokenizer, rows.valid[i], context).ids.size(); },
      [&](size_t length) { data.valid_tokens += length; });
  return data;
}

}  // namespace

std::unique_ptr<DataTask> make_classifier_task(const Request& request) {
  const DataFiles& files = request.files;
  const TableData rows = read_table_data(request, data::Wanted::labelled_texts);
  const std::vector<std::string> labels = labels_to_learn(request, rows.read.labels);
  std::map<std::string, int64_t> valid_labels;
  for (int64_t i = 0; i < rows.valid.size(); ++i) ++valid_labels[rows.valid[i].label];
  check_valid_labels(request, labels, valid_labels);

  const bool pairs = rows.train.table->has_second();
  if (pairs != rows.valid.table->has_second()) {
    fail("{} holds pairs of texts and {} single texts; name the columns with --text", pairs ? files.train : files.valid,
         pairs ? files.valid : files.train);
  }
  const Checkpoint* saved = request.folder.files().saved();
  const bool starts_from_votes = saved ? saved->notes.contains(kVotesNote) : !request.settings.from;
  const int64_t held_out = starts_from_votes && files.valid.empty() ? rows.valid.size() : 0;
  const data::Corpus text =
      held_out > 0 ? corpus_of(*rows.train.table, data::RowsAre::lines) : rows.train.corpus(data::RowsAre::lines);
  Start start = find_examples_start(request, text.sample(), text.size(), labels);
  start.config.reads_pairs = pairs;
  LabelledData data = encode_rows(request, start, rows, held_out);
  Plan plan = plan_labelling(request, start, data);

  // A dry run needs no votes, and under a time limit they are not worth fitting only to doubt labels.
  std::vector<Findings::Mistake> suspects;
  if (!request.folder.path().empty() && (starts_from_votes || !request.settings.time)) {
    const int64_t classes = std::ssize(labels), channels = vote_channels(classes, plan.model.width);
    const auto votes = std::make_shared<const TokenVotes>(
        start.tokenizer, data.examples,
        VoteOptions{plan.model.vocabulary, classes, channels, held_out, plan.balances_classes, plan.seed});
    suspects = find_suspects(*votes, rows, labels);
    if (starts_from_votes) data.votes = votes;
    if (starts_from_votes && !saved) start_from_votes(plan.model, *votes, plan.seed, start.weights);
  }
  return std::make_unique<ClassifierTask>(request, start, std::move(plan), data, rows, std::move(suspects));
}

Evaluation evaluate_classifier(const EvalRequest& request) {
  const data::Rows rows = request.rows(data::Wanted::labelled_texts);
  check_some_label_is_known(request, {rows.labels.begin(), rows.labels.end()});
  if (request.model.config().reads_pairs == true && !rows.has_second())
    request.warn("the model was trained on pairs of texts; name two columns with --text A,B");
  request.warn_of_lost_text(corpus_of(rows, data::RowsAre::lines).sample());
  LabelledRows examples;
  for (int64_t row = 0; row < rows.size(); ++row) examples.push_back(rows[row]);
  Evaluation result = score_classes(request.model, request.tokenizer, examples, Resampling::on);
  request.answer(rows, {"prediction", "probability"}, [&](int64_t row) {
    return std::vector<NewCell>{{result.answers[row].first}, number_cell(result.answers[row].second)};
  });
  return result;
}

}  // namespace heed::train
