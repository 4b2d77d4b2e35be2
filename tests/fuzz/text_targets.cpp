#include <heed/apps/explain/debugger/debugger.h>
#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/lab/lab.h>
#include <heed/autograd/io/files.h>
#include <heed/data/conll.h>
#include <heed/data/tables/input.h>
#include <heed/data/tables/table_writer.h>
#include <heed/data/words.h>

#include "input.h"
#include "targets.h"

#include <nlohmann/json.hpp>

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

// A chat template, and then what the user and the assistant say.
void fuzz_template(std::string_view input) {
  static const auto bytes = data::Tokenizer::train_bpe("a", 257);
  Sections sections = split_sections(input);
  const data::ChatTemplate layout(bytes.with_chat_template(sections[""]));
  const data::Chat chat{{"user", sections["user"]}, {"assistant", sections["assistant"]}};
  may_refuse([&] { layout.prompt({chat[0]}); });
  const data::Example example = layout.encode(chat);
  for (size_t i = 0; i < example.ids.size(); ++i)
    expect(example.targets[i] == example.ids[i] || example.targets[i] == kNoTarget, "a target is its own token");
}

// The table, and then perhaps its flags. What a model would read is also written again, and must read back.
void fuzz_table(std::string_view input) {
  Sections sections = split_sections(input);
  const std::filesystem::path& folder = fresh_folder();
  const std::string file = write_file(folder / (sections.contains("json")    ? "a.json"
                                                : sections.contains("jsonl") ? "a.jsonl"
                                                                             : "a"),
                                      sections[""]);
  data::TableOptions options{sections["text"], sections["label"], sections["source"], sections["target"]};
  if (sections.contains("as_written")) options.form = data::TextForm::as_written;
  may_refuse([&] { data::is_table(file, options); });
  read_table(data::read_labelled_texts, file, options);
  read_table(data::read_text_pairs, file, options);
  for (const ProblemType problem : {ProblemType::single, ProblemType::multi, ProblemType::regression}) {
    data::TableOptions told = options;
    told.problem = problem;
    read_table(data::read_labelled_texts, file, told);
  }
  may_refuse([&] { data::Input(file, options).likeness(); });
  may_refuse([&] {
    const data::Input chats(file, options);
    if (chats.has_chats()) expect(std::ranges::any_of(chats.chats()[0], data::is_reply), "a chat has a reply");
  });
  for (const auto wanted : {data::Wanted::scored_pairs, data::Wanted::texts}) {
    may_refuse([&] {
      const data::Rows rows(file, wanted, options);
      expect(rows.size() > 0, "a table has rows");
      for (int64_t row = 0; row < rows.size(); ++row) rows[row];
    });
  }

  options.known = {{{"text", 1}}, {{"", 2}}, {{"label", 3}}, 3};
  const data::Input table(file, options, data::GridUse::copying);
  may_refuse([&] { table.lesson(); });
  const data::Rows rows = table.rows(data::Wanted::sources);
  const std::string copy = (folder / "copy.jsonl").string();
  data::TableWriter writer(copy, rows.grid(), {"answer"});
  writer.add(0, {{rows.text(0)}});
  writer.finish();
  for (const std::string& line : data::split_lines(read_file(copy)))
    expect(nlohmann::json::accept(line), "a row is written as JSON");
}

void fuzz_conll(std::string_view input) {
  const std::vector<data::TaggedSentence> sentences =
      data::read_tagged_words(write_file(fresh_folder() / "a", input)).rows;
  const std::vector<std::string> marks = data::find_inner_marks(sentences);
  for (const auto& [words, tags] : sentences) {
    expect(!words.empty() && words.size() == tags.size(), "a sentence has words, and a tag for each");
    expect(std::count(words.begin(), words.end(), "") + std::count(tags.begin(), tags.end(), "") == 0, "none is empty");
    data::find_continuations(data::cut_into_pieces(words[0]), marks);
  }
}

// The parts of a workbook, as they are once unpacked: a changed byte would not get past the archive's checksum.
void fuzz_workbook(std::string_view input) {
  Sections sections = split_sections(input);
  std::vector<data::Member> parts;
  for (const auto& [name, bytes] : sections) parts.push_back({name, name, bytes});
  const data::Grid grid = data::parse_workbook(parts, "a.xlsx", sections["sheet"]);
  for (size_t row = 0; row < grid.size(); ++row) expect(grid[row].width() > 0, "no row is blank");
}

// A compressed file or an archive.
void fuzz_archive(std::string_view input) {
  const data::File file = write_file(fresh_folder() / "a", input);
  may_refuse([&] { data::Corpus::read(file).split(); });
  read_table(data::read_labelled_texts, file.name(), {});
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
    explain::debugger::Debugger debugger(
        explain::example_subject(name, language),
        {.language = language, .colour = (choice & 16) != 0, .example = name, .save = [](auto&&...) {}});
    debugger.set_size(30 + (choice >> 5) * 15, 24);
    for (const std::string& line : lines) {
      debugger.completions(line);
      const auto reply = debugger.run(line);
      expect(!reply.is_error || !reply.text.empty(), "a refusal gives its reason");
    }
  });
}

// A request for a pass of one of the examples.
void fuzz_lab(std::string_view input) {
  explain::Lab lab({}, {});
  std::string answer;
  must_accept([&] { lab.pass(input, [&](std::string_view piece) { return answer += piece, true; }); });
  expect(Json::is_valid(answer), "a request gets one line of JSON");
}

}  // namespace heed::fuzz
