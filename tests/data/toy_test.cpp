#include <heed/data/detail/grammar.h>
#include <heed/data/text.h>
#include <heed/data/toy.h>

#include "support.h"

#include <set>

using namespace heed::data;

namespace {

std::vector<std::string> stories_of(std::string_view name) {
  std::vector<std::string> stories(1);
  for (const std::string& line : split_lines(toy_text(name))) {
    if (line.empty())
      stories.emplace_back();
    else
      stories.back() += line + " ";
  }
  stories.pop_back();
  return stories;
}

// No story that holds `cause` holds `clash`, though both occur in the corpus.
void check_never_together(const std::vector<std::string>& stories, std::string_view cause, std::string_view clash) {
  CAPTURE(cause);
  CAPTURE(clash);
  int causes = 0;
  int clashes = 0;
  int together = 0;
  for (const std::string& story : stories) {
    const bool has_cause = story.find(cause) != std::string::npos;
    const bool has_clash = story.find(clash) != std::string::npos;
    causes += has_cause;
    clashes += has_clash;
    together += has_cause && has_clash;
  }
  CHECK(causes > 20);
  CHECK(clashes > 20);
  CHECK(together == 0);
}

}  // namespace

TEST_CASE("each toy corpus is clean, varied text that starts with its prompt") {
  REQUIRE(toy_corpora().size() >= 2);
  for (const ToyCorpus& corpus : toy_corpora()) {
    CAPTURE(corpus.name);
    const std::string text = read_text(fmt::format("toy:{}", corpus.name));
    CHECK(text.size() > 200'000);
    CHECK(text.starts_with(corpus.prompt));
    CHECK((text == toy_text(corpus.name)));
    CHECK((text == decode_text(text, "toy")));
    CHECK(text.find_first_of("<>[]|/") == std::string::npos);
    const std::vector<std::string> stories = stories_of(corpus.name);
    CHECK(std::set(stories.begin(), stories.end()).size() > stories.size() * 99 / 100);
  }
}

TEST_CASE("words in a story agree with earlier ones") {
  const std::vector<std::string> english = stories_of("stories");
  check_never_together(english, "named Mia", " he ");
  check_never_together(english, "named Tom", " she ");
  check_never_together(english, "named Tom", "friend Tom");
  check_never_together(english, "boots", "It is yours");
  check_never_together(english, "rabbit", "honey");
  const std::vector<std::string> vietnamese = stories_of("stories-vi");
  check_never_together(vietnamese, "tên là Lan", "cậu bé");
  check_never_together(vietnamese, "Sóc", "cháu");
  check_never_together(vietnamese, "Gấu", " em ");
}

TEST_CASE("an unknown toy corpus is answered with the known ones") {
  CHECK_FAILS(read_text("toy:poems"), "no built-in corpus toy:poems; there are toy:stories, toy:stories-vi");
}

TEST_CASE("a grammar writes every text that it allows, and no other") {
  const detail::Grammar grammar("a b: name\n  én\n  đa\nline\n  <A.name> [x|y] / <rest>\nrest\n  <b.name> <a.name>");
  std::set<std::string> texts;
  for (uint64_t seed = 0; seed < 100; ++seed) texts.insert(grammar.write("line", heed::RandomKey(seed)));
  CHECK(texts == std::set<std::string>{"Én x\nđa én\n", "Én y\nđa én\n", "Đa x\nén đa\n", "Đa y\nén đa\n"});
  CHECK_FAILS(grammar.write("a.age", heed::RandomKey(0)), "does not define <a.age>");
}
