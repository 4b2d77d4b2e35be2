// Why divide by the square root of the head size?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

#include <algorithm>
#include <cmath>

namespace heed::explain::lessons {
namespace {

constexpr int64_t kScaleKeys = 16, kScaleLines = 16;

// Attention on random vectors: the mean of each query's largest weight, and the median gradient at a query's scores.
std::pair<double, double> random_attention(int64_t head_size, std::optional<double> scale, RandomKey key) {
  const Sequences lines = Sequences::uniform(kScaleLines, kScaleKeys);
  const Tensor q = variable(normal({lines.tokens(), head_size}, key / "q")), k = normal(q.shape(), key / "k");
  const Watch watch;
  nn::attention(q, k, k, lines, lines, {.scale = scale});
  const Tensor weights = watch.weights()[0];

  // A gradient of the same size arrives at the weights in every case, so any difference is the softmax's doing.
  BackwardSteps steps = backward_steps(weights, normal(weights.shape(), key / "gradient"));
  steps.next();
  std::vector<double> sizes = length_of(steps.current().inputs[0].gradient).to_vector<double>();
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return {mean(max(weights, -1)).item(), *middle};
}

}  // namespace

Result scale_lesson(uint64_t seed) {
  const Names rows{"scaled", "unscaled"}, sizes{"1", "4", "16", "64", "256", "1024"};
  const Corpus corpus(name_the_word_before);
  const Training training{.steps = 80, .rate = 2e-3, .batch = 16};
  Figure largest{"largest", Picture::lines, Unit::share, rows, sizes};
  Figure gradient{"gradient", Picture::lines, Unit::magnitude, rows, sizes};
  Figure loss = loss_figure({"scaled", "unscaled", "small"}, training);
  std::vector<Sample> mean_loss(loss.rows.size());
  for (const uint64_t run : seeds_from(seed)) {
    for (const size_t row : {0, 1, 2}) {
      const std::optional<double> scale = row == 0 ? std::nullopt : std::optional(1.0);
      for (size_t column = 0; row < rows.size() && column < sizes.size(); ++column) {
        const auto [weight, size] = random_attention(std::stoi(sizes[column]), scale, RandomKey(run));
        largest.add(row, column, weight);
        gradient.add(row, column, size);
      }
      Design design{.block = toy_block(1, 128)};
      design.block.query_init_std = design.block.init_std;  // entries of size 1, as in the random vectors
      if (row == 2) design.block.query_init_std /= std::sqrt(design.block.width);
      design.block.score_scale = scale;
      const std::vector<double> losses = train(make_stack(corpus, design, run), corpus, training, run);
      add_losses(loss, row, losses);
      mean_loss[row].push_back(average(losses));
    }
  }
  return {{largest, gradient, loss},
          {claim_greater("sharp", Unit::share, largest.cells[1].back(), largest.cells[0].back(), 0.05),
           claim_greater("starved", Unit::magnitude, gradient.cells[0].back(), gradient.cells[1].back(), 0.01),
           claim_greater_in_pairs("slower", Unit::plain, mean_loss[1], mean_loss[0], 0.05),
           aside(claim_greater_in_pairs("small", Unit::plain, mean_loss[1], mean_loss[2], 0.05))}};
}

}  // namespace heed::explain::lessons
