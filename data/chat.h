// Chats, and how a model reads them: as one text, laid out by the template that came with its tokenizer.
#pragma once

#include <heed/data/examples.h>
#include <heed/data/tokenizer.h>

#include <ctime>

namespace heed::data {

namespace jinja {
struct Node;
struct Glyph;
}  // namespace jinja

inline constexpr std::string_view kSystem = "system", kUser = "user", kAssistant = "assistant";
inline constexpr int64_t kMostChatBytes = 1 << 20;

struct Message {
  std::string role, content;

  bool operator==(const Message&) const = default;
};
using Chat = std::vector<Message>;

// For a model that has none. It needs no token but the end token, which no user can type.
inline constexpr std::string_view kSimpleChatTemplate =
    "{% for message in messages %}{{ message.role + '\\n' + message.content + eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'assistant\\n' }}{% endif %}";

// Only what the template itself writes can be a special token. A message that spells one out is read as plain text.
class ChatTemplate {
 public:
  // Fails if the tokenizer has none. Some templates write the date: `now` is in seconds since 1970.
  explicit ChatTemplate(Tokenizer tokenizer, int64_t now = std::time(nullptr));

  std::vector<int32_t> ids(const Chat& chat) const;
  // The chat, and then the start of the assistant's next turn.
  std::vector<int32_t> prompt(const Chat& chat) const;
  // The chat alone. The tokens of the assistant's turns, each with the token that ends it, are their own targets; the
  // others have kNoTarget.
  Example encode(const Chat& chat) const;
  int32_t end_of_turn() const;

 private:
  using Text = std::vector<jinja::Glyph>;
  Text render(std::span<const Message> chat, bool prompts) const;
  Encoding tokens_of(const Text& text) const;

  Tokenizer tokenizer_;
  std::shared_ptr<const jinja::Node> template_;
  int64_t now_;
};

}  // namespace heed::data
