// The rows of a JSON file. No tree is built, so memory stays small and a number keeps its spelling: Json checks
// each row and reads its strings, and the code here only finds where a value ends.
#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/data/tables/formats.h>

#include <algorithm>
#include <unordered_map>

namespace heed::data {
namespace {

void skip_json_gap(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n,:"), text.size()));
}

// Removes the next value or key from `text`. One that is not closed runs to the end.
std::string_view take_json_value(std::string_view& text) {
  skip_json_gap(text);
  size_t end = 0;
  if (text.empty() || std::string_view("\"[{").find(text[0]) == text.npos) {
    end = text.find_first_of(" \t\n,]}", 1);
  } else {
    int64_t depth = 0;
    for (bool in_string = false; end < text.size() && (end == 0 || in_string || depth > 0); ++end) {
      const char byte = text[end];
      if (byte == '"') in_string = !in_string;
      if (in_string && byte == '\\') ++end;
      if (!in_string) depth += byte == '[' || byte == '{' ? 1 : byte == ']' || byte == '}' ? -1 : 0;
    }
  }
  const std::string_view value = text.substr(0, end);
  text.remove_prefix(value.size());
  skip_json_gap(text);
  return value;
}

// What lies between the brackets of a list or an object.
std::string_view inside_of(std::string_view value) {
  value.remove_prefix(1);
  if (value.ends_with(']') || value.ends_with('}')) value.remove_suffix(1);
  skip_json_gap(value);
  return value;
}

// Of a valid value.
std::string cell_of_json(std::string_view value) {
  if (!value.starts_with('"')) return std::string(value == "null" ? "" : value);
  if (value.find('\\') == value.npos) return std::string(value.substr(1, value.size() - 2));
  std::string text = Json::parse(value).scalar, cell;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\0' || (text[at] == '\r' && text[at + 1] == '\n')) continue;
    cell += text[at] == '\r' ? '\n' : text[at];
  }
  return cell;
}

class JsonRows {
 public:
  JsonRows(std::string_view text, const std::string& source, bool keeps_objects)
      : grid_(source, text.size()), counted_(text.begin()), keeps_objects_(keeps_objects) {}

  // Each value is a row: an object, a list of cells, or a single cell.
  void add_each(std::string_view values, bool only_objects) {
    while (!values.empty()) {
      const std::string_view row = take_json_value(values);
      line_ += std::count(counted_, row.begin(), '\n');
      counted_ = row.begin();
      const bool is_object = row.starts_with('{');
      check(row, (is_object || !only_objects) && (grid_.size() == 0 || is_object == !grid_.names.empty()));
      cells_.clear();
      if (is_object) {
        add_fields(row, "");
      } else {
        for (std::string_view rest = row.starts_with('[') ? inside_of(row) : row; !rest.empty();)
          cells_.push_back(cell_of_json(take_json_value(rest)));
      }
      const size_t before = grid_.size();
      grid_.add(line_, cells_);
      if (keeps_objects_ && is_object && grid_.size() > before) grid_.objects.emplace_back(row);
    }
  }

  // {"data": [rows]}, or {"text": [cells], "label": [cells]}, whose lists pandas writes as {"0": cell, "1": cell}.
  void add_whole(std::string_view object) {
    std::vector<std::pair<std::string_view, std::string_view>> lists, columns;
    size_t fields = 0;
    for (std::string_view rest = inside_of(object); !rest.empty(); ++fields) {
      const std::string_view key = take_json_value(rest), value = take_json_value(rest);
      if (!value.starts_with('[') && !value.starts_with('{')) continue;
      const std::string_view inside = inside_of(value);
      if (value.starts_with('[') && inside.starts_with('{')) lists.emplace_back(key, value);
      if (value.starts_with('[') || inside.starts_with("\"0\"")) columns.emplace_back(key, value);
      if (columns.size() > kMaxColumns) break;
    }
    if (lists.size() == 1) return add_each(inside_of(lists[0].second), true);
    if (lists.size() > 1) {
      fail("{} holds several lists of rows, such as {} and {}; save one of them as a file of its own", grid_.source,
           excerpt(lists[0].first), excerpt(lists[1].first));
    }
    if (columns.size() < fields || fields == 0) return add_each(object, true);
    check(object, true);
    add_columns(columns);
  }

  Grid finish() && { return std::move(grid_); }

 private:
  void check(std::string_view row, bool is_expected) const {
    Json::check_limits(row, tr("{}, line {}", grid_.source, line_), kMostCells);
    if (is_expected && Json::is_valid(row)) return;
    fail(R"({}, line {}: expected one whole JSON object for each row, such as {{"text": "...", "label": "..."}}, )"
         "but found {}",
         grid_.source, line_, excerpt(row));
  }

  void add_fields(std::string_view object, const std::string& prefix) {
    constexpr size_t kLongestKey = 1000;  // it is part of the name of each column within it
    for (std::string_view rest = inside_of(object); !rest.empty();) {
      const std::string key = cell_of_json(take_json_value(rest));
      const std::string_view value = take_json_value(rest);
      if (key.size() > kLongestKey) fail("{}, line {}: a key has more than {} bytes", grid_.source, line_, kLongestKey);
      if (value.starts_with('{') && prefix.empty()) {
        add_fields(value, key + '.');
        continue;
      }
      const auto [place, is_new] = columns_.try_emplace(prefix + key, grid_.names.size());
      if (is_new) grid_.names.push_back(place->first);
      check_column_count(grid_.names.size(), grid_.source);
      cells_.resize(std::max(cells_.size(), place->second + 1));
      if (value.starts_with('[')) grid_.lists.insert(place->second);
      cells_[place->second] = cell_of_json(value);
    }
  }

  void add_columns(const std::vector<std::pair<std::string_view, std::string_view>>& columns) {
    std::vector<std::string_view> rests;
    for (const auto& [key, value] : columns) {
      grid_.names.push_back(cell_of_json(key));
      rests.push_back(inside_of(value));
    }
    while (std::ranges::count(rests, "") < std::ssize(rests)) {
      cells_.clear();
      for (size_t column = 0; column < rests.size(); ++column) {
        if (rests[column].empty())
          fail("{}: its lists ({}) differ in length, so they are no columns; save the rows of one as a file of its own",
               grid_.source, short_list(grid_.names));
        if (columns[column].second.starts_with('{')) take_json_value(rests[column]);
        cells_.push_back(cell_of_json(take_json_value(rests[column])));
      }
      grid_.add(line_++, cells_);
    }
  }

  Grid grid_;
  std::unordered_map<std::string, size_t> columns_;
  std::vector<std::string> cells_;
  std::string_view::iterator counted_;  // up to here, the lines are in line_
  int64_t line_ = 1;
  bool keeps_objects_;
};

}  // namespace

Grid parse_json(std::string_view text, const std::string& source, bool is_lines, bool keeps_objects) {
  JsonRows rows(text, source, keeps_objects);
  skip_json_gap(text);
  std::string_view rest = text;
  const std::string_view first = take_json_value(rest);
  if (rest.empty() && first.starts_with('[')) {
    // Without the bracket of its last row, or its own, what is left does not end a row.
    std::string_view unfinished = first.substr(1), last;
    while (!unfinished.empty()) last = take_json_value(unfinished);
    if (last != "]") fail("{} ends before its list is closed; it may have been cut short", source);
    rows.add_each(inside_of(first), /*only_objects=*/false);
  } else if (rest.empty() && first.starts_with('{') && first.ends_with('}') && !is_lines) {
    rows.add_whole(first);
  } else {
    rows.add_each(text, /*only_objects=*/true);
  }
  return std::move(rows).finish();
}

}  // namespace heed::data
