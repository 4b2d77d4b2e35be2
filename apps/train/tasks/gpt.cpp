// A GPT that learns to continue a text.
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/next_token.h>
#include <heed/apps/train/setting_table.h>
#include <heed/apps/train/tasks/chats.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/apps/train/tasks/model_task.h>
#include <heed/apps/train/tasks/text_data.h>
#include <heed/autograd/translation.h>
#include <heed/data/documents.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::train {
namespace {

// The first few words of the first line, or nothing if the line has no short start that ends with a word.
std::string opening_of(std::string_view text) {
  constexpr size_t kMostBytes = 24;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n")));
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.size() <= kMostBytes) return std::string(line);
  return std::string(data::start_of(line, std::min(line.rfind(' ', kMostBytes), kMostBytes)));
}

struct TextIds {
  data::TokenIds train, valid;
  data::DocumentStarts starts;
};

data::TrainingBatches batches_for(const Plan& plan, const TextIds& ids) {
  return data::TrainingBatches(ids.train, {plan.batch, plan.context}, plan.seed)
      .aligned(ids.starts, plan.flags.aligned_windows.value_or(0))
      .with_swaps(plan.flags.copy_steps.value_or(0));
}

class GptTask final : public ModelTask {
 public:
  GptTask(const Request& request, const Start& start, Plan plan, const TextData& text, const TextIds& ids)
      : ModelTask(request, start, std::move(plan), text.read, text.identity()),
        objective_(model_, batches_for(plan_, ids), plan_.short_windows),
        held_out_(ids.valid, plan_.model.context) {
    const bool has_documents = text.train.corpus.ends_of_documents() > 1;
    generation_config_ = generation_config_for(plan_.model, tokenizer_, start.generation_config,
                                               has_documents ? tokenizer_.end_id() : std::nullopt);
    summarize(objective_.batches().windows_per_epoch(), held_out_.windows(),
              opening_of(text.train.corpus.part(0, 1 << 16).text()),
              tr("{}: {} tokens to train on and {} to validate on, from", request.files.train,
                 data::with_commas(ids.train.size()), data::with_commas(ids.valid.size())));
  }

  const Objective& objective() const override { return objective_; }
  double validate(int64_t most_tokens) const override { return held_out_.loss(model_, most_tokens); }
  int64_t valid_tokens() const override { return held_out_.targets(); }

  Findings findings(double seconds) const override {
    const Stopwatch stopwatch;
    Findings::Sample sample{.input = summary_.example, .output = sample_of(model_, seconds), .continues = true};
    if (const std::optional<nn::Model> first = first_model(); first && stopwatch.seconds() < seconds)
      sample.before = sample_of(*first, seconds - stopwatch.seconds());
    return {.samples = {sample}};
  }

 private:
  // It ends at a line break once it is long enough.
  std::string sample_of(const nn::Model& model, double seconds) const {
    constexpr int64_t kCharacters = 400;
    const Stopwatch stopwatch;
    nn::GenerationOptions options{
        .max_tokens = 2 * kCharacters, .sampling = {.temperature = kUsualTemperature}, .key = RandomKey(plan_.seed)};
    options.banned_tokens = unwritable_tokens(tokenizer_, model_.config().vocabulary);
    keep_characters_whole(options, tokenizer_);

    data::StreamDecoder decoder(tokenizer_);
    std::string sample;
    options.goes_on = [&](int32_t id) {
      const std::string piece = decoder.push(id);
      const int64_t length = data::count_characters(sample);
      if (length >= kCharacters && piece.starts_with('\n')) return false;
      sample += piece;
      return length < kCharacters * 5 / 4 && stopwatch.seconds() < seconds;
    };
    nn::generate(model, tokenizer_.encode(summary_.example), options);
    return sample;
  }

  NextToken objective_;
  HeldOutText held_out_;
};

// Characters come from the whole file, so that none is unknown. Merges come from its training part alone.
data::Tokenizer learn_text_tokenizer(Settings& settings, std::string_view whole, const TextPart& training) {
  constexpr int64_t kLeastBytesForBpe = 20'000;
  const int64_t bytes = training.corpus.size();
  if (choose(settings.tokenizer, settings.vocab || bytes >= kLeastBytesForBpe ? "bpe" : "char") == "char")
    return train_tokenizer(settings, whole, {});
  // A token must occur often to be learned, so the vocabulary grows as the root of the text's size.
  const double power = std::round(std::log2(std::sqrt(static_cast<double>(bytes) + 1)));
  choose(settings.vocab, int64_t{1} << std::clamp(static_cast<int>(power), 9, 12));
  return train_tokenizer(settings, training.sample, {});
}

void prepare_fresh_model(Plan& plan, Start& start, const TokenCounts& counts) {
  Settings& flags = plan.flags;
  if (const double share = copying_share(flags, counts); share > 0)
    choose(flags.copy_steps, std::llround(two_digits(share * plan.expected_steps)));
  const bool has_documents = flags.aligned_windows > 0.0;
  if (has_documents) start_by_copying(plan.model, start.weights);
  if (has_documents || flags.is_modern())
    std::ranges::move(looking_back(plan.model, plan.seed), std::back_inserter(start.weights));
}

}  // namespace

std::unique_ptr<DataTask> make_gpt_task(const Request& request) {
  const DataFiles& files = request.files;
  const data::Lesson lesson = request.train.lesson();
  if (lesson == data::Lesson::labelled_documents) {
    fail(
        "{} has texts with labels. To learn to write such texts, name their column with --text; to learn the labels as "
        "replies, name theirs with --target; or use `train classifier`",
        files.train);
  }
  if (lesson == data::Lesson::pairs || lesson == data::Lesson::chats) {
    if (const char* flag = flag_for_running_text(request.settings))
      fail("{} is for text, and {} is a table of {}; leave it out", flag, files.train,
           lesson == data::Lesson::pairs ? "pairs" : "chats");
    return lesson == data::Lesson::pairs ? make_pairs_task(request) : make_chat_task(request);
  }
  const bool holds_out = files.valid.empty();
  const TextData text = read_text_data(request, data::RowsAre::documents);
  const std::string file_sample = holds_out ? text.train.sample + text.valid.sample : text.train.sample;

  Start start =
      find_start(request, [&](Settings& settings) { return learn_text_tokenizer(settings, file_sample, text.train); });
  data::Tokenizer& tokenizer = start.tokenizer;
  if (replies(tokenizer)) {  // from here on it continues a text
    tokenizer = tokenizer.with_end_after_text(false);
    start.generation_config.clear();
  }

  const TextIds ids{text.train.corpus.encode(tokenizer),
                    text.valid.corpus.encode(tokenizer),
                    {tokenizer, text.train.corpus.ends_of_documents() > 1}};
  const TokenCounts counts{ids.train.size(), ids.valid.size(), ids.starts.usual_longest(ids.train),
                           tokenizer.size() < start.settings.vocab};  // merging ran out of pairs
  if (counts.train < 2 || counts.valid < 2) {
    fail("{} is too short: training and validation need at least 2 tokens each, and have {} and {}; give more text",
         holds_out || counts.train < 2 ? files.train : files.valid, counts.train, counts.valid);
  }
  if (!start.settings.from && counts.train < 2000)
    request.warn(tr("{} is too short for a model to learn to write words; give it a few pages or more", files.train));
  if (start.settings.from) request.warn(describe_lost_text(tokenizer, file_sample, files.train));
  if (!holds_out) request.warn(describe_lost_text(tokenizer, text.valid.sample, files.valid));
  warn_of_wordpiece(request);
  if (start.settings.is_modern() && !start.settings.from && !request.resumes())
    start.config = modern_for_text(start.config, counts);
  Plan plan = plan_run(request, start, gpt_defaults(start, counts, request.observer), 0, counts.train);
  if (plan.starts_fresh && !request.resumes()) prepare_fresh_model(plan, start, counts);
  return std::make_unique<GptTask>(request, start, std::move(plan), text, ids);
}

Evaluation evaluate_gpt(const EvalRequest& request) {
  const data::Tokenizer& tokenizer = request.tokenizer;
  if (request.input.has_chats() || (!tokenizer.chat_template().empty() && request.has_pairs()))
    return evaluate_chats(request);
  if (replies(tokenizer) || request.has_pairs()) return evaluate_seq2seq(request);
  const data::Corpus text = request.running_text(data::RowsAre::documents);
  const data::TokenIds ids = text.encode(tokenizer);
  if (ids.size() < 2)
    fail("{} is too short: it is one token, which leaves none to predict; give more text", request.input.name());
  request.warn_of_lost_text(text.sample());

  // The first token is given, not predicted.
  const int32_t first = ids.read(0, 1)[0];
  const int64_t given =
      first == tokenizer.unknown_id() ? 1 : data::count_characters(data::StreamDecoder(tokenizer).push(first));
  const HeldOutText held_out(ids, request.model.config().context);
  const double loss = held_out.loss(request.model);
  return {held_out.windows(), held_out.targets(), loss, loss * held_out.targets() / (text.characters() - given)};
}

}  // namespace heed::train
