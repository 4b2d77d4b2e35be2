// A BERT that learns to give a text, or a pair of texts, a label.
#include <heed/apps/train/detail/encoder_batches.h>
#include <heed/apps/train/detail/tasks/encoder_objectives.h>
#include <heed/apps/train/detail/tasks/encoder_task.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/data/labels.h>

#include <algorithm>

namespace heed::train::detail {
namespace {

using LabelledRows = std::vector<data::LabelledText>;

class ClassifierTask final : public EncoderTask<nn::BertClassifier, Labelling, data::LabelledText> {
 public:
  ClassifierTask(EncoderPlan plan, Record identity, TaskSummary summary, LabelledRows valid)
      : EncoderTask(std::move(plan), std::move(identity), std::move(summary), std::move(valid)) {
    summary_.model = "BERT classifier";
    summary_.command = "classify";
    summary_.loss_unit = "an example";
    constexpr int64_t kCandidates = 20;
    for (const auto& [text, second, label] : some_rows(kCandidates)) {
      const std::string example = second.empty() ? text : fmt::format("{}\t{}", text, second);
      if (summary_.example.empty() || example.size() < summary_.example.size()) summary_.example = example;
    }
  }

  // Whoever asks that rare classes count as much as common ones wants that of the score too.
  std::string score_name() const override { return settings_.class_weights == "balanced" ? "macro_f1" : "accuracy"; }

  Findings findings(double seconds) const override {
    Findings findings = scores_within(seconds);
    for (const auto& [text, second, label] : some_rows(kEncoderSamples)) {
      findings.samples.push_back({second.empty() ? text : fmt::format("{} | {}", text, second),
                                  classify(model_, tokenizer_, {{text, second}})[0].label, label});
    }
    return findings;
  }
};

std::string as_lines(const LabelledRows& rows, bool with_label) {
  std::string lines;
  for (const auto& [text, second, label] : rows) {
    lines.append(text).append(second.empty() ? "" : "\n").append(second) += '\n';
    if (with_label) lines.append(label) += '\n';
  }
  return lines;
}

void add_labelled_examples(EncoderPlan& plan, const SplitRows<data::LabelledText>& rows, const Request& request) {
  auto& [settings, tokenizer, base, weights] = plan.origin;
  const auto encode = [&plan](const data::LabelledText& row, int64_t context) {
    return encode_row(plan.origin.tokenizer, row.text, row.second, {.max_length = context});
  };
  std::vector<int64_t> lengths;
  for (const data::LabelledText& row : rows.train) {
    data::Encoding input = encode(row, INT64_MAX);
    lengths.push_back(std::ssize(input.ids));
    plan.examples.push_back({std::move(input.ids), {}, std::move(input.segments)});
  }
  const int64_t context = pick_encoder_context(settings, base, lengths);

  int64_t truncated = 0;
  for (size_t i = 0; i < rows.train.size(); ++i) {
    data::Example& example = plan.examples[i];
    if (lengths[i] > context) {
      const data::Encoding input = encode(rows.train[i], context);
      example = {input.ids, {}, input.segments};
      ++truncated;
    }
    example.targets.assign(example.ids.size(), kNoTarget);
    example.targets.at(0) = static_cast<int32_t>(
        std::lower_bound(base.labels.begin(), base.labels.end(), rows.train[i].label) - base.labels.begin());
  }
  request.warn(describe_truncation(truncated, std::ssize(rows.train), context));
  for (const data::LabelledText& row : rows.valid) plan.valid_tokens += std::ssize(encode(row, context).ids);
}

}  // namespace

std::unique_ptr<DataTask> make_classifier_task(const Request& request) {
  const DataFiles& files = request.files;
  auto rows = read_rows<data::LabelledText>(
      request, [&](const std::string& file) { return data::read_labelled_texts(file, files.reading); },
      [&](const LabelledRows& all) {
        data::check_classes(data::count_labels(all), files.train);
        return data::split_by_label(all, request.seed());
      });
  const std::vector<data::LabelCount> counts = data::count_labels(rows.train);
  data::check_classes(counts, files.train);
  std::vector<std::string> labels;
  labels.reserve(counts.size());
  for (const data::LabelCount& label : counts) labels.push_back(label.name);
  std::map<std::string, int64_t> valid_labels;
  for (const data::LabelledText& row : rows.valid) ++valid_labels[row.label];
  check_valid_labels(request, labels, valid_labels);

  const bool pairs = !rows.train[0].second.empty();
  if (pairs == rows.valid[0].second.empty()) {
    fail("{} holds pairs of texts and {} single texts; name the columns with --text", pairs ? files.train : files.valid,
         pairs ? files.valid : files.train);
  }
  EncoderPlan plan = plan_encoder(request, nn::ModelKind::bert_classifier, labels, as_lines(rows.train, false));
  plan.origin.base.reads_pairs = pairs;
  add_labelled_examples(plan, rows, request);
  finish_plan(plan, request);

  Record identity{{"kind", "classifier"},
                  {"training data", fingerprint(as_lines(rows.train, true))},
                  {"validation data", fingerprint(as_lines(rows.valid, true))}};
  TaskSummary summary = summarise(plan, std::ssize(rows.valid), rows.descriptions);
  return std::make_unique<ClassifierTask>(std::move(plan), std::move(identity), std::move(summary),
                                          std::move(rows.valid));
}

}  // namespace heed::train::detail
