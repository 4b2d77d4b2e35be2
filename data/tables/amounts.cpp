#include <heed/data/tables/amounts.h>
#include <heed/data/tables/cells.h>

#include <algorithm>

namespace heed::data {
namespace {

constexpr std::string_view kUnits[] = {"$", "€", "£", "¥", "₫", "đ", "%", "VND", "VNĐ", "USD"};

std::string_view without_unit(std::string_view cell) {
  for (const std::string_view unit : kUnits) {
    if (cell.starts_with(unit)) return trim_cell(cell.substr(unit.size()));
    if (cell.ends_with(unit)) return trim_cell(cell.substr(0, cell.size() - unit.size()));
  }
  return cell;
}

// "1 234,5" is "1234,5".
std::string without_spaces(std::string_view cell) {
  std::string digits(cell);
  for (const std::string_view space : {" ", "\u00A0", "\u202F"}) {
    for (size_t at = digits.rfind(space); at != digits.npos; at = digits.rfind(space)) {
      const size_t group = at + space.size();
      if ((std::min(digits.find_first_not_of("0123456789", group), digits.size()) - group) % 3 != 0) break;
      digits.erase(at, space.size());
    }
  }
  return digits;
}

}  // namespace

std::optional<double> parse_amount(std::string_view cell, Thousands thousands) {
  if (cell.size() > 40) return std::nullopt;
  std::string digits = without_spaces(without_unit(cell));
  const auto mark = static_cast<char>(thousands);
  if (thousands == Thousands::none || digits.find(mark) == digits.npos) return parse_number(digits);
  // From the decimal mark back, every fourth character is the mark. The first group has 1 to 3 digits, and no 0 before.
  const size_t first = digits.find_first_not_of("+-"),
               end = std::min(digits.find(mark == ',' ? '.' : ','), digits.size());
  if (digits.rfind(mark) > end || digits[first] == '0' || digits[first] == mark) return std::nullopt;
  for (size_t i = first; i < end; ++i)
    if ((digits[i] == mark) != ((end - i) % 4 == 0)) return std::nullopt;
  std::erase(digits, mark);
  return parse_number(digits);
}

bool is_amount(std::string_view cell) {
  return parse_amount(cell, Thousands::none) || parse_amount(cell, Thousands::comma) ||
         parse_amount(cell, Thousands::point);
}

Thousands thousands_in(const Spellings& cells) {
  const auto count = [&](const auto& test) {
    return std::ranges::count_if(cells, [&](const auto& entry) { return test(std::string_view(entry.first)); });
  };
  const auto read_by = [&](Thousands way) {
    return count([&](auto cell) { return parse_amount(cell, way).has_value(); });
  };
  const auto bare = count([](auto cell) { return is_amount(cell) && cell.find_first_of(".,") == cell.npos; });
  const auto as_decimals = read_by(Thousands::none);
  for (const Thousands way : {Thousands::comma, Thousands::point}) {
    const auto grouped =
        count([&](auto cell) { return cell.find(static_cast<char>(way)) != cell.npos && parse_amount(cell, way); });
    if (read_by(way) > as_decimals || (read_by(way) == as_decimals && bare > 0 && grouped > 2)) return way;
  }
  return Thousands::none;
}

}  // namespace heed::data
