#include <heed/autograd/error.h>
#include <heed/data/detail/normalizers.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/text.h>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

namespace heed::data::detail {
namespace {

const icu::Normalizer2& nfc_tables() {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  if (U_FAILURE(status)) fail("ICU could not normalise the text: {}", u_errorName(status));
  return *nfc;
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
  icu::UnicodeString parts;
  if (code < 0x80 || !nfc_tables().getDecomposition(static_cast<UChar32>(code), parts)) {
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

}  // namespace

std::string compose(std::string_view text, Origins* origins) {
  std::string whole = to_nfc(text);
  if (!origins || whole == text) return whole;

  // A letter and its marks compose on their own. The marks that stay apart are taken to be the last ones.
  const icu::Normalizer2& nfc = nfc_tables();
  Origins moved;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    Origins parts;
    while (end < text.size()) {
      const Character next = first_character(text.substr(end));
      if (end > begin && nfc.hasBoundaryBefore(static_cast<UChar32>(next.code))) break;
      parts.push_back((*origins)[end]);
      end += next.bytes.size();
    }
    const std::string composed = to_nfc(text.substr(begin, end - begin));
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

std::string lower_case(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    // İ is the one character whose lower case is two.
    result += character.code == U'İ' ? "i\u0307" : to_utf8(u_tolower(static_cast<UChar32>(character.code)));
  });
}

std::string strip_accents(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    for_each_part(character.code, [&](UChar32 part) {
      if (u_charType(part) != U_NON_SPACING_MARK) result += to_utf8(part);
    });
  });
}

std::string clean_text(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    const auto code = static_cast<UChar32>(character.code);
    const bool control = U_GET_GC_MASK(code) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK);
    if ((control && code != '\t' && code != '\n' && code != '\r') || character.code == kReplacementCharacter) return;
    result += u_isUWhiteSpace(code) ? " " : character.bytes;
  });
}

std::string isolate_ideographs(std::string_view text, Origins* origins) {
  return replace_characters(text, origins, [](const Character& character, std::string& result) {
    const std::string_view gap = is_ideograph(character.code) ? " " : "";
    result.append(gap).append(character.bytes).append(gap);
  });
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

}  // namespace heed::data::detail
