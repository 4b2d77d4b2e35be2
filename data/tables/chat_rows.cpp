#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/data/tables/chat_rows.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/normalizers.h>

namespace heed::data {
namespace {

constexpr std::string_view kChatExample =
    R"({"messages": [{"role": "user", "content": "..."}, {"role": "assistant", "content": "..."}]})";

bool looks_like_messages(std::string_view cell) {
  return cell.starts_with('[') && trim_start(cell.substr(1)).starts_with('{') && spells_messages(cell);
}

std::vector<size_t> columns_of_messages(const Grid& grid) {
  constexpr size_t kRowsLookedAt = 100;
  std::vector<size_t> columns;
  for (size_t column = 0; column < grid.names.size(); ++column) {
    bool has_messages = grid.names[column] == "messages" && grid.lists.contains(column);
    for (size_t row = 0; row < std::min(grid.size(), kRowsLookedAt); ++row)
      has_messages = has_messages || looks_like_messages(grid[row].cell(column));
    if (has_messages) columns.push_back(column);
  }
  return columns;
}

// Each also under the names that ShareGPT and some providers give it.
std::string role_named(const Json& role) {
  const std::string name = lower_case(trim_cell(role.scalar), nullptr);
  if (is_one_of(name, "user human")) return std::string(kUser);
  if (is_one_of(name, "assistant gpt model")) return std::string(kAssistant);
  if (is_one_of(name, "system developer")) return std::string(kSystem);
  if (role.is_null()) fail("a message has no \"role\"; expected {}", kChatExample);
  fail("the role {} is unknown; expected system, user or assistant", excerpt(role.scalar));
}

// A string, or a list of parts that are text.
std::string text_of_content(const Json& content) {
  if (content.kind != Json::Kind::list && content.kind != Json::Kind::object) return content.scalar;
  std::string text;
  for (const Json& part : content.items) {
    if (part["text"].kind != Json::Kind::string)
      fail("a message holds {}, and heed learns only from text", excerpt(part.text()));
    text += part["text"].scalar;
  }
  return text;
}

Message message_in(const Json& message) {
  const Json& role = message[message.find("role") ? "role" : "from"];
  const Json* content = message.find(message.find("content") ? "content" : "value");
  std::string name = role_named(role);
  if (!message["tool_calls"].items.empty()) fail("a message has tool_calls, which heed does not learn");
  if (!content) fail("a message has no \"content\"; expected {}", kChatExample);
  return {std::move(name), to_nfc(text_of_content(*content))};
}

}  // namespace

bool spells_messages(std::string_view text) {
  const auto has_key = [&](std::string_view key) { return text.find(fmt::format("\"{}\"", key)) != text.npos; };
  return has_key("role") || (has_key("from") && has_key("value"));
}

bool holds_chats(const Grid& grid) { return !columns_of_messages(grid).empty(); }

bool is_reply(const Message& message) { return message.role == kAssistant && !is_blank(message.content); }

ChatRows::ChatRows(std::shared_ptr<const Grid> grid, Keep keep) : warnings(grid->warnings), grid_(std::move(grid)) {
  const std::vector<size_t> found = columns_of_messages(*grid_);
  const auto named = [&](std::string_view name) {
    return static_cast<size_t>(std::ranges::find(grid_->names, name) - grid_->names.begin());
  };
  for (const std::vector<size_t>& choice : {{named("messages")},
                                            {named("prompt"), named("completion")},
                                            std::vector(found.begin(), found.begin() + (found.size() == 1 ? 1 : 0))}) {
    if (columns_.empty() &&
        std::ranges::all_of(choice, [&](size_t column) { return std::ranges::count(found, column) > 0; }))
      columns_ = choice;
  }
  if (columns_.empty()) {
    fail("{}: {} all hold messages; name the one to learn from \"messages\"", grid_->source,
         joined(transformed(found, [&](size_t column) { return grid_->title(column); }), " and "));
  }
  if (named("system") < grid_->names.size()) system_ = named("system");

  std::vector<std::string> unanswered;
  for (uint32_t row = 0; row < grid_->size(); ++row) {
    const bool is_kept = std::ranges::any_of(chat_in((*grid_)[row]), is_reply) || keep == Keep::all;
    is_kept ? rows_.push_back(row) : unanswered.push_back(std::to_string((*grid_)[row].line()));
  }
  const std::string lines =
      fmt::format("{}, line{} {}", grid_->source, unanswered.size() == 1 ? "" : "s", short_list(unanswered));
  if (rows_.empty()) fail("{}: there is no assistant turn, and so nothing to learn; expected {}", lines, kChatExample);
  if (!unanswered.empty())
    warnings.push_back(tr("{}: left out {} with no assistant turn", lines, count_of(std::ssize(unanswered), "chat")));
  description = fmt::format("{}: {}", grid_->source, count_of(size(), "chat"));
}

Chat ChatRows::chat_in(const Grid::Row& row) const {
  Chat chat;
  naming_file(tr("{}, line {}", grid_->source, row.line()), [&] {
    for (const size_t column : columns_) {
      const std::string_view cell = row.cell(column);
      if (!cell.starts_with('[')) fail("{} is not a list of messages; expected {}", grid_->title(column), kChatExample);
      const Json messages = Json::parse(cell, grid_->title(column));
      for (const Json& message : messages.items) chat.push_back(message_in(message));
    }
  });
  if (system_ && !row.cell(*system_).empty() && !chat.empty() && chat[0].role != kSystem)
    chat.insert(chat.begin(), {std::string(kSystem), to_nfc(row.cell(*system_))});
  return chat;
}

}  // namespace heed::data
