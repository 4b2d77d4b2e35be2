#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kPublishedStd = 0.02;  // of BERT's first weights

class StartingMatrix {
 public:
  StartingMatrix(const std::string& layer, const Shape& shape, double std, uint64_t seed)
      : name_(layer + ".weight"),
        shape_(shape),
        values_((normal(shape, RandomKey(seed) / name_) * std).to_vector<float>()) {}

  float& at(int64_t row, int64_t column) { return values_[row * shape_[1] + column]; }
  NamedTensor done() const { return {name_, tensor(values_, shape_)}; }

 private:
  std::string name_;
  Shape shape_;
  std::vector<float> values_;
};

// 0.02 suits a width of 768. In a narrow model, each layer would pass on next to nothing of its input.
// A modern model's outputs stay at zero, but for a classifier's: its [CLS] starts by reading the mean of the text.
void scale_layers_to_width(const nn::Config& config, bool classifies, uint64_t seed, NamedTensors& weights) {
  constexpr double kGain = 0.5;
  const auto add = [&](const std::string& layer, int64_t outputs, int64_t inputs) {
    weights.push_back(StartingMatrix(layer, {outputs, inputs}, kGain / std::sqrt(inputs), seed).done());
  };
  const int64_t width = config.width, hidden = config.hidden_width();
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const std::string at = fmt::format("bert.layers.{}.", layer);
    add(at + "attention.value", width, width);
    add(at + "feed_forward.up", hidden, width);
    if (config.gated) add(at + "feed_forward.gate", hidden, width);
    if (config.zero_outputs && !classifies) {
      add(at + "attention.query", width, width);
      add(at + "attention.key", width, width);
      continue;
    }
    add(at + "attention.output", width, width);
    add(at + "feed_forward.down", width, hidden);
  }
  add("pooler", width, width);
  add("predictions.transform", width, width);
}

// The first few channels of a position's vector are clock hands, (cos wp, sin wp), that turn at different speeds w. A
// head's key copies them, and its query turns them on by d positions. Their dot product, the sum of cos w(p + d - q),
// is then largest for the token at q = p + d.
void look_at_neighbours(const nn::Config& config, int64_t layers, double hand_length, uint64_t seed,
                        NamedTensors& weights) {
  const int64_t width = config.width, head_size = width / config.heads;
  const int64_t hands = std::min({int64_t{8}, head_size / 2, width / 4});
  if (config.positions != nn::Positions::learned || hands < 2) return;
  const bool is_causal = config.body() == nn::BodyKind::decoder;
  const std::string body = is_causal ? "" : "bert.";
  const auto speed_of = [](int64_t hand) { return 2 * std::pow(0.55, hand); };

  StartingMatrix positions(body + "positions", {config.context, width}, 0, seed);
  for (int64_t position = 0; position < config.context; ++position) {
    for (int64_t hand = 0; hand < hands; ++hand) {
      positions.at(position, 2 * hand) = hand_length * std::cos(speed_of(hand) * position);
      positions.at(position, 2 * hand + 1) = hand_length * std::sin(speed_of(hand) * position);
    }
  }
  weights.push_back(positions.done());

  // Each hand that matches adds 1 to a score, after the embeddings' norm and attention's division by sqrt(head size).
  const double variance = config.table_init_std * config.table_init_std + hand_length * hand_length * hands / width;
  const double gain = std::sqrt(std::sqrt(head_size) * variance) / hand_length;
  for (int64_t layer = 0; layer < layers; ++layer) {
    const std::string at = fmt::format("{}layers.{}.attention.", body, layer);
    StartingMatrix query(at + "query", {width, width}, kPublishedStd, seed);
    StartingMatrix key(at + "key", {width, width}, kPublishedStd, seed);
    // After the first layer, half the heads start free.
    for (int64_t head = 0; head < std::min<int64_t>(4, layer == 0 ? config.heads : config.heads / 2); ++head) {
      const int64_t distance = is_causal ? -head - 1 : (head / 2 + 1) * (head % 2 == 0 ? -1 : 1);  // or -1, 1, -2, 2
      for (int64_t hand = 0; hand < hands; ++hand) {
        const int64_t channel = 2 * hand, row = head * head_size + channel;
        const double turn = speed_of(hand) * distance;
        key.at(row, channel) = key.at(row + 1, channel + 1) = gain;
        query.at(row, channel) = query.at(row + 1, channel + 1) = gain * std::cos(turn);
        query.at(row + 1, channel) = gain * std::sin(turn);
        query.at(row, channel + 1) = -gain * std::sin(turn);
      }
    }
    weights.insert(weights.end(), {query.done(), key.done()});
  }
}

}  // namespace

NamedTensors initial_weights(const nn::Config& config, uint64_t seed) {
  const bool classifies = config.head == nn::HeadKind::classifier;
  NamedTensors weights{
      StartingMatrix("bert.segments", {config.segments, config.width}, classifies ? kPublishedStd : 0, seed).done()};
  scale_layers_to_width(config, classifies, seed, weights);
  // [CLS] must read the whole text in a classifier's last layer.
  look_at_neighbours(config, config.layers - (classifies ? 1 : 0), classifies ? 0.03 : 0.05, seed, weights);
  return weights;
}

// Votes are short beside the rest of a vector, so that the norms scale them all alike.
Tensor votes_as_vectors(const Tensor& votes, int64_t width) {
  constexpr double kShareOfLength = 0.25;
  const double length = kShareOfLength * kPublishedStd * std::sqrt(width - votes.shape(1));
  return concat({zeros({votes.shape(0), width - votes.shape(1)}), votes * length}, 1);
}

void start_from_votes(const nn::Config& config, const TokenVotes& votes, uint64_t seed, NamedTensors& weights) {
  constexpr double kGatheringGain = 2, kPoolerGain = 0.5;  // within which the pooler's tanh is nearly linear
  const int64_t width = config.width, others = width - votes.table().shape(1);
  const Tensor is_vote = cast(arange(width) >= others, DType::f32), is_other = 1 - is_vote;
  const auto weight_of = [&](const std::string& layer, const Shape& shape) -> Tensor& {
    if (!find_tensor(weights, layer + ".weight"))
      weights.push_back(StartingMatrix(layer, shape, kPublishedStd, seed).done());
    return std::ranges::find(weights, layer + ".weight", &NamedTensor::name)->tensor;
  };
  // The layer's outputs in the votes' channels become its inputs there, times `gain`.
  const auto pass_votes = [&](const std::string& layer, double gain) {
    Tensor& weight = weight_of(layer, {width, width});
    weight = weight * unsqueeze(is_other, 1);
    for (int64_t channel = others; gain != 0 && channel < width; ++channel) weight.set({channel, channel}, gain);
  };

  // A norm would make weak votes as loud as strong ones, but for a part that all tokens share. Where there are
  // segments, they are that part.
  const Tensor shared = normal({width}, RandomKey(seed) / "shared") * (config.segments == 0 ? kPublishedStd : 0);
  Tensor& tokens = weight_of("bert.tokens", {config.vocabulary, width});
  tokens = (tokens / 4 + shared) * is_other + votes_as_vectors(votes.table(), width);
  for (const auto& [table, rows] : {std::pair("bert.segments", config.segments), {"bert.positions", config.context}}) {
    Tensor& weight = weight_of(table, {rows, width});
    weight = weight * is_other;
  }
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const std::string at = fmt::format("bert.layers.{}.", layer);
    const bool is_last = layer + 1 == config.layers;
    pass_votes(at + "feed_forward.down", 0);
    pass_votes(at + "attention.output", is_last ? kGatheringGain : 0);
    if (!is_last) continue;
    pass_votes(at + "attention.value", kGatheringGain);
    weights.push_back({at + "attention.query.weight", zeros({width, width})});  // all tokens are attended to alike
  }
  pass_votes("pooler", kPoolerGain);
  weights.push_back({"classifier.weight", concat({zeros({votes.codes().shape(0), others}), votes.codes()}, 1)});
}

// The biases of a query and a key are the same for every token, so only their positions turn them, each pair of numbers
// at its speed w. If the query's starts turned back by d positions, their dot product is the sum of cos w(p - d - q),
// which is largest for the token at q = p - d.
NamedTensors looking_back(const nn::Config& config, uint64_t seed) {
  NamedTensors weights;
  look_at_neighbours(config, std::max<int64_t>(1, config.layers - 1), 2 * config.table_init_std, seed, weights);
  constexpr double kScoreOfPair = 3, kSlowest = 0.1;  // slower pairs cannot tell neighbours apart
  constexpr int64_t kFarthest = 8;
  if (!config.bias || config.positions != nn::Positions::rotary) return weights;
  const int64_t size = config.head_width(), half = size / 2;
  const double length = std::sqrt(kScoreOfPair * std::sqrt(size));
  std::vector<float> query(config.heads * size), key(query.size());
  const std::vector<double> speeds = nn::rotary_speeds(size, config.rotary_base).to_vector<double>();
  for (int64_t head = 0; head < config.heads; ++head) {
    for (int64_t pair = 0; pair < half && speeds[pair] >= kSlowest; ++pair) {
      const double turn = speeds[pair] * (head % kFarthest + 1);
      key[head * size + pair] = length;
      query[head * size + pair] = length * std::cos(turn);
      query[head * size + half + pair] = -length * std::sin(turn);
    }
  }
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    weights.push_back({fmt::format("layers.{}.attention.query.bias", layer), tensor(query)});
    weights.push_back({fmt::format("layers.{}.attention.key.bias", layer), tensor(key)});
  }
  return weights;
}

void start_by_copying(nn::Config& config, NamedTensors& weights) {
  config.table_init_std = 0.1;
  for (const char* matrix : {"value", "output"})
    weights.push_back(
        {fmt::format("layers.{}.attention.{}.weight", config.layers - 1, matrix), identity(config.width)});
}

Tensor identity(int64_t size) { return cast(equal(unsqueeze(arange(size), 1), arange(size)), DType::f32); }

}  // namespace heed::train
