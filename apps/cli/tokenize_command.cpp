#include <heed/apps/cli/inputs.h>

namespace heed::cli {
namespace {

// A long file has millions of tokens, so each id is formatted only once.
class TokenPrinter {
 public:
  TokenPrinter(data::Tokenizer tokenizer, bool json) : tokenizer_(std::move(tokenizer)), json_(json) {}

  // {"ids": [412, 430], "tokens": ["Once", "Ġupon"]}  or  [Once]412 [ upon]430
  void append_line(const std::vector<int32_t>& ids, std::string& lines) {
    if (json_) {
      append_list(ids, numbers_, lines.append(R"({"ids": [)"));
      lines.append(R"(], "tokens": [)");
    }
    append_list(ids, labels_, lines);
    lines.append(json_ ? "]}\n" : "\n");
  }

 private:
  void append_list(const std::vector<int32_t>& ids, const std::vector<std::string>& items, std::string& lines) {
    for (const int32_t id : ids) {
      const std::string& item = items[id];
      if (item.empty()) format(id);
      lines.append(item.data(), item.size());
    }
    if (!ids.empty()) lines.resize(lines.size() - (json_ ? 2 : 1));
  }

  void format(int32_t id) {
    numbers_[id] = fmt::format("{}, ", id);
    labels_[id] =
        json_ ? Json(tokenizer_.token(id)).text() + ", " : fmt::format("[{}]{} ", tokenizer_.readable_token(id), id);
  }

  data::Tokenizer tokenizer_;
  bool json_;
  // By id, each with the separator that follows it.
  std::vector<std::string> numbers_ = std::vector<std::string>(tokenizer_.size());
  std::vector<std::string> labels_ = numbers_;
};

void print_chats(const data::ChatRows& chats, const data::Tokenizer& tokenizer, TokenPrinter& printer) {
  const data::ChatTemplate layout(tokenizer);
  for (int64_t row = 0; row < chats.size(); ++row) {
    std::string line;
    naming_file(tr("{}, line {}", chats.grid().source, chats.line(row)),
                [&] { printer.append_line(layout.ids(chats[row]), line); });
    print_text(line);
  }
}

class Tokenize final : public ModelCommand {
  Usage usage() override {
    return {
        .name = "tokenize",
        .section = Section::using_a_model,
        .summary = "Show the tokens and ids that a model reads a text or a chat as",
        .flags = {{"MODEL", &folder_, kModelHelp}, inputs_.text_flag("The text to split"), inputs_.file_flag()},
        .examples = {R"(tokenize runs/stories "Once upon a time")", "tokenize runs/stories --file lines.txt --json"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.check(common);
    const data::Tokenizer tokenizer = model_files(folder_, /*with_weights=*/false).tokenizer();
    TokenPrinter printer(tokenizer, common.json);
    if (const std::optional<data::ChatRows> chats = inputs_.chats()) return print_chats(*chats, tokenizer, printer);
    inputs_.for_each_batch({}, {}, [&](const std::vector<std::string>& texts) {
      std::string lines;
      using Ids = std::vector<std::vector<int32_t>>;
      Ids all = tokenizer.encode_each(texts, {.parse_special_tokens = true});
      std::vector<std::string> warnings = describe_unknown_text(tokenizer, texts, &all);
      for (const std::vector<int32_t>& ids : inputs_.warned(Warned<Ids>{std::move(all), std::move(warnings)}))
        printer.append_line(tokenizer.with_template(ids), lines);
      print_text(lines);
    });
  }
};

const Registered<Tokenize> kTokenize;

}  // namespace
}  // namespace heed::cli
