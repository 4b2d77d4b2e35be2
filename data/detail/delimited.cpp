#include <heed/autograd/error.h>
#include <heed/data/detail/column_names.h>
#include <heed/data/detail/grid.h>

#include <csv.h>

#include <algorithm>

namespace heed::data::detail {
namespace {

constexpr size_t kAllRecords = SIZE_MAX;
constexpr char kNoSeparator = '\n';  // of a table with one column

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// One record with quotes as RFC 4180 has them. The parser is strict: a lenient one would let a stray quote swallow
// the rows that follow it.
class QuotedRecord {
 public:
  explicit QuotedRecord(char separator) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, separator == kNoSeparator ? '\0' : separator);
    csv_set_space_func(&parser_, [](unsigned char byte) -> int { return byte == ' '; });
    csv_set_blk_size(&parser_, size_t{1} << 16);
  }
  QuotedRecord(const QuotedRecord&) = delete;
  QuotedRecord& operator=(const QuotedRecord&) = delete;
  ~QuotedRecord() { csv_free(&parser_); }

  // Returns how many lines it took from the start of `text`: none if the quotes do not pair up.
  int64_t read(std::string_view& text) {
    std::string_view rest = text;
    int64_t lines = 0;
    for (; !ended_; ++lines)
      if (rest.empty() || !feed(take_line(rest)) || !feed("\n")) return 0;
    text = rest;
    return lines;
  }

  std::vector<std::string> cells;

 private:
  bool feed(std::string_view bytes) {
    const auto add_cell = [](void* cell, size_t size, void* self) {
      static_cast<QuotedRecord*>(self)->cells.emplace_back(std::string_view(static_cast<const char*>(cell), size));
    };
    const auto end_record = [](int, void* self) { static_cast<QuotedRecord*>(self)->ended_ = true; };
    return csv_parse(&parser_, bytes.data(), bytes.size(), add_cell, end_record, this) == bytes.size();
  }

  csv_parser parser_ = {};
  bool ended_ = false;
};

enum class Quotes { enclose, are_text };

struct Reading {
  Grid grid;
  bool quotes_pair_up = true;
};

Reading split_records(std::string_view text, char separator, Quotes quotes, size_t limit = kAllRecords) {
  Reading reading{{{}, {}, separator}};
  for (int64_t line = 1; !text.empty() && reading.grid.records.size() < limit;) {
    Record record{line, {}};
    const bool quoted = quotes == Quotes::enclose && text.substr(0, text.find('\n')).find('"') != text.npos;
    QuotedRecord parser(separator);
    if (const int64_t lines = quoted ? parser.read(text) : 0; lines > 0) {
      record.cells = std::move(parser.cells);
      line += lines;
    } else {
      record.cells = split_cells(take_line(text), separator);
      const auto opens = [](const std::string& cell) { return cell.starts_with('"'); };
      if (quoted && std::any_of(record.cells.begin(), record.cells.end(), opens))
        reading.grid.stray_quotes.push_back(line);
      reading.quotes_pair_up &= !quoted;
      ++line;
    }
    if (record.width() > 0) reading.grid.records.push_back(std::move(record));
  }
  return reading;
}

// How many records lack the usual number of cells, of which a table has two or more.
size_t count_ragged(const Grid& grid) {
  std::vector<size_t> sizes;
  for (const Record& record : grid.records)
    if (record.cells.size() > 1) sizes.push_back(record.cells.size());
  return grid.records.size() - std::count(sizes.begin(), sizes.end(), commonest(sizes));
}

// Between tabs a quote is text, unless the whole file shows that a program put the quotes round its cells.
Grid split_at_tabs(std::string_view text, size_t limit) {
  Grid plain = split_records(text, '\t', Quotes::are_text, limit).grid;
  if (text.find('"') == text.npos) return plain;
  Reading quoted = split_records(text, '\t', Quotes::enclose, limit);
  if (!quoted.quotes_pair_up) return plain;
  const bool mends_rows = count_ragged(quoted.grid) < count_ragged(plain);
  const bool merges_rows = quoted.grid.records.size() < plain.records.size();
  const auto opens_quoted = [](const Record& record) { return record.cell(0).starts_with('"'); };
  const bool by_program =
      text.find("\"\"") != text.npos || std::all_of(plain.records.begin(), plain.records.end(), opens_quoted);
  return mends_rows || (by_program && !merges_rows) ? std::move(quoted.grid) : std::move(plain);
}

Grid split_at(std::string_view text, char separator, size_t limit = kAllRecords) {
  return separator == '\t' ? split_at_tabs(text, limit) : split_records(text, separator, Quotes::enclose, limit).grid;
}

// The separator that gives a header of known names, or else the most even rows. The commas of prose give neither.
char find_separator(std::string_view text, const std::vector<std::string>& given) {
  constexpr size_t kSample = 200;
  char best = kNoSeparator;
  double best_score = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    Grid grid = split_at(text, separator, kSample);
    if (grid.records.empty()) return separator;
    const Record first = grid.records[0];
    const size_t ragged = count_ragged(grid);
    double score = 1 - static_cast<double>(ragged) / static_cast<double>(grid.records.size());
    take_header(grid, given);
    const auto known = std::count_if(grid.names.begin(), grid.names.end(),
                                     [&](const std::string& name) { return is_column_name(name, given); });
    if (known > 0 && grid.names.size() > 1 && !grid.names[1].empty()) {
      score += static_cast<double>(known);
    } else if (first.cells.size() == 1 && is_column_name(first.cell(0), given)) {
      continue;  // the header of a single column
    }
    if (score > best_score && score >= (separator == '\t' ? 0.5 : 0.66)) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

}  // namespace

Grid parse_delimited(std::string_view text, const std::vector<std::string>& given) {
  Grid grid = split_at(text, find_separator(text, given));
  take_header(grid, given);
  return grid;
}

}  // namespace heed::data::detail
