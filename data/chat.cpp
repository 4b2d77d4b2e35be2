#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/data/chat.h>
#include <heed/data/jinja/template.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>
#include <heed/data/tokenizers/pipeline.h>

#include <algorithm>

namespace heed::data {

using jinja::Glyph, jinja::Value;

ChatTemplate::ChatTemplate(Tokenizer tokenizer, int64_t now) : tokenizer_(std::move(tokenizer)), now_(now) {
  if (tokenizer_.chat_template().empty()) fail("the model has no chat template, so it has not learned to chat");
  naming_file("the model's chat template",
              [&] { template_ = std::make_shared<jinja::Node>(jinja::parse(tokenizer_.chat_template())); });
}

ChatTemplate::Text ChatTemplate::render(std::span<const Message> chat, bool prompts) const {
  std::vector<Value> messages;
  int64_t bytes = 0;
  for (const auto& [role, content] : chat) {
    bytes += std::ssize(role) + std::ssize(content);
    if (bytes > kMostChatBytes)
      fail("the chat has more than {} bytes, the most that heed reads", with_commas(kMostChatBytes));
    if (role != kSystem && role != kUser && role != kAssistant)
      fail("expected the role system, user or assistant, got {}", Json(role).text());
    const Value text(jinja::to_text(content, static_cast<int32_t>(messages.size())));
    messages.push_back(
        Value::of_object({Value::of_text("role"), Value::of_text(role), Value::of_text("content"), text}));
  }
  jinja::Variables variables{{"messages", Value::of_list(std::move(messages))},
                             {"add_generation_prompt", Value::of_flag(prompts)},
                             {"tools", Value(Value::Kind::none)},
                             {"documents", Value(Value::Kind::none)}};
  const Stages& stages = *tokenizer_.pipeline_;
  for (const auto& [name, id] : {std::pair("bos_token", stages.begin_id),
                                 {"eos_token", stages.end_id},
                                 {"pad_token", stages.pad_id},
                                 {"unk_token", stages.named_unknown_id}}) {
    if (id) variables[name] = Value::of_text(tokenizer_.token(*id));
  }
  Text text;
  naming_file("the model's chat template", [&] { text = jinja::render(*template_, std::move(variables), now_); });
  return text;
}

// With offsets into `text`.
Encoding ChatTemplate::tokens_of(const Text& text) const {
  const Stages& stages = *tokenizer_.pipeline_;
  Encoding all;
  int64_t done = 0, at = 0;
  const auto add_plain_text = [&] {
    const Encoding part = stages.encode_with_offsets(jinja::to_utf8({text.begin() + done, text.begin() + at}),
                                                     /*parse_special_tokens=*/false);
    all.ids.insert(all.ids.end(), part.ids.begin(), part.ids.end());
    for (const auto [begin, end] : part.offsets) all.offsets.push_back({done + begin, done + end});
  };
  const auto is_typed = [](const Glyph& glyph) { return glyph.message != Glyph::kOfTemplate && glyph.code > ' '; };
  const auto add = [&](std::string_view part, std::optional<int32_t> id) {
    const int64_t end = at + count_characters(part);
    if (id && tokenizer_.is_special(*id) && std::none_of(text.begin() + at, text.begin() + end, is_typed)) {
      add_plain_text();
      all.ids.push_back(*id), all.offsets.push_back({at, end});
      done = end;
    }
    at = end;
  };
  stages.raw_added_tokens.split(jinja::to_utf8(text), true, [&](std::string_view part, std::optional<int32_t> id) {
    id ? add(part, id) : stages.normalized_added_tokens.split(part, true, add);
  });
  add_plain_text();
  return all;
}

std::vector<int32_t> ChatTemplate::ids(const Chat& chat) const {
  return tokens_of(render(chat, /*prompts=*/false)).ids;
}

std::vector<int32_t> ChatTemplate::prompt(const Chat& chat) const {
  return tokens_of(render(chat, /*prompts=*/true)).ids;
}

Example ChatTemplate::encode(const Chat& chat) const {
  const Text text = render(chat, /*prompts=*/false);
  const Encoding tokens = tokens_of(text);
  std::vector<Offsets> places(chat.size());  // of each message in the text
  for (int64_t i = 0; i < std::ssize(text); ++i) {
    if (text[i].message == Glyph::kOfTemplate) continue;
    Offsets& place = places[text[i].message];
    place = {place.end == 0 ? i : place.begin, i + 1};
  }
  // What the template puts between the prompt and the last reply, as Qwen3's empty thought, the model must write too.
  if (chat.size() > 1 && chat.back().role == kAssistant) {
    const Text asked = render(std::span(chat).first(chat.size() - 1), /*prompts=*/true);
    if (std::ssize(asked) < places.back().begin && std::equal(asked.begin(), asked.end(), text.begin()))
      places.back().begin = std::ssize(asked);
  }

  Example example{tokens.ids, std::vector(tokens.ids.size(), kNoTarget)};
  for (size_t turn = 0, i = 0; turn < chat.size(); ++turn) {
    const auto [begin, end] = places[turn];
    if (chat[turn].role != kAssistant || end == 0) continue;
    const int64_t next = turn + 1 < chat.size() && places[turn + 1].begin >= end ? places[turn + 1].begin : INT64_MAX;
    bool has_ended = false;
    for (; !has_ended && i < tokens.ids.size() && tokens.offsets[i].begin < next; ++i) {
      if (tokens.offsets[i].end > begin) example.targets[i] = tokens.ids[i];
      has_ended = tokens.offsets[i].end > end && tokenizer_.is_special(tokens.ids[i]) &&
                  tokens.ids[i] != tokenizer_.unknown_id();
    }
    if (!has_ended)
      fail("the model's chat template ends a reply with no special token, so nothing tells where one stops");
  }
  return example;
}

int32_t ChatTemplate::end_of_turn() const {
  std::vector<int32_t> reply = encode({{std::string(kUser), "a"}, {std::string(kAssistant), "b"}}).targets;
  std::erase(reply, kNoTarget);
  if (reply.empty()) fail("the model's chat template leaves out what the assistant says");
  return reply.back();
}

}  // namespace heed::data
