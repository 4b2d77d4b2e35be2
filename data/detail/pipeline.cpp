#include <heed/autograd/error.h>
#include <heed/data/detail/pipeline.h>
#include <heed/data/detail/unicode.h>

#include <algorithm>
#include <span>
#include <unordered_map>

namespace heed::data::detail {
namespace {

constexpr size_t kMaxCachedWords = 1 << 18;

// A part of the text on its way through the stages.
struct Stretch {
  std::string_view text;
  std::span<const int32_t> origins;  // of each byte; empty if nobody asked for offsets

  // `part` is a view of `text`.
  Stretch narrow(std::string_view part) const {
    return {part, origins.empty() ? origins : origins.subspan(part.data() - text.data(), part.size())};
  }
  Offsets offsets(size_t begin, size_t end) const { return {origins[begin], origins[end - 1] + 1}; }
};

// One text's way through a pipeline.
class TextEncoder {
 public:
  TextEncoder(const Pipeline& pipeline, bool parse_special) : pipeline_(pipeline), parse_special_(parse_special) {}

  Encoding encode(const Stretch& text) && {
    split_at_added(pipeline_.raw_added_tokens, text, [&](const Stretch& raw) {
      Origins origins(raw.origins.begin(), raw.origins.end());
      const std::string normalized = pipeline_.normalize(raw.text, origins.empty() ? nullptr : &origins);
      split_at_added(pipeline_.normalized_added_tokens, {normalized, origins},
                     [&](const Stretch& plain) { add_plain_text(plain); });
    });
    return std::move(result_);
  }

 private:
  void split_at_added(const AddedTokens& added, const Stretch& whole,
                      const std::function<void(const Stretch&)>& add_between) {
    added.split(whole.text, parse_special_, [&](std::string_view part, std::optional<int32_t> id) {
      if (!id) return add_between(whole.narrow(part));
      result_.ids.push_back(*id);
      locate_word(whole.narrow(part));
    });
  }

  void add_plain_text(const Stretch& plain) {
    if (!pipeline_.adds_prefix_space || plain.text.starts_with(' ')) return add_words(plain);
    Origins origins(plain.origins.begin(), plain.origins.end());
    if (!origins.empty()) origins.insert(origins.begin(), plain.origins.front());
    add_words({" " + std::string(plain.text), origins});
  }

  // Most words of a text are repeats, so each copies the ids of its first occurrence.
  void add_words(const Stretch& plain) {
    std::vector<int32_t>& ids = result_.ids;
    if (!pipeline_.pre_tokenizer) {
      pipeline_.model->encode(plain.text, ids);
      return locate_word(plain);
    }
    struct Range {
      size_t begin, end;  // within `ids`
    };
    std::unordered_map<std::string_view, Range> seen;
    pipeline_.pre_tokenizer->split(plain.text, [&](std::string_view word) {
      if (const auto found = seen.find(word); found != seen.end()) {
        for (size_t i = found->second.begin; i < found->second.end; ++i) ids.push_back(ids[i]);
      } else {
        const size_t begin = ids.size();
        pipeline_.model->encode(pipeline_.pre_tokenizer->spell(word), ids);
        if (seen.size() < kMaxCachedWords) seen.emplace(word, Range{begin, ids.size()});
      }
      locate_word(plain.narrow(word));
    });
  }

  // Shares `word` out among the ids that have no offsets yet. The last takes the rest, as an unknown word's does.
  void locate_word(const Stretch& word) {
    if (word.origins.empty()) return;
    const bool by_bytes = pipeline_.pre_tokenizer && pipeline_.pre_tokenizer->spells_bytes();
    const size_t size = word.text.size();
    size_t end = 0;
    for (size_t i = result_.offsets.size(); i < result_.ids.size(); ++i) {
      const size_t begin = std::min(end, size - 1);
      if (i + 1 == result_.ids.size()) end = size;
      for (int64_t left = end < size ? pipeline_.model->width(result_.ids[i]) : 0; left > 0 && end < size; --left) {
        end += by_bytes ? 1 : first_character(word.text.substr(end)).bytes.size();
      }
      result_.offsets.push_back(word.offsets(begin, std::max(end, begin + 1)));
    }
    result_.words.resize(result_.ids.size(), words_++);
  }

  const Pipeline& pipeline_;
  bool parse_special_;
  Encoding result_;
  int32_t words_ = 0;
};

}  // namespace

const Token& Pipeline::token(int32_t id) const {
  if (id < 0 || id >= std::ssize(tokens)) fail("no token has the id {}: the ids are 0 to {}", id, tokens.size() - 1);
  return tokens[id];
}

std::string Pipeline::normalize(std::string_view text, Origins* origins) const {
  if (normalizers.empty()) return std::string(text);
  std::string result = normalizers.front()(text, origins);
  for (const Normalizer& next : std::span(normalizers).subspan(1)) result = next(result, origins);
  return result;
}

std::vector<int32_t> Pipeline::encode(std::string_view text, bool parse_special_tokens) const {
  return TextEncoder(*this, parse_special_tokens).encode({text, {}}).ids;
}

Encoding Pipeline::encode_with_offsets(std::string_view text, bool parse_special_tokens) const {
  if (text.size() > INT32_MAX) fail("cannot tokenize an input of {} bytes: the limit is 2 GiB", text.size());
  Origins origins;
  origins.reserve(text.size());
  int32_t index = 0;
  for_each_character(text, [&](const Character& next) { origins.insert(origins.end(), next.bytes.size(), index++); });
  return TextEncoder(*this, parse_special_tokens).encode({text, origins});
}

bool Pipeline::covers(std::string_view text) const {
  if (!pre_tokenizer) return model->covers(text);
  bool known = true;
  pre_tokenizer->split(text,
                       [&](std::string_view word) { known = known && model->covers(pre_tokenizer->spell(word)); });
  return known;
}

}  // namespace heed::data::detail
