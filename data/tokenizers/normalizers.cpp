#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/normalizers.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

namespace heed::data {
namespace {

const icu::Normalizer2& form_tables(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form =
      icu::Normalizer2::getInstance(nullptr, name.starts_with("NFK") ? "nfkc" : "nfc",
                                    name.ends_with('C') ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, status);
  if (U_FAILURE(status)) fail("ICU could not normalise the text: {}", u_errorName(status));
  return *form;
}

std::string to_form(const icu::Normalizer2& form, std::string_view text) {
  if (text.size() > INT32_MAX) fail("cannot normalise {} bytes of text at once: the limit is 2 GiB", text.size());
  if (find_too_many_marks(text) != std::string_view::npos) fail_for_marks("the text");
  std::string result;
  icu::StringByteSink<std::string> sink(&result, static_cast<int32_t>(text.size()));
  UErrorCode status = U_ZERO_ERROR;
  form.normalizeUTF8(0, text, sink, nullptr, status);
  if (U_FAILURE(status)) fail("ICU could not normalise the text: {}", u_errorName(status));
  return result;
}

// `replace(character, result)` appends what takes the place of each character.
template <typename Replace>
std::string replace_characters(std::string_view text, Origins* origins, const Replace& replace) {
  std::string result;
  result.reserve(text.size());
  Origins moved;
  for_each_character(text, [&](const Character& character) {
    replace(character, result);
    if (origins) moved.resize(result.size(), (*origins)[character.bytes.data() - text.data()]);
  });
  if (origins) *origins = std::move(moved);
  return result;
}

template <typename Visit>
void for_each_part(char32_t code, const Visit& visit) {
  static const icu::Normalizer2& nfd = form_tables("NFD");
  if (code < 0x80) return visit(static_cast<UChar32>(code));
  icu::UnicodeString parts;
  if (!nfd.getDecomposition(static_cast<UChar32>(code), parts)) {
    return visit(static_cast<UChar32>(code));
  }
  for (int32_t at = 0; at < parts.length(); at = parts.moveIndex32(at, 1)) visit(parts.char32At(at));
}

// BERT's list, which leaves out kana and Hangul.
bool is_ideograph(char32_t code) {
  const auto in = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  return in(0x3400, 0x4DBF) || in(0x4E00, 0x9FFF) || in(0xF900, 0xFAFF) || in(0x20000, 0x2A6DF) ||
         in(0x2A700, 0x2B81F) || in(0x2B920, 0x2CEAF) || in(0x2F800, 0x2FA1F);
}

std::string apply_form(const icu::Normalizer2& form, std::string_view text, Origins* origins) {
  std::string whole = to_form(form, text);
  if (!origins || whole == text) return whole;

  // A letter and its marks compose on their own. The marks that stay apart are taken to be the last ones.
  Origins moved;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    Origins parts;
    while (end < text.size()) {
      const Character next = first_character(text.substr(end));
      if (end > begin && form.hasBoundaryBefore(static_cast<UChar32>(next.code))) break;
      parts.push_back((*origins)[end]);
      end += next.bytes.size();
    }
    const std::string composed = to_form(form, text.substr(begin, end - begin));
    const int64_t absorbed = std::ssize(parts) - count_characters(composed);
    int64_t index = 0;
    for_each_character(composed, [&](const Character& character) {
      const int64_t part = index == 0 ? 0 : std::clamp<int64_t>(index + absorbed, 0, std::ssize(parts) - 1);
      moved.insert(moved.end(), character.bytes.size(), parts[part]);
      ++index;
    });
  }
  *origins = std::move(moved);
  return whole;
}

}  // namespace

Normalizer unicode_form(std::string_view name) {
  return
      [&form = form_tables(name)](std::string_view text, Origins* origins) { return apply_form(form, text, origins); };
}

std::string lower_case(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    // İ is the one character whose lower case is two.
    if (character.code == U'İ') {
      result += "i\u0307";
    } else {
      append_utf8(result, u_tolower(static_cast<UChar32>(character.code)));
    }
  });
}

std::string strip_accents(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    for_each_part(character.code, [&](UChar32 part) {
      if (u_charType(part) != U_NON_SPACING_MARK || !is_in_unicode_8(part)) append_utf8(result, part);
    });
  });
}

std::string drop_marks(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    if (!is_combining_mark(character.code)) result += character.bytes;
  });
}

std::string clean_text(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    const auto code = static_cast<UChar32>(character.code);
    const bool control = U_GET_GC_MASK(code) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK) && is_in_unicode_8(code);
    if ((control && code != '\t' && code != '\n' && code != '\r') || character.code == kReplacementCharacter) return;
    result += u_isUWhiteSpace(code) ? " " : character.bytes;
  });
}

std::string isolate_ideographs(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    if (is_ideograph(character.code)) {
      result.append(" ").append(character.bytes).append(" ");
    } else {
      append_utf8(result, character.code);
    }
  });
}

std::string strip_ends(std::string_view text, Origins* origins, bool left, bool right) {
  std::string_view kept = left ? trim_start(text) : text;
  if (origins) origins->erase(origins->begin(), origins->end() - std::ssize(kept));
  if (right) kept = trim_end(kept);
  if (origins) origins->resize(kept.size());
  return std::string(kept);
}

std::string replace_matches(std::string_view text, Origins* origins, const MatchLength& match,
                            std::string_view replacement) {
  std::string result;
  Origins moved;
  for (size_t at = 0; at < text.size();) {
    const size_t matched = match(text.substr(at));
    const std::string_view kept = first_character(text.substr(at)).bytes;
    result += matched > 0 ? replacement : kept;
    at += matched > 0 ? matched : kept.size();
    if (origins) moved.resize(result.size(), (*origins)[at - 1]);
  }
  if (origins) *origins = std::move(moved);
  return result;
}

bool has_accents(std::string_view text) {
  bool found = false;
  for_each_character(text, [&](const Character& character) {
    // The mark that asks for a coloured emoji has no combining class.
    for_each_part(character.code, [&](UChar32 part) {
      found = found || (u_charType(part) == U_NON_SPACING_MARK && u_getCombiningClass(part) != 0);
    });
  });
  return found;
}

}  // namespace heed::data
