#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/nn/models/decoding.h>

#include <map>

namespace heed::cli {
namespace {

// A model that learned from one long text has never read its end token. To it, a beginning is what follows a line
// break, or a space if the text was a single line.
std::vector<int32_t> beginning(const data::Tokenizer& tokenizer) {
  for (const std::string_view gap : {"\n", " "})
    if (tokenizer.unknown_characters(gap).empty()) return tokenizer.encode(gap);
  return {0};
}

// The unknown token, and any rows of the model that the tokenizer has no token for.
std::vector<int32_t> unwritable_tokens(const OpenedModel& opened) {
  std::vector<int32_t> ids;
  if (const auto unknown = opened.tokenizer.unknown_id()) ids.push_back(*unknown);
  for (int64_t id = opened.tokenizer.size(); id < opened.model.config().vocabulary; ++id) ids.push_back(id);
  return ids;
}

std::string escape_line_breaks(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '\n' ? "\\n" : c == '\r' ? "\\r" : std::string(1, c);
  return escaped;
}

class Generate final : public Command {
  Usage usage() override {
    nn::Sampling& sampling = options_.sampling;
    return {
        .name = "generate",
        .section = Section::using_a_model,
        .summary = "Continue a text",
        .flags = {{"MODEL", &folder_, kModelHelp},
                  inputs_.text_flag("The text to continue; \"\" starts from the beginning"),
                  inputs_.file_flag(),
                  {"--max-tokens", &options_.max_tokens, "The most tokens to write", at_least(0)},
                  {"--temperature", &sampling.temperature, "Higher is bolder; 0 takes the likeliest token",
                   at_least(0)},
                  {"--top-k", &sampling.top_k, "Choose among the N likeliest tokens; 0 is all", at_least(0)},
                  {"--top-p", &sampling.top_p, "Choose among the likeliest tokens that add up to X", between(0, 1)}},
        .examples = {R"(generate runs/stories "Once upon a time")",
                     R"(generate runs/stories "" --max-tokens 500 --seed 7)",
                     "generate runs/stories --file prompts.txt --temperature 0 --json"}};
  }

  void run(const CommonFlags& common) override {
    inputs_.open(common);
    const OpenedModel opened = open_model(folder_);
    options_.banned_tokens = unwritable_tokens(opened);

    // A prompt gives the same text whatever other prompts come with it, and a new one each time it is repeated.
    std::map<std::string, uint64_t> repeats;
    inputs_.for_each([&](const std::string& text) {
      options_.key = RandomKey(common.seed) / text / repeats[text]++;
      const std::vector<int32_t> prompt = read_prompt(opened, text);
      common.json ? print_whole(opened, prompt) : stream(opened, text, prompt);
    });
  }

  static std::vector<int32_t> read_prompt(const OpenedModel& opened, const std::string& text) {
    std::vector<int32_t> ids = encode_input(opened.tokenizer, text);
    const int64_t context = opened.model.config().context;
    if (std::ssize(ids) > context)
      warn("the prompt has {} tokens; the model sees only the last {}", ids.size(), context);
    return ids.empty() ? beginning(opened.tokenizer) : ids;
  }

  void print_whole(const OpenedModel& opened, const std::vector<int32_t>& prompt) const {
    const auto [ids, stop_reason] = nn::generate(opened.model, prompt, options_);
    print_json({{"text", opened.tokenizer.decode(ids)},
                {"ids", ids},
                {"stop_reason", stop_reason == nn::StopReason::end_token ? "end_token" : "max_tokens"}});
  }

  void stream(const OpenedModel& opened, const std::string& text, const std::vector<int32_t>& prompt) const {
    const auto show = [&](const std::string& piece) {
      print_text(inputs_.are_lines() ? escape_line_breaks(piece) : piece);
    };
    data::StreamDecoder decoder(opened.tokenizer);
    show(text);
    const auto [ids, stop_reason] =
        nn::generate(opened.model, prompt, options_, [&](int32_t id) { show(decoder.push(id)); });
    print_text(decoder.finish() + '\n');
    note("[stopped at token {}: {}]", ids.size(),
         stop_reason == nn::StopReason::end_token ? "the model ended the text" : "the limit of --max-tokens");
  }

  std::string folder_;
  Inputs inputs_;
  nn::GenerationOptions options_{.sampling = {.temperature = 0.8}};
};

const Registered<Generate> kGenerate;

}  // namespace
}  // namespace heed::cli
