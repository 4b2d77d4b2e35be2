#include <heed/autograd/error.h>
#include <heed/data/tables/column_names.h>
#include <heed/data/tables/formats.h>
#include <heed/data/text/decoder.h>
#include <heed/data/text/unicode.h>
#include <heed/data/toy.h>

#include <algorithm>

namespace heed::data {
namespace {

constexpr std::string_view kFastTextMark = "__label__";

// Prose may open with a bracket too, but not with one before a quote and a colon.
bool starts_as_json(std::string_view text) {
  const std::string_view start = text.substr(0, 4096);
  const size_t key = start.find_first_not_of("[{ \t\n");
  if (key == start.npos || start[key] != '"' || start.substr(0, key).find('{') == start.npos) return false;
  return trim_start(start.substr(std::min(start.find('"', key + 1), start.size() - 1) + 1)).starts_with(':');
}

bool starts_as_fasttext(std::string_view text) { return trim_start(text).starts_with(kFastTextMark); }

// "__label__good __label__cheap the soup was lovely". Several labels are joined by commas.
Grid parse_fasttext(std::string_view text, const std::string& source) {
  Grid grid(source, text.size());
  grid.names = {"label", "text"};
  for (int64_t number = 1; !text.empty(); ++number) {
    std::string_view line = trim_cell(take_line(text));
    std::string labels;
    while (line.starts_with(kFastTextMark)) {
      const size_t end = std::min(line.find_first_of(" \t,;", kFastTextMark.size()), line.size());
      labels.append(labels.empty() ? "" : ",").append(line.substr(0, end).substr(kFastTextMark.size()));
      line = trim_cell(line.substr(end));
      if (line.starts_with(',') || line.starts_with(';')) line = trim_cell(line.substr(1));
    }
    grid.add(number, Cells{labels, line});
  }
  return grid;
}

// The folders that all members lie in, such as "reviews/" in an archive.
size_t length_of_shared_folders(const std::vector<Member>& members) {
  const std::string &first = members.front().path, &last = members.back().path;
  const std::string_view shared(first.begin(), std::ranges::mismatch(first, last).in1);
  return shared.rfind('/') + 1;
}

// A row for each document. The folder that it lies in is its label, if there are folders.
Grid list_documents(const File& file, const TableOptions& options) {
  Grid grid(file.name());
  const size_t shared = length_of_shared_folders(file.source().members());
  std::string text;
  bool has_folders = false;
  const auto add = [&](const Member& member, std::string_view piece, bool last) {
    check_text_size((text += piece).size(), member.name);
    if (!last) return;
    const std::string path = printable(member.path.substr(shared));
    const std::string folder = path.substr(0, path.find('/') == path.npos ? 0 : path.rfind('/'));
    has_folders = has_folders || !folder.empty();
    grid.add(static_cast<int64_t>(grid.size()) + 1, Cells{path, text, folder});
    text.clear();
  };
  const std::string warning = read_documents(file, options.encoding, TextForm::as_written, add);
  if (!warning.empty()) grid.warnings.push_back(warning);
  grid.names = {"file", "text", "folder"};
  grid.names.resize(has_folders ? 3 : 2);
  grid.lists_documents = true;
  return grid;
}

// Each file is a part of one table in JSON Lines, whose rows name their own columns.
bool has_shards(const File& file, const TableOptions& options) {
  if (file.source().holds() != Source::Holds::documents ||
      is_binary_extension(extension_of(file.source().members()[0].path)))
    return false;
  bool is_json = false;
  read_text_in_pieces(file, file.source().members()[0], options.encoding, TextForm::as_written,
                      [&](std::string_view start, int64_t) {
                        is_json = starts_as_json(start);
                        return false;
                      });
  return is_json;
}

Grid parse_shards(const File& file, const TableOptions& options, GridUse use) {
  std::string text;
  read_documents(file, options.encoding, TextForm::as_written, [&](const Member&, std::string_view piece, bool last) {
    check_text_size(text.size() + piece.size(), file.name());
    text.append(piece).append(last && !text.ends_with('\n') ? "\n" : "");
  });
  file.source().forget();
  return parse_json(text, file.name(), /*is_lines=*/true, use != GridUse::rows);
}

Grid parse_text(const File& file, const TableOptions& options, GridUse use) {
  const std::string extension = extension_of(file.source().members()[0].path), &source = file.name();
  const std::string text = read_text(file, options.encoding, TextForm::as_written);
  file.source().forget();
  if (is_one_of(extension, "json jsonl ndjson") || starts_as_json(text))
    return parse_json(text, source, is_one_of(extension, "jsonl ndjson"), use != GridUse::rows);
  if (starts_as_fasttext(text)) {
    check_table_limits(text, source, "");
    return parse_fasttext(text, source);
  }
  if (use == GridUse::words) return parse_word_lines(text, source);
  check_table_limits(text, source, "\t;,|");
  return parse_delimited(text, find_separator(text, options), source);
}

// Those that indent a line, or trail it, part no columns. Nor do the commas of prose, which have a space after them
// unless the script has no spaces at all.
size_t count_separators(std::string_view line, char separator) {
  if (separator == '\t') return std::ranges::count(line, '\t');
  size_t count = 0;
  for (size_t at = 1; at + 1 < line.size(); ++at) {
    const bool is_in_number = std::isdigit(static_cast<unsigned char>(line[at - 1])) != 0 &&
                              std::isdigit(static_cast<unsigned char>(line[at + 1])) != 0;
    count += line[at] == separator && line[at + 1] != ' ' && !is_in_number;
  }
  return line.find(' ') == line.npos ? 0 : count;
}

bool has_even_cells(std::string_view text) {
  return std::ranges::any_of(std::string_view("\t;,|"), [&](char separator) {
    std::vector<size_t> counts;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = trim_cell(take_line(rest));
      if (!line.empty()) counts.push_back(count_separators(line, separator));
    }
    const size_t usual = commonest(counts), fewest_lines = separator == '\t' ? 2 : 5;
    return usual > 0 && counts.size() >= fewest_lines &&
           std::ranges::count(counts, usual) * 10 >= std::ssize(counts) * 9;
  });
}

}  // namespace

GivenNames given_names(const TableOptions& options) {
  GivenNames given;
  for (const std::string& flag : {options.text, options.label, options.source, options.target}) {
    given.push_back(flag);
    for (const std::string_view part : split_cells(flag, ','))
      for (const std::string_view name : split_cells(part, '+')) given.emplace_back(name);
  }
  for (const auto* columns : {&options.known.text, &options.known.second, &options.known.label})
    for (const Column& column : *columns) given.push_back(column.name);
  std::erase(given, "");
  return given;
}

Grid read_grid(const File& file, const TableOptions& options, GridUse use) {
  const Source::Holds holds = file.source().holds();
  if (!options.sheet.empty() && holds != Source::Holds::workbook)
    fail("--sheet: {} is no workbook; leave the flag out", file.name());
  bool is_from_spreadsheet = holds == Source::Holds::workbook;
  if (holds == Source::Holds::text) {
    file.source().read(file.source().members()[0], [&](std::string_view block, auto...) {
      is_from_spreadsheet = block.starts_with("\uFEFF") || block.starts_with("\xFF\xFE");
      return false;
    });
  }
  Grid grid = holds == Source::Holds::text        ? parse_text(file, options, use)
              : has_shards(file, options)         ? parse_shards(file, options, use)
              : holds == Source::Holds::documents ? list_documents(file, options)
                                                  : parse_workbook(file.source().members(), file.name(), options.sheet);
  file.source().forget();
  grid.is_from_spreadsheet = is_from_spreadsheet;
  if (grid.names.empty() && use != GridUse::words) take_header(grid, given_names(options));
  if (use != GridUse::words && (grid.separator != 0 || holds == Source::Holds::workbook))
    take_lone_header(grid, /*is_column_given=*/!options.text.empty());
  check_column_count(grid.names.size(), grid.source);
  if (grid.size() == 0 || (grid.names.empty() && use != GridUse::words))
    fail("{} has {}no rows; give a table with one example in each row", grid.source,
         grid.names.empty() ? "" : "a header but ");
  for (std::string& name : grid.names) name = to_nfc(name);
  return grid;
}

bool is_table_header(std::string_view line, const TableOptions& options) {
  const GivenNames given = given_names(options);
  if (starts_as_json(line)) {
    return std::ranges::any_of(split_cells(line, '"'), [&](std::string_view key) {
      const Meaning meaning = meaning_of(key);
      return std::ranges::count(given, key) > 0 || meaning == Meaning::text;
    });
  }
  for (const char separator : {'\t', ',', ';', '|'}) {
    size_t cells = 0, known = 0;
    for (std::string_view cell : split_cells(line.substr(0, 4096), separator)) {
      // The commas of prose have a space after them.
      if (separator != '\t' && cell.starts_with(' ')) return false;
      cells += !cell.empty();
      known += is_column_name(trim_cell(cell), given);
    }
    if (known >= 2 && 2 * known >= cells) return true;
  }
  return false;
}

bool is_table(const File& file, const TableOptions& options) {
  if (!(options.text + options.label + options.source + options.target + options.sheet).empty()) return true;
  if (file.name().starts_with(kToyPrefix)) {
    const ToyKind kind = toy_corpus(file.name().substr(kToyPrefix.size())).kind;
    return kind == ToyKind::labelled || kind == ToyKind::pairs || kind == ToyKind::chats;
  }
  if (is_table_extension(extension_of(file.name()))) return true;
  Source& source = file.source();
  if (source.holds() != Source::Holds::text)
    return source.holds() == Source::Holds::workbook || has_shards(file, options);
  if (is_table_extension(extension_of(source.members()[0].path))) return true;
  const std::string start = read_start_of_text(file, options.encoding);
  std::string_view lines = trim_start(start);
  return starts_as_json(start) || starts_as_fasttext(start) || has_even_cells(start) ||
         is_table_header(take_line(lines), options);
}

}  // namespace heed::data
