// A GPT that learns to continue a text.
//
//   RunFolder folder("runs/poem");
//   Observer quiet;
//   const GptTask task({.train = "poem.txt"}, {.steps = 500}, folder, quiet);
//   const Outcome outcome = train(task, task.settings(), folder, quiet);
#pragma once

#include <heed/apps/train/loop.h>
#include <heed/apps/train/next_token.h>
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>

namespace heed::train {

struct TextFiles {
  std::string train;
  std::string valid = {};  // if empty, the last tenth of `train` is held out
  std::string encoding{data::kDefaultEncoding};
};

class GptTask : public Task {
 public:
  // Reads the text, learns a tokenizer, and picks the settings that are not `given`; or takes all that from the run
  // saved in `folder`. It writes nothing.
  GptTask(const TextFiles& files, const Settings& given, const RunFolder& folder, Observer& observer,
          const LoopOptions& options = {});
  ~GptTask() override;

  const Settings& settings() const;  // given and picked
  const data::Tokenizer& tokenizer() const;
  const HeldOutText& held_out() const;
  int64_t train_tokens() const;
  const std::string& opening() const;  // the first words of the text, to start a sample from

  const NextToken& objective() const override;
  double validate(int64_t most_tokens) const override;
  int64_t valid_tokens() const override;
  void save_model(const NamedTensors& weights, const std::filesystem::path& folder) const override;
  Record identity() const override;
  Record notes() const override;

 private:
  struct Parts;
  std::unique_ptr<const Parts> parts_;
};

// A warning about the characters of `text` that `tokenizer` cannot spell; empty if there are none.
std::string describe_unknown_characters(const data::Tokenizer& tokenizer, std::string_view text,
                                        std::string_view source);

}  // namespace heed::train
