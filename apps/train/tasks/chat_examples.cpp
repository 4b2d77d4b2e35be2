#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/tasks/chat_examples.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/autograd/create.h>

#include <algorithm>

namespace heed::train {
namespace {

bool is_of_reply(int32_t stored) { return stored % 2 == 1; }

// To `most` tokens. A prompt loses its middle, which leaves the system message and the start of the assistant's turn.
void cut_middle(std::vector<int32_t>& ids, int64_t prompt, int64_t most) {
  if (prompt > most) ids.erase(ids.begin() + most / 2, ids.begin() + prompt - (most - most / 2));
}

// A chat loses its end, but keeps room for its first reply, up to half the context.
data::Example example_of_stored(std::vector<int32_t> stored, int64_t context) {
  const auto reply = std::ranges::find_if(stored, is_of_reply);
  const int64_t reply_tokens = std::find_if_not(reply, stored.end(), is_of_reply) - reply;
  cut_middle(stored, reply - stored.begin(), context + 1 - std::min(reply_tokens, (context + 1) / 2));
  stored.resize(std::min<int64_t>(std::ssize(stored), context + 1));
  while (stored.size() > 2 && !is_of_reply(stored.back())) stored.pop_back();
  data::Example example;
  for (size_t i = 0; i + 1 < stored.size(); ++i) {
    example.ids.push_back(stored[i] / 2);
    example.targets.push_back(is_of_reply(stored[i + 1]) ? stored[i + 1] / 2 : kNoTarget);
  }
  return example;
}

// Up to the first target. Dropout would treat each example's copy differently.
int64_t shared_start_of(const nn::Model& model, const std::vector<data::Example>& examples) {
  const nn::Config& config = model.config();
  const bool drops =
      model.training() && config.dropout + config.attention_dropout.value_or(0) + config.hidden_dropout > 0;
  if (examples.size() < 2 || drops) return 0;
  for (int64_t i = 0;; ++i) {
    for (const data::Example& example : examples)
      if (i + 1 == std::ssize(example.ids) || example.ids[i] != examples[0].ids[i] || example.targets[i] != kNoTarget)
        return i;
  }
}

}  // namespace

Chats Chats::some(std::vector<int64_t> chosen) const {
  const auto numbers = std::make_shared<const std::vector<int64_t>>(std::move(chosen));
  return {std::ssize(*numbers), [numbers, all = at](int64_t i) { return all((*numbers)[i]); },
          [numbers, all = place](int64_t i) { return all((*numbers)[i]); }};
}

data::Corpus Chats::corpus() const {
  return data::Corpus::written_by([&](const data::Corpus::Append& append) {
    for (int64_t i = 0; i < count; ++i)
      for (const auto& [role, content] : at(i)) append(fmt::format("{}\n{}\n", role, content));
  });
}

std::string Chats::fingerprint() const {
  Fingerprint print;
  for (int64_t i = 0; i < count; ++i, print.add("\n"))
    for (const auto& [role, content] : at(i)) print.add(role).add("\n").add(content).add("\n");
  return print.text();
}

ChatExamples::ChatExamples(const Chats& chats, const data::ChatTemplate& layout, int64_t vocabulary) {
  const auto encode = [&](int64_t i) {
    data::Example chat;
    naming_file(chats.place(i), [&] {
      chat = layout.encode(chats.at(i));
      if (chat.ids.size() < 2 ||
          std::count(chat.targets.begin() + 1, chat.targets.end(), kNoTarget) + 1 == std::ssize(chat.ids))
        fail("the model's chat template leaves out every assistant turn");
    });
    for (size_t token = 0; token < chat.ids.size(); ++token)
      chat.ids[token] = 2 * chat.ids[token] + (token > 0 && chat.targets[token] != kNoTarget ? 1 : 0);
    while (!is_of_reply(chat.ids.back())) chat.ids.pop_back();
    return chat.ids;
  };
  lists_ = {2 * vocabulary, [&](const data::TakeIds& take) {
              tokenize_rows(chats.count, encode, [&](const std::vector<int32_t>& ids) {
                longest_ = std::max(longest_, std::ssize(ids) - 1);
                take(ids);
              });
            }};
}

int64_t ChatExamples::count_longer_than(int64_t context) const {
  int64_t longer = 0;
  lists_.for_each([&](std::span<const int32_t> ids) { longer += std::ssize(ids) - 1 > context ? 1 : 0; });
  return longer;
}

PartSize ChatExamples::size(int64_t context) const {
  PartSize all;
  lists_.for_each([&](std::span<const int32_t> ids) {
    const data::Example example = example_of_stored({ids.begin(), ids.end()}, context);
    const auto [tokens, targets] = size_of({&example, 1});
    all.tokens += tokens, all.targets += targets;
  });
  return all;
}

data::Example ChatExamples::at(int64_t index, int64_t context) const {
  return example_of_stored(lists_.at(index), context);
}

PartSize size_of(std::span<const data::Example> examples) {
  PartSize size;
  for (const data::Example& example : examples) {
    size.tokens += std::ssize(example.ids);
    size.targets += count_targets(example.targets);
  }
  return size;
}

Tensor chats_loss(const nn::Model& model, std::vector<data::Example> examples) {
  const int64_t shared = shared_start_of(model, examples);
  const data::Example start{{examples[0].ids.begin(), examples[0].ids.begin() + shared},
                            std::vector(shared, kNoTarget)};
  for (data::Example& example : examples) {
    example.ids.erase(example.ids.begin(), example.ids.begin() + shared);
    example.targets.erase(example.targets.begin(), example.targets.begin() + shared);
  }
  if (shared > 0) examples.insert(examples.begin(), start);
  data::Batch batch = data::pack(examples);
  if (shared > 0)
    batch.sequences = Sequences::with_shared_start(
        transformed(examples, [](const data::Example& one) { return std::ssize(one.ids); }));
  return model.loss(tokens_of(batch), tensor(batch.targets));
}

double held_out_loss(const nn::Model& model, const ChatExamples& examples, int64_t context, int64_t most) {
  const nn::Evaluating evaluating(model);
  const int64_t taken = std::min(examples.count(), most);
  const data::LongJob job(taken == examples.count() ? scoring_job(taken * examples.longest()) : "", taken);
  const auto example_at = [&](int64_t i) {
    job.reach(i);
    return examples.at(evenly_spread(i, taken, examples.count()), context);
  };
  const auto length_of = [](const data::Example& example) { return std::ssize(example.ids); };
  double sum = 0, targets = 0;
  for_each_group(taken, kTokensPerReadBatch, example_at, length_of, [&](const std::vector<data::Example>& group) {
    const auto count = static_cast<double>(size_of(group).targets);
    sum += chats_loss(model, group).item() * count;
    targets += count;
  });
  return sum / targets;
}

Trial trial_of(data::Chat chat, const data::ChatTemplate& layout, int64_t context) {
  while (!data::is_reply(chat.back())) chat.pop_back();
  Trial trial{.prompt = {}, .input = "", .expected = chat.back().content};
  chat.pop_back();
  trial.prompt = layout.prompt(chat);
  cut_middle(trial.prompt, std::ssize(trial.prompt), context - context / 8);
  for (const auto& [role, content] : chat)
    trial.input += chat.size() == 1 ? content : fmt::format("{}{}: {}", trial.input.empty() ? "" : "\n", role, content);
  return trial;
}

}  // namespace heed::train
