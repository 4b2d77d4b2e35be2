#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>

namespace heed::cli {
namespace {

void print_for_programs(const data::Tokenizer& tokenizer, const std::vector<int32_t>& ids) {
  std::vector<std::string> tokens;
  tokens.reserve(ids.size());
  for (const int32_t id : ids) tokens.push_back(tokenizer.token(id));
  print_json({{"ids", ids}, {"tokens", tokens}});
}

// [Once]412 [ upon]430
void print_for_people(const data::Tokenizer& tokenizer, const std::vector<int32_t>& ids) {
  std::string line;
  for (const int32_t id : ids)
    line += fmt::format("{}[{}]{}", line.empty() ? "" : " ", tokenizer.readable_token(id), id);
  print_line("{}", line);
}

class Tokenize final : public Command {
  Usage usage() override {
    return {
        .name = "tokenize",
        .section = Section::using_a_model,
        .summary = "Show the tokens and ids that a model reads a text as",
        .flags = {{"MODEL", &folder_, kModelHelp}, inputs_.text_flag("The text to split"), inputs_.file_flag()},
        .examples = {R"(tokenize runs/stories "Once upon a time")", "tokenize runs/stories --file lines.txt --json"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.open(common);
    const data::Tokenizer tokenizer = open_tokenizer(folder_);
    const auto print = common.json ? print_for_programs : print_for_people;
    inputs_.for_each(
        [&](const std::string& text) { print(tokenizer, tokenizer.with_template(encode_input(tokenizer, text))); });
  }

  std::string folder_;
  Inputs inputs_;
};

const Registered<Tokenize> kTokenize;

}  // namespace
}  // namespace heed::cli
