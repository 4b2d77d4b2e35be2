#include <heed/apps/explain/detail/debugger/debugger.h>
#include <heed/apps/explain/examples.h>
#include <heed/data/conll.h>
#include <heed/data/table.h>
#include <heed/data/tokenizer.h>

#include "input.h"
#include "targets.h"

#include <algorithm>

namespace heed::fuzz {
namespace {

void use_tokenizer(const data::Tokenizer& tokenizer, const std::string& text) {
  const std::vector<int32_t> ids = tokenizer.encode(text, {.parse_special_tokens = true});
  must_accept([&] {
    for (const int32_t id : tokenizer.with_template(ids)) tokenizer.readable_token(id);
    tokenizer.decode(ids);
  });
  const data::Encoding pair = tokenizer.encode_pair(text, "a b", {.max_length = 24});
  expect(pair.ids.size() <= 24 && pair.offsets.size() == pair.ids.size(), "an input fits, with offsets for each token");
  for (const auto& [begin, end] : pair.offsets) expect(begin >= 0 && begin <= end, "offsets are in order");
  tokenizer.encode_words(std::vector<std::string>{"a", text, ""});
  tokenizer.unknown_characters(text);
}

template <typename Read>
void read_table(const Read& read, const std::string& file, const data::TableOptions& options) {
  may_refuse([&] { expect(!read(file, options).rows.empty(), "a table has rows"); });
}

// Hundreds of updates would take seconds, and show nothing that two do not.
bool asks_for_many_updates(const std::string& line) {
  const size_t start = line.find_first_not_of(" \t\r\xEF\xBB\xBF");
  const auto digits = std::count_if(line.begin(), line.end(), [](char c) { return c >= '0' && c <= '9'; });
  return digits > 1 && (line[start] == 'a' || line[start] == 'A');
}

}  // namespace

// A text, which need not be UTF-8, and then the files of a folder.
void fuzz_tokenizer(std::string_view input) {
  constexpr std::string_view kNames[] = {"config.json",
                                         "tokenizer.json",
                                         "tokenizer_config.json",
                                         "special_tokens_map.json",
                                         "added_tokens.json",
                                         "vocab.txt",
                                         "vocab.json",
                                         "merges.txt"};
  Sections sections = split_sections(input);
  const auto tokenizer = data::Tokenizer::load(folder_of(sections, kNames).string());
  may_refuse([&] { use_tokenizer(tokenizer, sections[""]); });
  must_accept([&] {
    const auto saved = data::Tokenizer::from_files(tokenizer.to_files(8), "saved");
    expect(saved.size() == tokenizer.size(), "saving keeps the vocabulary");
  });
}

// The table, and then perhaps its flags.
void fuzz_table(std::string_view input) {
  Sections sections = split_sections(input);
  const std::string file = write_file(fresh_folder() / (sections.contains("jsonl") ? "a.jsonl" : "a"), sections[""]);
  data::TableOptions options{sections["text"], sections["label"], sections["source"], sections["target"]};
  if (sections.contains("as_written")) options.form = data::TextForm::as_written;
  may_refuse([&] { data::is_table(file, options); });
  read_table(data::read_labelled_texts, file, options);
  read_table(data::read_text_pairs, file, options);
  read_table(data::read_scored_pairs, file, options);
  read_table(data::read_text_column, file, options);
}

void fuzz_conll(std::string_view input) {
  for (const auto& [words, tags] : data::read_conll(write_file(fresh_folder() / "a", input)).rows) {
    expect(!words.empty() && words.size() == tags.size(), "a sentence has words, and a tag for each");
    expect(std::count(words.begin(), words.end(), "") + std::count(tags.begin(), tags.end(), "") == 0, "none is empty");
  }
}

// The first byte picks the example and the look of the screen. Each line after it is a command.
void fuzz_debugger(std::string_view input) {
  constexpr size_t kMostLines = 8;
  if (input.empty()) return;
  const auto choice = static_cast<unsigned char>(input[0]);
  const std::vector<std::string> names = explain::example_names();
  const std::string& name = names[(choice & 7) % names.size()];
  const auto language = choice & 8 ? explain::Language::vi : explain::Language::en;
  std::vector<std::string> lines = data::split_lines(input.substr(1));
  lines.resize(std::min(lines.size(), kMostLines));
  std::erase_if(lines, asks_for_many_updates);
  must_accept([&] {
    explain::detail::debugger::Debugger debugger(
        explain::example_subject(name, language),
        {.language = language, .colour = (choice & 16) != 0, .example = name, .save = [](auto&&...) {}});
    debugger.set_width(30 + (choice >> 5) * 15);
    for (const std::string& line : lines) {
      debugger.completions(line);
      const auto reply = debugger.run(line);
      expect(!reply.is_error || !reply.text.empty(), "a refusal gives its reason");
    }
  });
}

}  // namespace heed::fuzz
