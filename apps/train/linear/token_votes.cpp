#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/linear/folds.h>
#include <heed/apps/train/linear/sparse_matrix.h>
#include <heed/apps/train/linear/svm.h>
#include <heed/apps/train/linear/token_votes.h>
#include <heed/apps/train/metrics/calibration.h>
#include <heed/autograd/ops.h>
#include <heed/data/text/unicode.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace heed::train {
namespace {

// The runs of 2 to 5 characters in a token, with a space for each end of a word. Returns the number of different ones.
int64_t find_runs(const data::Tokenizer& tokenizer, int64_t vocabulary, SparseMatrix& runs) {
  constexpr size_t kShortest = 2, kLongest = 5;
  std::unordered_map<std::string, int32_t> numbers;
  for (int32_t id = 0; id < vocabulary; ++id) {
    const std::string token = id < tokenizer.size() && !tokenizer.is_special(id) ? tokenizer.token(id) : "";
    const std::string spelling = token.empty() ? "" : (token.starts_with("##") ? token.substr(2) : ' ' + token) + ' ';
    std::vector<size_t> borders;
    for (size_t at = 0; at <= spelling.size(); ++at)
      if (data::starts_character(spelling[at])) borders.push_back(at);
    std::vector<int32_t> found;
    for (size_t first = 0; first < borders.size(); ++first) {
      for (size_t end = first + kShortest; end <= first + kLongest && end < borders.size(); ++end) {
        const std::string run = spelling.substr(borders[first], borders[end] - borders[first]);
        found.push_back(numbers.emplace(run, numbers.size()).first->second);
      }
    }
    runs.add_row(std::move(found), 1);
  }
  return std::ssize(numbers);
}

// What two tokens have in common: the dot product of their TF-IDF features, which are the token itself, its runs of
// characters, and a constant. In the mean text the first two have a squared length of about a half each.
class TokenKernel {
 public:
  // `bags` is [texts, vocabulary].
  TokenKernel(const data::Tokenizer& tokenizer, int64_t vocabulary, SparseMatrix& bags, bool cls_votes) {
    const auto texts = static_cast<double>(bags.rows());
    const auto idf = [&](double having) { return std::log((1 + texts) / (1 + std::min(having, texts))) + 1; };
    std::vector<double> having(vocabulary), squares(vocabulary);
    for (const auto [id, share] : bags.entries()) ++having[id], squares[id] += share * share / texts;

    const int64_t count = find_runs(tokenizer, vocabulary, runs_);
    std::vector<double> having_run(count);
    for (int64_t id = 0; id < vocabulary; ++id)
      for (const auto [run, times] : runs_.row(id)) having_run[run] += having[id];
    std::vector<float> own(vocabulary), present(vocabulary, 1);
    double of_tokens = kLeast, of_runs = kLeast;
    for (int64_t id = 0; id < vocabulary; ++id) {
      own[id] = static_cast<float>(std::pow(idf(having[id]), 2));
      of_tokens += 2 * squares[id] * own[id];
      for (auto& [run, value] : runs_.row(id)) {
        value *= static_cast<float>(idf(having_run[run]));
        of_runs += 2 * squares[id] * value * value;
      }
    }
    // [CLS] gathers the votes. Its own would count more than the others, which only a head's bias can make up for.
    if (const auto first = tokenizer.cls_id()) own[*first] = 0, present[*first] = cls_votes ? 1 : 0;
    for (auto& [run, value] : runs_.entries()) value /= static_cast<float>(std::sqrt(of_runs));
    tokens_of_runs_ = runs_.transposed(count);
    own_ = tensor(own, {-1, 1}) / of_tokens, present_ = tensor(present, {-1, 1});
  }

  Tensor times(const Tensor& x) const {  // [vocabulary, n]
    return own_ * x + runs_.times(tokens_of_runs_.times(x)) + present_ * sum(present_ * x, 0);
  }

 private:
  static constexpr double kLeast = 1e-9;

  SparseMatrix runs_, tokens_of_runs_;
  Tensor own_, present_;
};

// 1 in a class's own channel and -1 in the others. With fewer channels than classes, 1 in a random half of them.
Tensor class_codes(const VoteOptions& options) {
  const int64_t channels = options.channels;
  std::vector<float> codes(options.classes * channels, -1);
  for (int64_t label = 0; label < options.classes; ++label) {
    float* code = &codes[label * channels];
    if (channels == options.classes) {
      code[label] = 1;
      continue;
    }
    const data::ExampleOrder order(channels, channels, (RandomKey(options.seed) / "codes" / label).bits());
    for (int64_t i = 0; i < channels / 2; ++i) code[order.at(0, i).index] = 1;
  }
  return tensor(codes, {options.classes, channels});
}

// What each channel is to tell, and how the head reads the channels.
struct Channels {
  Tensor targets, codes;
};

// A channel for each label that there is room for, the commonest first, and a last one that the head ignores.
Channels own_channels(const VoteOptions& options, const std::vector<int64_t>& sample) {
  const Tensor wanted = options.targets(sample), means = mean(wanted, 0);
  const std::vector<float> shares = means.to_vector();
  std::vector<int32_t> order(options.classes);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t label) { return std::pair(-shares[label], label); });
  order.resize(std::max<int64_t>(1, options.channels - 1));
  const Tensor chosen = cast(equal(unsqueeze(arange(options.classes), 1), tensor(order)), DType::f32);
  const Tensor targets = options.problem == ProblemType::multi
                             ? 2 * transpose(lookup(transpose(wanted), tensor(order))) - 1
                             : (wanted - means) / sqrt(variance(wanted, 0) + 1e-30);
  return {targets, slice(concat({chosen, zeros({options.classes, 1})}, 1), 1, 0, options.channels)};
}

}  // namespace

int64_t vote_channels(const nn::Config& classifier, int64_t width) {
  constexpr int64_t kMost = 192, kLeftToLearn = 32;
  const int64_t wanted = std::ssize(classifier.labels) + (classifier.problem == ProblemType::single ? 0 : 1);
  return std::min({wanted, kMost, std::max(width / 2, width - kLeftToLearn)});
}

TokenVotes::TokenVotes(const data::Tokenizer& tokenizer, const LabelledExamples& examples, const VoteOptions& options) {
  constexpr double kMostTokens = 4e6, kMostScores = 4e6;  // they bound memory and time
  constexpr double kCost = 0.5;
  const int64_t all = examples.count(), first_held_out = all - options.held_out;
  const bool is_single = options.problem == ProblemType::single;
  const int64_t columns = is_single ? options.channels : std::max(options.channels, options.classes / 10);
  const double tokens = std::accumulate(examples.token_counts().begin(), examples.token_counts().end(), 0.0);
  const double share = std::min({1.0, kMostTokens / tokens, kMostScores / static_cast<double>(all * columns)});
  const int64_t count = std::max<int64_t>(1, std::llround(share * static_cast<double>(all)));

  SparseMatrix bags;
  std::vector<std::pair<int32_t, uint64_t>> dealt;
  std::vector<float> class_sizes(options.classes);
  for (int64_t i = 0; i < count; ++i) {
    const data::Example example = examples.at(sample_.emplace_back(evenly_spread(i, count, all)));
    bags.add_row(example.ids, 1 / static_cast<double>(example.ids.size()));
    ++class_sizes[classes_.emplace_back(example.targets[0])];
    RandomKey text(options.seed);
    for (const int32_t id : example.ids) text = text / id;
    if (sample_.back() < first_held_out) dealt.emplace_back(classes_.back(), text.bits());
  }
  folds_ = deal_folds(dealt, options.held_out > 0 ? 1 : 0, kFolds);
  folds_.resize(count);

  const TokenKernel kernel(tokenizer, options.vocabulary, bags, !is_single);
  const SparseMatrix texts_of_tokens = bags.transposed(options.vocabulary);
  const auto votes_of = [&](const Tensor& row_weights) { return kernel.times(texts_of_tokens.times(row_weights)); };
  const auto centred = [](const Tensor& x) { return x - mean(x, 1, Axis::keep); };  // which changes no softmax
  Channels channels;
  if (is_single) {
    const Tensor codes = class_codes(options);
    channels = {lookup(codes, tensor(classes_)),
                centred(codes) / sqrt(sum(square(centred(codes)), 1, Axis::keep) + 1e-9)};
  } else {
    channels = own_channels(options, sample_);
  }
  const Tensor& targets = channels.targets;
  // A token's votes add up to 0, or the norms would take their mean out of every channel.
  const auto table_of = [&](const SvmFit& fit) {
    if (is_single) return centred(votes_of(fit.row_weights));
    const Tensor votes = votes_of(fit.row_weights) - mean(fit.scores, 0);
    return slice(concat({votes, -sum(votes, 1, Axis::keep)}, 1), 1, 0, options.channels);
  };
  const Tensor balanced = static_cast<double>(count) / options.classes / lookup(tensor(class_sizes), tensor(classes_));
  const Tensor costs = unsqueeze(options.balances_classes ? balanced : ones({count}), 1) * kCost;

  const auto fit_without = [&](const Tensor& left_out) {
    return fit_svms([&](const Tensor& x) { return bags.times(votes_of(x)); }, targets, where(left_out, 0, costs),
                    options.problem == ProblemType::regression ? Margin::none : Margin::one);
  };
  const data::LongJob job("Fitting a linear model", options.only_doubts ? kFolds : kFolds + 1);
  const Tensor folds = tensor(folds_, {-1, 1}), is_held_out = equal(folds, options.held_out > 0 ? 0 : -1);
  std::vector<Tensor> tables;
  unseen_scores_ = zeros(targets.shape());
  for (int64_t fold = 0; fold < kFolds; job.reach(++fold)) {
    // No fold's model sees the held-out rows, or layers trained on its votes would learn those rows' labels.
    const SvmFit fit = fit_without(logical_or(equal(folds, fold), is_held_out));
    if (!options.only_doubts) tables.push_back(table_of(fit));
    unseen_scores_ = where(equal(folds, fold), fit.scores, unseen_scores_);
  }
  codes_ = channels.codes;
  if (options.only_doubts) return;
  const Tensor by_fold = stack(std::exchange(tables, {}));
  const Tensor votes = table_of(fit_without(zeros({count, 1}, DType::i32)));
  const Tensor squares = sum(mean(square(by_fold), 0), 1, Axis::keep);
  const double length = std::sqrt(mean(bags.times(squares)).item()) + 1e-9;
  table_ = votes / length;
  own_parts_ = concat({reshape((votes - by_fold) / length, {-1, options.channels}), zeros({1, options.channels})});
}

Tensor TokenVotes::own_part(const std::vector<int64_t>& examples, const data::Batch& batch) const {
  const int64_t vocabulary = table_.shape(0);
  std::vector<int32_t> rows;
  for (int64_t text = 0; text < batch.sequences.count(); ++text) {
    const auto found = std::ranges::lower_bound(sample_, examples[text]);
    const bool was_read = found != sample_.end() && *found == examples[text];
    for (int64_t at = batch.sequences.start(text); at < batch.sequences.start(text + 1); ++at) {
      const int64_t row = was_read ? folds_[found - sample_.begin()] * vocabulary + batch.ids[at] : kFolds * vocabulary;
      rows.push_back(static_cast<int32_t>(row));
    }
  }
  return lookup(own_parts_, tensor(rows));
}

std::vector<TokenVotes::Doubt> TokenVotes::doubts(size_t most) const {
  constexpr int64_t kRowsAtOnce = 64;
  const auto logits_of = [&](const std::vector<int32_t>& rows) {
    return matmul(lookup(unseen_scores_, tensor(rows)), transpose(codes_));
  };
  std::vector<std::pair<float, int32_t>> leads;  // of the best class over the given one, and the row
  metrics::Calibrator calibrator;
  for (int32_t first = 0; first < std::ssize(sample_); first += kRowsAtOnce) {
    std::vector<int32_t> rows(std::min<int64_t>(kRowsAtOnce, std::ssize(sample_) - first));
    std::iota(rows.begin(), rows.end(), first);
    const Tensor logits = logits_of(rows), given = lookup(tensor(classes_), tensor(rows));
    const std::vector<float> lead = (max(logits, 1) - pick(logits, given)).to_vector();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (lead[i] > 0) leads.emplace_back(lead[i], rows[i]);
      if (calibrator.has_room()) calibrator.add(select(logits, 0, i).to_vector<double>(), classes_[rows[i]]);
    }
  }
  std::ranges::sort(leads, std::greater());
  leads.resize(std::min(most, leads.size()));
  const double scale = calibrator.fit(metrics::kUnknownScale).scale;
  return transformed(leads, [&](const auto& lead) {
    const Tensor probabilities = softmax(logits_of({lead.second}) * scale);
    return Doubt{sample_[lead.second], static_cast<int32_t>(argmax(probabilities).item()), max(probabilities).item()};
  });
}

}  // namespace heed::train
