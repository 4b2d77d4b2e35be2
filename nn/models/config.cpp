#include <heed/autograd/error.h>
#include <heed/nn/families/family.h>

namespace heed::nn {

Config::Config(const Family& of) : family(&of) {
  if (of.body == BodyKind::encoder) head = HeadKind::masked_token;
  of.options(*this);
}

BodyKind Config::body() const { return family->body; }

std::vector<BlockConfig> Config::layer_configs(int64_t count, DType dtype) const {
  BlockConfig shared = static_cast<const BlockConfig&>(*this);
  if (positions == Positions::rotary) shared.angles = Angles(context, head_width(), rotary_base, dtype, rotary_scaling);
  BlockConfig local = shared;
  local.window = local_window;
  if (global_every > 1 && positions == Positions::rotary)
    local.angles = Angles(context, head_width(), local_rotary_base, dtype);
  std::vector<BlockConfig> blocks(count, shared);
  for (int64_t i = 0; i < count; ++i) {
    if (i % global_every != 0) blocks[i] = local;
    // As many of the last layers keep their activations as there is room for.
    if (most_kept_tokens < INT64_MAX) blocks[i].most_kept_tokens = most_kept_tokens * count / (count - i);
    if (family->layer) family->layer(blocks[i], *this, i);
    if (zero_outputs) blocks[i].output_init_std = blocks[i].down_init_std = 0;
  }
  return blocks;
}

void Config::check() const {
  const std::string_view name = family->title;
  const auto check_size = [&](std::string_view what, int64_t size, int64_t least, int64_t most) {
    if (size < least) fail("{}: expected {} to be at least {}, got {}", name, what, least, size);
    if (size > most) fail("{}: expected {} to be at most {}, got {}", name, what, most, size);
  };
  constexpr int64_t kMostLayers = 1024, kWidest = 1 << 16;
  check_size("vocabulary", vocabulary, 1, 1 << 24);
  check_size("context", context, 1, 1 << 24);
  check_size("layers", layers, 1, kMostLayers);
  check_size("decoder_layers", decoder_layers, 0, kMostLayers);
  check_size("heads", heads, 1, 1024);
  check_size("width", width, 1, kWidest);
  check_size("head_size", head_size, 0, kWidest);
  check_size("key_heads", key_heads, 0, heads);
  if (key_heads > 0 && heads % key_heads != 0)
    fail("{}: {} heads cannot share {} heads of keys evenly", name, heads, key_heads);
  check_size("window", window, 0, 1 << 24);
  check_size("global_every", global_every, 1, kMostLayers + 1);
  check_size("local_window", local_window, 0, 1 << 24);
  check_size("hidden", hidden, 0, 1 << 20);
  check_size("labels", std::ssize(labels), 0, kMostLabels);
  if (!(norm_epsilon >= 0)) fail("{}: expected norm_epsilon to be 0 or more, got {}", name, norm_epsilon);

  // Such a table is computed, so no stored tensor would show that its size is absurd.
  constexpr int64_t kMostComputed = 1 << 25;
  const int64_t columns = positions == Positions::sinusoidal ? width
                          : positions == Positions::rotary   ? head_width()
                                                             : 0;
  if (context * columns > kMostComputed) {
    fail("{}: sinusoidal or rotary positions of {} numbers each allow a context of at most {}, got {}", name, columns,
         kMostComputed / columns, context);
  }
  if (positions == Positions::relative && Config(*family).positions != Positions::relative)
    fail("{} has no relative positions; choose learned, sinusoidal, rotary or none", name);

  const HeadTraits& traits = traits_of(head);
  if (!traits.suits(body())) fail("there is no {} {}", name, traits.title);
  if (head == HeadKind::none || traits.scores_tokens) return;
  if (problem != ProblemType::single && head != HeadKind::classifier)
    fail("{}: a tagger gives each word one tag", name);
  if (problem == ProblemType::regression && labels.size() != 1)
    fail("{}: expected one label for a regression, got {}", name, labels.size());
  if (labels.size() < (problem == ProblemType::single ? 2 : 1))
    fail("{}: expected two labels or more, got {}", name, labels.size());
}

Config modern(Config config) {
  config.norm = Norm::pre;
  config.gated = true;
  config.activation = Activation::silu;
  config.zero_outputs = true;
  if (config.body() == BodyKind::encoder_decoder) return config;

  const Config today(config.body() == BodyKind::encoder ? kModernBert : kLlama);
  config.family = today.family;
  config.positions = today.positions;
  config.norm_kind = today.norm_kind;
  config.norm_epsilon = today.norm_epsilon;
  config.bias = today.bias;
  config.adds_distances = today.adds_distances;
  config.segments = today.segments;
  config.learns_padding = today.learns_padding;
  config.skips_padding = today.skips_padding, config.first_position = today.first_position;
  return config;
}

}  // namespace heed::nn
