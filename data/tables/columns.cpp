#include <heed/autograd/error.h>
#include <heed/data/tables/column_pool.h>
#include <heed/data/tables/label_spellings.h>

namespace heed::data {
namespace {

class Chooser : ColumnPool {
 public:
  using ColumnPool::ColumnPool;

  Choice labelled_texts() {
    take_given_texts();
    choice_.label = take_given_label(/*may_be_several=*/options_.problem != ProblemType::regression);
    if (grid_.lists_documents) take_folders();
    take_known_texts(/*with_second=*/true);
    take_known_label();
    if (options_.problem.value_or(options_.known_problem) == ProblemType::regression) take_score();
    if (choice_.label.empty()) choice_.label = named_label();
    if (choice_.text.empty()) take_named_texts();
    if (choice_.label.empty()) choice_.label = likely_label();
    if (choice_.text.empty()) take_likely_texts(/*any_two=*/false);
    return finish();
  }

  Choice scored_pairs() {
    take_given_texts();
    choice_.label = take_given_label();
    if (!choice_.text.empty() && choice_.second.empty())
      fail("--text: scored pairs have two columns of text; name both, as in --text 1,2");
    take_known_texts(/*with_second=*/true);
    take_known_label();
    take_score();
    complete_pair("pair", "--text A,B");
    return finish();
  }

  Choice text_pairs(std::string_view role, std::string_view flags) {
    take_given_pair();
    take_known_texts(/*with_second=*/true);
    complete_pair(role, flags);
    return finish();
  }

  Choice texts(bool takes_two) {
    take_given_texts();
    take_given_label(/*may_be_several=*/true);
    take_known_texts(/*with_second=*/takes_two);
    if (choice_.text.empty()) take_named_texts();
    if (choice_.text.empty()) take_likely_texts(/*any_two=*/true);
    if (!takes_two && !choice_.second.empty()) fail_to_decide(choice_.text + choice_.second, "text", "--text");
    return finish();
  }

  // The table may lack the targets.
  Choice sources() {
    take_given_pair();
    take_known_texts(/*with_second=*/true);
    if (choice_.text.empty()) choice_.text = named_source();
    if (choice_.text.empty() && lesson() == Lesson::pairs) complete_pair("source", "--source");
    if (choice_.text.empty()) take_named_texts();
    if (choice_.text.empty()) take_likely_texts(/*any_two=*/false);
    choice_.second.clear();
    return finish();
  }

  Lesson lesson() const {
    if (!(options_.source + options_.target + options_.label).empty()) return Lesson::pairs;
    if (!options_.text.empty())
      return split_given_pair(grid_, "--text", options_.text).second.empty() ? Lesson::documents : Lesson::pairs;
    if (grid_.lists_documents) return Lesson::documents;
    const auto any = [&](const auto& test) { return !free(test).empty(); };
    const bool has_title = any([](const Profile& c) { return c.meaning == Meaning::title; });
    const ColumnList prose =
        free([](const Profile& c) { return c.is_prose() && c.has_phrases() && c.meaning != Meaning::title; });
    const bool has_target = !named(Meaning::target).empty();
    if (named(Meaning::text).empty()) {
      const size_t columns = free(&Profile::holds_data).size();
      if (has_target || (columns < 2 && !named(Meaning::source).empty())) return Lesson::pairs;
      if (prose.size() == 1 && has_title) return Lesson::titled_documents;
      return columns > 1 && (columns == 2 || free(&Profile::is_prose).size() != 1) ? Lesson::pairs : Lesson::documents;
    }
    if (any([](const Profile& c) { return c.meaning == Meaning::target && !c.is_grouping(); }) ||
        std::ranges::any_of(prose, [&](size_t column) { return profiles_[column].meaning != Meaning::text; }))
      return Lesson::pairs;
    if (has_title) return Lesson::titled_documents;
    return has_target || any(&Profile::names_classes) ? Lesson::labelled_documents : Lesson::documents;
  }

  Wanted likeness() {
    if (texts(/*takes_two=*/true).second.empty()) return Wanted::labelled_texts;
    if (!options_.label.empty()) return Wanted::scored_pairs;
    const ColumnList verdicts = free([](const Profile& c) {
      if (c.names_classes()) return c.meaning != Meaning::group;
      return c.holds_data() && (c.mostly(c.numbers) || (c.is_grouping() && c.distinct == 2));
    });
    for (const size_t column : verdicts) {
      const Profile& c = profiles_[column];
      if (c.is_binary() || (c.mostly(c.numbers) && !(c.names_classes() && c.distinct == 3))) continue;
      fail(
          "{}: {} looks like classes of pairs, and not like scores. If a larger number means more alike, name it with "
          "--label. Otherwise keep only the pairs that match, without that column",
          grid_.source, grid_.title(column));
    }
    return verdicts.empty() ? Wanted::texts : Wanted::scored_pairs;
  }

 private:
  // By names.

  void take_score() {
    ColumnList& score = choice_.label;
    for (const Meaning meaning : {Meaning::score, Meaning::label}) {
      if (score.empty())
        score = one_of(free([&](const Profile& c) { return c.meaning == meaning && c.amounts + c.bits > 0; }), "score",
                       "--label");
    }
    if (score.empty()) score = one_of(numbers(), "score", "--label");
    if (score.empty()) score = one_of(free(&Profile::is_binary), "score", "--label");
    if (score.empty()) fail_to_find("column of numbers for the score", "--label");
  }

  ColumnList numbers() const {
    return free([](const Profile& c) { return c.mostly(c.amounts) && c.holds_data(); });
  }

  void take_folders() {
    if (grid_.names.size() < 3) fail("{} has no folder for each class; put the texts of a class in one", grid_.source);
    for (size_t row = 0; row < grid_.size(); ++row) {
      const std::string_view folder = grid_[row].cell(2);
      if (folder.find('/') == folder.npos && !(names_a_split(folder) && fold_name(folder).find(' ') == folder.npos))
        continue;
      fail(
          "{} holds {}, whose folder is no class. Give the folder that has a folder for each class; an archive must be "
          "unpacked first",
          grid_.source, excerpt(grid_[row].cell(0)));
    }
    if (choice_.label.empty()) choice_.label = take({2});
  }

  // "sentiment" says what is to be learned. "type" and "category" say only that a column groups the rows, as others
  // may.
  ColumnList named_label() {
    ColumnList columns = named(Meaning::label);
    if (columns.empty())
      columns = free(
          [](const Profile& c) { return c.meaning == Meaning::target && c.is_grouping() && c.numbers == c.filled; });
    if (!columns.empty()) return one_label_of(columns);
    const bool is_vague = named(Meaning::category).empty() && !named(Meaning::group).empty();
    columns = named(Meaning::category) + named(Meaning::group) + free([&](const Profile& c) {
                const bool has_grades = c.meaning == Meaning::score && c.distinct <= kMostGrades;
                const bool is_rival =
                    is_vague && c.meaning == Meaning::unknown && c.holds_data() && c.is_mostly_filled();
                return (c.meaning == Meaning::target || has_grades || is_rival) && c.is_grouping();
              });
    std::ranges::sort(columns);
    return one_label_of(columns);
  }

  // A column with one value is no rival, and a class's number is none to its name.
  ColumnList one_label_of(ColumnList columns) {
    prefer(columns, [](const Profile& c) { return c.distinct > 1; });
    if (columns.size() == 2 && say_the_same(grid_, columns[0], columns[1]))
      prefer(columns, [](const Profile& c) { return c.numbers == 0; });
    // Each of several labels may have a column. A rare one is all 0 in the profile's sample.
    if (columns.size() > 1 &&
        std::ranges::all_of(columns, [&](size_t column) { return profiles_[column].is_binary(); }))
      return take(free(&Profile::is_binary));
    return one_of(columns, "label", "--label");
  }

  // A hypothesis may be about a context, and not a premise.
  bool take_named_pair() {
    ColumnList firsts = named(Meaning::first);
    const ColumnList seconds = named(Meaning::second);
    if (firsts.empty()) firsts = named(Meaning::context) + named(Meaning::text);
    if (firsts.size() != 1 || seconds.size() != 1) return false;
    choice_.text = take(firsts);
    choice_.second = take(seconds);
    return true;
  }

  // With its title.
  ColumnList named_text() {
    ColumnList columns = named(Meaning::text);
    std::erase_if(columns, [&](size_t column) { return profiles_[column].counts_rows(); });
    prefer(columns, [](const Profile& c) { return fold_name(c.name) == "text"; });
    prefer(columns, [](const Profile& c) { return meaning_of(c.name) == Meaning::text; });
    if (columns.empty()) return {};
    return take(prose_called(Meaning::title)) + one_of(columns, "text", kTextFlag);
  }

  // An instruction comes with what it is about.
  ColumnList named_source() {
    const auto called = [&](Meaning meaning) { return free([&](const Profile& c) { return c.meaning == meaning; }); };
    ColumnList main = named(Meaning::question);
    if (main.empty()) main = free([](const Profile& c) { return c.meaning == Meaning::source && !c.is_grouping(); });
    main = one_of(main, "source", "--source") + take(called(Meaning::context));
    return main.empty() ? main : take(called(Meaning::system)) + main;
  }

  // A question goes with its sentence, its answer or its passage.
  void take_named_texts() {
    if (take_named_pair()) return;
    const ColumnList text = named_text();
    const ColumnList asked = text.empty() ? named_source() : take(prose_called(Meaning::question));
    choice_.text = asked.empty() ? text : asked;
    if (!asked.empty()) choice_.second = text.empty() ? one_of(prose_called(Meaning::target), "text", kTextFlag) : text;
    if (asked.size() == 2 && choice_.second.empty()) choice_ = {{asked[0]}, {asked[1]}, choice_.label};
  }

  ColumnList prose_called(Meaning meaning) const {
    return free([&](const Profile& c) { return c.meaning == meaning && c.is_prose(); });
  }

  // By contents.

  // Names, codes and groups are no rivals to sentences.
  ColumnList likely_texts() const {
    ColumnList columns = free([](const Profile& c) { return !c.is_id() && c.with_letters * 2 > c.filled; });
    prefer(columns, &Profile::is_text);
    prefer(columns, [](const Profile& c) { return !c.names_classes(); });
    prefer(columns, [](const Profile& c) { return !c.is_grouping(); });
    prefer(columns, [](const Profile& c) { return !c.is_aside(); });
    prefer(columns, [](const Profile& c) { return c.filled * 10 > c.rows; });
    prefer(columns, &Profile::has_phrases);
    return columns;
  }

  // Of two, a short one before a long one is its title. Others are a pair if nothing tells them apart, or only their
  // last letters: "s1" and "s2".
  void take_likely_texts(bool any_two) {
    const ColumnList columns = likely_texts();
    if (columns.empty()) fail_to_find(translated("column of text"), "--text");
    if (columns.size() > 2) fail_to_decide(columns, "text", kTextFlag);
    choice_.text = take(columns);
    if (columns.size() == 1) return;
    const Profile &first = profiles_[columns[0]], &second = profiles_[columns[1]];
    if (first.meaning == Meaning::title || (first.name.empty() && 3 * first.mean_bytes() < second.mean_bytes())) return;
    if (!any_two && first.name.substr(0, first.name.size() - 1) != second.name.substr(0, second.name.size() - 1))
      fail_to_decide(columns, "text", kTextFlag);
    choice_.text = {columns[0]};
    choice_.second = {columns[1]};
  }

  ColumnList likely_label() {
    constexpr size_t kFewRows = 20;  // in which a label need not repeat
    const auto has_ticks = [](const Profile& c) { return c.is_binary() && c.distinct == 1 && c.filled < c.rows; };
    if (free(has_ticks).size() > 1) return take(free(&Profile::is_binary));
    const ColumnList texts = choice_.text.empty() ? likely_texts() : ColumnList{};
    const auto longest = std::ranges::max_element(texts, {}, [&](size_t column) { return profiles_[column].bytes; });
    const auto possible = [&](const Profile& c) {
      return (texts.empty() || &c != &profiles_[*longest]) && !c.is_id() && !c.mostly(c.dates) && c.is_mostly_filled();
    };
    ColumnList columns = free([&](const Profile& c) { return possible(c) && c.is_grouping() && c.distinct > 1; });
    prefer(columns, [](const Profile& c) { return !c.is_aside() && c.meaning != Meaning::score; });
    if (columns.empty()) columns = free([&](const Profile& c) { return possible(c) && c.meaning == Meaning::score; });
    if (columns.empty()) {
      columns = free([&](const Profile& c) {
        const bool unique_codes = c.filled > 2 && c.distinct == c.filled && c.mostly(c.codes) && c.numbers == 0;
        const bool is_only_other = grid_.names.size() == 2 && c.distinct < c.filled;
        return possible(c) && !c.is_aside() && !c.has_sentences() && !unique_codes &&
               (c.filled <= kFewRows || c.distinct == 1 || is_only_other);
      });
    }
    if (columns.empty()) columns = numbers();
    if (columns.empty()) fail_to_find(translated("column of labels, in which a few values repeat"), "--label");
    return one_label_of(columns);
  }

  void complete_pair(std::string_view role, std::string_view flags) {
    ColumnList &source = choice_.text, &target = choice_.second;
    if (source.empty() && target.empty()) {
      if (take_named_pair()) return;
      if (const ColumnList languages = named(Meaning::language); languages.size() == 2) {
        source = take({languages[0]});
        target = take({languages[1]});
      }
    }
    if (target.empty()) target = one_of(named(Meaning::target), "target", "--target");
    // Alone, "source" as often says where a row came from.
    if (source.empty() && !target.empty()) source = named_source();
    if (source.empty() && !target.empty()) source = named_text();
    const size_t missing = source.empty() + target.empty();
    if (missing == 0) return;

    ColumnList rest = free(&Profile::holds_data);
    prefer(rest, &Profile::is_mostly_filled, missing);
    prefer(rest, &Profile::is_text, missing);
    prefer(rest, &Profile::is_prose, missing);
    prefer(rest, [](const Profile& c) { return c.is_prose() || c.meaning == Meaning::label; }, missing);
    if (rest.size() < missing) fail_to_find(fmt::format("second column of text for the {}", role), flags);
    // A title may be written from its text, or the text from its title. A context is never an answer.
    const Profile &first = profiles_[rest.front()], &last = profiles_[rest.back()];
    const bool has_title = first.meaning == Meaning::title || last.meaning == Meaning::title;
    const bool lacks_answer = first.meaning == Meaning::context || last.meaning == Meaning::context;
    const bool writes = role != "pair";
    if (rest.size() > missing ||
        (missing == 2 && writes && (has_title || (lacks_answer && !named(Meaning::question).empty()))))
      fail_to_decide(rest, role, flags);
    if (last.meaning == Meaning::source || last.meaning == Meaning::question || first.names_classes())
      std::swap(rest.front(), rest.back());
    if (source.empty()) source = take({rest.front()});
    if (target.empty()) target = take({rest.back()});
  }
};

}  // namespace

Choice choose_columns(const Grid& grid, Wanted wanted, const TableOptions& options) {
  Chooser chooser(grid, options);
  switch (wanted) {
    case Wanted::labelled_texts: return chooser.labelled_texts();
    case Wanted::text_pairs: return chooser.text_pairs(translated("source and target"), "--source and --target");
    case Wanted::input_pairs: return chooser.text_pairs("pair", "--text A,B");
    case Wanted::scored_pairs: return chooser.scored_pairs();
    case Wanted::sources: return chooser.sources();
    default: return chooser.texts(/*takes_two=*/wanted != Wanted::single_inputs);
  }
}

Lesson lesson_of(const Grid& grid, const TableOptions& options) { return Chooser(grid, options).lesson(); }

Wanted likeness_in(const Grid& grid, const TableOptions& options) { return Chooser(grid, options).likeness(); }

}  // namespace heed::data
