// An encoder that learns to give each word a tag.
#include <heed/apps/train/answers/tagging.h>
#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/ops.h>
#include <heed/data/tables/sentences.h>

#include <algorithm>

namespace heed::train {
namespace {

using Sentences = std::vector<data::TaggedSentence>;

std::string with_spaces(std::span<const std::string> words) { return data::joined(words, " "); }

// "lives in [Huế] with her"
std::string among_neighbours(const std::vector<std::string>& words, int64_t position) {
  constexpr int64_t kReach = 4;
  std::string text;
  for (int64_t i = std::max<int64_t>(0, position - kReach); i < std::min(std::ssize(words), position + kReach + 1);
       ++i) {
    text += (text.empty() ? "" : " ") + (i == position ? '[' + words[i] + ']' : words[i]);
  }
  return text;
}

// Scores: entity_f1 with its precision and recall, if the tags are entities; then accuracy, word by word.
Evaluation score_tags(const nn::Model& model, const data::Tokenizer& tokenizer, const Sentences& sentences,
                      Resampling resampling) {
  const auto questions =
      transformed(sentences, [&](const auto& one) { return ask_of_words(model.config(), tokenizer, one.words); });
  std::vector<metrics::Tags> gold = transformed(sentences, &data::TaggedSentence::tags), predicted(sentences.size());

  const std::vector<std::string>& labels = model.config().labels;
  Evaluation result{.examples = std::ssize(sentences)};
  Marking marking(labels, result);
  answer(model, questions, [&](int64_t i, const std::vector<double>& probabilities) {
    const int64_t word = std::ssize(predicted[i]), best = likeliest_start(labels, probabilities);
    marking.add(gold[i].at(word), probabilities, best, [&] { return among_neighbours(sentences[i].words, word); });
    predicted[i].push_back(labels[best]);
  });

  const auto [overall, types, accuracy, by_sentence] = metrics::score_entities(gold, predicted);
  const auto add_score = [&](const char* name, double value, const std::vector<metrics::Fraction>& parts) {
    const metrics::Interval interval =
        resampling == Resampling::on ? metrics::estimate_share(parts).interval : metrics::Interval{};
    result.findings.scores.push_back({name, value, interval, result.examples, "sentence"});
  };
  if (tags_are_entities(labels)) {
    add_score("entity_f1", overall.f1, by_sentence.f1);
    add_score("precision", overall.precision, by_sentence.precision);
    add_score("recall", overall.recall, by_sentence.recall);
    result.findings.label_scores = types;
  }
  add_score("accuracy", accuracy, by_sentence.tag_accuracy);
  return result;
}

class TaggerTask final : public LabellingTask {
 public:
  TaggerTask(const Request& request, Start& start, const LabelledData& data, Sentences valid)
      : LabellingTask(request, start, plan_labelling(request, start, data), data), valid_(std::move(valid)) {
    summarize(data.examples.count(), data.valid_rows, with_spaces(start_of(valid_[some_rows(1)[0]].words)));
  }

  std::string score_name() const override { return has_entities() ? "entity_f1" : "accuracy"; }

 private:
  Evaluation score(const std::vector<int64_t>& rows, Resampling resampling) const override {
    return score_tags(model_, tokenizer_, transformed(rows, [&](int64_t row) { return valid_[row]; }), resampling);
  }
  Findings::Sample sample(int64_t row) const override {
    const std::vector<std::string> words = start_of(valid_[row].words), tags = start_of(valid_[row].tags);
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
    return {text, listed(found), listed(expected)};
  }

  bool has_entities() const { return tags_are_entities(model_.config().labels); }

  static std::vector<std::string> start_of(std::vector<std::string> words) {
    constexpr size_t kMostWordsShown = 24;
    words.resize(std::min(words.size(), kMostWordsShown));
    return words;
  }

  Sentences valid_;
};

std::string fingerprint_of_words(const Sentences& sentences) {
  Fingerprint print;
  for (const auto& [words, tags] : sentences) print.add(with_spaces(words)).add("\n").add(with_spaces(tags)).add("\n");
  return print.text();
}

// What the tokenizer will be given.
data::Corpus corpus_of_pieces(const Sentences& sentences) {
  return data::Corpus::written_by([&](const data::Corpus::Append& append) {
    for (const data::TaggedSentence& sentence : sentences)
      append(with_spaces(transformed(data::cut_into_pieces(with_spaces(sentence.words)), &data::TextPiece::text)) +
             '\n');
  });
}

struct SentenceData {
  Sentences train, valid;
  DataRead read;
};

std::map<std::string, int64_t> count_tags(const Sentences& sentences) {
  std::map<std::string, int64_t> counts;
  for (const data::TaggedSentence& sentence : sentences) {
    for (const std::string& name : sentence.tags) ++counts[name];
  }
  return counts;
}

SentenceData read_sentences(const Request& request) {
  data::Table<data::TaggedSentence> table = data::read_tagged_words(request.train.file, request.train.options);
  SentenceData all{.train = {},
                   .valid = {},
                   .read = {.examples = std::ssize(table.rows),
                            .first_input = with_spaces(table.rows[0].words),
                            .first_output = with_spaces(table.rows[0].tags),
                            .columns = table.columns}};
  for (const auto& [tag, count] : count_tags(table.rows)) all.read.labels.push_back(tag);
  announce(request, table.description, table.warnings, all.read);
  if (!request.files.valid.empty()) {
    const data::Input input = request.valid(all.read);
    data::Table<data::TaggedSentence> valid = data::read_tagged_words(input.file, input.options);
    announce(request, valid.description, valid.warnings, all.read);
    return {std::move(table.rows), std::move(valid.rows), all.read};
  }
  if (table.rows.size() < 2) {
    fail(
        "{} has one example, and training and validation need one each; give more, with a blank line after each "
        "sentence",
        request.files.train);
  }
  data::SplitKeys keys;
  int64_t bytes = 0;
  for (const data::TaggedSentence& sentence : table.rows) {
    const std::string text = with_spaces(sentence.words);
    bytes += std::ssize(text);
    keys.texts.push_back(data::key_of_text(text));
  }
  const data::RowSplit split = hold_out_examples(request, std::move(keys), bytes, all.read);
  for (const int64_t row : split.train) all.train.push_back(std::move(table.rows[row]));
  for (const int64_t row : split.valid) all.valid.push_back(std::move(table.rows[row]));
  return all;
}

// The fewest parts that fit `room`, each between [CLS] and [SEP].
void add_in_parts(const data::Example& whole, int64_t room, const LabelledExamples::Visit& add) {
  const auto& [ids, targets, segments] = whole;
  const int64_t length = std::ssize(ids) - 2, parts = (length - 1) / room + 1;
  for (int64_t i = 0; i < parts; ++i) {
    // The part with one token on each side, which those two replace.
    const int64_t begin = length * i / parts, end = length * (i + 1) / parts + 2;
    data::Example part{{ids.begin() + begin, ids.begin() + end}, {targets.begin() + begin, targets.begin() + end}};
    part.ids.front() = ids.front();
    part.ids.back() = ids.back();
    part.targets.front() = part.targets.back() = kNoTarget;
    if (std::ranges::count(part.targets, kNoTarget) < end - begin) add(part);
  }
}

LabelledData encode_sentences(Start& start, const SentenceData& sentences) {
  const data::Tokenizer& tokenizer = start.tokenizer;
  const nn::Config& base = start.config;
  const bool are_entities = tags_are_entities(base.labels);
  const auto example_of = [&](int64_t i) {
    const Question sentence = ask_of_words(base, tokenizer, sentences.train[i].words);
    return data::Example{sentence.text.ids, targets_of(sentence, sentences.train[i].tags, base.labels, are_entities)};
  };
  std::vector<int64_t> lengths;
  const LabelledExamples whole(base.vocabulary, std::ssize(base.labels), [&](const LabelledExamples::Visit& add) {
    tokenize_rows(std::ssize(sentences.train), example_of, [&](const data::Example& example) {
      lengths.push_back(std::ssize(example.ids));
      add(example);
    });
  });
  const int64_t context = choose_encoder_context(start, lengths);
  if (context < 3) fail("--context {} has no room for a word beside [CLS] and [SEP]; make it at least 3", context);
  LabelledData data{.examples = {},
                    .valid_rows = std::ssize(sentences.valid),
                    .read = sentences.read,
                    .identity = {{"training data", fingerprint_of_words(sentences.train)},
                                 {"validation data", fingerprint_of_words(sentences.valid)}}};
  data.examples = {base.vocabulary, std::ssize(base.labels), [&](const LabelledExamples::Visit& add) {
                     whole.for_each([&](const data::Example& example) { add_in_parts(example, context - 2, add); });
                   }};
  for (const data::TaggedSentence& sentence : sentences.valid)
    data.valid_tokens += std::ssize(ask_of_words(base, tokenizer, sentence.words).text.ids);
  return data;
}

// A row has a word or a whole sentence. Blank lines do not last in a table, so words get their sentence's number.
void write_tags(AnswerTable& output, const data::Sentences& sentences, const Evaluation& result) {
  auto answer = result.answers.begin();
  auto row = sentences.in_grid.begin();
  int64_t number = 0;
  for (const data::TaggedSentence& sentence : sentences.table.rows) {
    std::vector<std::string> tags;
    ++number;
    for (size_t word = 0; word < sentence.words.size(); ++word) {
      tags.push_back((answer++)->first);
      if (!sentences.are_lists) output.add(*row++, {{std::to_string(number), std::to_string(number)}, {tags.back()}});
    }
    if (sentences.are_lists) output.add(*row++, {{Json(tags).text(), Json(tags).text()}});
  }
}

}  // namespace

std::unique_ptr<DataTask> make_tagger_task(const Request& request) {
  SentenceData sentences = read_sentences(request);
  const std::vector<std::string>& tags = sentences.read.labels;
  if (tags.size() < 2) {
    fail("{} has only one tag, \"{}\", so there is nothing to learn; choose another column with --label",
         request.files.train, tags.at(0));
  }
  check_valid_labels(request, tags, count_tags(sentences.valid));
  const std::vector<std::string> labels =
      !request.resumes() ? with_inner_tags(tags, sentences.train) : labels_to_learn(request, tags);

  const data::Corpus text = corpus_of_pieces(sentences.train);
  Start start = find_examples_start(request, text.sample(), text.size(), labels);
  start.config.cuts_words = true;
  start.config.inner_marks = data::find_inner_marks(sentences.train);
  const LabelledData data = encode_sentences(start, sentences);
  return std::make_unique<TaggerTask>(request, start, data, std::move(sentences.valid));
}

Evaluation evaluate_tagger(const EvalRequest& request) {
  const data::TableOptions& options = request.input.options;
  const data::Sentences sentences(read_grid(request.input.file, options, data::GridUse::words), options);
  request.announce(sentences.table.description, sentences.table.warnings);
  const char* const gap = request.tokenizer.unknown_characters(" ").empty() ? " " : "";
  std::string words;
  std::set<std::string> found;
  for (const data::TaggedSentence& sentence : sentences.table.rows) {
    for (const std::string& word : sentence.words) (words += word) += gap;
    found.insert(sentence.tags.begin(), sentence.tags.end());
  }
  check_some_label_is_known(request, found);
  request.warn_of_lost_text(words);
  using Names = std::vector<std::string>;
  request.output.begin(sentences.grid, sentences.are_lists ? Names{"prediction"} : Names{"sentence", "prediction"});
  Evaluation result = score_tags(request.model, request.tokenizer, sentences.table.rows, Resampling::on);
  write_tags(request.output, sentences, result);
  request.announce(request.output.finish());
  return result;
}

}  // namespace heed::train
