#include <heed/autograd/error.h>
#include <heed/autograd/files.h>
#include <heed/data/detail/text_decoder.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/text.h>
#include <heed/data/toy.h>

#include <algorithm>

namespace heed::data {

std::string read_text(const std::string& path, std::string_view encoding, TextForm form) {
  if (path.starts_with(kToyPrefix)) return toy_text(path.substr(kToyPrefix.size()));
  std::string text = decode_text(read_file(path, kMaxTextBytes), path, encoding, form);
  detail::check_has_text(path, text.empty(), detail::is_blank(text));
  return text;
}

std::string decode_text(std::string_view bytes, std::string_view source, std::string_view encoding, TextForm form) {
  if (bytes.size() > kMaxTextBytes) {
    fail("{} is larger than {} MiB, the most that heed reads; use a part of it", source, kMaxTextBytes >> 20);
  }
  return detail::TextDecoder(source, encoding, form).push(bytes, /*last=*/true);
}

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    lines.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

int64_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return detail::starts_character(byte); });
}

TextSplit split_text(std::string_view text, double valid_share) {
  if (!(valid_share >= 0 && valid_share <= 1)) fail("the validation share must be from 0 to 1, not {}", valid_share);
  auto wanted = static_cast<int64_t>((1 - valid_share) * static_cast<double>(count_characters(text)));
  size_t cut = 0;
  for (; wanted > 0 && cut < text.size(); --wanted) cut += detail::first_character(text.substr(cut)).bytes.size();
  return {text.substr(0, cut), text.substr(cut)};
}

}  // namespace heed::data
