#pragma once

#include <heed/nn/models/body.h>

namespace heed::nn {

// How the vectors of a text's tokens become one: their mean, that of [CLS], or the largest number of each channel.
enum class Pooling { mean, first, max };

// A body and a head, of any family. Like a tensor it is a handle: a copy shares the parameters.
class Model : public Module<Model> {
 public:
  explicit Model(const Config& config, const Builder& at = Builder());

  // The logits for ids [batch, time]: [batch, time, vocabulary or labels], or from a classifier [batch, labels].
  Tensor forward(const Tensor& ids) const;
  // The same for packed texts: a row for each token, or from a classifier for each text. With no head, the body's
  // vectors. `written` is an encoder-decoder's target, shifted right behind the start token.
  Tensor forward(const Tokens& text, const Tokens& written = {}) const;
  Tensor logits_at(const Tokens& text, const Tensor& rows) const;  // only these rows of that

  // The mean cross-entropy. Each row of the logits has a target, or kNoTarget. A classifier of another ProblemType has
  // its own loss, and a target for each logit.
  Tensor loss(const Tensor& ids, const Tensor& targets) const;  // both [batch, time], or [time]
  Tensor loss(const Tokens& text, const Tensor& targets) const { return loss(text, {}, targets); }
  Tensor loss(const Tokens& text, const Tokens& written, const Tensor& targets) const;

  // forward() in its two parts.
  Tensor read(const Tokens& text, const Tokens& written = {}) const;
  Tensor answer(const Tensor& vectors, const Sequences& sequences) const;

  Tensor embed(const Tokens& text, Pooling pooling = Pooling::mean) const;  // an encoder's: [texts, width]

  // Reads tokens that follow those in the cache. Gives the next token's logits for each text that has any.
  Tensor next_logits(const Tokens& more, Cache& cache) const;

  const Config& config() const { return body_->config(); }
  const Body& body() const { return *body_; }
  const Head& head() const { return head_; }

 private:
  std::shared_ptr<const Body> body_;
  Head head_;
};

// A model that is known to have this head, and whose options in braces are those of this family.
template <const Family& kFamily, HeadKind kHead>
class ModelOf : public Model {
 public:
  explicit ModelOf(const ConfigOf<kFamily>& config, const Builder& at = Builder()) : ModelOf(Config(config), at) {}
  explicit ModelOf(Config config, const Builder& at = Builder()) : Model((config.head = kHead, config), at) {}
};

using Gpt2 = ModelOf<kGpt2, HeadKind::next_token>;
using T5 = ModelOf<kT5, HeadKind::next_token>;
using Bert = ModelOf<kBert, HeadKind::none>;
using BertMaskedLm = ModelOf<kBert, HeadKind::masked_token>;
using BertClassifier = ModelOf<kBert, HeadKind::classifier>;
using BertTagger = ModelOf<kBert, HeadKind::tagger>;

}  // namespace heed::nn
