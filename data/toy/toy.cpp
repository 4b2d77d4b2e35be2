#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/data/chat.h>
#include <heed/data/tables/cells.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>
#include <heed/data/toy.h>
#include <heed/data/toy/chats.h>
#include <heed/data/toy/grammar.h>
#include <heed/data/toy/names.h>
#include <heed/data/toy/reviews.h>
#include <heed/data/toy/sentences.h>
#include <heed/data/toy/stories.h>
#include <heed/data/toy/translations.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <unordered_set>

namespace heed::data {
namespace {

enum class Form { stories, sentences, reviews, translations, reversed_translations, names, chats };

struct ToyRecipe {
  std::string_view name;
  std::string_view description;
  Form form;
  int64_t count;  // of stories or rows
  std::string_view grammar;
  std::string_view prompt;
  std::string_view examples = {};        // parted by "|"
  std::string_view test_name = {};       // of the held-out twin
  std::string_view shared_grammar = {};  // of which `grammar` uses rules
};

constexpr int64_t kTestRows = 500;
constexpr std::string_view kBlank = "[MASK]";

constexpr std::array kRecipes = {
    ToyRecipe{"stories", "little stories in English, about a child, an animal and a favourite thing", Form::stories,
              1500, kEnglishStories, "Once upon a time"},
    ToyRecipe{"stories-vi", "little stories in Vietnamese, with the same plots", Form::stories, 1500,
              kVietnameseStories, "Ngày xửa ngày xưa"},
    ToyRecipe{"sentences", "a sentence on each line: words with two senses, an \"it\" that points back, and reviews",
              Form::sentences, 8000, kEnglishSentences, "time flies",
              "time flies like an [MASK]|fruit flies like a [MASK]|the girl took her [MASK] to the bank today|"
              "the boy rowed his [MASK] to the river bank|the cat sat on the mat because it was tired, that [MASK]|"
              "the cat sat on the mat because it was soft, that [MASK]",
              "sentences-test", kEnglishReviews},
    ToyRecipe{"sentences-vi", "the like in Vietnamese, with đá, đường, chín, đậu and bay", Form::sentences, 8000,
              kVietnameseSentences, "con mèo",
              "chị tôi cho thêm [MASK] vào cà phê cho ngọt|chị tôi cho thêm [MASK] vào cà phê cho mát|"
              "anh tôi đá [MASK] ngoài sân|ông tôi đạp xe trên con [MASK] làng|"
              "con mèo nằm trên tấm thảm vì nó mệt, tội nghiệp con [MASK]",
              "sentences-vi-test", kVietnameseReviews},
    ToyRecipe{
        "reviews", "text and label: sentiment that \"not\" and \"but\" turn round", Form::reviews, 5000,
        kEnglishReviews, "the film was",
        "the film was good|the film was not good|the film was not bad|the music was lovely but the story was dull|"
        "the story was dull but the music was lovely",
        "reviews-test"},
    ToyRecipe{"reviews-vi", "the like in Vietnamese, with \"không\" and \"nhưng\"", Form::reviews, 5000,
              kVietnameseReviews, "bộ phim này",
              "bộ phim này rất hay|bộ phim này không hay|bộ phim này không dở|căn phòng đẹp nhưng dịch vụ kém|"
              "dịch vụ kém nhưng căn phòng đẹp",
              "reviews-vi-test"},
    ToyRecipe{
        "translate", "source and target: English to Vietnamese, which orders its words otherwise", Form::translations,
        6000, kTranslations, "where is my",
        "I like your red hat|where is my black cat?|which book does she need?|his old dog is sleeping in the garden",
        "translate-test"},
    ToyRecipe{"translate-vi", "the same pairs, from Vietnamese to English", Form::reversed_translations, 6000,
              kTranslations, "con mèo",
              "tôi thích cái mũ màu đỏ của bạn|con mèo đen của tôi ở đâu?|cô ấy cần quyển sách nào?|"
              "con chó già của anh ấy đang ngủ trong vườn",
              "translate-vi-test"},
    ToyRecipe{"names", "CoNLL columns: people, places and organisations that only the sentence tells apart",
              Form::names, 4000, kEnglishNames, "Paris",
              "Paris met Anna Lee in Washington.|Washington flew from Hanoi to Paris.|Mr Ford works for Ford.|"
              "Will May travel to Jordan?",
              "names-test"},
    ToyRecipe{"names-vi", "the like in Vietnamese", Form::names, 4000, kVietnameseNames, "Bình",
              "Hòa Bình sống ở Hà Giang.|Chị Hà Giang sinh ra ở Hòa Bình.|Mai Lan có về Huế không?|"
              "Trần Minh Tuấn làm việc cho Đại học Cần Thơ.",
              "names-vi-test"},
    ToyRecipe{"chats", "messages: short chats about the stories' world, in which the assistant must remember",
              Form::chats, 2000, kEnglishChats, "My name is Mia.", "", "chats-test", kEnglishStories},
    ToyRecipe{"chats-vi", "the like in Vietnamese", Form::chats, 2000, kVietnameseChats, "Tớ tên là Lan.", "",
              "chats-vi-test", kVietnameseStories},
};

std::vector<std::string_view> examples_of(const ToyRecipe& recipe) { return split_words(recipe.examples, "|"); }

// With a blank line after each.
std::string tell_stories(const ToyRecipe& recipe) {
  const Grammar grammar(recipe.grammar);
  const RandomKey key = RandomKey(kDefaultSeed) / "stories";
  std::string text;
  for (int64_t story = 0; story < recipe.count; ++story) text += grammar.write("story", key / story) + "\n";
  return text;
}

// "{PER Anna Lee} left" has the words Anna, Lee and left, and the tags B-PER, I-PER and O.
struct MarkedSentence {
  std::string plain;
  std::string columns;
};

MarkedSentence read_marks(std::string_view sentence) {
  MarkedSentence marked;
  std::string tag = "O";
  for (const std::string_view part : split_cells(sentence, ' ')) {
    std::string word(part);
    if (word.starts_with('{')) {
      tag = "B-" + word.substr(1);
      continue;
    }
    const bool closes = word.ends_with('}');
    if (closes) word.pop_back();
    if (marked.plain.empty()) word = capitalize(word);
    marked.plain += (marked.plain.empty() || !has_letter(word) ? "" : " ") + word;
    marked.columns += fmt::format("{}\t{}\n", word, tag);
    tag = closes || tag == "O" ? "O" : "I" + tag.substr(1);
  }
  return marked;
}

// Whether a sentence is held out follows from the sentence alone, so the corpora agree: no review of "reviews-test" is
// in "sentences". A fifth of all sentences is, and so is each one that an example stands for.
bool is_held_out(std::string_view sentence) {
  static const std::vector<std::string_view> examples = [] {
    std::vector<std::string_view> all;
    for (const ToyRecipe& recipe : kRecipes) std::ranges::copy(examples_of(recipe), std::back_inserter(all));
    return all;
  }();
  const auto stands_for_it = [&](std::string_view example) {
    const size_t blank = example.find(kBlank);
    if (blank == example.npos) return example == sentence;
    const std::string_view before = example.substr(0, blank);
    const std::string_view after = example.substr(blank + kBlank.size());
    return sentence.starts_with(before) && sentence.ends_with(after) &&
           std::count(sentence.begin(), sentence.end(), ' ') == std::count(example.begin(), example.end(), ' ');
  };
  return (RandomKey(kDefaultSeed) / sentence).below(5) == 0 || std::ranges::any_of(examples, stands_for_it);
}

std::string write_chat(const std::vector<std::string>& turns) {
  Json messages = Json::array();
  for (size_t i = 0; i < turns.size(); ++i)
    messages.items.push_back(Json::object({{"role", i % 2 == 0 ? kUser : kAssistant}, {"content", turns[i]}}));
  return Json::object({{"messages", messages}}).text() + "\n";
}

// One row in four has a capital and a full stop, so a model meets sentences both ways that people type them.
std::string write_row(Form form, std::vector<std::string> cells, RandomKey key) {
  if (form == Form::chats) return write_chat(cells);
  if (form == Form::names) return read_marks(cells[0]).columns + "\n";
  if (form == Form::reversed_translations) std::swap(cells[0], cells[1]);
  const size_t sentences = form == Form::reviews ? 1 : cells.size();
  for (size_t i = 0; key.below(4) == 0 && i < sentences; ++i)
    cells[i] = capitalize(cells[i]) + (cells[i].ends_with('?') ? "" : ".");
  return cells.size() == 1 ? cells[0] + "\n" : fmt::format("{}\t{}\n", cells[0], cells[1]);
}

// The rows of a table differ, or validation would meet some of those that were trained on. Prose may repeat itself.
std::string write_rows(const ToyRecipe& recipe, bool test) {
  const std::string source = std::string(recipe.grammar).append(recipe.shared_grammar);
  const Grammar grammar(source);
  const bool may_repeat = recipe.form == Form::sentences && !test;
  std::string text;
  if (recipe.form == Form::reviews) text = "text\tlabel\n";
  if (recipe.form == Form::translations || recipe.form == Form::reversed_translations) text = "source\ttarget\n";
  std::unordered_set<std::string> written;
  for (int64_t draw = 0, rows = 0; rows < (test ? kTestRows : recipe.count); ++draw) {
    const RandomKey key = RandomKey(kDefaultSeed) / "rows" / draw;
    std::vector<std::string> cells = split_lines(grammar.write("row", key));
    // A choice of nothing leaves spaces behind.
    for (std::string& cell : cells) cell = joined(split_words(cell), " ");
    const std::string sentence = recipe.form == Form::names   ? read_marks(cells[0]).plain
                                 : recipe.form == Form::chats ? joined(cells, "\n")
                                                              : cells[0];
    if (is_held_out(sentence) != test || !(may_repeat || written.insert(sentence).second)) continue;
    text += write_row(recipe.form, std::move(cells), key / "style");
    ++rows;
  }
  return text;
}

ToyKind kind_of(Form form) {
  switch (form) {
    case Form::reviews: return ToyKind::labelled;
    case Form::translations:
    case Form::reversed_translations: return ToyKind::pairs;
    case Form::names: return ToyKind::conll;
    case Form::chats: return ToyKind::chats;
    default: return ToyKind::text;
  }
}

ToyCorpus corpus_of(const ToyRecipe& recipe, bool test) {
  if (test) return {recipe.test_name, "its held-out twin, with other sentences", recipe.prompt, kind_of(recipe.form)};
  return {recipe.name, recipe.description, recipe.prompt, kind_of(recipe.form), examples_of(recipe)};
}

const ToyRecipe& find_recipe(std::string_view name) {
  for (const ToyRecipe& recipe : kRecipes)
    if (!name.empty() && (recipe.name == name || recipe.test_name == name)) return recipe;
  std::string names;
  for (const ToyCorpus& corpus : toy_corpora())
    names += fmt::format("{}{}{}", names.empty() ? "" : ", ", kToyPrefix, corpus.name);
  fail("there is no built-in corpus {}{}; there are {}", kToyPrefix, name, names);
}

}  // namespace

std::vector<ToyCorpus> toy_corpora() {
  std::vector<ToyCorpus> corpora;
  for (const ToyRecipe& recipe : kRecipes) {
    corpora.push_back(corpus_of(recipe, false));
    if (!recipe.test_name.empty()) corpora.push_back(corpus_of(recipe, true));
  }
  return corpora;
}

ToyCorpus toy_corpus(std::string_view name) {
  const ToyRecipe& recipe = find_recipe(name);
  return corpus_of(recipe, name == recipe.test_name);
}

std::string toy_text(std::string_view name) {
  const ToyRecipe& recipe = find_recipe(name);
  return recipe.form == Form::stories ? tell_stories(recipe) : write_rows(recipe, name == recipe.test_name);
}

}  // namespace heed::data
