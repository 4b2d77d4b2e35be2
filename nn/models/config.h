// The one description of a model, whatever its family: what its config.json holds.
#pragma once

#include <heed/autograd/problem.h>
#include <heed/nn/block_config.h>
#include <heed/nn/head.h>
#include <heed/nn/positions.h>

namespace heed::nn {

struct Family;
extern const Family kGpt2, kLlama, kBert, kModernBert, kT5, kBart;
const Family& find_family(std::string_view model_type);  // such as "distilbert"

// A stack of layers, which have the options of BlockConfig, and what stands at its two ends.
struct Config : BlockConfig {
  explicit Config(const Family& of);  // a small model of that family, with its usual head

  const Family* family;
  HeadKind head = HeadKind::next_token;
  int64_t vocabulary = 0;
  int64_t context = 128;       // the most tokens that it sees at once. With relative positions, more will run too
  int64_t layers = 2;          // of an encoder-decoder, in each half
  int64_t decoder_layers = 0;  // unless this is given

  // How tokens come in.
  Positions positions = Positions::learned;
  int64_t first_position = 0;  // the row of the table of positions that a text starts at
  bool skips_padding = false;  // pad tokens are not counted, and all take the row before the first
  double rotary_base = kRotaryBase;
  RotaryScaling rotary_scaling;
  bool adds_distances = false;           // an encoder has relative positions beside `positions`, as MPNet does
  int64_t buckets = 32, farthest = 128;  // of relative positions
  int64_t segments = 0;                  // 2 tells an encoder which text of a pair a token is in
  bool scales_tokens = false;            // by sqrt(width)
  bool norms_embeddings = false;
  int32_t start_token = -1, end_token = -1, pad_token = -1;  // -1 if there is none
  bool learns_padding = false;                               // or else looking it up gives its row no gradient

  // In ModernBERT only every n-th layer sees the whole text. The others have this window and this base.
  int64_t global_every = 1, local_window = 0;
  double local_rotary_base = kRotaryBase;

  // How answers go out.
  bool tied = true;                           // the token table also gives the logits
  bool scales_output = false;                 // by 1 / sqrt(width), before those
  std::vector<float> logits_bias;             // one for each token, or none; it is not trained
  std::vector<std::string> labels;            // of a classifier or a tagger
  ProblemType problem = ProblemType::single;  // of a classifier. A regression has one label, which names its number
  bool classifies_by_mean = false;            // of an encoder's tokens, and not by [CLS]
  std::optional<double> head_dropout;         // where it is not as `dropout`
  std::optional<bool> reads_pairs;            // whether a classifier learned from two texts at a time, if that is known
  bool cuts_words = false;                    // a tagger's text is cut as data/words.h says,
  std::vector<std::string> inner_marks;       // and these marks stay within a word

  bool scales_by_depth = false;  // attention's scores in the n-th layer, by 1 / n
  double table_init_std = 0.02;
  bool zero_outputs = false;  // the projections that write to the residual stream start at 0

  BodyKind body() const;
  int64_t decoder_depth() const { return decoder_layers > 0 ? decoder_layers : layers; }
  // Whether positions come from a table, so that no text can be longer than the context.
  bool has_longest_text() const { return positions != Positions::none && positions != Positions::relative; }
  // The options of each of `count` layers. A family may give each its own.
  std::vector<BlockConfig> layer_configs(int64_t count, DType dtype = DType::f32) const;
  void check() const;  // that the sizes make a model
};

// The options that programs set most, for braces:  Gpt2({.vocabulary = 512, .layers = 2}).  To set any other, make a
// Config of it.
template <const Family& kFamily>
struct ConfigOf {
  static Config usual() { return Config(kFamily); }

  int64_t vocabulary = 0;
  int64_t context = usual().context, layers = usual().layers, heads = usual().heads, width = usual().width, hidden = 0;
  double dropout = usual().dropout;
  Norm norm = usual().norm;
  Positions positions = usual().positions;
  Activation activation = usual().activation;
  double norm_epsilon = usual().norm_epsilon;
  int32_t end_token = usual().end_token;
  std::vector<std::string> labels = {};

  operator Config() const {
    Config all = usual();
    all.vocabulary = vocabulary, all.context = context, all.layers = layers, all.heads = heads, all.width = width;
    all.hidden = hidden, all.dropout = dropout, all.norm = norm, all.positions = positions, all.activation = activation;
    all.norm_epsilon = norm_epsilon, all.end_token = end_token, all.labels = labels;
    return all;
  }
};
using Gpt2Config = ConfigOf<kGpt2>;
using BertConfig = ConfigOf<kBert>;
using T5Config = ConfigOf<kT5>;

// The same sizes, with the blocks that learn fastest today: pre-norm, SwiGLU, and sublayers that start by adding
// nothing. A decoder becomes a Llama and an encoder a ModernBERT. A T5 keeps its buckets.
Config modern(Config config);

}  // namespace heed::nn
