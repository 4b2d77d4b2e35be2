#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/data/tokenizers/normalizers.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::train {
namespace {

Guesses best_guesses(const std::vector<double>& probabilities, const data::Tokenizer& tokenizer, int64_t count) {
  std::vector<int32_t> ids(std::min(std::ssize(probabilities), tokenizer.size()));
  std::iota(ids.begin(), ids.end(), 0);
  const auto last = ids.begin() + std::clamp<int64_t>(count, 0, std::ssize(ids));
  std::partial_sort(ids.begin(), last, ids.end(), [&](int32_t a, int32_t b) {
    return probabilities[a] != probabilities[b] ? probabilities[a] > probabilities[b] : a < b;
  });
  Guesses guesses;
  for (auto id = ids.begin(); id != last; ++id)
    guesses.push_back({tokenizer.readable_token(*id), *id, probabilities[*id]});
  return guesses;
}

}  // namespace

std::vector<Classified> classify(const nn::Model& model, const data::Tokenizer& tokenizer,
                                 const std::vector<TextOrPair>& inputs, const data::EncodeOptions& options) {
  std::vector<Classified> results;
  const auto keep = [&](const Tensor& logits) {
    std::ranges::move(read_logits(model.config(), logits), std::back_inserter(results));
  };
  const std::vector<bool> truncated = for_each_logits(model, tokenizer, inputs, keep, options);
  for (size_t i = 0; i < results.size(); ++i) results[i].truncated = truncated[i];
  return results;
}

std::vector<bool> for_each_logits(const nn::Model& model, const data::Tokenizer& tokenizer,
                                  const std::vector<TextOrPair>& inputs, const UseLogits& use,
                                  const data::EncodeOptions& options) {
  require_head(model, nn::HeadKind::classifier);
  std::vector<bool> truncated;
  std::vector<data::Example> examples;
  for (const auto& [text, second] : inputs) {
    data::Encoding input = encode_row(tokenizer, text, second, {model.config().context, options.parse_special_tokens});
    truncated.push_back(input.truncated);
    examples.push_back({std::move(input.ids), {}, std::move(input.segments)});
  }
  for_each_batch(model, examples, [&](const data::Batch& batch, const data::Group&) { use(model(tokens_of(batch))); });
  return truncated;
}

std::vector<Classified> read_logits(const nn::Config& classifier, const Tensor& logits) {
  if (classifier.problem == ProblemType::regression)
    return transformed(logits.to_vector<double>(),
                       [](double score) { return Classified{"", NAN, {}, false, {}, score}; });
  const std::vector<std::string>& labels = classifier.labels;
  std::vector<Classified> results;
  const auto add = [&](int64_t /*row*/, std::vector<double> shares) {
    const int64_t best = likeliest(shares);
    std::vector<size_t> chosen;
    for (size_t label = 0; classifier.problem == ProblemType::multi && label < shares.size(); ++label)
      if (shares[label] > 0.5) chosen.push_back(label);
    std::ranges::sort(chosen, {}, [&](size_t label) { return std::pair(-shares[label], label); });
    const double probability = shares[best];
    results.push_back({labels[best], probability, std::move(shares), false,
                       transformed(chosen, [&](size_t label) { return labels[label]; })});
  };
  if (classifier.problem == ProblemType::single) for_each_softmax(logits, add);
  for (int64_t row = 0; classifier.problem == ProblemType::multi && row < logits.shape(0); ++row)
    add(row, sigmoid(cast(select(logits, 0, row), DType::f64)).to_vector<double>());
  return results;
}

std::vector<Embedded> embed(const nn::Model& model, const data::Tokenizer& tokenizer,
                            const std::vector<std::string>& texts, const data::EncodeOptions& options,
                            const nn::SentenceRecipe& recipe) {
  const data::InputOptions reading{std::min(model.config().context, recipe.max_tokens), options.parse_special_tokens};
  std::vector<Embedded> results;
  std::vector<data::Example> examples;
  for (const std::string& text : texts) {
    data::Encoding input = tokenizer.encode_input(recipe.lowercase ? data::lower_case(text, nullptr) : text, reading);
    results.push_back({{}, input.truncated});
    examples.push_back({std::move(input.ids)});
  }
  const int64_t width = model.config().width;
  for_each_batch(model, examples, [&](const data::Batch& batch, const data::Group& group) {
    Tensor vectors = model.embed(tokens_of(batch), recipe.pooling);
    if (recipe.unit_length) vectors = to_unit_length(vectors);
    const std::vector<float> values = vectors.to_vector<float>();
    for (int64_t i = 0; i < group.count; ++i) {
      results[group.first + i].vector.assign(values.begin() + i * width, values.begin() + (i + 1) * width);
    }
  });
  return results;
}

double cosine(const Embedded& first, const Embedded& second) {
  const std::vector<float>&a = first.vector, &b = second.vector;
  if (a.size() != b.size())
    fail("cosine: the vectors have {} and {} numbers; embed both with one model", a.size(), b.size());
  const auto dot = [](const auto& x, const auto& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); };
  const double lengths = std::sqrt(dot(a, a) * dot(b, b));
  return lengths == 0 ? 0 : std::clamp(dot(a, b) / lengths, -1.0, 1.0);
}

std::vector<std::vector<Guesses>> fill_masks(const nn::Model& model, const data::Tokenizer& tokenizer,
                                             const std::vector<std::string>& texts, int64_t count) {
  require_head(model, nn::HeadKind::masked_token);
  std::vector<Question> questions;
  for (const std::string& text : texts) {
    auto& [input, positions] = questions.emplace_back();
    input = tokenizer.encode_input(with_own_masks(text, tokenizer), {.parse_special_tokens = true});
    for (int64_t position = 0; position < std::ssize(input.ids); ++position) {
      if (input.ids[position] == tokenizer.mask_id()) positions.push_back(position);
    }
  }
  std::vector<std::vector<Guesses>> results(texts.size());
  answer(model, questions, [&](int64_t text, const std::vector<double>& probabilities) {
    results[text].push_back(best_guesses(probabilities, tokenizer, count));
  });
  return results;
}

}  // namespace heed::train
