#pragma once

#include <heed/autograd/error.h>

#include <charconv>
#include <string>

namespace heed::train::detail {

// Reads back what fmt wrote, exactly. `what` names the number in an error.
template <typename T>
T parse_number(const std::string& text, std::string_view what) {
  T number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc() || end != last) fail("{}: expected a number, got \"{}\"", what, text);
  return number;
}

}  // namespace heed::train::detail
