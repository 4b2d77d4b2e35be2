// The sheets of an .xlsx workbook (ECMA-376), with each cell as an export to CSV would have it.
#include <heed/autograd/error.h>
#include <heed/data/tables/formats.h>
#include <heed/data/text/unicode.h>

#include <pugixml.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <map>
#include <utility>

namespace heed::data {
namespace {

// Some programs write "x:row" and "r:id", with any prefix.
std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent)
    if (without_prefix(child.name()) == name) found.push_back(child);
  return found;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return without_prefix(child.name()) == name; });
}

// A carriage return is stored as "_x000D_", and so is any other character that XML cannot hold.
std::string without_escapes(std::string_view stored) {
  std::string text;
  for (size_t at = 0; at < stored.size(); ++at) {
    uint16_t code = 0;
    const char* digits = stored.data() + at;
    if (at + 7 <= stored.size() && stored.substr(at, 2) == "_x" && stored[at + 6] == '_' &&
        std::from_chars(digits + 2, digits + 6, code, 16).ptr == digits + 6 && code < 0x80) {
      if (code != '\r' && code != 0) text += static_cast<char>(code);
      at += 6;
    } else {
      text += stored[at];
    }
  }
  return text;
}

// Plain, or in runs of different fonts. A phonetic guide (rPh) is no part of it.
std::string rich_text(pugi::xml_node item) {
  std::string text = child_named(item, "t").text().get();
  for (const pugi::xml_node run : children_named(item, "r")) text += child_named(run, "t").text().get();
  return without_escapes(text);
}

struct Place {
  size_t column = 0;  // from 0
  int64_t row = 0;    // from 1
};

// "B7"
Place place_of(std::string_view reference) {
  Place place;
  size_t at = 0;
  for (; at < std::min<size_t>(reference.size(), 3) && reference[at] >= 'A' && reference[at] <= 'Z'; ++at)
    place.column = place.column * 26 + (reference[at] - 'A' + 1);
  std::from_chars(reference.data() + at, reference.data() + reference.size(), place.row);
  return {std::max<size_t>(place.column, 1) - 1, place.row};
}

bool is_date_format(std::string_view code) {
  char closing = 0;  // of a literal or a colour
  for (size_t at = 0; at < code.size(); ++at) {
    const char letter = code[at];
    if (closing != 0) {
      closing = letter == closing ? '\0' : closing;
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      ++at;  // the next letter is shown as it is, as a gap of its width, or repeated
    } else if (letter == '"' || letter == '[') {
      closing = letter == '[' ? ']' : '"';
    } else if (std::string_view("dyhDYH").find(letter) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

class Workbook {
 public:
  struct Sheet {
    std::string name, part;
    bool hidden;
  };

  Workbook(const std::vector<Member>& parts, std::string source) : parts_(parts), source_(std::move(source)) {
    const pugi::xml_document relations = load("xl/_rels/workbook.xml.rels"), book = load("xl/workbook.xml");
    std::map<std::string, std::string> targets;
    for (const pugi::xml_node relation : relations.document_element()) {
      const std::string target = relation.attribute("Target").value();
      const std::string_view type = relation.attribute("Type").value();
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      if (type.ends_with("/worksheet")) targets[relation.attribute("Id").value()] = part;
      if (type.ends_with("/sharedStrings") && strings_.empty()) read_strings(part);
      if (type.ends_with("/styles") && shows_date_.empty()) read_styles(part);
    }
    counts_from_1904_ = child_named(book.document_element(), "workbookPr").attribute("date1904").as_bool();
    for (const pugi::xml_node sheet : children_named(child_named(book.document_element(), "sheets"), "sheet")) {
      const auto id = sheet.find_attribute([](pugi::xml_attribute a) { return without_prefix(a.name()) == "id"; });
      const auto target = targets.extract(id.value());
      const std::string_view state = sheet.attribute("state").as_string("visible");
      if (target) sheets.push_back({sheet.attribute("name").value(), target.mapped(), state != "visible"});
    }
  }

  Grid read(const Sheet& sheet) {
    const pugi::xml_document document = load(sheet.part);
    Grid grid(sheets.size() > 1 ? fmt::format("{}, sheet {}", source_, excerpt(sheet.name)) : source_);
    // A cell that is merged with those below it holds for each of their rows.
    std::map<std::pair<int64_t, size_t>, int64_t> merged_until;
    for (const pugi::xml_node range : child_named(document.document_element(), "mergeCells")) {
      const Cells corners = split_cells(range.attribute("ref").value(), ':');
      const Place top = place_of(corners.front());
      merged_until[{top.row, top.column}] = place_of(corners.back()).row;
    }
    std::map<size_t, std::pair<int64_t, std::string>> carried;

    int64_t number = 0;
    for (const pugi::xml_node row : child_named(document.document_element(), "sheetData")) {
      const int64_t before = std::exchange(number, row.attribute("r").as_uint(number + 1));
      if (number > before + 1) grid.add(before + 1, Cells{});
      std::vector<std::string> cells;
      const auto put = [&](size_t column, const std::string& value) {
        check_column_count(column + 1, grid.source);
        cells.resize(std::max(cells.size(), column + 1));
        cells[column] = value;
      };
      size_t next = 0;
      for (const pugi::xml_node cell : children_named(row, "c")) {
        const size_t column = cell.attribute("r") ? place_of(cell.attribute("r").value()).column : next;
        next = column + 1;
        const std::string value = value_of(cell);
        if (value.empty()) continue;
        put(column, value);
        if (const auto merged = merged_until.find({number, column}); merged != merged_until.end())
          carried[column] = {merged->second, value};
      }
      std::erase_if(carried, [&](const auto& entry) { return entry.second.first < number; });
      for (const auto& [column, held] : carried)
        if (!cells.empty()) put(column, held.second);
      grid.add(number, cells);
    }
    return grid;
  }

  std::vector<Sheet> sheets;

 private:
  pugi::xml_document load(const std::string& path) {
    constexpr int64_t kMostMarks = 60'000'000;  // each tag or attribute takes some 40 bytes in the tree
    const auto part = std::ranges::find(parts_, path, &Member::path);
    if (part == parts_.end()) fail("{} is damaged: it lacks {}; save it again", source_, excerpt(path));
    const std::optional<std::string>& bytes = part->bytes;
    const std::string_view xml = bytes ? std::string_view(*bytes) : "";
    marks_ += std::ranges::count(xml, '<') + std::ranges::count(xml, '=');
    if (marks_ > kMostMarks)
      fail("{} has more than {} tags and attributes; save its table as CSV", source_, kMostMarks);
    pugi::xml_document document;
    const pugi::xml_parse_result result = document.load_buffer(
        xml.data(), xml.size(), pugi::parse_default | pugi::parse_ws_pcdata_single | pugi::parse_embed_pcdata);
    if (!result) fail("{} is damaged: {} in {}; save it again", source_, result.description(), excerpt(path));
    return document;
  }

  void read_strings(const std::string& part) {
    const pugi::xml_document document = load(part);
    for (const pugi::xml_node item : children_named(document.document_element(), "si"))
      strings_.push_back(rich_text(item));
  }

  void read_styles(const std::string& part) {
    const pugi::xml_document document = load(part);
    std::map<int, bool> own_formats;
    for (const pugi::xml_node format : child_named(document.document_element(), "numFmts"))
      own_formats[format.attribute("numFmtId").as_int()] = is_date_format(format.attribute("formatCode").value());
    for (const pugi::xml_node style : children_named(child_named(document.document_element(), "cellXfs"), "xf")) {
      const int id = style.attribute("numFmtId").as_int();
      shows_date_.push_back(own_formats.contains(id) ? own_formats[id] : id >= 14 && id <= 22);
    }
  }

  std::string value_of(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    const pugi::xml_text stored = child_named(cell, "v").text();
    if (type == "inlineStr") return checked(rich_text(child_named(cell, "is")));
    if (type == "e" || *stored.get() == '\0') return "";  // #N/A, or a formula that was never computed
    if (type == "b") return stored.as_bool() ? "TRUE" : "FALSE";
    if (type == "s") {
      if (stored.as_ullong() >= strings_.size())
        fail("{} is damaged: a cell's string is missing; save it again", source_);
      return checked(strings_[stored.as_ullong()]);
    }
    const std::optional<double> number = type.empty() || type == "n" ? parse_number(stored.get()) : std::nullopt;
    if (!number) return checked(without_escapes(stored.get()));
    const size_t style = cell.attribute("s").as_uint();
    if (style < shows_date_.size() && shows_date_[style] && *number >= 0 && *number < 3e6) return date_of(*number);
    // A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3.
    return std::string_view(stored.get()).find_first_of(".eE") == std::string_view::npos
               ? stored.get()
               : fmt::format("{:.15g}", *number);
  }

  std::string checked(const std::string& text) const {
    return decode_text(text, source_, "utf-8", TextForm::as_written);
  }

  std::string date_of(double days) const {
    namespace time = std::chrono;
    const time::sys_days origin = counts_from_1904_ ? time::year(1904) / 1 / 1 : time::year(1899) / 12 / 30;
    const int64_t seconds = std::llround(days * 86400), of_day = seconds % 86400;
    const time::year_month_day date = origin + time::days(seconds / 86400);
    const std::string day = fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    const std::string clock = fmt::format("{:02}:{:02}:{:02}", of_day / 3600, of_day / 60 % 60, of_day % 60);
    return days < 1 ? clock : of_day == 0 ? day : day + ' ' + clock;
  }

  const std::vector<Member>& parts_;
  std::string source_;
  std::vector<std::string> strings_;
  std::vector<bool> shows_date_;  // by style
  bool counts_from_1904_ = false;
  int64_t marks_ = 0;
};

// Notes have one column, and a table has two rows.
int likeness_to_table(const Grid& grid) {
  size_t wide_rows = 0;
  for (size_t row = 0; row < grid.size() && wide_rows < 2; ++row) wide_rows += grid[row].filled() > 1;
  return wide_rows > 1 ? 3 : static_cast<int>(std::min<size_t>(grid.size(), 2));
}

}  // namespace

Grid parse_workbook(const std::vector<Member>& parts, const std::string& source, const std::string& sheet) {
  Workbook book(parts, source);
  std::vector<std::string> names;
  for (const Workbook::Sheet& one : book.sheets) {
    if (!sheet.empty() && fold_case(to_nfc(one.name)) == fold_case(to_nfc(sheet))) return book.read(one);
    names.push_back(excerpt(one.name));
  }
  for (size_t i = 0; i < book.sheets.size(); ++i)
    if (sheet == std::to_string(i + 1)) return book.read(book.sheets[i]);
  if (!sheet.empty()) fail("--sheet: {} has no sheet {}. Its sheets are {}", source, excerpt(sheet), short_list(names));

  Grid best(source);
  std::vector<std::string> rivals;
  for (const Workbook::Sheet& one : book.sheets) {
    if (one.hidden) continue;
    Grid grid = book.read(one);
    const int likeness = likeness_to_table(grid);
    if (likeness > likeness_to_table(best)) {
      best = std::move(grid);
      rivals.clear();
    }
    if (likeness > 0 && likeness == likeness_to_table(best)) rivals.push_back(excerpt(one.name));
  }
  if (rivals.size() > 1)
    fail("{}: the table could be on sheet {}; choose with --sheet", source, short_list(rivals, " or "));
  return best;
}

}  // namespace heed::data
