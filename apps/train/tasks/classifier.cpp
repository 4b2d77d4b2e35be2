// A model of any family that learns to give a text, or a pair of texts, a label, several labels or a score.
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/linear/folds.h>
#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/cross_validation.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/translation.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr const char *kVotesNote = "starts_from_votes", *kFittedNote = "starts_fitted", *kFoldsNote = "folds";

const TaskKind& kind_of(ProblemType problem) {
  return *find_kind(nn::HeadKind::classifier, nn::BodyKind::encoder, problem);
}

Evaluation score_rows(const nn::Model& model, const data::Tokenizer& tokenizer, const TablePart& rows,
                      std::optional<double> firmness) {
  const auto inputs = transformed(
      rows.numbers, [&](int64_t row) { return TextOrPair(rows.table->text(row), rows.table->second(row)); });
  std::vector<bool> truncated;
  const auto logits = [&](const UseLogits& use) { truncated = for_each_logits(model, tokenizer, inputs, use); };
  Evaluation result = kind_of(model.config().problem).score({model.config(), rows, logits, firmness});
  result.truncated = std::ranges::count(truncated, true);
  return result;
}

class ClassifierTask final : public LabellingTask {
 public:
  ClassifierTask(const Request& request, const Start& start, Plan plan, const LabelledData& data, const TableData& rows,
                 const Folds& folds, std::vector<Findings::Mistake> suspects)
      : LabellingTask(request, start, std::move(plan), data),
        kind_(request.kind),
        valid_(rows.valid),
        taught_(data.held_out > 0 ? rows.all() : rows.train),
        suspects_(std::move(suspects)),
        has_votes_(data.votes != nullptr),
        held_out_(data.held_out) {
    constexpr int64_t kCandidates = 20;
    const auto text_of = [&](int64_t row) { return both_texts(valid_[row], "\t"); };
    const int64_t shortest =
        std::ranges::min(some_rows(kCandidates), {}, [&](int64_t row) { return text_of(row).size(); });
    const std::string all = tr("{} examples, with {} and", data::with_commas(rows.train.size()),
                               data::count_of(plan_.model.labels.size(), "label"));
    summarize(rows.train.size(), data.valid_rows, text_of(shortest), folds.empty() ? "" : all);
    if (has_votes_) {
      summary_.lines.push_back(tr("It starts as a linear model{}, which its layers then try to beat",
                                  held_out_ > 0 ? translated(" that has learned from the held-out rows too") : ""));
    }
    if (!folds.empty()) {
      summary_.lines.push_back(
          tr("It learns from every row. Its validation is that of {} like it, each without one fold of {}",
             data::count_of(folds.size(), "run"), plan_.flags.folds.value_or(0)));
    }
    if (request.resumes()) {
      Record notes = request.folder.files().saved()->notes;
      summary_.starts_fitted = has_votes_ || notes.contains(kFittedNote);
      if (!folds.empty())
        fold_logits_ = FoldLogits::parse(notes[kFoldsNote], {valid_.size(), std::ssize(plan_.model.labels)});
    } else if (!request.folder.path().empty()) {
      fit_start(start, data, folds);
    }
  }

  // Whoever asks that rare classes count as much as common ones wants that of the score too.
  std::string score_name() const override {
    return std::string(plan_.balances_classes ? "macro_f1" : kind_.main_score);
  }
  void holds_step(int64_t step) const override { step_ = step; }

  Record notes() const override {
    Record notes = LabellingTask::notes();
    if (summary_.starts_fitted) notes[has_votes_ ? kVotesNote : kFittedNote] = "yes";
    if (fold_logits_) notes[kFoldsNote] = fold_logits_->text();
    return notes;
  }

  Findings findings(double seconds) const override {
    Findings findings = LabellingTask::findings(seconds);
    // Too few rows were held out to tell a score, but the votes have a fold for each row.
    const bool uses_folds = held_out_ > 0 && held_out_ < kRowsToTellScore && step_ == 0 && !findings.scores.empty();
    if (uses_folds) findings = score_taught(spread_evenly(taught_.size(), taught_.size()), {}).findings;
    findings.is_cross_validated = uses_folds || fold_logits_;
    if (held_out_ > 0 || fold_logits_) findings.samples.clear();  // it has learned these
    findings.suspects = suspects_;
    return findings;
  }

 private:
  void fit_start(const Start& start, const LabelledData& data, const Folds& folds) {
    constexpr int64_t kMostCalibrated = 2000;
    const int64_t head_rows = plan_.flags.head_rows.value_or(0);
    std::optional<HeadFit> head;
    if (head_rows > 0 && start.has_new_labels) {
      const bool names_help = start.has_pooling_layer && !taught_.table->has_second();
      head.emplace(model_, tokenizer_, plan_, data.examples, data.targets, names_help);
    } else if (has_votes_ || (head_rows > 0 && kind_.problem == ProblemType::regression)) {  // its unit may be another
      const auto rows = spread_evenly(has_votes_ ? kMostCalibrated : head_rows, taught_.size());
      if (const auto fit = score_taught(rows, metrics::kUnknownScale).calibration)
        calibrate_head(model_.parameters(), *fit);
    }
    if (!folds.empty()) {
      fold_logits_ = cross_validate([&] { return make_copy(model_.parameters()); }, tokenizer_, plan_, data, folds,
                                    head ? &*head : nullptr);
    }
    if (head) head->fit(model_, [](int64_t) { return true; });
    summary_.starts_fitted = has_votes_ || head;
  }

  Evaluation score(const std::vector<int64_t>& rows, Resampling resampling) const override {
    const auto firmness = resampling == Resampling::off ? std::optional(metrics::kTrainedScale) : std::nullopt;
    if (fold_logits_) return score_folds(step_ == 0 ? fold_logits_->at_start : fold_logits_->at_end, firmness);
    if (held_out_ == 0) return score_rows(model_, tokenizer_, valid_.some(rows), firmness);
    return score_taught(transformed(rows, [&](int64_t row) { return taught_.size() - held_out_ + row; }), firmness);
  }

  Findings::Sample sample(int64_t row) const override {
    const auto [text, second, label] = valid_[row];
    const Classified answer = classify(model_, tokenizer_, {TextOrPair(text, second)})[0];
    Findings::Sample shown{both_texts(valid_[row], " | "), answer.label, label};
    if (kind_.problem == ProblemType::regression) shown.output = number_cell(answer.score).text;
    if (kind_.problem != ProblemType::multi) return shown;
    const auto listed = [](std::vector<std::string> names) {
      std::ranges::sort(names);
      return names.empty() ? "(none)" : data::joined(names, ", ");
    };
    const data::Rows& table = *valid_.table;
    shown.output = listed(answer.labels);
    shown.expected =
        listed(transformed(table.labels_of(valid_.numbers[row]), [&](int32_t i) { return table.labels[i]; }));
    return shown;
  }

  // Of the objective's examples. If there are votes, each is shown those that have not seen it.
  Evaluation score_taught(const std::vector<int64_t>& examples, std::optional<double> firmness) const {
    const auto logits = [&](const UseLogits& use) { objective_.answer(examples, use); };
    return kind_.score({plan_.model, taught_.some(examples), logits, firmness});
  }

  // The saved model is calibrated as these logits need to be.
  Evaluation score_folds(const Tensor& logits, std::optional<double> firmness) const {
    const auto score_as = [&](const Tensor& all, std::optional<double> how) {
      return kind_.score({plan_.model, valid_, [&](const UseLogits& use) { use(all); }, how});
    };
    Evaluation fitted = score_as(logits, metrics::kTrainedScale);
    return firmness || !fitted.calibration ? fitted : score_as(calibrated(logits, *fitted.calibration), {});
  }

  const TaskKind& kind_;
  TablePart valid_, taught_;  // the second are the rows of the objective's examples
  std::vector<Findings::Mistake> suspects_;
  bool has_votes_;
  int64_t held_out_;
  std::optional<FoldLogits> fold_logits_;
  mutable int64_t step_ = 0;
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
    const auto label = std::ranges::lower_bound(base.labels, row.label) - base.labels.begin();
    targets.at(0) = base.problem == ProblemType::single ? static_cast<int32_t>(label) : 0;
    return std::pair(data::Example{std::move(input.ids), std::move(targets), std::move(input.segments)},
                     input.truncated);
  };
  int64_t truncated = 0;
  LabelledData data{
      .examples = {},
      .held_out = held_out,
      .valid_rows = rows.valid.size(),
      .read = rows.read,
      .identity = {{"training data", rows.train.fingerprint()}, {"validation data", rows.valid.fingerprint()}}};
  if (base.problem != ProblemType::single) {
    data.targets = [taught = held_out > 0 ? rows.all() : rows.train, labels = base.labels](const auto& examples) {
      return targets_of(taught.some(examples), labels);
    };
  }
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

// Raters who label the same text often agree. Rows that never do are a list of the text's labels, one in each.
void check_each_text_has_one_label(const data::Rows& rows, const std::string& file) {
  constexpr int64_t kMostRead = 20'000, kLeastTexts = 10, kTextsPerList = 10;
  std::map<uint64_t, std::set<int32_t>> labels;
  for (int64_t row = 0; row < std::min(rows.size(), kMostRead); ++row)
    if (!labels[data::fnv_hash(both_texts(rows[row], "\n"))].insert(rows.classes[row]).second) return;
  const int64_t lists = std::ranges::count_if(labels, [](const auto& text) { return text.second.size() > 1; });
  if (lists < kLeastTexts || lists * kTextsPerList < std::ssize(labels)) return;
  fail(
      "{}: {} texts stand in several rows, with another label in each. For several labels a text, give it one row, "
      "with commas between its labels; to learn each row as it is, add --problem single",
      file, data::with_commas(lists));
}

void check_rows_suit(const Request& request, const TableData& rows, const std::vector<std::string>& labels) {
  const DataFiles& files = request.files;
  const Settings& settings = request.settings;
  if (rows.read.problem != ProblemType::single &&
      (settings.class_weights == "balanced" || settings.label_smoothing > 0.0 || settings.adversarial > 0.0)) {
    fail("--class-weights, --label-smoothing and --adversarial are for one label a text, and {} has {}; leave them out",
         files.train, rows.read.problem == ProblemType::multi ? "several" : "scores");
  }
  if (rows.read.problem == ProblemType::single && !files.reading.problem && !request.resumes())
    check_each_text_has_one_label(*rows.train.table, files.train);
  if (settings.folds && !files.valid.empty()) fail("--folds and --valid both say what to measure on; give one");
  std::map<std::string, int64_t> valid_labels;
  for (const int64_t row : rows.valid.numbers)
    for (const int32_t label : rows.valid.table->labels_of(row)) ++valid_labels[rows.valid.table->labels[label]];
  if (!valid_labels.empty()) check_valid_labels(request, labels, valid_labels);

  const bool pairs = rows.train.table->has_second();
  if (pairs != rows.valid.table->has_second()) {
    fail("{} holds pairs of texts and {} single texts; name the columns with --text", pairs ? files.train : files.valid,
         pairs ? files.valid : files.train);
  }
}

// A tenth of so few rows could not tell a score, and a pretrained model would miss it. Flags that watch the run need
// validations within it.
bool wants_folds(const Request& request, const Start& start, int64_t rows) {
  const Settings& given = request.settings;
  return is_pretrained_reader(start) && rows >= 2 * kFolds && rows < 10 * kRowsToTellScore && !request.resumes() &&
         request.files.valid.empty() && !given.time && !given.patience && !given.plateau && !given.valid_every;
}

// Thirty a label are enough for a linear layer, and reading them takes at most a third as long as the run.
int64_t usual_head_rows(const Plan& plan, int64_t rows) {
  constexpr int64_t kUsual = 2000, kOfLabel = 30, kMostLogits = 4'000'000;
  const int64_t labels = std::ssize(plan.model.labels);
  const int64_t seen = std::llround(std::min(plan.expected_steps * plan.batch, static_cast<double>(rows)));
  return std::min({seen, std::max(kUsual, kOfLabel * labels), kMostLogits / labels});
}

std::unique_ptr<DataTask> make_for_rows(const Request& request, TableData rows) {
  const std::vector<std::string> labels = labels_to_learn(request, rows.read.labels);
  check_rows_suit(request, rows, labels);
  const Checkpoint* saved = request.folder.files().saved();
  const bool starts_from_votes = saved ? saved->notes.contains(kVotesNote) : !request.settings.from;
  const int64_t held_out = starts_from_votes && request.files.valid.empty() ? rows.valid.size() : 0;
  const data::Corpus text =
      held_out > 0 ? corpus_of(*rows.train.table, data::RowsAre::lines) : rows.train.corpus(data::RowsAre::lines);
  Start start = find_examples_start(request, text.sample(), text.size(), labels);
  start.config.reads_pairs = rows.train.table->has_second();
  if (wants_folds(request, start, rows.read.examples)) choose(start.settings.folds, kFolds);
  const Folds folds = start.settings.folds ? fold_rows(rows, *start.settings.folds, request.seed()) : Folds();
  LabelledData data = encode_rows(request, start, rows, held_out);
  Plan plan = plan_labelling(request, start, data);
  if (!folds.empty() && plan.flags.valid_every < plan.flags.steps)
    fail("with --folds a run is validated only at its start and its end; leave out --valid-every");
  if (!saved && !plan.starts_fresh) choose(plan.flags.head_rows, usual_head_rows(plan, rows.train.size()));

  // A dry run needs no votes, and under a time limit they are not worth fitting only to doubt labels.
  const bool is_single = rows.read.problem == ProblemType::single;
  std::vector<Findings::Mistake> suspects;
  if (!request.folder.path().empty() && (starts_from_votes || (is_single && !request.settings.time))) {
    const auto votes = std::make_shared<const TokenVotes>(
        start.tokenizer, data.examples,
        VoteOptions{plan.model.vocabulary, std::ssize(labels), vote_channels(plan.model, plan.model.width), held_out,
                    plan.balances_classes, plan.seed, rows.read.problem, data.targets,
                    /*only_doubts=*/!starts_from_votes});
    if (is_single) suspects = find_suspects(*votes, rows, labels);
    if (starts_from_votes) data.votes = votes;
    if (starts_from_votes && !saved) start_from_votes(plan.model, *votes, plan.seed, start.weights);
  }
  return std::make_unique<ClassifierTask>(request, start, std::move(plan), data, rows, folds, std::move(suspects));
}

}  // namespace

std::unique_ptr<DataTask> make_classifier_task(const Request& request) {
  TableData rows = read_table_data(request, data::Wanted::labelled_texts);
  const TaskKind& kind = kind_of(rows.read.problem);
  return make_for_rows({kind, request.files, request.settings, request.folder, request.observer, request.options,
                        request.train, request.valid_file},
                       std::move(rows));
}

Evaluation evaluate_classifier(const EvalRequest& request) {
  const nn::Config& config = request.model.config();
  const auto rows = std::make_shared<const data::Rows>(request.rows(data::Wanted::labelled_texts));
  check_some_label_is_known(request, {rows->labels.begin(), rows->labels.end()});
  if (config.reads_pairs == true && !rows->has_second())
    request.warn("the model was trained on pairs of texts; name two columns with --text A,B");
  request.warn_of_lost_text(corpus_of(*rows, data::RowsAre::lines).sample());
  Evaluation result = score_rows(request.model, request.tokenizer, all_rows_of(rows), {});
  request.answer(*rows, answer_names(config.problem), [&](int64_t row) {
    return answer_cells(config.problem, result.answers[row].first, result.answers[row].second);
  });
  return result;
}

}  // namespace heed::train
