#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/pipeline/shell.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

namespace heed {
namespace {

// Forgets the oldest turns while the prompt leaves too little room for a reply, but never the system message or the
// last one. Forgetting means reading the rest again, so it then makes room for some turns to come.
std::vector<int32_t> fitted_prompt(const data::ChatTemplate& layout, data::Chat& chat, int64_t context, int64_t reply,
                                   std::vector<std::string>& warnings) {
  const int64_t most = context - std::min(reply, context / 4), before = std::ssize(chat);
  const int64_t first = chat[0].role == data::kSystem ? 1 : 0;
  std::vector<int32_t> ids = layout.prompt(chat);
  for (int64_t limit = most; std::ssize(ids) > limit && first + 1 < std::ssize(chat); limit = most - most / 4) {
    do chat.erase(chat.begin() + first);
    while (chat[first].role != data::kUser);
    ids = layout.prompt(chat);
  }
  if (std::ssize(ids) >= context) {
    fail("the message comes to {} tokens with its template, and the model sees only {}; shorten it",
         data::with_commas(std::ssize(ids)), data::with_commas(context));
  }
  if (std::ssize(chat) < before) {
    warnings.push_back(tr("the context of {} tokens is full, so the model has forgotten the oldest {}",
                          data::with_commas(context), data::count_of(before - std::ssize(chat), "message")));
  }
  return ids;
}

}  // namespace

data::ChatTemplate Pipeline::chat_template() const {
  require(nn::HeadKind::next_token);
  if (config().body() == nn::BodyKind::decoder && !tokenizer_.chat_template().empty())
    return data::ChatTemplate(tokenizer_);
  fail("{0} has no chat template, so it has not learned to chat. Use `{1} generate`{2}",
       folder_.empty() ? "the model" : shell_quote(data::name_or_path_of(folder_)), program_name(),
       config().body() == nn::BodyKind::decoder ? translated(", or teach it with `train gpt CHATS.jsonl --from`") : "");
}

Warned<Generated> Pipeline::chat(Conversation& conversation, const std::string& text, const WritingOptions& options,
                                 const Drawing& drawing) const {
  const data::ChatTemplate layout = chat_template();
  nn::GenerationOptions how = train::chat_options(options, config(), tokenizer_, generation_config_, layout);
  how.read_text = &conversation.read;
  data::Chat chat = conversation.messages;  // which an error leaves as it was
  Warned<Generated> reply = only(write_each(
      {text}, how, drawing, /*continues=*/false, [&](const std::string& typed, std::vector<std::string>& warnings) {
        chat.push_back({std::string(data::kUser), typed});
        std::vector<int32_t> ids = fitted_prompt(layout, chat, config().context, how.max_tokens, warnings);
        how.max_length = config().context + 1;  // the last token is never read
        return ids;
      }));
  if (data::is_blank(text)) return reply;
  chat.push_back({std::string(data::kAssistant), reply.text});
  conversation.messages = std::move(chat);
  return reply;
}

Warned<std::vector<Generated>> Pipeline::chat_each(const data::Chat& opening, const Texts& texts,
                                                   const WritingOptions& options, const Drawing& drawing) const {
  const data::ChatTemplate layout = chat_template();
  nn::GenerationOptions how = train::chat_options(options, config(), tokenizer_, generation_config_, layout);
  return write_each(texts, how, drawing, /*continues=*/false,
                    [&](const std::string& typed, std::vector<std::string>& warnings) {
                      data::Chat chat = opening;
                      chat.push_back({std::string(data::kUser), typed});
                      return fitted_prompt(layout, chat, config().context, how.max_tokens, warnings);
                    });
}

}  // namespace heed
