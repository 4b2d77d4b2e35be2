// A BERT that learns to give each word a tag.
#include <heed/apps/train/detail/tasks/encoder_objectives.h>
#include <heed/apps/train/detail/tasks/encoder_task.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/metrics/entities.h>
#include <heed/data/labels.h>

#include <algorithm>

namespace heed::train::detail {
namespace {

using Sentences = std::vector<data::TaggedSentence>;

std::string with_spaces(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

class TaggerTask final : public EncoderTask<nn::BertTagger, Labelling, data::TaggedSentence> {
 public:
  TaggerTask(EncoderPlan plan, Record identity, TaskSummary summary, Sentences valid)
      : EncoderTask(std::move(plan), std::move(identity), std::move(summary), std::move(valid)) {
    summary_.model = "BERT tagger";
    summary_.command = "tag";
    summary_.loss_unit = "a word";
    summary_.example = with_spaces(start_of(some_rows(1)[0].words));
  }

  std::string score_name() const override { return has_entities() ? "entity_f1" : "accuracy"; }

  Findings findings(double seconds) const override {
    Findings findings = scores_within(seconds);
    for (const auto& [all_words, all_tags] : some_rows(kEncoderSamples)) {
      const std::vector<std::string> words = start_of(all_words), tags = start_of(all_tags);
      const std::string text = with_spaces(words);
      const auto tagged = tag(model_, tokenizer_, {text});
      std::vector<std::string> found, expected = has_entities() ? std::vector<std::string>{} : tags;
      for (const TaggedSpan& span : tagged[0])
        found.push_back(has_entities() ? fmt::format("[{}: {}]", span.tag, span.text) : span.tag);
      for (const auto& [type, begin, end] : metrics::find_entities(has_entities() ? tags : metrics::Tags{})) {
        expected.push_back(fmt::format("[{}: {}]", type, with_spaces(std::span(words).subspan(begin, end - begin))));
      }
      const auto listed = [](const std::vector<std::string>& items) {
        return items.empty() ? "no entity" : with_spaces(items);
      };
      findings.samples.push_back({text, listed(found), listed(expected)});
    }
    return findings;
  }

 private:
  bool has_entities() const { return tags_are_entities(model_.config().labels); }

  static std::vector<std::string> start_of(std::vector<std::string> words) {
    constexpr size_t kMostWordsShown = 24;
    words.resize(std::min(words.size(), kMostWordsShown));
    return words;
  }
};

std::string as_lines(const Sentences& sentences, bool with_tags) {
  std::string lines;
  for (const auto& [words, tags] : sentences) {
    lines.append(with_spaces(words)) += '\n';
    if (with_tags) lines.append(with_spaces(tags)) += '\n';
  }
  return lines;
}

std::map<std::string, int64_t> count_tags(const Sentences& sentences) {
  std::map<std::string, int64_t> counts;
  for (const data::TaggedSentence& sentence : sentences) {
    for (const std::string& name : sentence.tags) ++counts[name];
  }
  return counts;
}

// A word's first token has the word's tag. Its other tokens go on with it, B-PER as I-PER, because in plain text the
// parts of "O'Neill" are words of their own. They have no target if the tags have no way to say that.
std::vector<int32_t> targets_of(const data::Encoding& input, const metrics::Tags& tags,
                                const std::vector<std::string>& labels) {
  std::vector<int32_t> targets(input.ids.size(), kNoTarget);
  for (size_t place = 0; place < targets.size(); ++place) {
    const int32_t word = input.words[place];
    if (word == data::Encoding::kNoWord) continue;
    std::string name = tags[word];
    if (place > 0 && input.words[place - 1] == word && name.size() > 2 && name[1] == '-') {
      if (name[0] != 'B' && name[0] != 'I') continue;
      name[0] = 'I';
    }
    const auto found = std::lower_bound(labels.begin(), labels.end(), name);
    if (found != labels.end() && *found == name) targets[place] = static_cast<int32_t>(found - labels.begin());
  }
  return targets;
}

// A sentence that is longer than the context is cut into the fewest parts that fit.
void add_tagged_examples(EncoderPlan& plan, const SplitRows<data::TaggedSentence>& rows) {
  auto& [settings, tokenizer, base, weights] = plan.origin;
  std::vector<data::Example> whole;
  std::vector<int64_t> lengths;
  for (const auto& [words, tags] : rows.train) {
    const data::Encoding input = tokenizer.encode_words(words);
    whole.push_back({input.ids, targets_of(input, tags, base.labels)});
    lengths.push_back(std::ssize(input.ids));
  }
  const int64_t context = pick_encoder_context(settings, base, lengths), room = context - 2;  // beside [CLS] and [SEP]
  if (room < 1) fail("--context {} has no room for a word beside [CLS] and [SEP]; make it at least 3", context);
  for (const auto& [ids, targets, segments] : whole) {
    const int64_t length = std::ssize(ids) - 2, parts = (length - 1) / room + 1;
    for (int64_t i = 0; i < parts; ++i) {
      // The part with one token on each side, which [CLS] and [SEP] replace.
      const int64_t begin = length * i / parts, end = length * (i + 1) / parts + 2;
      data::Example part{{ids.begin() + begin, ids.begin() + end}, {targets.begin() + begin, targets.begin() + end}};
      part.ids.front() = ids.front();
      part.ids.back() = ids.back();
      part.targets.front() = part.targets.back() = kNoTarget;
      if (std::count(part.targets.begin(), part.targets.end(), kNoTarget) < end - begin)
        plan.examples.push_back(std::move(part));
    }
  }
  for (const data::TaggedSentence& sentence : rows.valid)
    plan.valid_tokens += std::ssize(tokenizer.encode_words(sentence.words).ids);
}

}  // namespace

std::unique_ptr<DataTask> make_tagger_task(const Request& request) {
  const DataFiles& files = request.files;
  if (!files.reading.text.empty() || !files.reading.label.empty()) {
    fail("a tagger takes each line's first column as the word and its last as the tag; leave out --text and --label");
  }
  auto rows = read_rows<data::TaggedSentence>(
      request,
      [&](const std::string& file) { return data::read_conll(file, files.reading.encoding, files.reading.form); },
      [&](const Sentences& all) { return data::split_rows(std::ssize(all), request.seed()); });
  // A tag that chance has left only in the held-out sentences is still one of the file's.
  const std::map<std::string, int64_t> valid_tags = count_tags(rows.valid);
  std::map<std::string, int64_t> tags = count_tags(rows.train);
  if (files.valid.empty()) tags.insert(valid_tags.begin(), valid_tags.end());
  std::vector<std::string> labels;
  labels.reserve(tags.size());
  for (const auto& [name, count] : tags) labels.push_back(name);
  if (labels.size() < 2) {
    fail("{} has only one tag, \"{}\", so there is nothing to learn; the tag is a line's last column", files.train,
         labels.at(0));
  }
  check_valid_labels(request, labels, valid_tags);

  EncoderPlan plan = plan_encoder(request, nn::ModelKind::bert_tagger, labels, as_lines(rows.train, false));
  add_tagged_examples(plan, rows);
  finish_plan(plan, request);

  Record identity{{"kind", "tagger"},
                  {"training data", fingerprint(as_lines(rows.train, true))},
                  {"validation data", fingerprint(as_lines(rows.valid, true))}};
  TaskSummary summary = summarise(plan, std::ssize(rows.valid), rows.descriptions);
  return std::make_unique<TaggerTask>(std::move(plan), std::move(identity), std::move(summary), std::move(rows.valid));
}

}  // namespace heed::train::detail
