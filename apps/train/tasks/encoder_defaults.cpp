#include <heed/apps/train/linear/token_votes.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/data/tokenizers/normalizers.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kUsualEncoderWork = 9e12;  // floating-point operations: a minute or so on two cores
// A model this large has read far more than it is fine-tuned on, and is worth ten minutes.
constexpr double kPretrainedParameters = 5e6, kFineTuningWork = 1.1e14;
constexpr double kMostTokensAtOnce = 2048;  // of such a model: about 2 GB of activations

// What suits a kind of task on data of a usual size.
struct Habits {
  double epochs, least_steps;
  double parameters_per_token;  // the most that the layers may have
  double dropout, token_dropout;
};

Habits habits_of(const nn::Config& model, bool pretrained) {
  const double least_steps = traits_of(model.head).answers_per_text ? 20 : 100;  // a classifier's head starts fitted
  if (pretrained) return {3, least_steps, 0, 0, 0};
  if (model.head == nn::HeadKind::masked_token) return {60, 2000, 8, 0.1, 0};
  if (model.head == nn::HeadKind::tagger) return {15, 600, 4, 0.1, 0.1};
  return {10, 1500, 0.3, 0, 0.15};
}

double epoch_work(const nn::Config& model, const ExampleCounts& data, bool frozen) {
  const double masked = model.head == nn::HeadKind::masked_token ? 0.15 : 0;
  const double head = model.head == nn::HeadKind::tagger ? (6.0 * model.width + 100) * model.labels.size() : 0;
  return (work_per_token(model, data.squared_lengths / data.tokens, masked) / (frozen ? 3 : 1) + head) * data.tokens;
}

Load load_of_examples(Settings& settings, const nn::Config& model, const ExampleCounts& data, const Habits& habits,
                      double work) {
  const double one_epoch = epoch_work(model, data, settings.freeze) * (settings.adversarial > 0.0 ? 2 : 1);
  if (!model.labels.empty()) choose(settings.token_dropout, habits.token_dropout);
  const double length = static_cast<double>(data.tokens) / data.examples;
  Load load{data.examples, length, one_epoch / data.examples, data.valid_tokens, habits.epochs, habits.least_steps};

  // Many small steps learn more than a few large ones, down to the size at which the processor runs idle.
  const double seen = std::min(work / one_epoch, habits.epochs) * data.examples;
  const double usual = std::clamp(std::min(768 / length, seen / 100), 8.0, 32.0);
  choose_batch(settings, load,
               std::llround(std::clamp(std::max(seen / 8000, least_batch_tokens(settings) / length), usual, 256.0)));
  return load;
}

// Wide models and weights that have learned something want smaller steps. A head alone takes large ones.
double encoder_rate(const Settings& settings, const Load& load, double epochs, nn::HeadKind head) {
  const bool has_labels = !traits_of(head).scores_tokens;
  if (settings.optimizer == "sgd") return 0.05;
  if (settings.freeze) return 0.003;
  // A few labels are soon overfitted, so they take a quarter of the modern recipe's learning rate.
  if (takes_modern_steps(settings)) return modern_rate(settings, load, epochs) / (has_labels ? 4 : 1);
  const double width = settings.width.value_or(1);
  if (!settings.from && head == nn::HeadKind::classifier) return 0.032 / width;  // it starts from its votes
  if (!settings.from) return std::min(0.001, 0.128 / width);
  if (settings.positions == "relative") return std::min(0.003, 0.15 / width);      // T5's weights are far larger
  return std::min(0.0005, 0.13 / width / std::sqrt(settings.layers.value_or(1)));  // 5e-5 for BERT base
}

// WordPiece needs words. It gives up a very long one whole, and so one that holds a character it has not seen.
bool lacks_spaces(std::string_view text) {
  constexpr int64_t kLongWord = 30, kWordsPerLongOne = 100;
  int64_t words = 0, long_words = 0;
  data::BertPreTokenizer().split(data::isolate_ideographs(text, nullptr), [&](std::string_view word) {
    ++words;
    long_words += data::count_characters(word) > kLongWord;
  });
  return long_words * kWordsPerLongOne > words;
}

}  // namespace

bool is_pretrained_reader(const Start& start) {
  return start.settings.from && layer_parameters(start.config) >= kPretrainedParameters;
}

Defaults encoder_defaults(const Start& start, const ExampleCounts& counts) {
  const nn::Config& base = start.config;
  const bool frozen = start.settings.freeze, has_labels = !traits_of(base.head).scores_tokens;
  const bool pretrained = is_pretrained_reader(start);
  const Habits habits = habits_of(base, pretrained);
  std::vector<Size> sizes{{2, 64}, {2, 96}, {2, 128}, {3, 128}, {4, 192}, {4, 256}, {6, 384}};
  const int64_t votes = base.head == nn::HeadKind::classifier ? vote_channels(base) : 0;
  for (Size& size : sizes) size.width += (votes - 1) / size.head_size * size.head_size;
  // A larger run is worth the wait, to see all the data once.
  const double least_work = epoch_work(with_settings(base, with_size(start.settings, sizes[0])), counts, frozen);
  const double usual_work = pretrained ? kFineTuningWork : kUsualEncoderWork;
  return {.work = std::clamp(least_work, usual_work, 5 * usual_work),
          .is_pretrained = pretrained,
          .sizes = sizes,
          .can_feed =
              [=](const nn::Config& model, double work) {
                const double parameters = layer_parameters(model), epochs = work / epoch_work(model, counts, frozen);
                const bool learns_enough =
                    has_labels ? epochs >= habits.epochs : epochs * counts.tokens >= 6 * parameters;
                return learns_enough && parameters <= habits.parameters_per_token * counts.tokens;
              },
          .load =
              [=](Settings& settings, double work) {
                const Load load = load_of_examples(settings, with_settings(base, settings), counts, habits, work);
                const double parts = std::ceil(load.batch * load.tokens_per_example / kMostTokensAtOnce);
                // Where no flag sets its length, a classifier trains until validation stops gaining. A pretrained one
                // gains for as long as it can be afforded.
                const bool has_length = settings.steps || settings.epochs || settings.time || settings.folds;
                if (base.head == nn::HeadKind::classifier && !pretrained && !has_length) choose(settings.plateau, 3);
                if (pretrained) choose(settings.accumulate, std::min<int64_t>(load.batch, std::llround(parts)));
                return load;
              },
          .tune =
              [=](const Settings& settings, const Load& load, double epochs) {
                const double dropout = has_labels || epochs >= 20 ? habits.dropout : 0;
                return Tuning{encoder_rate(settings, load, epochs, base.head), settings.from ? base.dropout : dropout};
              }};
}

// Pieces stop joining once no two occur twice. So with room to spare, each word that occurs twice is one token. A
// masked LM scores every token for each guess, and must see each one often, so its vocabulary stays smaller.
data::Tokenizer learn_encoder_tokenizer(Settings& settings, nn::HeadKind head, std::string_view sample, int64_t bytes) {
  const bool classifies = head == nn::HeadKind::classifier || head == nn::HeadKind::none;
  const bool lowers = choose(settings.letter_case, classifies ? "lower" : "keep") == "lower";
  const auto for_guessing =
      std::clamp<int64_t>(std::bit_ceil(static_cast<uint64_t>(3 * std::sqrt(bytes))), 1024, 16384);
  if (choose(settings.tokenizer, lacks_spaces(sample) ? "bpe" : "wordpiece") != "char")
    choose(settings.vocab, head == nn::HeadKind::masked_token ? for_guessing : 30000);
  return train_tokenizer(settings, sample,
                         {.family = data::TokenizerFamily::bert, .lowercase = lowers, .keeps_rare_words = classifies});
}

int64_t choose_encoder_context(Start& start, std::vector<int64_t> lengths) {
  if (start.has_context()) return choose(start.settings.context, start.config.context);
  const auto usual_longest = lengths.begin() + std::ssize(lengths) * 995 / 1000;
  std::nth_element(lengths.begin(), usual_longest, lengths.end());
  const auto room = static_cast<int64_t>(std::bit_ceil<uint64_t>(lengths.empty() ? 1 : *usual_longest));
  return choose(start.settings.context, std::clamp<int64_t>(room, 64, 512));
}

void ExampleCounts::add(std::span<const int32_t> ids, const data::Tokenizer& tokenizer) {
  ++examples;
  tokens += std::ssize(ids);
  unknown_tokens += std::count(ids.begin(), ids.end(), tokenizer.unknown_id().value_or(-1));
  squared_lengths += static_cast<double>(ids.size() * ids.size());
}

}  // namespace heed::train
