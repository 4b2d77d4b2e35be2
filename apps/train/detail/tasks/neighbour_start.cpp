// The first few channels of a position's vector are clock hands, (cos wp, sin wp), that turn at different speeds w. A
// head's key copies them, and its query turns them on by d places. Their dot product, the sum of cos w(p + d - q), is
// then largest for the token at q = p + d.
#include <heed/apps/train/detail/tasks/neighbour_start.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>

#include <cmath>

namespace heed::train::detail {
namespace {

constexpr int64_t kHands = 8;
constexpr double kUsualStd = 0.02;  // of BERT's first weights
constexpr double kHandLength = 0.05;
constexpr double kSharpness = 1;  // what each hand adds to a score, where it matches

double speed_of(int64_t hand) { return 2 * std::pow(0.55, hand); }

class StartingMatrix {
 public:
  StartingMatrix(std::string name, const Shape& shape, uint64_t seed)
      : name_(std::move(name)),
        shape_(shape),
        values_((normal(shape, RandomKey(seed) / name_) * kUsualStd).to_vector<double>()) {}

  double& at(int64_t row, int64_t column) { return values_[row * shape_[1] + column]; }
  NamedTensor done() const { return {name_, cast(tensor(values_, shape_), DType::f32)}; }

 private:
  std::string name_;
  Shape shape_;
  std::vector<double> values_;
};

}  // namespace

NamedTensors neighbour_start(const nn::BertConfig& config, nn::ModelKind kind, uint64_t seed) {
  const int64_t width = config.width, head_size = width / config.heads;
  const int64_t hands = std::min({kHands, head_size / 2, width / 4});
  if (config.positions != nn::Positions::learned || hands < 2) return {};

  StartingMatrix positions("bert.positions.weight", {config.context, width}, seed);
  for (int64_t place = 0; place < config.context; ++place) {
    for (int64_t channel = 0; channel < width; ++channel) {
      const double angle = speed_of(channel / 2) * place;
      positions.at(place, channel) =
          channel >= 2 * hands ? 0 : kHandLength * (channel % 2 == 0 ? std::cos(angle) : std::sin(angle));
    }
  }
  NamedTensors weights{positions.done(), {"bert.segments.weight", zeros({config.segments, width})}};

  if (const double g = 0.7; g > 0) {
    const auto add = [&](const std::string& name, int64_t rows, int64_t columns) {
      weights.push_back({name + ".weight", normal({rows, columns}, RandomKey(seed) / name) * (g / std::sqrt(columns))});
    };
    for (int64_t layer = 0; layer < config.layers; ++layer) {
      const std::string at = fmt::format("bert.layers.{}.", layer);
      add(at + "attention.value", width, width);
      add(at + "attention.output", width, width);
      add(at + "feed_forward.up", 4 * width, width);
      add(at + "feed_forward.down", width, 4 * width);
    }
    add("pooler", width, width);
    add("predictions.transform", width, width);
  }

  // The embeddings' norm rescales the hands, and attention divides its scores by the root of the head's size.
  const double squared_length = kHandLength * kHandLength;
  const double normed = squared_length / (kUsualStd * kUsualStd + squared_length * hands / width);
  const double gain = std::sqrt(kSharpness * std::sqrt(head_size) / normed);
  // [CLS] must read the whole text in a classifier's last layer. After the first layer, half the heads start free.
  const int64_t layers = config.layers - (kind == nn::ModelKind::bert_classifier ? 1 : 0);
  for (int64_t layer = 0; layer < layers; ++layer) {
    StartingMatrix query(fmt::format("bert.layers.{}.attention.query.weight", layer), {width, width}, seed);
    StartingMatrix key(fmt::format("bert.layers.{}.attention.key.weight", layer), {width, width}, seed);
    for (int64_t head = 0; head < std::min<int64_t>(4, layer == 0 ? config.heads : config.heads / 2); ++head) {
      const int64_t distance = (head / 2 + 1) * (head % 2 == 0 ? -1 : 1);  // -1, 1, -2, 2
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
  return weights;
}

}  // namespace heed::train::detail
