// What is expected comes from AutoTokenizer and `tokenizers`, through make_folder_fixtures.py.
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>

#include "support.h"

#include <nlohmann/json.hpp>

using namespace heed::data;

namespace {

using Json = nlohmann::json;

std::vector<Json> family_folders() {
  std::vector<Json> folders;
  for (const std::string& line : split_lines(read_text(fixture("folders.jsonl")))) folders.push_back(Json::parse(line));
  REQUIRE(folders.size() == 14);
  return folders;
}

Json files_of(const std::string& name) {
  for (const Json& folder : family_folders()) {
    if (folder["name"] == name) return folder["files"];
  }
  heed::fail("no fixture is named {}", name);
}

Tokenizer load_folder(const Json& files) {
  const ScratchFolder folder;
  for (const auto& [name, content] : files.items()) {
    folder.write(name, content.is_string() ? content.get<std::string>() : content.dump());
  }
  return Tokenizer::load(folder.path());
}

Tokenizer load_folder_with(const std::string& name, const std::string& pointer, const Json& value) {
  Json files = files_of(name);
  files[Json::json_pointer(pointer)] = value;
  return load_folder(files);
}

void check_folder(const Tokenizer& tokenizer, const Json& folder) {
  const std::string name = folder["name"];
  CAPTURE(name);
  CHECK(tokenizer.size() == folder["size"]);
  for (const auto& [role, id] : {std::pair{"eos", tokenizer.end_id()}, std::pair{"pad", tokenizer.pad_id()},
                                 std::pair{"cls", tokenizer.cls_id()}, std::pair{"sep", tokenizer.sep_id()},
                                 std::pair{"mask", tokenizer.mask_id()}}) {
    CHECK((id ? Json(*id) : Json()) == folder["roles"][role]);
  }
  for (const Json& expected : folder["cases"]) {
    const std::string text = expected["text"];
    CAPTURE(text);
    const Encoding pair = tokenizer.encode_pair(text, "the cat", {.parse_special_tokens = true});
    CHECK(describe<Json>(pair) == expected["pair"]);
    CHECK(tokenizer.decode(pair.ids, {.skip_special_tokens = true}) == expected["decoded"].get<std::string>());
    CHECK(tokenizer.with_template(tokenizer.encode(text)) == tokenizer.encode_input(text).ids);
  }
}

}  // namespace

TEST_CASE("a family's folder gives AutoTokenizer's tokens and roles, and so do the files saved from it") {
  for (const Json& folder : family_folders()) {
    const Tokenizer tokenizer = load_folder(folder["files"]);
    check_folder(tokenizer, folder);
    check_folder(Tokenizer::from_files(tokenizer.to_files(64), "saved"), folder);
  }
}

TEST_CASE("a special token's spelling in a training file is text, to Unigram too") {
  const Tokenizer t5 = load_folder(files_of("t5"));
  for (const int32_t id : t5.encode("the</s> <extra_id_0>")) CHECK((id == t5.unknown_id() || !t5.is_special(id)));
  CHECK(t5.sentinel_id(0) == t5.size() - 1);
  CHECK(t5.unknown_characters("the cat mèo") == std::vector<std::string>{"è"});
  CHECK(t5.readable_token(t5.encode("the").at(0)) == " the");
}

TEST_CASE("words are spelled as in running text") {
  for (const char* name : {"bart", "roberta with a prefix space", "xlm-roberta", "bert"}) {
    const Tokenizer tokenizer = load_folder(files_of(name));
    const Encoding words = tokenizer.encode_words(std::vector<std::string>{"the", "cat", "sat"});
    CHECK(words.ids == tokenizer.encode_input("the cat sat").ids);
    CHECK(words.offsets.at(words.ids.size() - 2).end == 3);
  }
}

TEST_CASE("many texts at once and one long text give the same ids as short ones") {
  for (const char* name : {"gpt2", "t5", "bert"}) {
    const Tokenizer tokenizer = load_folder(files_of(name));
    const std::vector<std::string> texts(3000, " the cats sat");
    std::string joined;
    for (const std::string& text : texts) joined += text;
    std::vector<int32_t> ids;
    for (const auto& each : tokenizer.encode_each(texts)) ids.insert(ids.end(), each.begin(), each.end());
    CHECK(ids == tokenizer.encode(joined));
  }
}

TEST_CASE("a vocab.txt saved on Windows gives the same tokenizer") {
  std::string saved = "\uFEFF";
  for (const std::string& line : split_lines(files_of("bert")["vocab.txt"].get<std::string>())) saved += line + "\r\n";
  CHECK(load_folder_with("bert", "/vocab.txt", saved).to_files(64).tokenizer ==
        load_folder(files_of("bert")).to_files(64).tokenizer);
}

TEST_CASE("a stage that a family's class lacks, and heed too, is refused and not dropped") {
  const auto with = [](const std::string& pointer, const Json& value) {
    return load_folder_with("gpt2 with digits", "/tokenizer.json/" + pointer, value);
  };
  CHECK_FAILS(with("pre_tokenizer/pretokenizers/0/type", "Punctuation"), "Punctuation");
  CHECK_FAILS(with("pre_tokenizer/pretokenizers/2/type", "Split"), "Split");
  CHECK_FAILS(with("pre_tokenizer/pretokenizers/1/add_prefix_space", true), "add_prefix_space");
  CHECK_FAILS(with("normalizer/type", "Nmt"), "Nmt");
  CHECK_FAILS(with("model/fuse_unk", true), "fuse_unk");
  CHECK_FAILS(load_folder_with("t5", "/tokenizer.json/pre_tokenizer/type", "Whitespace"), "Whitespace");
}

TEST_CASE("a folder that cannot be read as AutoTokenizer would is refused by name") {
  CHECK_FAILS(load_folder_with("bert", "/config.json/model_type", "t5"), "SentencePiece's own .model file");
  CHECK_FAILS(load_folder_with("bert", "/config.json/model_type", "gpt2"), "both vocab.json and merges.txt");
  CHECK_FAILS(load_folder_with("bert", "/config.json/tokenizer_class", "BertJapaneseTokenizer"), "BertJapanese");
  CHECK_FAILS(load_folder_with("bert", "/vocab.txt", ""), "vocab.txt: the file is damaged: model.vocab is empty");
  CHECK_FAILS(load_folder_with("bert", "/tokenizer_config.json/auto_map", Json::object()), "auto_map");
  CHECK_FAILS(load_folder_with("gpt2", "/tokenizer_config.json/add_bos_token", true), "add_bos_token");
  CHECK_FAILS(load_folder_with("gpt2", "/merges.txt", "q q\n"), "names the token 'qq'");
  CHECK_FAILS(load_folder_with("t5", "/config.json/model_type", "bert"), "asks for a BertTokenizer");
  CHECK_FAILS(load_folder_with("t5", "/tokenizer_config.json/extra_ids", 1'000'000'000), "extra_ids");
  CHECK_FAILS(load_folder_with("t5", "/tokenizer.json/model/vocab/5/1", "x"), "should be a number");
  CHECK_FAILS(load_folder_with("NFKC", "/tokenizer.json/model/byte_fallback", true), "byte_fallback");
  CHECK_FAILS(load_folder_with("NFKC", "/tokenizer.json/model/unk_id", 999), "not in the vocabulary");
  for (const char* table : {"", "AAAA", "//////////8=", "no table"}) {
    CHECK_FAILS(load_folder_with("xlm-roberta", "/tokenizer.json/normalizer/precompiled_charsmap", table),
                "not a table");
  }
}
