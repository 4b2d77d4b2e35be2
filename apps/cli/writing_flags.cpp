#include <heed/apps/cli/output.h>
#include <heed/apps/cli/writing_flags.h>

namespace heed::cli {
namespace {

constexpr const char* kWritingHeading = "Writing (the model's generation_config.json comes before these defaults)";

void add_under_heading(std::vector<Flag>& flags, std::vector<Flag> more) {
  for (Flag& flag : more) flag.heading = kWritingHeading;
  flags.insert(flags.end(), more.begin(), more.end());
}

}  // namespace

void WritingFlags::add_search_flags(std::vector<Flag>& flags) {
  add_under_heading(
      flags,
      {{"--max-tokens", &given_.max_tokens,
        "The most tokens to write. Default: 200; 1,024 in a chat; the context for a T5, a BART or a reply",
        at_least(0)},
       {"--min-tokens", &given_.min_tokens, "The fewest tokens to write before the model may end the text",
        at_least(0)},
       {"--beams", &given_.beams, "Follow N texts at once, and take the likeliest", between(1, 256)},
       {"--length-penalty", &given_.length_penalty, "Above 1, beams favour longer texts, and below it shorter ones",
        between(-16, 16)},
       {"--early-stopping", &early_stopping_, "Whether beams stop once N texts are finished. Default: false",
        one_of({"true", "false", "never"})},
       {"--no-repeat-ngram", &given_.no_repeat_ngram, "No run of N tokens comes twice; 0 allows any", at_least(0)},
       {"--repetition-penalty", &given_.repetition_penalty, "Above 1, tokens already in the text are less likely",
        between(0.01, 100)}});
}

void WritingFlags::add_sampling_flags(std::vector<Flag>& flags) {
  add_under_heading(flags,
                    {{"--temperature", &given_.temperature,
                      "Higher is bolder; 0 does not sample. Default: 0.8, or 0 for a T5 or a BART", at_least(0)},
                     {"--top-k", &given_.top_k, "Choose among the N likeliest tokens; 0 is all", at_least(0)},
                     {"--top-p", &given_.top_p, "Choose among the likeliest tokens that add up to X", between(0, 1)}});
}

WritingOptions WritingFlags::options() const {
  if (given_.asks_to_sample() && given_.beams > 1)
    throw UsageError("--beams looks for the likeliest text and does not sample; leave out it or the sampling flags");
  if (given_.max_tokens && given_.min_tokens > given_.max_tokens)
    throw UsageError("--min-tokens is above --max-tokens; lower it");
  using enum nn::EarlyStopping;
  WritingOptions options = given_;
  if (early_stopping_)
    options.early_stopping = early_stopping_ == "true" ? at_once : early_stopping_ == "never" ? never : if_behind;
  return options;
}

void print_written(const Generated& written) {
  const bool has_ended = written.stop_reason == nn::StopReason::end_token;
  print_json({{"text", written.text}, {"ids", written.ids}, {"stop_reason", has_ended ? "end_token" : "max_tokens"}});
}

}  // namespace heed::cli
