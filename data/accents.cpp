#include <heed/data/accents.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>
#include <heed/data/words.h>

#include <unordered_map>

namespace heed::data {
namespace {

struct AccentedLetter {
  char bare;
  std::string_view lower_case;
};

// Null for a character that is no accented letter of Vietnamese.
const AccentedLetter* accented(const Character& character) {
  static const auto letters = [] {
    std::unordered_map<char32_t, AccentedLetter> table;
    for (const std::string_view row :
         {"aàáảãạăằắẳẵặâầấẩẫậ", "eèéẻẽẹêềếểễệ", "iìíỉĩị", "oòóỏõọôồốổỗộơờớởỡợ", "uùúủũụưừứửữự", "yỳýỷỹỵ", "dđ"}) {
      for_each_character(row.substr(1), [&](const Character& letter) {
        const char32_t capital = first_character(capitalize(letter.bytes)).code;
        table[letter.code] = table[capital] = {row[0], letter.bytes};
      });
    }
    return table;
  }();
  const auto found = letters.find(character.code);
  return found == letters.end() ? nullptr : &found->second;
}

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::string accented_letters(std::string_view word) {
  std::string letters;
  for_each_character(word, [&](const Character& character) {
    if (const AccentedLetter* letter = accented(character)) letters += letter->lower_case;
  });
  return letters;
}

}  // namespace

std::string without_accents(std::string_view text) {
  std::string bare;
  for_each_character(text, [&](const Character& character) {
    if (const AccentedLetter* letter = accented(character)) {
      bare += letter->bare;
    } else {
      for (const char byte : character.bytes) bare += ascii_lower(byte);
    }
  });
  return bare;
}

std::vector<TaggedSentence> accent_tags(std::string_view text) {
  std::vector<TaggedSentence> sentences;
  for (const std::string& line : split_lines(text)) {
    TaggedSentence sentence;
    for (const TextPiece& word : cut_into_pieces(line)) {
      const std::string tag = accented_letters(word.text);
      sentence.words.push_back(without_accents(word.text));
      sentence.tags.push_back(tag.empty() ? "=" : tag);
    }
    if (!sentence.words.empty()) sentences.push_back(std::move(sentence));
  }
  return sentences;
}

std::string with_accents(std::string_view word, std::string_view tag) {
  if (!accented_letters(word).empty()) return std::string(word);
  std::string result;
  for (size_t at = 0; at < word.size(); ++at) {
    const char byte = word[at];
    const AccentedLetter* next = tag.empty() ? nullptr : accented(first_character(tag));
    // In these two rhymes the second "o" takes a lone mark, as in "voọc".
    const bool waits = next != nullptr && tag == next->lower_case && word.size() - at <= 4 &&
                       is_one_of(without_accents(word.substr(at)), "ooc oong");
    if (next != nullptr && next->bare == ascii_lower(byte) && !waits) {
      result += next->bare == byte ? std::string(next->lower_case) : capitalize(next->lower_case);
      tag.remove_prefix(first_character(tag).bytes.size());
    } else {
      result += byte;
    }
  }
  return tag.empty() ? result : std::string(word);
}

}  // namespace heed::data
