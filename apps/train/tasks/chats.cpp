#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/metrics/writing.h>
#include <heed/apps/train/setting_table.h>
#include <heed/apps/train/tasks/chat_examples.h>
#include <heed/apps/train/tasks/chats.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/model_task.h>
#include <heed/apps/train/tasks/text_data.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/unicode.h>
#include <heed/nn/generation/generation_config.h>

#include <bit>

namespace heed::train {
namespace {

constexpr const char* kDateNote = "date";  // some templates write it, and a resumed run must read the same tokens

struct ChatData {
  Chats train, valid;
  DataRead read;
};

Chats chats_of(const std::shared_ptr<const data::ChatRows>& rows) {
  return {rows->size(), [rows](int64_t i) { return (*rows)[i]; },
          [rows](int64_t i) { return tr("{}, line {}", rows->grid().source, rows->line(i)); }};
}

Chats chats_of(const TablePart& part) {
  const auto chat_at = [part](int64_t i) {
    return data::Chat{{std::string(data::kUser), part[i].text}, {std::string(data::kAssistant), part[i].second}};
  };
  return {part.size(), chat_at,
          [part](int64_t i) { return tr("{}, line {}", part.table->grid().source, part.line_of(i)); }};
}

std::string first_said_by(const data::Chat& chat, std::string_view role) {
  const auto found = std::ranges::find(chat, role, &data::Message::role);
  return found == chat.end() ? "" : found->content;
}

std::string said_by(const data::Chat& chat, std::string_view role) {
  std::string text;
  for (const data::Message& message : chat) text += message.role == role ? message.content + '\n' : "";
  return text;
}

ChatData read_chat_data(const Request& request) {
  DataRead read;
  const auto chats_in = [&](const data::Input& input) {
    if (!input.has_chats())
      fail("{} holds chats, but {} does not; give --valid a file of the same kind", request.files.train, input.name());
    const auto rows = std::make_shared<const data::ChatRows>(input.chats());
    announce(request, rows->description, rows->warnings, read);
    return chats_of(rows);
  };
  const Chats all = chats_in(request.train);
  read.examples = all.count;
  read.first_input = first_said_by(all.at(0), data::kUser),
  read.first_output = first_said_by(all.at(0), data::kAssistant);
  if (!request.files.valid.empty()) {
    const Chats valid = chats_in(request.valid({}));
    return {all, valid, read};
  }
  if (all.count < 2) fail("{} has one chat, and training and validation need one each; give more", request.files.train);
  data::SplitKeys keys;
  int64_t bytes = 0;
  for (int64_t i = 0; i < all.count; ++i) {
    const data::Chat chat = all.at(i);
    keys.texts.push_back(data::key_of_text(said_by(chat, data::kUser)));
    for (const data::Message& message : chat) bytes += std::ssize(message.content);
  }
  data::RowSplit split = hold_out_examples(request, std::move(keys), bytes, read);
  return {all.some(std::move(split.train)), all.some(std::move(split.valid)), read};
}

// A model that has no template gets heed's own.
data::Tokenizer for_chats(const data::Tokenizer& tokenizer) {
  if (!tokenizer.chat_template().empty()) return tokenizer;
  if (!tokenizer.end_id()) fail("the model's tokenizer has no end token, so nothing can mark where a turn ends");
  return (replies(tokenizer) ? tokenizer.with_end_after_text(false) : tokenizer)
      .with_chat_template(data::kSimpleChatTemplate);
}

std::string describe_cut_chats(int64_t cut, int64_t all, int64_t context) {
  return cut == 0 ? ""
                  : tr("{} of {} chats are longer than the context of {} tokens, and are cut short",
                       data::with_commas(cut), data::with_commas(all), data::with_commas(context));
}

// A model that rambles must not take all day: it gets twice the tokens of the longest reply that is expected.
nn::GenerationOptions options_for(const std::vector<Trial>& trials, WritingOptions given, const nn::Config& model,
                                  const data::Tokenizer& tokenizer, const std::string& generation_config,
                                  const data::ChatTemplate& layout) {
  int64_t longest = 16;
  for (const Trial& trial : trials) longest = std::max(longest, std::ssize(tokenizer.encode(trial.expected)));
  given.temperature = 0;
  choose(given.max_tokens, std::max(std::min(2 * longest, model.context), given.min_tokens.value_or(0)));
  return chat_options(given, model, tokenizer, generation_config, layout);
}

// So that other tools stop at the end of the turn too.
std::string with_end_token(const std::string& generation_config, int32_t end) {
  std::vector<int32_t> ends = nn::apply_generation_config(generation_config, {}).end_tokens;
  if (std::ranges::count(ends, end) > 0) return generation_config;
  ends.push_back(end);
  Json config = Json::parse(generation_config);
  config.set("eos_token_id", ends);
  return config.indented();
}

struct ChatLessons {
  ChatData chats;
  int64_t now;
  data::ChatTemplate layout;
  ChatExamples train, valid;
};

class ChatTask final : public ModelTask, Objective {
 public:
  ChatTask(const Request& request, const Start& start, Plan plan, ChatLessons lessons)
      : ModelTask(request, start, std::move(plan), lessons.chats.read,
                  {{"training chats", lessons.chats.train.fingerprint()},
                   {"validation chats", lessons.chats.valid.fingerprint()}}),
        lessons_(std::move(lessons)),
        order_(lessons_.train.count(), plan_.batch, plan_.seed),
        valid_tokens_(lessons_.valid.size(plan_.context).tokens) {
    generation_config_ = with_end_token(generation_config_for(plan_.model, tokenizer_, start.generation_config),
                                        lessons_.layout.end_of_turn());
    summary_.command = "chat";
    constexpr size_t kLongestExample = 200;
    summarize(lessons_.train.count(), lessons_.valid.count(),
              std::string(data::start_of(first_said_by(lessons_.chats.valid.at(0), data::kUser), kLongestExample)));
  }

  const Objective& objective() const override { return *this; }
  double validate(int64_t most_tokens) const override {
    return held_out_loss(model_, lessons_.valid, plan_.context,
                         sample_size(lessons_.valid.count(), valid_tokens_, most_tokens));
  }
  int64_t valid_tokens() const override { return valid_tokens_; }

  Findings findings(double seconds) const override {
    const Chats& held_out = lessons_.chats.valid;
    const auto trials =
        transformed(spread_evenly(trials_among(held_out.count, valid_tokens_), held_out.count),
                    [&](int64_t i) { return trial_of(held_out.at(i), lessons_.layout, plan_.model.context); });
    return write_and_score(model_, first_model(), tokenizer_, trials,
                           options_for(trials, {}, plan_.model, tokenizer_, generation_config_, lessons_.layout),
                           seconds);
  }

  Record notes() const override {
    Record all = ModelTask::notes();
    if (tokenizer_.chat_template().find("strftime_now") != std::string::npos)
      all[kDateNote] = std::to_string(lessons_.now);
    return all;
  }

 private:
  const nn::ModuleBase& model() const override { return model_; }
  PartSize size(const Part& part) const override { return size_of(examples_of(part)); }
  Tensor loss(const Part& part) const override { return chats_loss(model_, examples_of(part)); }

  std::vector<data::Example> examples_of(const Part& part) const {
    std::vector<data::Example> examples(part.count);
    for (int64_t i = 0; i < part.count; ++i)
      examples[i] = lessons_.train.at(order_.at(part.step, part.first + i).index, plan_.context);
    return examples;
  }

  ChatLessons lessons_;
  data::ExampleOrder order_;
  int64_t valid_tokens_;
};

int64_t date_of_run(const Request& request) {
  const Checkpoint* saved = request.folder.files().saved();
  return saved && saved->notes.contains(kDateNote) ? parse_number<int64_t>(saved->notes.at(kDateNote), kDateNote)
                                                   : std::time(nullptr);
}

// Room for the longest chat, within bounds. Batches are packed, so room that goes unused costs nothing.
int64_t choose_chat_context(Start& start, int64_t longest) {
  const auto wanted = std::clamp<int64_t>(static_cast<int64_t>(std::bit_ceil<uint64_t>(longest)), 128,
                                          start.has_context() ? 4096 : 512);
  const int64_t context =
      choose(start.settings.context, start.has_context() ? std::min(wanted, start.config.context) : wanted);
  if (context < 4) fail("--context: a chat needs at least 4 tokens, got {}", context);
  return context;
}

std::unique_ptr<DataTask> plan_chats(const Request& request, Start start, ChatData chats, const TextPart& train,
                                     const TextPart& valid) {
  if (start.settings.from && start.tokenizer.chat_template().empty())
    chats.read.lines.emplace_back("The model has no chat template, so it gets a simple one");
  start.tokenizer = for_chats(start.tokenizer);
  const auto replies_at = [&](int64_t i) {
    return said_by(i < chats.train.count ? chats.train.at(i) : chats.valid.at(i - chats.train.count), data::kAssistant);
  };
  const std::string added = add_missing_tokens(request, {chats.train.count + chats.valid.count, replies_at}, start);
  if (!added.empty()) chats.read.lines.push_back(added);
  warn_of_lost_characters(request, start.tokenizer, train, valid);

  const int64_t now = date_of_run(request), vocabulary = start.tokenizer.size();
  const data::ChatTemplate layout(start.tokenizer, now);
  ChatLessons lessons{chats, now, layout, {chats.train, layout, vocabulary}, {chats.valid, layout, vocabulary}};
  const int64_t context = choose_chat_context(start, std::max(lessons.train.longest(), lessons.valid.longest()));
  const std::string cut =
      describe_cut_chats(lessons.train.count_longer_than(context) + lessons.valid.count_longer_than(context),
                         chats.train.count + chats.valid.count, context);
  if (!cut.empty())
    request.warn(cut + (context == start.config.context ? "" : translated("; a larger --context keeps them whole")));

  const auto [tokens, targets] = lessons.train.size(context);
  const auto count = static_cast<double>(chats.train.count);
  const PairsShape shape{chats.train.count, (tokens - targets) / count, targets / count,
                         lessons.valid.size(context).tokens};
  Plan plan = plan_run(request, start, pairs_defaults(start, shape), tokens / count,
                       std::min(lessons.train.longest(), context));
  return std::make_unique<ChatTask>(request, start, std::move(plan), std::move(lessons));
}

}  // namespace

std::unique_ptr<DataTask> make_chat_task(const Request& request) {
  const ChatData chats = read_chat_data(request);
  const TextPart train(chats.train.corpus()), valid(chats.valid.corpus());
  return plan_chats(request, find_pairs_start(request, train, valid), chats, train, valid);
}

std::unique_ptr<DataTask> make_chat_task(const Request& request, Start start, const TableData& table) {
  ChatData chats{chats_of(table.train), chats_of(table.valid), table.read};
  chats.read.lines.emplace_back("Each row is a user's message and its reply, in the model's chat template");
  return plan_chats(request, std::move(start), chats, TextPart(chats.train.corpus()), TextPart(chats.valid.corpus()));
}

Evaluation evaluate_chats(const EvalRequest& request) {
  const nn::Config& config = request.model.config();
  if (request.tokenizer.chat_template().empty())
    request.warn("the model has no chat template, so it has not been taught to chat");
  const data::Tokenizer tokenizer = for_chats(request.tokenizer);
  const data::ChatTemplate layout(tokenizer);

  std::shared_ptr<const data::ChatRows> chat_rows;
  std::shared_ptr<const data::Rows> table;
  if (request.input.has_chats()) {
    chat_rows = std::make_shared<data::ChatRows>(request.input.chats());
    request.announce(chat_rows->description, chat_rows->warnings);
  } else {
    table = std::make_shared<data::Rows>(request.rows(data::Wanted::text_pairs));
  }
  const Chats chats = table ? chats_of(all_rows_of(table)) : chats_of(chat_rows);
  request.warn_of_lost_text(chats.corpus().sample());
  const ChatExamples examples(chats, layout, tokenizer.size());
  request.warn(describe_cut_chats(examples.count_longer_than(config.context), chats.count, config.context));
  Evaluation result{chats.count, examples.size(config.context).targets,
                    held_out_loss(request.model, examples, config.context)};
  if (!std::isfinite(result.loss)) return result;

  const auto trials = transformed(spread_evenly(chats.count, chats.count),
                                  [&](int64_t i) { return trial_of(chats.at(i), layout, config.context); });
  const nn::GenerationOptions options =
      options_for(trials, request.writing, config, tokenizer, request.generation_config, layout);
  const auto outputs =
      transformed(nn::generate_each(request.model, transformed(trials, &Trial::prompt), options),
                  [&](const nn::Generation& written) { return text_of_written(tokenizer, written.ids); });
  const auto cells = [&](int64_t row) { return std::vector<NewCell>{{outputs[row]}}; };
  table ? request.answer(*table, {"prediction"}, cells) : request.answer(*chat_rows, {"prediction"}, cells);
  result.findings.scores = score_outputs(transformed(trials, &Trial::expected), outputs);
  return result;
}

}  // namespace heed::train
