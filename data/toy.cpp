#include <heed/autograd/error.h>
#include <heed/data/detail/grammar.h>
#include <heed/data/detail/stories.h>
#include <heed/data/toy.h>

#include <array>

namespace heed::data {
namespace {

// With a blank line after each.
std::string tell_stories(std::string_view grammar_source, uint64_t count) {
  const detail::Grammar grammar(grammar_source);
  const RandomKey key = RandomKey(kDefaultSeed) / "stories";
  std::string text;
  for (uint64_t story = 0; story < count; ++story) text += grammar.write("story", key / story) + "\n";
  return text;
}

struct Entry {
  ToyCorpus corpus;
  std::string (*generate)();
};

const std::array kEntries = {
    Entry{{"stories", "little stories in English, about a child, an animal and a favourite thing", "Once upon a time"},
          [] { return tell_stories(detail::kEnglishStories, 1500); }},
    Entry{{"stories-vi", "little stories in Vietnamese, with the same plots", "Ngày xửa ngày xưa"},
          [] { return tell_stories(detail::kVietnameseStories, 1500); }},
};

}  // namespace

std::vector<ToyCorpus> toy_corpora() {
  std::vector<ToyCorpus> corpora;
  corpora.reserve(kEntries.size());
  for (const Entry& entry : kEntries) corpora.push_back(entry.corpus);
  return corpora;
}

std::string toy_text(std::string_view name) {
  std::string names;
  for (const Entry& entry : kEntries) {
    if (entry.corpus.name == name) return entry.generate();
    names += fmt::format("{}{}{}", names.empty() ? "" : ", ", kToyPrefix, entry.corpus.name);
  }
  fail("there is no built-in corpus {}{}; there are {}", kToyPrefix, name, names);
}

}  // namespace heed::data
