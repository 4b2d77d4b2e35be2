#include <heed/data/labels.h>
#include <heed/data/table.h>

#include "table_support.h"

using namespace heed::data;

TEST_CASE("a table as people save it gives the clean file's rows") {
  const LabelledRows clean = {{"so good", "", "pos"}, {"too bad", "", "neg"}, {"rất hay", "", "pos"}};
  for (const std::string_view bytes : {
           "text,label\nso good,pos\ntoo bad,neg\nrất hay,pos\n",
           "\uFEFFtext,label\r\nso good,pos\r\ntoo bad,neg\r\nrất hay,pos",
           "sep=;\nText;LABEL\nso good;pos\n\n;\ntoo bad;neg\nrất hay;pos\n\n",
           "text\tlabel\nso good\tpos\ntoo bad\tneg\nra\u0302\u0301t hay\tpos\n",
           "Reviews\nExported by,the shop\n\ntext,label\nso good,pos\ntoo bad,neg\nrất hay,pos\n",
           "My data,,,\n,text,,label,\n,so good,,pos,\n,too bad,,neg,\n,rất hay,,pos,\n",
           "label, text\npos , so good\nneg\u00A0, \"too bad\"\npos, rất hay\n",
           "so good,pos\ntoo bad,neg\nrất hay,pos\n",
           "pos\tso good\nneg\ttoo bad\npos\trất hay\n",
           "1,so good,pos\n2,too bad,neg\n3,rất hay,pos\n",
           "r17,so good,pos\nr4,too bad,neg\nr9,rất hay,pos\n",
           "STT,Nội dung,Nhãn\n1,so good,pos\n2,too bad,neg\n3,rất hay,pos\n",
           "user_id,date,blurb,sentiment\n7,2024-01-02,so good,pos\n7,2024-01-02,too bad,neg\n7,,rất hay,pos\n",
           ",0,1\n0,so good,pos\n1,too bad,neg\n2,rất hay,pos\n",
           "\"text\"\t\"label\"\n\"1\"\t\"so good\"\t\"pos\"\n\"2\"\t\"too bad\"\t\"neg\"\n\"3\"\t\"rất "
           "hay\"\t\"pos\"\n",
           "text,label\nso good,pos\ntext,label\ntoo bad,neg\nrất hay,pos\n",
           "{\"text\":\"so good\",\"label\":\"pos\"}\n\n{\"label\":\"neg\",\"x\":[{\"label\":1}],\"text\":\"too "
           "bad\"}\n"
           "{\"text\":\"ra\\u0302\\u0301t hay\",\"label\":\"pos\"}",
       }) {
    CAPTURE(bytes);
    const Table<LabelledText> table = labelled(bytes);
    CHECK(table.rows == clean);
    CHECK(table.warnings.empty());
  }
  const std::u16string wide = u"\uFEFFtext\tlabel\r\nso good\tpos\r\ntoo bad\tneg\r\nrất hay\tpos\r\n";
  CHECK(labelled({reinterpret_cast<const char*>(wide.data()), 2 * wide.size()}).rows == clean);
  CHECK(labelled("Label,Text\na,b c\nb,d e").description.ends_with("2 rows; text from 'Text', label from 'Label'"));
  CHECK(labelled("b c,x\nd e,x").description.ends_with("2 rows; text from column 1, label from column 2"));
}

TEST_CASE("a header in unknown words is no row, and a row of known words is no header") {
  CHECK(labelled("blurb,mood\nso good,up\ntoo bad,down\nnot bad,up\nnot good,down\n").rows.size() == 4);
  CHECK(labelled("is it far,question\nit is far,answer\nis it near,question\n").rows.size() == 3);
  CHECK(pairs_in("cat,con mèo\nquestion,câu hỏi\ndog,con chó\n").rows.size() == 3);
}

TEST_CASE("a table that is not UTF-8 gets its line and the flag") {
  CHECK_FAILS(labelled("text,label\ngood,a\ncaf\xE9 noir,b\n"), "line 3");
  CHECK_FAILS(labelled("text,label\ncaf\xE9 noir,b\n"), "--encoding");
  CHECK(labelled("text,label\ncaf\xE9,b\n", {.encoding = "windows-1252"}).rows[0].text == "café");
}

TEST_CASE("quotes between tabs never merge rows") {
  CHECK(labelled("text\tlabel\n\"open\ta\nshut\"\tb\n\"whole\"\ta\n").rows ==
        LabelledRows{{"\"open", "", "a"}, {"shut\"", "", "b"}, {"\"whole\"", "", "a"}});
  CHECK(labelled("text\tlabel\n\"a\" b \"c\ta\n5\" disk\tb\n").rows[0].text == "\"a\" b \"c");
  CHECK(pairs_in("source\ttarget\na\t\"b\nc\"\td\n").rows == PairRows{{"a", "\"b"}, {"c\"", "d"}});
  CHECK(labelled("text\tlabel\n\"say \"\"hi\"\"\"\ta\n\"two\nlines\"\tb\n").rows ==
        LabelledRows{{"say \"hi\"", "", "a"}, {"two\nlines", "", "b"}});
}

TEST_CASE("a quoted CSV cell is one cell, and a stray quote takes no other row") {
  CHECK(labelled("text,label\n\"one,\r\n\r\n\"\"two\"\"\",a\nthree,b\n").rows ==
        LabelledRows{{"one,\n\n\"two\"", "", "a"}, {"three", "", "b"}});
  const Table<LabelledText> stray = labelled("text,label\n\"a\nb\",a\n\"open,b\nnext,a\n\"c, d\",b\n");
  CHECK(stray.rows == LabelledRows{{"a\nb", "", "a"}, {"\"open", "", "b"}, {"next", "", "a"}, {"c, d", "", "b"}});
  CHECK(warns(stray, "quotes", "(line 4)"));
}

TEST_CASE("cells stay strings") {
  CHECK(labelled("text,label\nnull,007\nNA,1.0\n").rows == LabelledRows{{"null", "", "007"}, {"NA", "", "1.0"}});
  CHECK(labelled("{\"text\":7,\"label\":1.50}\n{\"text\":\"a\",\"label\":true}").rows ==
        LabelledRows{{"7", "", "1.50"}, {"a", "", "true"}});
}

TEST_CASE("rows with an empty cell are left out, and rows with extra cells are kept") {
  const Table<LabelledText> gaps = labelled("text,label\ngood,a\n ,b\n\nbad,\nshort\nfine,b\n");
  CHECK(gaps.rows.size() == 2);
  CHECK(warns(gaps, "left out 3 rows", "(lines 3, 5, 6)"));
  const Table<LabelledText> extra = labelled("text,label\ngood,a\nbad,b\nfine,a,note\nwell, yes, 1,000,b\n");
  CHECK(extra.rows ==
        LabelledRows{{"good", "", "a"}, {"bad", "", "b"}, {"fine", "", "a"}, {"well, yes, 1,000", "", "b"}});
  CHECK(warns(extra, "kept 2 rows", "(lines 4, 5)"));
  CHECK(pairs_in("en,vi\nHi, Tom,Chào, Tom\nGo,Đi\n").rows[0] == TextPair{"Hi, Tom", "Chào, Tom"});
}

TEST_CASE("columns are given by name or number") {
  const std::string_view bytes = "one,two,three\nred fox,big hen,x\nold cow,shy owl,x\n";
  CHECK(labelled(bytes, {.text = "TWO", .label = "3"}).rows[0] == LabelledText{"big hen", "", "x"});
  CHECK(labelled(bytes, {.text = "two,1"}).rows[0] == LabelledText{"big hen", "red fox", "x"});
  CHECK(pairs_in(bytes, {.source = "two", .target = "one"}).rows[0] == TextPair{"big hen", "red fox"});
  CHECK_FAILS(labelled(bytes, {.label = "3"}), "could be in 'one' or 'two'; choose with --text");
  CHECK_FAILS(labelled(bytes, {.text = "one", .label = "4"}), "one of these: 1 'one', 2 'two', 3 'three'");
  CHECK_FAILS(labelled(bytes, {.text = "one", .label = "1"}), "given twice");
}

TEST_CASE("a table that cannot be used gets a message that names the cause") {
  CHECK_FAILS(labelled("text,label\n\n"), "a header but no rows");
  CHECK_FAILS(labelled(",,\n"), "no rows");
  CHECK_FAILS(labelled("text\nwell, yes\nwell, no\n"), "only one column");
  CHECK_FAILS(labelled("id,text\n1,good\n2,bad\n"), "no column of labels");
  CHECK_FAILS(labelled("id,label\na1,good\na2,bad\n"), "no column of text");
  CHECK_FAILS(labelled("text,label,note\na,,x\nb,,x\n"), "each has an empty cell");
  CHECK_FAILS(labelled("text,sentiment,topic\na,b,c\n"), "'sentiment' or 'topic'; choose with --label");
  CHECK_FAILS(labelled("{\"text\":\"a\"}\n{\"text\":\n", {}, "a.jsonl"), "line 2: expected one whole JSON object");
  CHECK_FAILS(labelled("[{\"text\":\"a\"},\n{\"text\":\"b\"}", {}, "a.json"), "cut short");
}

TEST_CASE("pairs, scores and text columns") {
  for (const std::string_view bytes :
       {"target,source\nchào,hello\nđi,go\n", "id,reply,prompt\n1,chào,hello\n2,đi,go\n", "hello\tchào\ngo\tđi\n",
        "Câu hỏi;Trả lời\nhello;chào\ngo;đi\n", "en,vi,source\nhello,chào,web\ngo,đi,web\n",
        "{\"translation\":{\"en\":\"hello\",\"vi\":\"chào\"}}\n{\"translation\":{\"vi\":\"đi\",\"en\":\"go\"}}"}) {
    CAPTURE(bytes);
    CHECK(pairs_in(bytes).rows == PairRows{{"hello", "chào"}, {"go", "đi"}});
  }
  CHECK_FAILS(pairs_in("prompt,question,output\na,b,c\n"), "choose with --source");
  CHECK(labelled("label,hypothesis,premise\nno,b,a\n").rows == LabelledRows{{"a", "b", "no"}});

  const ScratchFolder folder;
  const Rows scored(folder.write("s.csv", "id;sentence1;sentence2;score\n1;a;b;4,5\n2;c;d;NA\n3;e;f;0\n"),
                    Wanted::scored_pairs, {});
  REQUIRE(scored.size() == 2);
  CHECK(LabelledRows{scored[0], scored[1]} == LabelledRows{{"a", "b", "4.5"}, {"e", "f", "0"}});
  CHECK(std::pair(scored.score(0), scored.score(1)) == std::pair(4.5, 0.0));
  CHECK(warns(scored, "not a number", "(line 3)"));
  using Texts = std::vector<std::string>;
  CHECK(texts_in(folder.write("t.csv", "label,text\nx,a b\n,c\n")) == Texts{"a b", "c"});
  CHECK(texts_in(folder.write("t.csv", "text\na, b\n\"c, d\"\n")) == Texts{"a, b", "c, d"});
  CHECK(texts_in(folder.write("t.csv", "source,target\na,b\n")) == Texts{"a", "b"});
}

TEST_CASE("prose is never a table") {
  const ScratchFolder folder;
  const std::string verse = folder.write("verse.txt", "Roses, red\nViolets, blue\n");
  CHECK(!is_table(verse));
  CHECK(is_table(verse, {.text = "1"}));
  CHECK(!is_table(folder.write("indented.txt", "\tRoses are red\n\tViolets are blue\n")));
  CHECK(!is_table(folder.write("play.txt", "ANN\tWho is it?\nOpen up.\nBOB\tIt is I.\n")));
  CHECK(is_table(folder.write("pairs.txt", "go\tđi\n\nhello\tchào\n")));
  CHECK(is_table("absent.CSV"));
  std::string semicolons, poem, prices;
  for (int line = 0; line < 5; ++line) {
    semicolons += "well, go;đi đi\n";
    poem += "白云山,青石河\n";
    prices += "it costs 1,000 now\n";
  }
  CHECK(is_table(folder.write("a.txt", semicolons)));
  CHECK(!is_table(folder.write("a.txt", poem)));
  CHECK(!is_table(folder.write("a.txt", prices)));
}
