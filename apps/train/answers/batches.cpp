#include <heed/apps/train/answers/batches.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/data/text/strings.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

struct Window {
  int64_t question;
  std::vector<int64_t> positions = {};  // within the window
};

// Each window answers for its middle half, so every token has neighbours on both sides wherever the text has.
void add_windows(int64_t index, const Question& question, int64_t context, std::vector<data::Example>& inputs,
                 std::vector<Window>& windows) {
  const std::vector<int32_t>&ids = question.text.ids, &words = question.text.words;
  int64_t begin = 0, end = std::ssize(ids);  // of the text within its template
  while (begin < end && words[begin] == data::Encoding::kNoWord) ++begin;
  while (begin < end && words[end - 1] == data::Encoding::kNoWord) --end;
  const int64_t room = std::min(end - begin, context - begin - (std::ssize(ids) - end)), margin = room / 4;
  if (room < 1 && !question.positions.empty()) fail("a context of {} tokens has no room for text", context);

  int64_t start = 0, answers_before = 0;
  for (const int64_t position : question.positions) {
    if (position >= answers_before) {
      start = std::clamp(position - margin, begin, end - room);
      answers_before = start + room == end ? end : start + room - margin;
      std::vector<int32_t> window(ids.begin(), ids.begin() + begin);
      window.insert(window.end(), ids.begin() + start, ids.begin() + start + room);
      window.insert(window.end(), ids.begin() + end, ids.end());
      inputs.push_back({std::move(window)});
      windows.push_back({index});
    }
    windows.back().positions.push_back(position - start + begin);
  }
}

}  // namespace

void require_head(const nn::Model& model, nn::HeadKind head) {
  if (model.config().head != head) fail("this model is no {}", traits_of(head).title);
}

nn::Tokens tokens_of(const data::Batch& batch) {
  return {tensor(batch.ids), batch.sequences, batch.segments.empty() ? Tensor() : tensor(batch.segments)};
}

std::string with_own_masks(std::string text, const data::Tokenizer& tokenizer) {
  const auto mask = tokenizer.mask_id();
  if (!mask) return text;
  const std::string& own = tokenizer.token(*mask);
  for (const std::string_view spelling : {"[MASK]", "<mask>"}) text = data::replace_all(text, spelling, own);
  return text;
}

data::Encoding encode_row(const data::Tokenizer& tokenizer, std::string_view text, std::string_view second,
                          const data::InputOptions& options) {
  data::Encoding row =
      second.empty() ? tokenizer.encode_input(text, options) : tokenizer.encode_pair(text, second, options);
  if (row.ids.empty()) row = {{tokenizer.end_id().value_or(0)}, {0}, {}, {}};
  return row;
}

void for_each_batch(const nn::ModuleBase& model, const std::vector<data::Example>& examples,
                    const std::function<void(const data::Batch&, const data::Group&)>& use) {
  const nn::Evaluating evaluating(model);
  const auto lengths = transformed<int64_t>(examples, [](const auto& example) { return example.ids.size(); });
  for (const data::Group& group : data::group_examples(lengths, kTokensPerReadBatch)) {
    use(data::pack(std::span(examples).subspan(group.first, group.count)), group);
  }
}

void answer(const nn::Model& model, const std::vector<Question>& questions, const UseAnswer& use) {
  std::vector<data::Example> inputs;
  std::vector<Window> windows;
  for (int64_t i = 0; i < std::ssize(questions); ++i)
    add_windows(i, questions[i], model.config().context, inputs, windows);

  for_each_batch(model, inputs, [&](const data::Batch& batch, const data::Group& group) {
    std::vector<int32_t> rows;
    std::vector<int64_t> askers;
    for (int64_t i = 0; i < group.count; ++i) {
      const Window& window = windows[group.first + i];
      for (const int64_t position : window.positions)
        rows.push_back(static_cast<int32_t>(batch.sequences.start(i) + position));
      askers.resize(rows.size(), window.question);
    }
    for_each_softmax(
        model.logits_at(tokens_of(batch), tensor(rows)),
        [&](int64_t row, std::vector<double> probabilities) { use(askers[row], std::move(probabilities)); });
  });
}

void for_each_softmax(const Tensor& logits, const std::function<void(int64_t row, std::vector<double>)>& use) {
  for (int64_t i = 0; i < logits.shape(0); ++i) {
    const std::vector<float> values = slice(logits, 0, i, i + 1).to_vector<float>();
    std::vector<double> row(values.begin(), values.end());
    const double largest = row[likeliest(row)];
    double total = 0;
    for (double& value : row) total += value = std::exp(value - largest);
    for (double& value : row) value /= total;
    use(i, std::move(row));
  }
}

std::vector<std::vector<double>> probabilities_of(const Tensor& logits) {
  std::vector<std::vector<double>> rows;
  for_each_softmax(logits, [&](int64_t, std::vector<double> row) { rows.push_back(std::move(row)); });
  return rows;
}

int64_t likeliest(const std::vector<double>& probabilities) {
  return std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin();
}

}  // namespace heed::train
