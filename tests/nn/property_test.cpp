// Models of random configurations, each from its own seed.
#include "small_models.h"
#include "support/dice.h"

using namespace heed;
using namespace heed::test;

namespace {

template <typename Config>
Config with_random_sizes(Config config, Dice& dice) {
  using enum Activation;
  config.vocabulary = dice.between(5, 12);
  config.context = dice.between(4, 9);
  config.layers = dice.between(1, 2);
  config.heads = dice.between(1, 3);
  config.width = config.heads * 2 * dice.between(1, 3);
  config.hidden = dice.between(0, 9);
  config.activation = dice.one_of({relu, gelu, gelu_tanh, silu});
  config.norm_epsilon = dice.one_of({1e-12, 1e-5, 0.1});
  return config;
}

template <typename Config>
Config with_random_blocks(Config config, Dice& dice) {
  using enum nn::Positions;
  if (dice.flip()) config = nn::modern(config);
  config = with_random_sizes(config, dice);
  if (dice.flip()) return config;  // one that has a stock layout
  config.norm = dice.one_of({nn::Norm::pre, nn::Norm::post});
  config.positions = dice.one_of({learned, sinusoidal, rotary, none});
  config.gated = dice.flip();
  if constexpr (requires { config.norm_kind; }) {
    config.norm_kind = dice.one_of({nn::NormKind::layer, nn::NormKind::unshifted, nn::NormKind::rms});
    config.bias = dice.flip();
    config.rotary_base = dice.one_of({10.0, 10000.0});
  }
  return config;
}

// The output shows what config.json kept, such as an activation, and the second folder shows the rest.
template <typename Model, typename... Inputs>
void check_survives_saving(const Model& model, Model (*load)(const std::filesystem::path&, DType),
                           const Inputs&... inputs) {
  const ScratchFolder first, second;
  model.set_training(false);
  nn::save_model(model, first.path());
  INFO(read_file(first / "config.json"));
  const Model loaded = load(first.path(), DType::f32);
  CHECK(distance(loaded(inputs...), model(inputs...)) == 0);
  nn::save_model(loaded, second.path());
  for (const char* file : {"config.json", "model.safetensors"})
    CHECK(read_file(first / file) == read_file(second / file));
}

}  // namespace

TEST_CASE("a model of any configuration gives the same bits once saved and loaded") {
  const nn::Tokens text = nn::tokens_of(arange(4));
  for (uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    nn::Gpt2Config gpt = with_random_blocks(nn::Gpt2Config(), dice);
    gpt.tied = dice.flip();
    gpt.scales_by_depth = dice.flip();
    check_survives_saving(nn::Gpt2(gpt, random_builder()), nn::load_gpt2, text.ids);

    nn::BertConfig bert = with_random_blocks(nn::BertConfig(), dice);
    check_survives_saving(nn::BertMaskedLm(bert, random_builder()), nn::load_bert_masked_lm, text);
    bert.labels = {"a" + dice.text(5), "b" + dice.text(5)};
    if (dice.flip()) {
      check_survives_saving(nn::BertClassifier(bert, random_builder()), nn::load_bert_classifier, text);
    } else {
      check_survives_saving(nn::BertTagger(bert, random_builder()), nn::load_bert_tagger, text);
    }

    nn::EncoderDecoderConfig both =
        dice.flip() ? with_random_blocks(nn::T5Config(), dice) : with_random_sizes(nn::as_bart({}), dice);
    both.decoder_layers = dice.between(0, 2);
    both.tied = dice.flip();
    check_survives_saving(nn::EncoderDecoder(both, random_builder()), nn::load_encoder_decoder, text, text);
  }
}

TEST_CASE("a BART whose norms have another epsilon than the published one is saved under heed's own type") {
  nn::EncoderDecoderConfig config = nn::as_bart({.vocabulary = 5, .layers = 1, .width = 4});
  config.norm_epsilon = 0.25;
  const ScratchFolder folder;
  nn::save_model(nn::EncoderDecoder(config), folder.path());
  CHECK(stored_model_type(folder) == "heed-bart");
  CHECK(nn::load_bart(folder.path()).config().norm_epsilon == 0.25);
}
