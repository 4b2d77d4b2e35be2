// The expected ids come from the `tokenizers` library, through make_fixtures.py.
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>
#include <heed/data/tokenizers/byte_level.h>

#include "support.h"

#include <nlohmann/json.hpp>

using namespace heed::data;

namespace {

using Json = nlohmann::json;
using Ids = std::vector<int32_t>;

std::vector<Json> read_cases(const std::string& name) {
  std::vector<Json> cases;
  for (const std::string& line : split_lines(read_text(fixture(name)))) cases.push_back(Json::parse(line));
  REQUIRE(cases.size() > 10);
  return cases;
}

void check_cases(const Tokenizer& tokenizer, const std::string& folder) {
  for (const Json& expected : read_cases(folder + "/cases.jsonl")) {
    const std::string text = expected["text"];
    CAPTURE(folder);
    CAPTURE(text);
    CHECK(tokenizer.encode(text) == expected["plain"].get<Ids>());
    CHECK(tokenizer.encode(text, {.parse_special_tokens = true}) == expected["parsed"].get<Ids>());
    CHECK(tokenizer.decode(expected["parsed"].get<Ids>()) == expected["decoded"].get<std::string>());
  }
}

Json library_file(const std::string& folder) { return Json::parse(std::ifstream(fixture(folder + "/tokenizer.json"))); }

// With merges as "a b", which alone `tokenizers` reads before 0.20.
Json older_library_file(const std::string& folder) {
  Json file = library_file(folder);
  for (Json& merge : file["model"]["merges"]) merge = merge[0].get<std::string>() + " " + merge[1].get<std::string>();
  return file;
}

void check_inputs(const Tokenizer& tokenizer, const std::string& folder) {
  check_cases(tokenizer, folder);
  for (const Json& expected : read_cases(folder + "/cases.jsonl")) {
    const std::string text = expected["text"];
    const std::string other = expected["other"];
    const std::vector<std::string> words = expected["split"];
    CAPTURE(folder);
    CAPTURE(text);
    const Encoding single = tokenizer.encode_input(text, {.parse_special_tokens = true});
    CHECK(describe<Json>(single) == expected["single"]);
    CHECK(tokenizer.with_template(expected["parsed"].get<Ids>()) == single.ids);
    CHECK(tokenizer.decode(single.ids, {.skip_special_tokens = true}) ==
          expected["without_specials"].get<std::string>());
    CHECK(describe<Json>(tokenizer.encode_pair(text, other, {.max_length = 16, .parse_special_tokens = true})) ==
          expected["pair"]);
    CHECK(describe<Json>(tokenizer.encode_words(words, {.parse_special_tokens = true})) == expected["words"]);
  }
}

Tokenizer load_changed(const std::string& pointer, const std::string& value, const std::string& folder = "bpe") {
  Json file = library_file(folder);
  file[Json::json_pointer(pointer)] = Json::parse(value);
  return Tokenizer::from_files({file.dump()}, "runs/x");
}

Tokenizer load_with_config(const std::string& config) {
  return Tokenizer::from_files({library_file("characters").dump(), config}, "runs/x");
}

}  // namespace

TEST_CASE("text is cut into the words that the tokenizers library finds") {
  const ByteLevel byte_level;
  for (const Json& expected : read_cases("words.jsonl")) {
    Json words = Json::array();
    byte_level.split(expected["text"].get<std::string>(),
                     [&](std::string_view word) { words.push_back(byte_level.spell(word)); });
    CHECK(words == expected["words"]);
  }
}

TEST_CASE("a tokenizer saved by the tokenizers library gives its ids") {
  for (const char* folder : {"bpe", "characters", "added"}) check_cases(Tokenizer::load(fixture(folder)), folder);
}

TEST_CASE("training gives the tokenizer that the tokenizers library learns") {
  const std::string sample = read_text(fixture("sample.txt"));
  for (const auto& [folder, tokenizer] : {std::pair{"bpe", Tokenizer::train_bpe(sample, 400)},
                                          std::pair{"characters", Tokenizer::train_characters(sample)}}) {
    check_cases(tokenizer, folder);
    const Json ours = Json::parse(tokenizer.to_files(64).tokenizer);
    const Json theirs = older_library_file(folder);
    for (const auto& [token, id] : theirs["model"]["vocab"].items()) CHECK(tokenizer.token(id) == token);
    for (const std::string part : {"/model/merges", "/model/unk_token", "/added_tokens", "/normalizer",
                                   "/pre_tokenizer", "/post_processor", "/decoder/type"}) {
      CAPTURE(part);
      CHECK(ours.at(Json::json_pointer(part)) == theirs.at(Json::json_pointer(part)));
    }
  }
}

TEST_CASE("a model's input has the tokenizers library's ids, segments, offsets and words") {
  for (const char* folder : {"wordpiece", "uncased", "t5", "bert_bpe"})
    check_inputs(Tokenizer::load(fixture(folder)), folder);
}

TEST_CASE("training for BERT and T5 gives the tokenizers library's stages") {
  const std::string sample = read_text(fixture("sample.txt"));
  check_inputs(Tokenizer::train(sample, {.family = TokenizerFamily::t5, .size = 320, .sentinels = 3}), "t5");
  check_inputs(Tokenizer::train(sample, {.family = TokenizerFamily::bert, .size = 320}), "bert_bpe");
  const TokenizerFiles files =
      Tokenizer::train(sample,
                       {.method = TokenizerMethod::wordpiece, .family = TokenizerFamily::bert, .lowercase = true})
          .to_files(64);
  Json ours = Json::parse(files.tokenizer);
  const Json theirs = library_file("wordpiece");
  ours["model"]["vocab"] = theirs["model"]["vocab"];
  CHECK(ours == theirs);
}

TEST_CASE("the configuration names every special token, and BERT's token types") {
  const auto config = [](const char* folder) {
    return Json::parse(Tokenizer::load(fixture(folder)).to_files(64).config);
  };
  const Json bert = config("wordpiece");
  CHECK(Json{bert.at("pad_token"), bert.at("unk_token"), bert.at("cls_token"), bert.at("sep_token"),
             bert.at("mask_token")} == Json{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"});
  CHECK(bert.at("model_input_names") == Json{"input_ids", "token_type_ids", "attention_mask"});
  const Json t5 = config("t5");
  CHECK(t5.at("pad_token") == "<pad>");
  CHECK(t5.at("eos_token") == "</s>");
  CHECK(t5.at("add_prefix_space") == true);
  CHECK(t5.at("additional_special_tokens") == Json{"<extra_id_0>", "<extra_id_1>", "<extra_id_2>"});
  CHECK(t5.at("model_input_names") == Json{"input_ids", "attention_mask"});
}

TEST_CASE("a loaded tokenizer says when it strips a text's accents") {
  const Tokenizer uncased = Tokenizer::load(fixture("uncased"));
  CHECK(uncased.encode("má") == uncased.encode("mạ"));
  CHECK(uncased.strips_accents("con mèo"));
  CHECK(uncased.strips_accents("me\u0300o"));
  CHECK_FALSE(uncased.strips_accents("The cat ❤️"));
  std::string fifty_words = "café";
  for (int i = 1; i < 50; ++i) fifty_words += " cat\n";
  CHECK(uncased.strips_accents(fifty_words));
  CHECK_FALSE(uncased.strips_accents(fifty_words + "cat"));
  CHECK_FALSE(Tokenizer::load(fixture("wordpiece")).strips_accents("con mèo"));
}

TEST_CASE("a BERT's class follows the configuration, and a damaged template is named") {
  const auto load = [](const char* config) {
    return Tokenizer::from_files({library_file("uncased").dump(), config}, "x");
  };
  CHECK(load(R"({"tokenizer_class": "BertTokenizer", "do_lower_case": true})").mask_id() == 4);
  CHECK(load(R"({"tokenizer_class": "BertTokenizer", "do_lower_case": false})").encode("The") == Ids{1});
  CHECK(load_changed("/model/type", "null", "uncased").unknown_id() == 1);
  CHECK_FAILS(load_changed("/model/continuing_subword_prefix", R"("@@")", "uncased"), "continuing_subword_prefix");
  CHECK_FAILS(load_changed("/post_processor/special_tokens/[SEP]/ids/0", "9999", "uncased"), "not in the vocabulary");
  CHECK_FAILS(load_changed("/post_processor/pair", "[]", "uncased"), "should hold 2 texts");
  CHECK_FAILS(load_changed("/post_processor/single/1/Sequence/id", R"("B")", "uncased"), "single.Sequence.id");
  CHECK_FAILS(load_changed("/decoder/decoders/1/start", "2", "t5"), "decoder.decoders");
}

TEST_CASE("saving and loading changes nothing") {
  const std::string text = "\"quoted\" \\ \x01\t🙂";
  const Tokenizer tokenizer = Tokenizer::train_characters(text);
  const TokenizerFiles files = tokenizer.to_files(64);
  const ScratchFolder folder;
  folder.write(TokenizerFiles::kTokenizerName, files.tokenizer);
  folder.write(TokenizerFiles::kConfigName, files.config);
  const Tokenizer loaded = Tokenizer::load(folder.path());
  CHECK(loaded.encode(text) == tokenizer.encode(text));
  CHECK(loaded.to_files(64).tokenizer == files.tokenizer);
  CHECK(loaded.to_files(64).config == files.config);

  const Json config = Json::parse(files.config);
  CHECK(config.at("tokenizer_class") == "PreTrainedTokenizerFast");
  CHECK(config.at("bos_token") == "<|endoftext|>");
  CHECK(config.at("eos_token") == "<|endoftext|>");
  CHECK(config.at("unk_token") == "<unk>");
  CHECK(config.at("model_max_length") == 64);
}

TEST_CASE("old files, with merges as strings and no model type, load") {
  Json file = older_library_file("bpe");
  file["model"].erase("type");
  check_cases(Tokenizer::from_files({file.dump()}, "old"), "bpe");
}

TEST_CASE("loaded merges are saved as strings, unless a token holds a space") {
  const auto saved = [](const Tokenizer& tokenizer) { return Json::parse(tokenizer.to_files(64).tokenizer); };
  CHECK(saved(Tokenizer::load(fixture("bpe"))) == older_library_file("bpe"));
  const std::string spaced = R"({"decoder": {"type": "Fuse"}, "model": {
      "vocab": {"a": 0, " ": 1, "aa": 2, "a ": 3}, "merges": [["a", "a"], ["a", " "]]}})";
  CHECK(saved(Tokenizer::from_files({spaced}, "x")) == Json::parse(spaced));
}

TEST_CASE("the template that transformers saves, which adds no token, loads") {
  check_cases(
      load_changed("/post_processor", R"({"type": "TemplateProcessing", "single": [{"Sequence": {"id": "A"}}]})"),
      "bpe");
}

TEST_CASE("a merge of a lower rank goes first, even when a later merge made it possible") {
  const Tokenizer tokenizer = Tokenizer::from_files({R"({"decoder": {"type": "Fuse"}, "model": {
      "vocab": {"a": 0, "b": 1, "ab": 2, "aba": 3}, "merges": ["ab a", "a b"]}})"},
                                                    "x");
  CHECK(tokenizer.encode("abab") == Ids{3, 1});
  CHECK(tokenizer.unknown_characters("abc") == std::vector<std::string>{"c"});
  CHECK_FALSE(tokenizer.end_id());
}

TEST_CASE("the configuration names the end token") {
  const std::optional<int32_t> unknown = load_with_config("").unknown_id();
  CHECK(load_with_config(R"({"eos_token": "<unk>"})").end_id() == unknown);
  CHECK(load_with_config(R"({"eos_token": {"content": "<unk>"}})").end_id() == unknown);
  CHECK(load_with_config(R"({"eos_token": "</s>"})").end_id() == load_with_config("").size());
}

TEST_CASE("a part that heed does not implement is refused by name") {
  CHECK_FAILS(load_changed("/model/type", R"("WordLevel")"),
              R"(runs/x/tokenizer.json: heed does not implement model.type = "WordLevel")");
  CHECK_FAILS(load_changed("/normalizer/type", R"("Nmt")"), "Nmt");
  CHECK_FAILS(load_changed("/normalizer", R"({"type": "Replace", "pattern": {"Regex": "a|b"}, "content": ""})"), "a|b");
  CHECK_FAILS(load_changed("/pre_tokenizer/type", R"("Digits")"), "Digits");
  CHECK_FAILS(load_changed("/post_processor", R"({"type": "Sequence", "processors": []})"),
              "post_processor.processors");
  CHECK_FAILS(load_changed("/decoder", "null"), "decoder = null");
  CHECK_FAILS(Tokenizer::from_files({library_file("bpe").dump(), R"({"add_prefix_space": true})"}, "x"),
              "add_prefix_space");
  CHECK_FAILS(load_changed("/pre_tokenizer/use_regex", "false"), "use_regex");
  CHECK_FAILS(load_changed("/model/dropout", "0.1"), "dropout");
  CHECK_FAILS(load_changed("/model/byte_fallback", "true"), "byte_fallback");
  CHECK_FAILS(load_changed("/model/end_of_word_suffix", R"("</w>")"), "end_of_word_suffix");
  CHECK_FAILS(load_changed("/model/novelty", "1"), "model.novelty");
  CHECK_FAILS(load_changed("/added_tokens/0/novelty", "true"), "added_tokens.novelty");
  CHECK_FAILS(load_with_config(R"({"truncation_side": "left"})"),
              "tokenizer_config.json: heed does not implement truncation_side");
  CHECK_FAILS(load_with_config(R"({"tokenizer_class": "PhobertTokenizer"})"), "PhobertTokenizer");
  CHECK_FAILS(load_with_config(R"({"tokenizer_class": "BertTokenizer"})"), "BertTokenizer");
}

TEST_CASE("a damaged file gets a clear error") {
  CHECK_FAILS(Tokenizer::load(ScratchFolder().path()), "tokenizer.json: no such file");
  CHECK_FAILS(Tokenizer::from_files({library_file("bpe").dump().substr(0, 900)}, "x"), "not valid JSON");
  CHECK_FAILS(Tokenizer::from_files({std::string(100000, '[') + std::string(100000, ']')}, "x"), "nested more than");
  CHECK_FAILS(load_with_config("{"), "tokenizer_config.json: the file is damaged");
  CHECK_FAILS(load_changed("/model", "null"), "model should be an object");
  CHECK_FAILS(load_changed("/model/vocab/a", "-1"), "model.vocab should be a token id");
  CHECK_FAILS(load_changed("/model/vocab/a", "4000000000"), "each id below");
  CHECK_FAILS(load_changed("/model/vocab/a", "0"), "each id below");
  CHECK_FAILS(load_changed("/model/merges/0", R"(["q", "q"])"), "names the token 'qq'");
  CHECK_FAILS(load_changed("/model/merges/0", R"(["q"])"), "not a pair");
  CHECK_FAILS(load_changed("/model/merges/0", R"("q")"), "not a pair");
  CHECK_FAILS(load_changed("/model/unk_token", R"("<unk>")"), "unk_token names the token");
  CHECK_FAILS(load_changed("/added_tokens/0/id", "7"), "the id 7");
  CHECK_FAILS(load_changed("/added_tokens/0/content", R"("")"), "an empty or a repeated token");
}
