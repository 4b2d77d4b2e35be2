#include <heed/autograd/error.h>
#include <heed/data/tables/formats.h>
#include <heed/data/tables/label_spellings.h>
#include <heed/data/tables/named_columns.h>
#include <heed/data/tables/sentences.h>
#include <heed/data/tables/word_rows.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::data {
namespace {

constexpr int64_t kLongestUsualWord = 16;  // longer ones are addresses, unless most are
constexpr std::string_view kWordLayout =
    "A file of tagged words has one word on each line, then a tab or a space, then its tag, and a blank line after "
    "each sentence; or lists of words and of tags in each row";

// Between spaces, the cells that a row has too many are parts of its word.
std::pair<std::string, std::string_view> word_and_tag(const Grid& grid, const Grid::Row& row, const WordColumns& at) {
  const size_t columns = grid.names.size();
  const size_t extra = grid.separator == ' ' && row.size() > columns ? row.size() - columns : 0;
  std::string word(row.cell(at.word));
  for (size_t i = 1; i <= extra; ++i) (word += ' ') += row.cell(at.word + i);
  // An unquoted comma, as a word of a CSV file.
  if (word.empty() && row.size() == columns + 1 && grid.separator != '\t' && row.cell(at.word + 1).empty() &&
      grid.separator != 0)
    return {std::string(1, grid.separator), row.cell(at.tag + (at.tag > at.word ? 1 : 0))};
  return {word, row.cell(at.tag + (at.tag > at.word ? extra : 0))};
}

void read_word_rows(Sentences& sentences, const WordColumns& at) {
  const Grid& grid = sentences.grid;
  std::vector<TaggedSentence>& rows = sentences.table.rows;
  std::vector<int64_t> wordless;
  std::string_view sentence;
  double position = 0;
  bool begins = true;
  for (size_t number = 0; number < grid.size(); ++number) {
    const Grid::Row row = grid[number];
    if (at.sentence && !row.cell(*at.sentence).empty())
      begins |= std::exchange(sentence, row.cell(*at.sentence)) != row.cell(*at.sentence);
    if (const auto count = at.position ? parse_number(row.cell(*at.position)) : std::nullopt)
      begins |= *count <= std::exchange(position, *count);
    begins |= row.follows_blank() && !at.sentence;

    const auto [word, tag] = word_and_tag(grid, row, at);
    if (word == "-DOCSTART-") {
      begins = true;
    } else if (word.empty() || (row.size() == 1 && is_entity_tag(word))) {
      wordless.push_back(row.line());
    } else if (tag.empty() || (grid.separator == ' ' && row.size() < grid.names.size())) {
      fail("{}, line {}: expected {} columns with a tag in {}, but found {}, starting with {}. {}", grid.source,
           row.line(), grid.names.size(), grid.title(at.tag), row.width(), excerpt(row.cell(0)),
           translated(kWordLayout));
    } else {
      if (std::exchange(begins, false)) rows.emplace_back();
      rows.back().words.push_back(word);
      rows.back().tags.emplace_back(tag);
      sentences.in_grid.push_back(number);
    }
  }
  warn_of_lines(sentences.table.warnings, grid.source,
                fmt::format("left out {} that cannot be seen", count_of(wordless.size(), "word")), wordless);
}

void read_list_rows(Sentences& sentences, const WordColumns& at) {
  const Grid& grid = sentences.grid;
  for (size_t number = 0; number < grid.size(); ++number) {
    const std::vector<std::string> words = items_of(grid[number].cell(at.word)),
                                   tags = items_of(grid[number].cell(at.tag));
    if (words.size() != tags.size()) {
      fail("{}, line {}: it has {} in {}, but {} in {}; give each word one tag", grid.source, grid[number].line(),
           count_of(words.size(), "word"), grid.title(at.word), count_of(tags.size(), "tag"), grid.title(at.tag));
    }
    TaggedSentence sentence;
    for (size_t i = 0; i < words.size(); ++i) {
      if (trim_cell(words[i]).empty() || words[i] == "-DOCSTART-") continue;
      if (trim_cell(tags[i]).empty())
        fail("{}, line {}: {} has an empty tag", grid.source, grid[number].line(), excerpt(words[i]));
      sentence.words.emplace_back(trim_cell(words[i]));
      sentence.tags.emplace_back(trim_cell(tags[i]));
    }
    if (sentence.words.empty()) continue;
    sentences.table.rows.push_back(std::move(sentence));
    sentences.in_grid.push_back(number);
  }
}

// "b-per" is "B-per" and "o" is "O", if the tags are those of entities.
void spell_tags(Table<TaggedSentence>& table, const std::string& source, const TableOptions& options) {
  Spellings written, spellings;
  for (const TaggedSentence& sentence : table.rows)
    for (const std::string& tag : sentence.tags) ++written[tag];
  const bool are_entities =
      std::ranges::all_of(written, [](const auto& entry) { return is_entity_tag(entry.first); }) &&
      std::ranges::any_of(written, [](const auto& entry) { return entry.first.size() > 1; });
  // The type is merged apart from its position, so that B-PER is not followed by I-per.
  const auto start_of_type = [&](const std::string& tag) { return are_entities ? std::min<size_t>(tag.size(), 2) : 0; };
  std::vector<std::string> known;
  known.reserve(options.known_labels.size());
  for (const std::string& tag : options.known_labels)
    known.push_back(is_entity_tag(tag) ? tag.substr(start_of_type(tag)) : tag);
  for (const auto& [tag, count] : written) spellings[to_nfc(tag.substr(start_of_type(tag)))] += count;
  const Classes merged = merge_spellings(spellings, known);
  if (!merged.merged.empty())
    table.warnings.push_back(fmt::format("{}: merged tags, reading {}", source, merged.merged));
  if (std::ranges::all_of(written, [](const auto& entry) { return parse_number(entry.first).has_value(); }))
    table.warnings.push_back(
        source +
        ": the tags are numbers, so they are scored word by word; for entities, give their names, such as B-PER");

  std::map<std::string, std::string> spelled;
  for (const auto& [tag, count] : written) {
    const size_t type = start_of_type(tag);
    spelled[tag] = capitalize(tag.substr(0, type)) + merged.by_spelling.at(to_nfc(tag.substr(type)));
  }
  for (TaggedSentence& sentence : table.rows)
    for (std::string& tag : sentence.tags) tag = spelled[tag];
}

// WikiANN writes "en:Paris".
void drop_language_prefix(std::vector<TaggedSentence>& sentences) {
  const size_t colon = sentences.empty() ? std::string::npos : sentences[0].words[0].find(':');
  if (colon != 2 && colon != 3) return;
  const std::string prefix = sentences[0].words[0].substr(0, colon + 1);
  for (const TaggedSentence& sentence : sentences)
    for (const std::string& word : sentence.words)
      if (!word.starts_with(prefix) || word == prefix) return;
  for (TaggedSentence& sentence : sentences)
    for (std::string& word : sentence.words) word.erase(0, prefix.size());
}

// "The/DT cat/NN"
bool has_tags_within_words(const Grid& grid) {
  size_t cells = 0, tagged = 0;
  for (size_t row = 0; row < std::min<size_t>(grid.size(), 100); ++row) {
    for (size_t column = 0; column < grid[row].size(); ++column, ++cells)
      tagged += grid[row].cell(column).find('/') != std::string_view::npos;
  }
  return grid.separator == ' ' && tagged * 10 > cells * 9;
}

// Lists lie under a header that is found as in any table.
std::optional<WordColumns> find_lists(Grid& grid, const TableOptions& options) {
  if (grid.separator == ' ') return std::nullopt;
  if (!grid.names.empty()) return choose_list_columns(grid, options);
  Grid start(grid.source);
  for (size_t row = 0; row < std::min<size_t>(grid.size(), 200); ++row) {
    Cells cells;
    for (size_t column = 0; column < std::min(grid[row].size(), kMaxColumns); ++column)
      cells.push_back(grid[row].cell(column));
    start.add(grid[row].line(), cells);
    start.names.resize(std::max(start.names.size(), cells.size()));
  }
  if (!choose_list_columns(start, {})) return std::nullopt;
  GivenNames names = given_names(options);
  names.insert(names.end(), {"tokens", "words", "ner_tags"});
  take_header(grid, names);
  return choose_list_columns(grid, options);
}

}  // namespace

Sentences::Sentences(Grid read, const TableOptions& options) : grid(std::move(read)) {
  if (grid.lists_documents) fail("{} holds several files; join them into one, with a blank line between", grid.source);
  std::optional<WordColumns> at = find_lists(grid, options);
  are_lists = at.has_value();
  if (!are_lists && !grid.lists.empty()) {
    fail("{}: {} holds lists, but no other column has as many items. heed does not read spans. {}", grid.source,
         grid.title(*grid.lists.begin()), translated(kWordLayout));
  }
  if (has_tags_within_words(grid))
    fail("{} has its tags after slashes, as in cat/NN. {}", grid.source, translated(kWordLayout));
  if (!at) {
    keep_word_rows(grid, options);
    if (grid.size() == 0) fail("{} holds no tagged words. {}", grid.source, translated(kWordLayout));
    at = choose_word_columns(grid, options);
  }
  table.warnings = grid.warnings;
  table.warnings.insert(table.warnings.end(), at->warnings.begin(), at->warnings.end());
  are_lists ? read_list_rows(*this, *at) : read_word_rows(*this, *at);

  drop_language_prefix(table.rows);
  size_t words = 0, phrases = 0, untagged = 0, bracketed = 0;
  for (auto& [sentence, tags] : table.rows) {
    words += sentence.size();
    untagged += std::ranges::count(tags, "_");
    bracketed += std::ranges::count_if(tags, [](const std::string& tag) { return tag.find('*') != tag.npos; });
    for (std::string& word : sentence) {
      phrases += std::ranges::count(word, ' ') >= 3 || count_characters(word) > kLongestUsualWord;
      if (options.form == TextForm::composed) word = to_nfc(word);
    }
  }
  if (words == 0) fail("{} holds no tagged words. {}", grid.source, translated(kWordLayout));
  if (phrases * 2 > words)
    fail("{} has whole sentences in {}. {}", grid.source, grid.title(at->word), translated(kWordLayout));
  if (untagged * 2 > words)
    fail("{} has '_' for most tags in {}; choose another with --label", grid.source, grid.title(at->tag));
  if (bracketed * 2 > words)
    fail("{} has brackets in {}, which heed does not read; give tags such as B-PER", grid.source, grid.title(at->tag));
  spell_tags(table, grid.source, options);

  table.columns = {to_remember(grid, {at->word}), {}, to_remember(grid, {at->tag}), std::ssize(grid.names)};
  table.description =
      tr("{}: {}, {}; words from {}, tags from {}", grid.source, count_of(table.rows.size(), "sentence"),
         count_of(words, "word"), grid.title(at->word), grid.title(at->tag));
}

Table<TaggedSentence> read_tagged_words(const File& file, const TableOptions& options) {
  return Sentences(read_grid(file, options, GridUse::words), options).table;
}

}  // namespace heed::data
