#include <heed/apps/train/detail/gpt_picks.h>
#include <heed/apps/train/detail/gpt_settings.h>
#include <heed/apps/train/detail/memory.h>
#include <heed/apps/train/detail/numbers.h>
#include <heed/apps/train/gpt_task.h>
#include <heed/autograd/error.h>
#include <heed/nn/models/checkpoint.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

namespace heed::train {
namespace {

namespace fs = std::filesystem;
using data::Tokenizer;
using data::TokenizerFiles;

// Where a run starts from. The settings hold the rest of the model's shape.
struct Origin {
  Settings settings;
  Tokenizer tokenizer;
  nn::Gpt2Config base = {};   // with no context, if that is for the settings to say
  NamedTensors weights = {};  // none for a fresh model, or where the loop will restore them
};

nn::Gpt2Config base_config(const Tokenizer& tokenizer) {
  return {.vocabulary = tokenizer.size(), .context = 0, .end_token = tokenizer.end_id().value_or(-1)};
}

// Characters come from the whole file, so that none is unknown. Merges come from its training part alone.
Origin start_fresh(Settings settings, std::string_view whole, std::string_view training) {
  detail::pick_tokenizer(settings, training);
  const Tokenizer tokenizer = settings.vocab ? Tokenizer::train_bpe(training, *settings.vocab)  //
                                             : Tokenizer::train_characters(whole);
  return {settings, tokenizer, base_config(tokenizer)};
}

Origin start_from_model(const Settings& given, const std::string& model_folder, const RunFolder& out) {
  std::error_code either_is_missing;
  if (fs::equivalent(model_folder, out.path(), either_is_missing)) {
    fail("--from and --out are both {}, so the model would be lost; choose another --out", model_folder);
  }
  const nn::Gpt2 model = nn::load_gpt2(model_folder);
  const Tokenizer tokenizer = Tokenizer::load(model_folder);
  if (tokenizer.size() > model.config().vocabulary) {
    fail("{}: the tokenizer has {} tokens and the model only {}; they are not of one run", model_folder,
         tokenizer.size(), model.config().vocabulary);
  }
  return {detail::fit_to_model(given, model.config()), tokenizer, model.config(), model.parameters()};
}

Origin start_from_checkpoint(const Settings& settings, const Checkpoint& saved, const std::string& folder) {
  Record notes = saved.notes;
  const auto number = [&]<typename T>(const std::string& key, T& value) {
    value = detail::parse_number<T>(notes[key], fmt::format("the {} of the checkpoint in {}", key, folder));
  };
  const TokenizerFiles files{notes["tokenizer"], notes["tokenizer_config"]};
  Origin origin{settings, Tokenizer::from_files(files, "the checkpoint in " + folder)};
  number("vocabulary", origin.base.vocabulary);
  number("context", origin.base.context);
  number("hidden", origin.base.hidden);
  number("norm_epsilon", origin.base.norm_epsilon);
  number("end_token", origin.base.end_token);
  return origin;
}

nn::Gpt2 make_model(const nn::Gpt2Config& config, uint64_t seed, const NamedTensors& weights) {
  const auto stored = [weights](const std::string& path, const Shape&) { return find_tensor(weights, path); };
  return nn::Gpt2(config, nn::Builder(seed, DType::f32, stored));
}

// 64-bit FNV-1a: it tells texts apart that differ by accident, and is the same on every machine.
std::string fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{} bytes with the fingerprint {:016x}", text.size(), hash);
}

// The first few words of the first line, or nothing if the line has no short start that ends with a word.
std::string opening_of(std::string_view text) {
  constexpr size_t kMostBytes = 24;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n")));
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.size() <= kMostBytes) return std::string(line);
  size_t end = line.rfind(' ', kMostBytes);
  if (end == std::string_view::npos) {
    for (end = kMostBytes; (line[end] & 0xc0) == 0x80;) --end;  // not inside a character
  }
  return std::string(line.substr(0, end));
}

void write_file(const fs::path& file, const std::string& contents) {
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << contents << std::flush)) fail("cannot write {}: {}", file.string(), std::strerror(errno));
}

}  // namespace

struct GptTask::Parts {
  Settings settings;
  Tokenizer tokenizer;
  int64_t train_tokens;
  NextToken objective;
  HeldOutText held_out;
  Record identity;
  std::string opening;
};

GptTask::GptTask(const TextFiles& files, const Settings& given, const RunFolder& folder, Observer& observer,
                 const LoopOptions& options) {
  check_settings(given);
  // The least that the flags could come to: no text can make that fit, so a large one is not read in vain.
  detail::check_memory({.context = 1, .layers = given.layers.value_or(1), .width = given.width.value_or(1)}, 1);
  const Settings wanted = folder.settings_for(given);

  const bool holds_out = files.valid.empty();
  const std::string text = data::read_text(files.train, files.encoding);
  const std::string valid_text = holds_out ? "" : data::read_text(files.valid, files.encoding);
  const data::TextSplit split = holds_out ? data::split_text(text) : data::TextSplit{text, valid_text};

  const Checkpoint* saved = folder.saved();
  Origin origin = saved != nullptr ? start_from_checkpoint(wanted, *saved, folder.path().string())
                  : wanted.from    ? start_from_model(wanted, *wanted.from, folder)
                                   : start_fresh(wanted, text, split.train);
  auto& [settings, tokenizer, base, weights] = origin;

  std::vector<int32_t> train_ids = tokenizer.encode(split.train), valid_ids = tokenizer.encode(split.valid);
  const detail::TokenCounts counts{std::ssize(train_ids), std::ssize(valid_ids)};
  if (counts.train < 2 || counts.valid < 2) {
    fail("{} is too short: training and validation need at least 2 tokens each, and have {} and {}; give more text",
         holds_out || counts.train < 2 ? files.train : files.valid, counts.train, counts.valid);
  }

  if (saved == nullptr) {
    for (const std::string& warning : {wanted.from ? describe_unknown_characters(tokenizer, text, files.train) : "",
                                       describe_unknown_characters(tokenizer, valid_text, files.valid)}) {
      if (!warning.empty()) observer.warned(warning);
    }
    detail::pick_run(settings, base, counts, options, observer);
  }

  const nn::Gpt2Config config = detail::model_config(settings, base);
  const data::BatchShape shape{settings.batch.value_or(1), settings.context.value_or(config.context)};
  const double part_examples = std::ceil(static_cast<double>(shape.examples) / settings.accumulate.value_or(1));
  detail::check_memory(config, part_examples * std::min(shape.context, counts.train));

  const uint64_t seed = settings.seed.value_or(kDefaultSeed);
  parts_ = std::make_unique<const Parts>(Parts{
      settings,
      tokenizer,
      counts.train,
      NextToken(make_model(config, seed, weights), data::TrainingBatches(std::move(train_ids), shape, seed)),
      HeldOutText(std::move(valid_ids), config.context),
      {{"kind", "gpt"}, {"training text", fingerprint(split.train)}, {"validation text", fingerprint(split.valid)}},
      opening_of(text)});
}

GptTask::~GptTask() = default;

const Settings& GptTask::settings() const { return parts_->settings; }
const Tokenizer& GptTask::tokenizer() const { return parts_->tokenizer; }
const HeldOutText& GptTask::held_out() const { return parts_->held_out; }
int64_t GptTask::train_tokens() const { return parts_->train_tokens; }
const std::string& GptTask::opening() const { return parts_->opening; }
const NextToken& GptTask::objective() const { return parts_->objective; }
int64_t GptTask::valid_tokens() const { return held_out().targets(); }
Record GptTask::identity() const { return parts_->identity; }

double GptTask::validate(int64_t most_tokens) const { return held_out().loss(objective().model(), most_tokens); }

void GptTask::save_model(const NamedTensors& weights, const fs::path& folder) const {
  const nn::Gpt2Config& config = objective().model().config();
  nn::save_model(make_model(config, kDefaultSeed, weights), folder);
  const TokenizerFiles files = tokenizer().to_files(config.context);
  write_file(folder / TokenizerFiles::kTokenizerName, files.tokenizer);
  write_file(folder / TokenizerFiles::kConfigName, files.config);
}

Record GptTask::notes() const {
  const nn::Gpt2Config& config = objective().model().config();
  const TokenizerFiles files = tokenizer().to_files(config.context);
  const auto text = [](auto number) { return fmt::format("{}", number); };
  return {{"tokenizer", files.tokenizer},          {"tokenizer_config", files.config},
          {"vocabulary", text(config.vocabulary)}, {"context", text(config.context)},
          {"hidden", text(config.hidden)},         {"norm_epsilon", text(config.norm_epsilon)},
          {"end_token", text(config.end_token)}};
}

std::string describe_unknown_characters(const Tokenizer& tokenizer, std::string_view text, std::string_view source) {
  constexpr size_t kMostShown = 8;
  const std::vector<std::string> unknown = tokenizer.unknown_characters(text);
  if (unknown.empty()) return "";
  std::string shown;
  for (size_t i = 0; i < std::min(unknown.size(), kMostShown); ++i) {
    const unsigned char first = unknown[i][0];
    shown += first < ' ' ? fmt::format(" U+{:04X}", first) : fmt::format(" \"{}\"", unknown[i]);
  }
  return fmt::format("{}: the tokenizer has no token for {} of its characters, and reads them as unknown:{}{}", source,
                     unknown.size(), shown, unknown.size() > kMostShown ? " ..." : "");
}

}  // namespace heed::train
