#include <heed/autograd/error.h>
#include <heed/data/detail/pipeline.h>

#include <unordered_map>

namespace heed::data::detail {
namespace {

constexpr size_t kMaxCachedWords = 1 << 18;

// Most words of a text are repeats, so each copies the ids of its first occurrence.
void encode_words(const PreTokenizer& pre_tokenizer, const Model& model, std::string_view text,
                  std::vector<int32_t>& ids) {
  struct Range {
    size_t begin, end;  // within `ids`
  };
  std::unordered_map<std::string_view, Range> seen;
  pre_tokenizer.split(text, [&](std::string_view word) {
    if (const auto found = seen.find(word); found != seen.end()) {
      for (size_t i = found->second.begin; i < found->second.end; ++i) ids.push_back(ids[i]);
      return;
    }
    const size_t begin = ids.size();
    model.encode(pre_tokenizer.spell(word), ids);
    if (seen.size() < kMaxCachedWords) seen.emplace(word, Range{begin, ids.size()});
  });
}

}  // namespace

const Token& Pipeline::token(int32_t id) const {
  if (id < 0 || id >= std::ssize(tokens)) fail("no token has the id {}: the ids are 0 to {}", id, tokens.size() - 1);
  return tokens[id];
}

std::string Pipeline::normalize(std::string_view text) const {
  return normalizer ? normalizer(text) : std::string(text);
}

std::vector<int32_t> Pipeline::encode(std::string_view text, bool parse_special_tokens) const {
  std::vector<int32_t> ids;
  raw_added_tokens.encode(text, parse_special_tokens, ids, [&](std::string_view raw) {
    normalized_added_tokens.encode(normalize(raw), parse_special_tokens, ids, [&](std::string_view plain) {
      if (pre_tokenizer) {
        encode_words(*pre_tokenizer, *model, plain, ids);
      } else {
        model->encode(plain, ids);
      }
    });
  });
  return ids;
}

bool Pipeline::covers(std::string_view word) const {
  return pre_tokenizer ? model->covers(pre_tokenizer->spell(word)) : model->covers(word);
}

}  // namespace heed::data::detail
