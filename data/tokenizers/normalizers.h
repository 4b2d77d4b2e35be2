// Normalizers rewrite text before it is cut into words, and can say where each byte of the result came from.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

// In bytes, of what a normalizer looks for or puts in its place. Unicode's longest, that of U+FDFA, has 33.
inline constexpr size_t kLongestReplacement = 64;

// For each byte of a text, the index of the code point of the user's text that it stems from.
using Origins = std::vector<int32_t>;

// `origins` may be null. Otherwise it describes `text` before the call, and the result after it.
using Normalizer = std::function<std::string(std::string_view text, Origins* origins)>;

// "NFC", "NFD", "NFKC" or "NFKD". As in the `tokenizers` library, a composed character stems from its first part.
Normalizer unicode_form(std::string_view name);
// One character at a time, whatever its neighbours.
std::string lower_case(std::string_view text, Origins* origins);
// Decomposes each character and drops the non-spacing marks.
std::string strip_accents(std::string_view text, Origins* origins);
// Drops the combining marks, and decomposes nothing.
std::string drop_marks(std::string_view text, Origins* origins);
// Drops control characters and U+FFFD, and turns all white space into spaces.
std::string clean_text(std::string_view text, Origins* origins);
// Puts spaces round each CJK ideograph, which makes it a word.
std::string isolate_ideographs(std::string_view text, Origins* origins);
// Drops the white space at these ends.
std::string strip_ends(std::string_view text, Origins* origins, bool left, bool right);

// How many bytes at the start of a text match a pattern; 0 if none do.
using MatchLength = std::function<size_t(std::string_view text)>;
// A replacement stems from the last character of its match.
std::string replace_matches(std::string_view text, Origins* origins, const MatchLength& match,
                            std::string_view replacement);

// Whether `text` has a mark that sits on a letter, composed or not.
bool has_accents(std::string_view text);

}  // namespace heed::data
