#include <heed/apps/train/setting_table.h>
#include <heed/autograd/error.h>
#include <heed/data/text/strings.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kMostSteps = 1e12;

void check_value(const Setting& setting, const std::string& word) {
  if (setting.words.empty() || std::count(setting.words.begin(), setting.words.end(), word) > 0) return;
  fail("{}: expected {}, got \"{}\"", setting.flag, data::joined(setting.words, " or "), word);
}

void check_value(const Setting& setting, double number) {
  if (std::isfinite(number) && number >= setting.least && number <= setting.most) return;
  fail("{}: expected a number from {} to {}, got {}", setting.flag, setting.least, setting.most, number);
}

}  // namespace

std::vector<Setting> list_settings(Settings& settings) {
  using Text = std::string_view;
  const auto choice = [](Text flag, Text heading, Text help, std::optional<std::string>* value,
                         std::vector<std::string> words) {
    return Setting{.flag = flag, .heading = heading, .help = help, .value = value, .words = std::move(words)};
  };
  constexpr Text kModel = "The model", kOptimisation = "The optimisation", kLength = "The length of the run";
  Settings& s = settings;
  return {
      choice("--recipe", kModel, "classic: GPT-2, BERT or T5 as published. modern: what learns fastest", &s.recipe,
             {"classic", "modern"}),
      {"--from", kModel, "Start from the weights and tokenizer of this folder or Hugging Face name", &s.from},
      {"--lora", kModel,
       "With --from: train adapters of this rank; 0 trains all weights. Default: 16 for a chat model, or if memory is "
       "short",
       &s.lora, 0, 1024},
      choice("--tokenizer", kModel, "A token for each character, or learned pieces", &s.tokenizer,
             {"char", "bpe", "wordpiece"}),
      {"--vocab", kModel, "The most tokens that bpe or wordpiece learns", &s.vocab, 257, 1e6},
      choice("--case", kModel, "Whether a BERT's tokenizer lowers letters. Default: a classifier's does",
             &s.letter_case, {"keep", "lower"}),
      {"--layers", kModel, "Transformer layers", &s.layers, 1, 1024},
      {"--heads", kModel, "Attention heads in a layer; they must divide the width", &s.heads, 1, 1024},
      {"--width", kModel, "Numbers in each token's vector", &s.width, 1, 65536},
      {"--context", kModel, "Tokens that the model sees at once", &s.context, 1, 1 << 20},
      {"--dropout", kModel, "The share of activations dropped in training", &s.dropout, 0, 0.99},
      choice("--norm", kModel, "Normalise before each sublayer, or after it", &s.norm, {"pre", "post"}),
      choice("--positions", kModel, "How the model knows the order of tokens", &s.positions,
             {"learned", "sinusoidal", "relative", "rotary", "none"}),
      choice("--activation", kModel, "Of the feed-forward layers", &s.activation,
             {"gelu_tanh", "gelu", "relu", "silu"}),
      {"--batch", kOptimisation, "Examples in a step", &s.batch, 1, 1e6},
      {"--accumulate", kOptimisation, "Take each batch in this many parts, to save memory", &s.accumulate, 1, 1e6},
      {"--short-windows", kOptimisation, "A GPT on text: the share of steps with windows a quarter as long",
       &s.short_windows, 0, 0.9},
      {"--aligned-windows", kOptimisation, "A GPT on text: the share of windows that start where a document does",
       &s.aligned_windows, 0, 1},
      {"--copy-steps", kOptimisation,
       "A GPT on text: first steps in which repeated tokens are swapped, to teach copying", &s.copy_steps, 0,
       kMostSteps},
      choice("--optimizer", kOptimisation, "Default: adamw; muon with --recipe modern", &s.optimizer,
             {"adamw", "muon", "adam", "sgd"}),
      {"--lr", kOptimisation, "The learning rate at its peak", &s.lr},
      {"--weight-decay", kOptimisation, "Of matrices", &s.weight_decay, 0, 100},
      {"--warmup", kOptimisation, "Steps in which the rate climbs to its peak", &s.warmup, 0, kMostSteps},
      {"--decay-start", kOptimisation, "The step after which the rate falls", &s.decay_start, 0, kMostSteps},
      {"--decay-steps", kOptimisation, "Steps in which it falls. Default: all the rest", &s.decay_steps, 1, kMostSteps},
      choice("--class-weights", kLabellingHeading, "balanced: each class counts alike, however rare", &s.class_weights,
             {"none", "balanced"}),
      {"--token-dropout", kLabellingHeading, "The share of tokens shown as [MASK] in training", &s.token_dropout, 0,
       0.9},
      {"--label-smoothing", kLabellingHeading, "The share of each answer spread over all labels", &s.label_smoothing, 0,
       0.9},
      {"--adversarial", kLabellingHeading, "Also learn from embeddings moved this far the worst way", &s.adversarial, 0,
       10},
      {"--freeze", kLabellingHeading, "With --from: train only the head", &s.freeze},
      {"--head-rows", kLabellingHeading, "A classifier, with --from: rows on which its new head is fitted first",
       &s.head_rows, 0, 1e6},
      {"--folds", kLabellingHeading, "A classifier, with --from: learn from all rows, and cross-validate", &s.folds, 2,
       20},
      {"--steps", kLength, "Updates of the weights", &s.steps, 1, kMostSteps},
      {"--epochs", kLength, "Passes over the training data", &s.epochs, 0, 1e6},
      {"--time", kLength, "Seconds for the whole command; it also sizes the model", &s.time, 0, 1e8},
      {"--valid-every", kLength, "Steps between validations", &s.valid_every, 1, kMostSteps},
      {"--plateau", kLength, "Let the rate fall, and end sooner, after this many validations without a gain",
       &s.plateau, 1, kMostSteps},
      {"--patience", kLength, "Stop after this many validations without a gain", &s.patience, 1, kMostSteps},
      {"--seed", "", "", &s.seed},
  };
}

std::string Setting::text() const {
  return std::visit(
      []<typename T>(const T* member) -> std::string {
        if constexpr (std::is_same_v<T, bool>) {
          return *member ? "on" : "";
        } else {
          return *member ? fmt::format("{}", **member) : "";
        }
      },
      value);
}

void Setting::parse(const std::string& text) const {
  std::visit(
      [&]<typename T>(T* member) {
        if constexpr (std::is_same_v<T, bool>) {
          *member = !text.empty();
        } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
          *member = text;
        } else {
          *member = parse_number<typename T::value_type>(text, flag);
        }
      },
      value);
}

std::vector<TypedSetting> as_typed(Settings settings) {
  if (settings.steps) settings.epochs.reset();
  std::vector<TypedSetting> typed;
  for (const Setting& setting : list_settings(settings)) {
    if (setting.text().empty()) continue;
    const bool is_switch = std::holds_alternative<bool*>(setting.value);
    typed.push_back({setting.flag, is_switch ? std::nullopt : std::optional(setting.text())});
  }
  return typed;
}

void check_settings(Settings settings) {
  for (const Setting& setting : list_settings(settings)) {
    const auto check = [&]<typename T>(const T* member) {
      if constexpr (!std::is_same_v<T, bool>) {
        if (*member) check_value(setting, **member);
      }
    };
    std::visit(check, setting.value);
  }
  if (settings.lr == 0.0) fail("--lr: expected a number above 0, or nothing would be learned");
  if (settings.epochs == 0.0) fail("--epochs: expected a number above 0");
  if (settings.time == 0.0) fail("--time: expected a number of seconds above 0");
  if (settings.time && settings.decay_start.has_value() != settings.decay_steps.has_value()) {
    fail("with --time the clock sets --decay-start and --decay-steps; give both of them, or neither");
  }
  if (settings.from == "") fail("--from: expected a model's folder, got nothing");
  if (settings.vocab && settings.tokenizer == "char") {
    fail("--vocab sizes a bpe tokenizer, while char has a token for each character; leave one of the two flags out");
  }
  if (settings.from && (settings.tokenizer || settings.vocab)) {
    fail("--from brings its own tokenizer; leave out --tokenizer and --vocab");
  }
  if (settings.from && settings.letter_case) fail("--from brings its own tokenizer; leave out --case");
  if (settings.has_adapters() && !settings.from) fail("--lora adapts a trained model; name one with --from");
  if (settings.has_adapters() && settings.freeze)
    fail("--lora trains adapters in the body, and --freeze only the head; give one");
  if (settings.freeze && !settings.from) fail("--freeze keeps a trained body as it is; name one with --from");
  if ((settings.folds || settings.head_rows) && !settings.from)
    fail("--folds and --head-rows are for a model that starts --from another; leave them out");
  if (settings.time && settings.plateau) fail("--time and --plateau both decide when the rate falls; give one");
  if (settings.folds && (settings.time || settings.patience || settings.plateau))
    fail("--folds gives each fold the same steps; leave out --time, --patience and --plateau");
  if (settings.freeze && settings.adversarial > 0.0) {
    fail("--adversarial trains the body, and --freeze keeps it as it is; leave one of the two flags out");
  }
  const int64_t heads = settings.heads.value_or(1), width = settings.width.value_or(heads);
  if (width % heads != 0 && !settings.from) {  // a model that exists may have heads of any size
    fail("--width {} cannot be shared out among --heads {}: the heads must divide the width; try --width {}", width,
         heads, std::max(heads, width / heads * heads));
  }
  const bool rotates = settings.positions == "rotary";
  if (rotates && settings.width && width / heads % 2 != 0 && !settings.from) {
    fail("rotary positions turn pairs of numbers, and --width {} leaves {} to a head; try --width {}", width,
         width / heads, width + heads);
  }
  if (settings.batch && settings.accumulate > settings.batch) {
    fail("--accumulate {} is more parts than --batch {} has examples; --batch counts the whole step, so raise it",
         settings.accumulate.value_or(1), *settings.batch);
  }
}

void check_agreement(Settings given, Settings fixed, std::string_view problem, std::string_view remedy) {
  const std::vector<Setting> ours = list_settings(given), theirs = list_settings(fixed);
  std::string differences;
  for (size_t i = 0; i < ours.size(); ++i) {
    const std::string wanted = ours[i].text(), held = theirs[i].text();
    if (wanted.empty() || wanted == held) continue;
    const std::string has =
        held.empty() ? fmt::format("no {}", ours[i].flag) : fmt::format("{} {}", ours[i].flag, held);
    differences += fmt::format("{}{}, not {}", differences.empty() ? "" : ", and ", has, wanted);
  }
  if (!differences.empty()) fail("{} {}; {}", problem, differences, remedy);
}

}  // namespace heed::train
