// Tables in the layouts of published data sets, with rows of our own.
#include <heed/data/labels.h>

#include "label_counts.h"
#include "table_support.h"

namespace {

// Twelve rows. In `row`, {0} is its number, {1} and {2} are 0 and 1 in two different turns, and {3} is a word.
std::string table_like(std::string_view header, std::string_view row) {
  constexpr const char* kThings[] = {"soup", "bread", "room", "bed", "bus", "film",
                                     "song", "coat",  "hat",  "tea", "car", "pen"};
  std::string text(header);
  for (int number = 0; number < 12; ++number)
    text += '\n' + fmt::format(fmt::runtime(row), number * 7, number % 2, number / 2 % 2, kThings[number]);
  return text;
}

std::string with_labels(const std::vector<std::string>& labels) {
  std::string text = "text\tlabel\n";
  for (size_t row = 0; row < labels.size(); ++row) text += fmt::format("row {}\t{}\n", row, labels[row]);
  return text;
}

std::vector<std::string> classes_of(const std::vector<std::string>& labels, const TableOptions& options = {}) {
  std::vector<std::string> names;
  for (const LabelCount& label : count_labels(labelled(with_labels(labels), options).rows)) names.push_back(label.name);
  return names;
}

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("published layouts of labelled texts") {
  struct Layout {
    std::string_view header, row;
    LabelledText first;
  };
  for (const auto& [header, row, first] : std::vector<Layout>{
           {"tweet_id,airline_sentiment,airline_sentiment_confidence,negativereason,airline,name,retweet_count,text,"
            "tweet_created",
            "57{0},s{1},0.{0},Late Flight,Line{2},{3}fan,0,the {3} was very late,2015-02-24 11:35:52 -0800",
            {"the soup was very late", "", "s0"}},
           {"",
            R"("{1}","1467{0}","Mon Apr 06 22:19:{0:02} PDT 2009","NO_QUERY","{3}lover","I lost my {3} today")",
            {"I lost my soup today", "", "0"}},
           {"v1,v2,,,", "c{1},win a free {3} now,,,", {"win a free soup now", "", "c0"}},
           {"Class Index,Title,Description",
            "{1},New {3},A long note on the {3}",
            {"New soup\nA long note on the soup", "", "0"}},
           {"id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate",
            "{0}\t1{0}\t2{0}\tWhy a {3}?\tHow a {3}?\t{1}",
            {"Why a soup?", "How a soup?", "0"}},
           {"index\tquestion\tsentence\tlabel",
            "{0}\tWhat is a {3}?\tA {3} is a thing.\te{1}",
            {"What is a soup?", "A soup is a thing.", "e0"}},
           {"",
            R"({{"question": "is it a {3}", "passage": "It is a {3}, no doubt.", "answer": {1}}})",
            {"is it a soup", "It is a soup, no doubt.", "0"}},
           {"free_text,label_id", "cái {3} này hay quá,{1}", {"cái soup này hay quá", "", "0"}},
           {",Emotion,Sentence", "{0},E{1},cho mình xin cái {3}", {"cho mình xin cái soup", "", "E0"}},
           {"Id,ProductId,ProfileName,Score,Time,Text",
            "{0},B00{0},Mr {3},{1},13{0},This {3} is very fine",
            {"This soup is very fine", "", "0"}},
           {"text,class_id,class_name", "a {3} for you,{1},c{1}", {"a soup for you", "", "c0"}},
           {"", "i feel like a {3};e{1}", {"i feel like a soup", "", "e0"}},
           {"Timestamp,What did you think of it?,Would you go again?",
            "3/12/2024 10:00:11,the {3} was very fine,a{1}",
            {"the soup was very fine", "", "a0"}},
           {"What did you think of it?,How would you rate it?",
            "the {3} was very fine,{1}",
            {"the soup was very fine", "", "0"}},
           {"uid,context,hypothesis,label",
            "u{0},A {3} is here.,It is a {3}.,e{1}",
            {"A soup is here.", "It is a soup.", "e0"}},
           {"id,text,author", "id{0},A tale of a {3},writer{1}", {"A tale of a soup", "", "writer0"}},
           {"url,type", "http://{3}.example/{0},t{1}", {"http://soup.example/0", "", "t0"}},
           {"", "6199505667861135{0:02}\ts{1}\tI lost my {3} today", {"I lost my soup today", "", "s0"}},
           {"label,review", "{1},这个{3}很好吃", {"这个soup很好吃", "", "0"}},
           {"", "__label__{1} , a note on {3}", {"a note on soup", "", "0"}},

       }) {
    CAPTURE(row);
    const Table<LabelledText> table = labelled(table_like(header, row));
    CHECK(table.rows.size() == 12);
    CHECK(table.rows[0] == first);
  }
}

TEST_CASE("published layouts of sources and targets") {
  struct Layout {
    std::string_view header, row;
    TextPair first;
  };
  for (
      const auto& [header, row, first] : std::vector<Layout>{
          {"",
           "A {3}.\tMột {3}.\tCC-BY 2.0 (France) Attribution: example.org #{0} (a) & #1{0} (b)",
           {"A soup.", "Một soup."}},
          {"", "1{0}\tA {3}.\t9{0}\tMột {3}.", {"A soup.", "Một soup."}},
          {"id,article,highlights", "a{0}f,A long tale of a {3},Its {3}", {"A long tale of a soup", "Its soup"}},
          {"",
           R"({{"fname": "dev_{0}", "dialogue": "A: {3}?\r\nB: no", "summary": "No {3}.", "topic": "{3}"}})",
           {"A: soup?\nB: no", "No soup."}},
          {"id,system_prompt,question,response",
           "x.{0},Be brief.,Why {3}?,For {3}.",
           {"Be brief.\nWhy soup?", "For soup."}},
          {"answer,context,question", "a {3},Ann has a {3}.,What {3}?", {"What soup?\nAnn has a soup.", "a soup"}},
          {"source,input,output", "web,one {3},two {3}s", {"one soup", "two soups"}},
          {"abstract,article", "Its {3},A long tale of a {3}", {"A long tale of a soup", "Its soup"}},
          {"",
           R"({{"title": "T", "context": "Ann has a {3}.", "question": "What {3}?", "answers": {{"text": ["a {3}", "{3}"], "answer_start": [8, 10]}}}})",
           {"What soup?\nAnn has a soup.", "a soup"}},
          {"mr,ref", "name[{3}],The {3} is near.", {"name[soup]", "The soup is near."}},
      }) {
    CAPTURE(row);
    const Table<TextPair> table = pairs_in(table_like(header, row));
    CHECK(table.rows.size() == 12);
    CHECK(table.rows[0] == first);
  }
}

TEST_CASE("rivals are named, and a text that is not read is mentioned") {
  CHECK_FAILS(pairs_in(table_like("", "{3}\tcái {3}\tI bought a {3} in town today")),
              "column 1 or column 2 or column 3");
  CHECK_FAILS(pairs_in(table_like("en,de,fr", "a {3},ein {3},un {3}")), "'en' or 'de' or 'fr'");
  CHECK_FAILS(labelled(table_like("", "gj0{2}\t{1}\t\tThe {3} is here now.")),
              "column 1 or column 2; choose with --label");
  CHECK_FAILS(pairs_in(table_like("", R"({{"id": "{3} one", "messages": [{{"role": "user", "content": "a {3}"}}]}})")),
              "holds lists");
  CHECK_FAILS(pairs_in(table_like("headlines,text", "New {3},A long tale of a {3}")), "'headlines' or 'text'");
  CHECK_FAILS(labelled(table_like("comment,toxicity,topic", "a {3} for you,{1},t{2}")), "'toxicity' or 'topic'");
  const std::string notes = table_like("text,notes,label", "a {3},Ann wrote of a {3},{1}");
  CHECK(warns(labelled(notes), "the text in 'notes' is not read", "to join them)"));
  CHECK(labelled(notes, {.text = "notes+text"}).rows[0].text == "Ann wrote of a soup\na soup");
  CHECK(labelled(notes, {.text = "text"}).description.ends_with("not read: 'notes'"));
}

TEST_CASE("each way in which a program writes JSON gives the same rows") {
  for (const std::string_view bytes : {
           R"([{"text": "a b", "label": 1}, {"text": "c \"]", "label": 0}])",
           "{\n \"text\": \"a b\",\n \"label\": 1\n}\n{\n \"text\": \"c \\\"]\",\n \"label\": 0\n}\n",
           R"({"version": 2, "data": [{"text": "a b", "label": 1}, {"text": "c \"]", "label": 0}]})",
           R"({"text": ["a b", "c \"]"], "label": [1, 0]})",
           R"({"text": {"0": "a b", "1": "c \"]"}, "label": {"0": 1, "1": 0}})",
           R"([["text", "label"], ["a b", 1], ["c \"]", 0]])",
       }) {
    CAPTURE(bytes);
    CHECK(labelled(bytes, {}, "a.json").rows == LabelledRows{{"a b", "", "1"}, {"c \"]", "", "0"}});
  }
  CHECK_FAILS(labelled(R"({"train": [{"a": 1}], "test": [{"a": 2}]})", {}, "a.json"), "several lists of rows");
}

TEST_CASE("labels match across case and number spelling, but not accents") {
  CHECK(classes_of({"1", "1.0", "0,0", "0", "+1", "01"}) == Names{"0", "1"});
  CHECK(classes_of({"1", "1.00E+00", "１", "good", "Good."}) == Names{"1", "good"});
  CHECK(classes_of({"Tốt", "tốt", "TỐT", "tốt", "tot"}) == Names{"tot", "tốt"});
  CHECK(classes_of({"1.1", "1.10"}) == Names{"1.1", "1.10"});
  CHECK(classes_of({"negative", "0"}, {.known_labels = {"NEGATIVE", "LABEL_0"}}) == Names{"LABEL_0", "NEGATIVE"});
  CHECK(classes_of({"A", "a"}, {.known_labels = {"A", "a"}}) == Names{"A", "a"});
  CHECK(warns(labelled("text,label\na,Good\nb,good\n"), "merged labels", "'Good' as 'good'"));
}

TEST_CASE("a mark of no label is no class, unless it could be one") {
  CHECK(classes_of({"yes", "no", "-", "?", "NA"}) == Names{"NA", "no", "yes"});
  CHECK(classes_of({"1", "0", "NaN", "#N/A"}) == Names{"0", "1"});
  CHECK(classes_of({"+", "-", "0"}) == Names{"+", "-", "0"});
  CHECK(classes_of({"1", "0", "-1"}) == Names{"-1", "0", "1"});
  Names hub = {"-1"};
  for (int row = 0; row < 60; ++row) hub.push_back(std::to_string(row % 3));
  CHECK(classes_of(hub) == Names{"0", "1", "2"});
}

TEST_CASE("scores and lists are not taken for classes") {
  const auto problem_in = [](const Names& labels) { return labelled(with_labels(labels)).problem; };
  const Names scores = {"0.1", "2.5", "3.7", "1.2", "4.4"};
  CHECK(problem_in(scores) == heed::ProblemType::regression);
  CHECK(problem_in({"0,1", "2,5", "3,7", "1,2", "4,4"}) == heed::ProblemType::regression);
  CHECK(problem_in({"3", "3,5", "4", "4,5", "0,5", "5", "3", "4", "5", "3", "4", "5"}) == heed::ProblemType::single);
  CHECK(classes_of(scores, {.problem = heed::ProblemType::single}).size() == 5);
  for (const char* list : {"a,b", "b; a", "a|b", "['a', 'b']"}) {
    CHECK(problem_in({"a", "b", list}) == heed::ProblemType::multi);
    CHECK(classes_of({"a", "b", list}) == Names{"a", "a b", "b"});
  }
  CHECK(problem_in({"8", "20", "3", "8,20", "3,8,20"}) == heed::ProblemType::multi);
  CHECK(classes_of({"Food, drink", "Home, garden", "good", "very good"}).size() == 4);
  CHECK(classes_of({"['a']", "['b']"}) == Names{"a", "b"});
  CHECK_FAILS(classes_of({"O", "B-PER"}), "train tagger");
}

TEST_CASE("a score may have thousands and a unit") {
  const auto scores_in = [](const Names& cells) {
    const auto table = labelled(with_labels(cells), {.problem = heed::ProblemType::regression});
    return heed::transformed(table.rows, &LabelledText::label);
  };
  CHECK(scores_in({"452", "5,518", "18,177", "1,000"}) == Names{"452", "5518", "18177", "1000"});
  CHECK(scores_in({"551.000 đ", "1.817.000 đ"}) == Names{"551000", "1817000"});
  CHECK(scores_in({"$5,518.18", "-1,200.5", "3.25"}) == Names{"5518.18", "-1200.5", "3.25"});
  CHECK(scores_in({"1 234 567,5", "12"}) == Names{"1234567.5", "12"});
  CHECK(scores_in({"1", "2", "3", "4", "5", "6", "7", "8", "9", "45"}).back() == "9");  // a total
  CHECK(scores_in({"27,6%", "3%"}) == Names{"27.6", "3"});
  CHECK(scores_in({"3.800", "2.500", "1.125"}) == Names{"3.8", "2.5", "1.125"});
  CHECK(scores_in({"3", "2.125", "1.375", "4.625", "0.125"}) == Names{"3", "2.125", "1.375", "4.625", "0.125"});
  CHECK(labelled(with_labels({"27,6%", "27,1%", "3,6%", "3,1%", "9,6%"})).problem == heed::ProblemType::regression);
}

TEST_CASE("several labels may be ticks, positions in a list, or a column each") {
  CHECK(classes_of({"a", "b", "a,b", "?"}) == Names{"a", "a b", "b"});
  CHECK(classes_of({"[1, 0, 0]", "[0, 1, 1]"}) == Names{"0", "1 2"});
  CHECK(labelled("text,up,down\nso very good,x,\nso very bad,,x\nboth of them,x,x\n").rows[2].label == "down up");
  CHECK(labelled("text,a,b\nso very good,up,\nboth of them,up,down\n", {.label = "a,b"}).rows[1].label == "down up");
  CHECK(classes_of({"a b / c", "c", "a b"}) == Names{"a b", "a b c", "c"});
}

TEST_CASE("what may or may not be a list is asked about") {
  CHECK_FAILS(classes_of({"8", "20", "8,20"}), "--problem regression");
  CHECK_FAILS(classes_of({"science", "fiction", "science fiction"}), "--problem multi");
  Names slip(100, "a");
  slip[0] = "b", slip[1] = "a,b";
  CHECK_FAILS(classes_of(slip), "--problem multi");
  CHECK(classes_of({"8", "20", "8,20"}, {.problem = heed::ProblemType::multi}) == Names{"20", "20 8", "8"});
}

TEST_CASE("columns of 0 and 1 are several labels, or one if each row has one") {
  const auto table = labelled("text,up,down\nso very good,1,0\nso very bad,0,1\nall is fine,1,0\nit is poor,0,1\n");
  CHECK((table.problem == heed::ProblemType::single && table.rows[1].label == "down"));
  const std::string several =
      "text,up,down\nso very good,1,0\nso very bad,0,1\nboth of them,1,1\nneither of them,0,0\n";
  CHECK(labelled(several).rows[2].label == "down up");
  CHECK(labelled(several, {.label = "up,down"}).rows[3].label.empty());
  CHECK_FAILS(labelled(several + "what is this,2,0\n", {.label = "up+down"}), "line 6");
}

TEST_CASE("the columns that a model knows are read by name, or else by position") {
  const Columns known = pairs_in("en,vi\nhello,chào\n", {.source = "vi", .target = "en"}).columns;
  for (const char* bytes : {"en,vi\ngo,đi\n", "VI;note;EN\nđi;a b;go\n", "go\tđi\n"})
    CHECK(pairs_in(bytes, {.known = known}).rows == PairRows{{"đi", "go"}});
  CHECK(pairs_in("en,vi\ngo,đi\n", {.source = "en", .known = known}).rows == PairRows{{"go", "đi"}});
  const Columns mood = labelled("text,mood\na b,up\n", {.label = "mood"}).columns;
  CHECK(labelled("label,mood,text\nx,up,a b\n", {.known = mood}).rows[0].label == "up");
  CHECK(labelled("up\tit is so good\n", {.known = mood}).rows[0].label == "up");
  CHECK(warns(labelled("text,label\na b,up\n", {.known = mood}), "no column 'mood'", "reading 'label'"));
  CHECK_FAILS(labelled("city,mood\nNew York,up\n", {.known = mood}), "no column 'text'");
}
