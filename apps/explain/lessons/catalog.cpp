#include <heed/apps/explain/detail/assets.h>
#include <heed/apps/explain/lessons/catalog.h>
#include <heed/autograd/error.h>
#include <heed/data/text.h>

namespace heed::explain::lessons {

std::string Lesson::Code::text() const {
  const std::vector<std::string> source = data::split_lines(detail::asset(file));
  auto line = std::ranges::find_if(source, [&](const std::string& each) { return each.find(start) != each.npos; });
  if (line == source.end()) fail("{} has no line with {}", file, start);
  const size_t indent = line->find_first_not_of(' ');
  std::string text;
  for (int64_t count = 1; line != source.end(); ++line, ++count) {
    text += line->substr(std::min(indent, line->size())) + '\n';
    if (lines > 0 ? count == lines : *line == "}") break;
  }
  return text;
}

// Each uses only the terms of those before it.
const std::vector<Lesson>& catalog() {
  constexpr std::string_view kAttention = "nn/attention.cpp";
  static const std::vector<Lesson> kLessons{
      {1,
       "gradient",
       gradient_lesson,
       nullptr,
       {{"autograd/ops/arithmetic.cpp", "Tensor operator*(", 2},
        {"autograd/ops/arithmetic.cpp", "{ return dy * b(); }", 1}},
       {"step product", "exercise product"}},
      {2,
       "flies",
       flies_lesson,
       flies_lesson_on,
       {{kAttention, "Tensor scores = matmul", 1}, {kAttention, "const Tensor weights = ", 2}},
       {"exercise softmax", "learn flies --model google-bert/bert-base-uncased --out flies.html"}},
      {3,
       "projections",
       projections_lesson,
       nullptr,
       {{kAttention, "Tensor q = query_(x)", 4}},
       {"step attention", "exercise matmul"}},
      {4,
       "scale",
       scale_lesson,
       nullptr,
       {{kAttention, "// A dot product of n terms", 3}},
       {"exercise softmax-gradient", "exercise attention"}},
      {5,
       "heads",
       heads_lesson,
       heads_lesson_on,
       {{kAttention, "// Each head gets its own part"}},
       {"learn heads --model google-bert/bert-base-uncased --out it.html", "lab google-bert/bert-base-uncased"}},
      {6,
       "masks",
       masks_lesson,
       nullptr,
       {{kAttention, "Tensor attention_mask("}, {"nn/decoder_layer.cpp", "Tensor DecoderLayer::forward("}},
       {"exercise causal-mask"}},
      {7,
       "positions",
       positions_lesson,
       nullptr,
       {{"nn/positions.cpp", "Tensor PositionEmbedding::forward("}},
       {"train gpt toy:stories --positions none --out runs/no-positions",
        "train gpt toy:stories --positions learned --out runs/positions", "report runs/no-positions runs/positions"}},
      {8,
       "feed-forward",
       feed_forward_lesson,
       nullptr,
       {{"nn/feed_forward.cpp", "Tensor FeedForward::forward("}, {"nn/transformer_layer.cpp", "x = attend_(x", 2}},
       {"step layer"}},
      {9,
       "residual",
       residual_lesson,
       nullptr,
       {{"nn/residual.cpp", "Tensor Residual::forward("}},
       {"exercise layer-norm", "exercise gpt"}},
      {10,
       "cls",
       cls_lesson,
       nullptr,
       {{"nn/models/bert.cpp", "Tensor Encoder::summarize("}},
       {"train classifier toy:reviews --out runs/reviews",
        R"(explain runs/reviews "the food was not good" --out review.html)"}},
      {11,
       "families",
       families_lesson,
       nullptr,
       {{"nn/models/bert.cpp", "Tensor Encoder::read("}, {"nn/models/gpt2.cpp", "Tensor Decoder::decode("}},
       {"demo"}},
  };
  return kLessons;
}

}  // namespace heed::explain::lessons
