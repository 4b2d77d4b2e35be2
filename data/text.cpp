#include <heed/autograd/error.h>
#include <heed/autograd/files.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/text.h>
#include <heed/data/toy.h>

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>

namespace heed::data {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";

// A converter that stops at invalid bytes, where ICU's default would replace them silently.
icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) || encoding.empty()) {
    fail("--encoding: unknown encoding '{}'; usual ones are utf-8, utf-16le, windows-1252 and windows-1258", encoding);
  }
  return converter;
}

// Appends `bytes` to `text` as UTF-8, up to the first invalid one. Returns whether all were valid.
bool convert(std::string_view bytes, UConverter* from, std::string& text) {
  const icu::LocalUConverterPointer to = open_converter("utf-8");
  std::array<UChar, 1024> pivot;
  UChar* pivot_read = pivot.data();
  UChar* pivot_write = pivot.data();
  std::array<char, 16384> block;
  const char* next = bytes.data();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    char* end = block.data();
    ucnv_convertEx(to.getAlias(), from, &end, block.data() + block.size(), &next, bytes.data() + bytes.size(),
                   pivot.data(), &pivot_read, &pivot_write, pivot.data() + pivot.size(), /*reset=*/false,
                   /*flush=*/true, &status);
    text.append(block.data(), end);
  }
  // After an error, the last valid characters are still in the pivot.
  icu::UnicodeString(pivot_read, static_cast<int32_t>(pivot_write - pivot_read)).toUTF8String(text);
  return U_SUCCESS(status);
}

void unify_line_ends(std::string& text) {
  size_t kept = 0;
  bool after_return = false;
  for (const char byte : text) {
    if (byte != '\n' || !after_return) text[kept++] = byte == '\r' ? '\n' : byte;
    after_return = byte == '\r';
  }
  text.resize(kept);
}

}  // namespace

std::string read_text(const std::string& path, std::string_view encoding, TextForm form) {
  if (path.starts_with(kToyPrefix)) return toy_text(path.substr(kToyPrefix.size()));
  std::string text = decode_text(read_file(path, kMaxTextBytes), path, encoding, form);
  if (text.empty()) fail("{} is empty; give a file with text in it", path);
  if (detail::is_blank(text)) fail("{} holds only white space; give a file with text in it", path);
  return text;
}

std::string decode_text(std::string_view bytes, std::string_view source, std::string_view encoding, TextForm form) {
  if (bytes.size() > kMaxTextBytes) {
    fail("{} is larger than {} MiB, the most that heed reads; use a part of it", source, kMaxTextBytes >> 20);
  }
  icu::LocalUConverterPointer converter = open_converter(std::string(encoding));
  if (bytes.empty()) return {};
  UErrorCode status = U_ZERO_ERROR;
  if (const char* marked =
          ucnv_detectUnicodeSignature(bytes.data(), static_cast<int32_t>(bytes.size()), nullptr, &status)) {
    encoding = marked;
    converter = open_converter(marked);
  }

  std::string text;
  text.reserve(bytes.size());
  const bool valid = convert(bytes, converter.getAlias(), text);
  // In UTF-16 and UTF-32, zero bytes are part of ordinary characters.
  const bool wide = ucnv_getMinCharSize(converter.getAlias()) > 1;
  if ((wide ? std::string_view(text) : bytes).find('\0') != std::string_view::npos) {
    fail(
        "{} is binary, not plain text: it holds zero bytes. Save it as UTF-8 text or, if it is UTF-16, pass --encoding "
        "utf-16le",
        source);
  }
  unify_line_ends(text);
  if (!valid) {
    fail(
        "{}, line {}: bytes that are not valid {}. Save the text as UTF-8, or name its encoding with --encoding, such "
        "as windows-1252 or windows-1258",
        source, std::count(text.begin(), text.end(), '\n') + 1, encoding);
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return form == TextForm::composed ? detail::to_nfc(text) : text;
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

TextSplit split_between_lines(std::string_view text) {
  const TextSplit split = split_text(text);
  const size_t end = text.find('\n', split.train.size());
  if (end == std::string_view::npos || end - split.train.size() > split.valid.size() / 2) return split;
  return {text.substr(0, end), text.substr(end)};
}

}  // namespace heed::data
