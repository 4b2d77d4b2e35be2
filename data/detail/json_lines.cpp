#include <heed/autograd/detail/json_limits.h>
#include <heed/autograd/error.h>
#include <heed/data/detail/grid.h>
#include <heed/data/detail/unicode.h>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace heed::data::detail {
namespace {

// Receives the parser's events for one line, and puts each value in the column of its key. No tree is built, so a
// number keeps its spelling.
class JsonRecord {
 public:
  JsonRecord(std::vector<std::string>& names, std::vector<std::string>& cells) : names_(names), cells_(cells) {}

  bool null() { return put(""); }
  bool boolean(bool value) { return put(value ? "true" : "false"); }
  bool number_integer(int64_t value) { return put(std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return put(std::to_string(value)); }
  bool number_float(double, const std::string& spelling) { return put(spelling); }
  bool string(const std::string& value) { return put(value); }
  bool binary(const nlohmann::json::binary_t&) { return put(""); }

  bool start_object(size_t) {
    if (std::ssize(keys_) == heed::detail::kDeepestJson) fail("it is nested more than {} deep", keys_.size());
    keys_.emplace_back();
    return true;
  }
  bool key(const std::string& name) {
    constexpr size_t kLongestKey = 1000;  // it is part of the name of each column within it
    if (keys_.size() <= 2 && name.size() > kLongestKey) fail("a key has more than {} bytes", kLongestKey);
    keys_.back() = to_nfc(name);
    return true;
  }
  bool end_object() {
    keys_.pop_back();
    return true;
  }
  bool start_array(size_t) { return put("") && ++open_lists_ > 0; }
  bool end_array() { return --open_lists_ >= 0; }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) { return false; }

 private:
  bool put(std::string value) {
    if (keys_.empty()) return false;
    if (open_lists_ > 0 || keys_.size() > 2) return true;
    const std::string name = keys_.size() == 1 ? keys_[0] : keys_[0] + "." + keys_[1];
    const size_t column = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (column == names_.size()) names_.push_back(name);
    if (column >= cells_.size()) cells_.resize(column + 1);
    cells_[column] = std::move(value);
    return names_.size() <= kMaxColumns;
  }

  std::vector<std::string>& names_;
  std::vector<std::string>& cells_;
  std::vector<std::string> keys_;
  int64_t open_lists_ = 0;
};

}  // namespace

Grid parse_json_lines(std::string_view text, std::string_view path) {
  Grid grid;
  int64_t number = 0, cells = 0;
  for (const std::string& whole_line : split_cells(text, '\n')) {
    ++number;
    const std::string line(trim_cell(whole_line));
    if (line.empty()) continue;
    Record record{number, {}};
    JsonRecord receiver(grid.names, record.cells);
    bool is_whole = false;
    try {
      is_whole = nlohmann::json::sax_parse(line, &receiver);
    } catch (const Error& error) {
      fail("{}, line {}: {}", path, number, error.what());
    }
    if (!is_whole) {
      if (grid.names.size() > kMaxColumns) break;  // the caller refuses so many
      fail(R"({}, line {}: expected one whole JSON object on each line, such as {{"text": "...", "label": "..."}}, )"
           "but found {}",
           path, number, excerpt(line));
    }
    grid.records.push_back(std::move(record));
    cells += std::ssize(grid.records.back().cells);
    if (cells > kMostCells)
      fail("{} has more than {} cells, the most that heed reads; use a part of it", path, kMostCells);
  }
  return grid;
}

}  // namespace heed::data::detail
