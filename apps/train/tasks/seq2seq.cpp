// A T5, a BART or a GPT that learns a table's targets from its sources; or a T5 that learns to restore spans of a text.
#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/metrics/writing.h>
#include <heed/apps/train/tasks/chats.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/model_task.h>
#include <heed/apps/train/tasks/pairs.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/apps/train/tasks/text_data.h>
#include <heed/apps/train/tasks/trial_writing.h>
#include <heed/autograd/translation.h>
#include <heed/nn/generation/generation_config.h>

#include <algorithm>
#include <bit>

namespace heed::train {
namespace {

constexpr int64_t kSentinels = 32;
constexpr int64_t kUsualT5Context = 128;
constexpr int64_t kMostPairsMeasured = 500'000;  // for their mean length

// What a run learns from, in tokens.
struct Lessons {
  PairList train, valid;
  Record identity;
  DataRead read;
  std::vector<data::TextPair> valid_rows = {};  // as the table has them; none of a text
};

void warn_of_long_minimum(const Request& request, const std::string& generation_config, const PairList& pairs) {
  const nn::GenerationOptions options = nn::apply_generation_config(generation_config, {});
  const int64_t least = std::max(options.min_tokens, options.min_length - 1);
  if (least <= 0) return;
  int64_t targets = 0;
  pairs.for_each([&](const data::SourceAndTarget& pair) { targets += std::ssize(pair.target); }, kMostPairsMeasured);
  const int64_t mean = targets / std::min(pairs.count(), kMostPairsMeasured);
  if (least <= mean) return;
  request.warn(
      fmt::format("the model's generation_config.json makes it write {} tokens or more, and the targets have {} "
                  "on average; generate with --min-tokens 0",
                  least, mean));
}

// An even sample of the validation pairs.
std::vector<Trial> trials_of(const Lessons& lessons, const data::Tokenizer& tokenizer, int64_t count) {
  std::vector<Trial> trials;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = i * lessons.valid.count() / count;
    const data::SourceAndTarget pair = lessons.valid.at(row);
    const auto [source, target] = lessons.valid.is_text() ? data::TextPair{text_of_written(tokenizer, pair.source),
                                                                           text_of_written(tokenizer, pair.target)}
                                                          : lessons.valid_rows[row];
    trials.push_back({pair.source, source, target});
  }
  return trials;
}

// A short held-out source, without its end token.
std::string example_input(const PairList& pairs, const data::Tokenizer& tokenizer) {
  constexpr size_t kMostTokens = 40;
  int64_t fitting = 0;
  while (fitting < pairs.count() && pairs.at(fitting).source.size() > kMostTokens) ++fitting;
  const std::vector<int32_t> source = pairs.at(fitting % pairs.count()).source;
  return text_of_written(tokenizer, std::span(source).first(std::min(source.size() - 1, kMostTokens)));
}

// Shortens the rows that are too long, and gives a warning if any was.
std::string cut_to_context(std::initializer_list<PairList*> lists, const nn::Config& model, int64_t context) {
  int64_t cut = 0, all = 0;
  for (PairList* pairs : lists) cut += pairs->cut(model.body(), context), all += pairs->count();
  if (cut == 0) return "";
  return tr("{} of {} rows are longer than the context of {} tokens, and are cut short", data::with_commas(cut),
            data::with_commas(all), context);
}

class Seq2SeqTask final : public ModelTask {
 public:
  Seq2SeqTask(const Request& request, const Start& start, Plan plan, Lessons lessons)
      : ModelTask(request, start, std::move(plan), lessons.read, lessons.identity),
        lessons_(std::move(lessons)),
        objective_(model_, {lessons_.train.count(), plan_.batch, plan_.seed},
                   [this, key = RandomKey(plan_.seed) / "spans"](data::ExampleOrder::Draw draw) {
                     return lessons_.train.at(draw.index, key / draw.epoch / draw.index);
                   }) {
    const std::string cut = cut_to_context({&lessons_.train, &lessons_.valid}, plan_.model, plan_.context);
    const bool may_grow = plan_.starts_fresh || plan_.context < plan_.model.context;
    if (!cut.empty()) request.warn(cut + (may_grow ? translated("; a larger --context keeps them whole") : ""));
    valid_tokens_ = lessons_.valid.size().tokens;
    generation_config_ = generation_config_for(plan_.model, tokenizer_, start.generation_config);
    warn_of_long_minimum(request, generation_config_, lessons_.train);
    summarize(lessons_.train.count(), lessons_.valid.count(), example_input(lessons_.valid, tokenizer_));
  }

  const Objective& objective() const override { return objective_; }
  double validate(int64_t most_tokens) const override {
    return held_out_loss(model_, lessons_.valid, sample_size(lessons_.valid.count(), valid_tokens_, most_tokens));
  }
  int64_t valid_tokens() const override { return valid_tokens_; }
  Findings findings(double seconds) const override {
    const bool is_text = lessons_.valid.is_text();  // then there are no scores: many spans would fit a gap
    const int64_t count =
        std::min(trials_among(lessons_.valid.count(), valid_tokens_), is_text ? kTrialsShown : INT64_MAX);
    Findings found =
        write_and_score(model_, first_model(), tokenizer_, trials_of(lessons_, tokenizer_, count),
                        generation_options({.temperature = 0}, plan_.model, tokenizer_, generation_config_), seconds);
    if (is_text) found.scores.clear();
    return found;
  }

 private:
  Lessons lessons_;
  int64_t valid_tokens_ = 0;
  SourceToTarget objective_;
};

// Room for the longest row, within bounds. Batches are packed, so room that goes unused costs nothing.
int64_t context_for(const Lessons& lessons, bool has_encoder) {
  size_t longest = 0;
  const auto measure = [&](const data::SourceAndTarget& pair) {
    const size_t source = pair.source.size(), target = pair.target.size();
    longest = std::max(longest, has_encoder ? std::max(source, target) : source + target);
  };
  lessons.train.for_each(measure);
  lessons.valid.for_each(measure);
  return std::clamp<int64_t>(static_cast<int64_t>(std::bit_ceil(longest)), kUsualT5Context, 512);
}

std::unique_ptr<DataTask> plan_lessons(const Request& request, const Start& start, Lessons lessons) {
  const int64_t context = start.settings.context.value_or(0);
  if (context < 2) fail("--context: a source and a target need at least 2 tokens, got {}", context);
  const auto rows = static_cast<double>(std::min(lessons.train.count(), kMostPairsMeasured));
  PairsShape shape{lessons.train.count(), 0, 0, lessons.valid.size().tokens};
  size_t longest = 0;
  const auto measure = [&](const data::SourceAndTarget& pair) {
    longest = std::max({longest, pair.source.size(), pair.target.size()});
    shape.source += std::min<double>(std::ssize(pair.source), context) / rows;
    shape.target += std::min<double>(std::ssize(pair.target), context) / rows;
  };
  lessons.train.for_each(measure, kMostPairsMeasured);
  Plan plan = plan_run(request, start, pairs_defaults(start, shape), shape.source + shape.target,
                       std::min<double>(longest, context));
  return std::make_unique<Seq2SeqTask>(request, start, std::move(plan), std::move(lessons));
}

std::unique_ptr<DataTask> make_span_task(const Request& request) {
  const DataFiles& files = request.files;
  if (!files.valid.empty() && !request.train.is_table() && request.valid({}).is_table()) {
    fail("{} is plain text, but {} is a table; give --valid a file of the same kind", files.train, files.valid);
  }
  const TextData text = read_text_data(request, data::RowsAre::lines);

  Start start = find_pairs_start(request, text.train, text.valid, kSentinels);
  const data::Tokenizer& tokenizer = start.tokenizer;
  if (!tokenizer.sentinel_id(0)) {
    fail(
        "{} is plain text, and the model in {} has no <extra_id_0> to hide its spans with; give a table of source "
        "and target, or leave out --from",
        files.train, start.settings.from.value_or(""));
  }
  warn_of_lost_characters(request, tokenizer, text.train, text.valid);

  if (is_pretrained_writer(start)) choose(start.settings.context, std::min(start.config.context, kTunedContext));
  const int64_t context = choose(start.settings.context, start.has_context() ? start.config.context : kUsualT5Context);
  if (context < 3) fail("--context: span corruption needs at least 3 tokens, got {}", context);
  Lessons lessons{
      {text.train.corpus, tokenizer, context}, {text.valid.corpus, tokenizer, context}, text.identity(), text.read};
  lessons.read.lines.push_back(files.train +
                               translated(": plain text, so the model learns to restore hidden spans of its lines"));
  if (lessons.train.count() == 0 || lessons.valid.count() == 0)
    fail("{} is too short: training and validation need some words each; give more text", files.train);
  return plan_lessons(request, start, std::move(lessons));
}

}  // namespace

// Characters come from the whole file, so that none is unknown. Merges come from its training part alone.
Start find_pairs_start(const Request& request, const TextPart& train, const TextPart& valid, int64_t sentinels) {
  return find_start(request, [&](Settings& settings) {
    // A token must occur often to be learned, so the vocabulary grows as the root of the text's size.
    if (choose(settings.tokenizer, "bpe") != "char")
      choose(settings.vocab, std::llround(two_digits(std::clamp(3.2 * std::sqrt(train.corpus.size()), 500.0, 8000.0))));
    data::TokenizerOptions options;
    if (request.kind.family->body == nn::BodyKind::encoder_decoder)
      options.family = data::TokenizerFamily::t5, options.sentinels = sentinels;
    const bool takes_all = !settings.vocab && request.files.valid.empty();
    return train_tokenizer(settings, takes_all ? train.sample + valid.sample : train.sample, options);
  });
}

void warn_of_lost_characters(const Request& request, const data::Tokenizer& tokenizer, const TextPart& train,
                             const TextPart& valid) {
  const DataFiles& files = request.files;
  request.warn(describe_lost_text(tokenizer, train.sample, files.train));
  request.warn(describe_lost_text(tokenizer, valid.sample, files.valid.empty() ? files.train : files.valid));
  warn_of_wordpiece(request);
}

std::unique_ptr<DataTask> make_pairs_task(const Request& request) {
  const TableData table = read_table_data(request, data::Wanted::text_pairs);
  const TextPart train(table.train.corpus(data::RowsAre::lines)), valid(table.valid.corpus(data::RowsAre::lines));
  Start start = find_pairs_start(request, train, valid);
  const bool has_encoder = has_two_halves(start.config);
  if (!has_encoder && !start.tokenizer.chat_template().empty()) return make_chat_task(request, std::move(start), table);
  if (!has_encoder && !replies(start.tokenizer)) start.tokenizer = start.tokenizer.with_end_after_text(true);
  if (!has_encoder) start.config.end_token = start.tokenizer.end_id().value_or(-1);
  const std::string added = add_missing_tokens(
      request, {table.train.size() + table.valid.size(), [&](int64_t i) { return table.at(i).second; }}, start);
  warn_of_lost_characters(request, start.tokenizer, train, valid);

  const auto pair_of = [](const data::LabelledText& row) { return data::TextPair{row.text, row.second}; };
  const auto encode = [&](const TablePart& part) {
    return PairList(part.size(), [&](int64_t i) { return pair_of(part[i]); }, start.tokenizer);
  };
  Lessons lessons{encode(table.train),
                  encode(table.valid),
                  {{"training table", table.train.fingerprint()}, {"validation table", table.valid.fingerprint()}},
                  table.read};
  if (!added.empty()) lessons.read.lines.push_back(added);
  for (int64_t i = 0; i < table.valid.size(); ++i) lessons.valid_rows.push_back(pair_of(table.valid[i]));

  if (start.has_context() && !is_pretrained_writer(start)) choose(start.settings.context, start.config.context);
  if (!start.settings.context)
    start.settings.context =
        std::min(context_for(lessons, has_encoder), start.has_context() ? start.config.context : INT64_MAX);
  return plan_lessons(request, start, std::move(lessons));
}

std::unique_ptr<DataTask> make_t5_task(const Request& request) {
  return request.train.lesson() == data::Lesson::documents ? make_span_task(request) : make_pairs_task(request);
}

void warn_of_wordpiece(const Request& request) {
  if (request.settings.tokenizer != "wordpiece") return;
  request.warn("wordpiece forgets line breaks and the spaces around punctuation; bpe would let the model write them");
}

Evaluation evaluate_seq2seq(const EvalRequest& request) {
  const nn::Config& config = request.model.config();
  data::Tokenizer tokenizer = request.tokenizer;
  if (continues_text(config, tokenizer)) {
    request.warn("the model learned from running text, not from a table, so it has not been taught to reply");
    tokenizer = tokenizer.with_end_after_text(true);
  }
  WritingOptions likeliest = request.writing;
  likeliest.temperature = 0;
  const nn::GenerationOptions options = generation_options(likeliest, config, tokenizer, request.generation_config);

  std::optional<data::Rows> rows;
  PairList pairs;
  // A pretrained T5 has sentinels too, and takes a label as a target.
  const bool may_be_text =
      request.input.lesson() == data::Lesson::documents || !request.input.options.known.text.empty();
  if (tokenizer.sentinel_id(0) && may_be_text && !request.has_pairs()) {
    const data::Corpus text = request.running_text(data::RowsAre::lines);
    request.warn_of_lost_text(text.sample());
    pairs = {text, tokenizer, config.context};
    if (pairs.count() == 0) fail("{} gives the model no tokens; give more text", request.input.name());
  } else {
    const data::Rows& table = rows.emplace(request.rows(data::Wanted::text_pairs));
    request.warn_of_lost_text(corpus_of(table, data::RowsAre::lines).sample());
    pairs = {table.size(), [&](int64_t i) { return data::TextPair{table.text(i), table.second(i)}; }, tokenizer};
  }
  request.warn(cut_to_context({&pairs}, config, config.context));
  Evaluation result{pairs.count(), pairs.size().targets, held_out_loss(request.model, pairs)};
  if (!rows || !std::isfinite(result.loss)) return result;

  // Against the rows' own targets, which are whole even where the pairs were cut.
  std::vector<std::vector<int32_t>> sources;
  pairs.for_each([&](const data::SourceAndTarget& pair) { sources.push_back(pair.source); });
  std::vector<std::string> references, outputs;
  for (const nn::Generation& written : nn::generate_each(request.model, sources, options)) {
    references.push_back(rows->second(std::ssize(outputs)));
    outputs.push_back(text_of_written(tokenizer, written.ids));
  }
  request.answer(*rows, {"prediction"}, [&](int64_t row) { return std::vector<NewCell>{{outputs[row]}}; });
  result.findings.scores = score_outputs(references, outputs);
  return result;
}

}  // namespace heed::train
