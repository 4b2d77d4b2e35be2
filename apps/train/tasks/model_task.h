// What all kinds of training share: the model, and how it is saved.
#pragma once

#include <heed/apps/train/tasks/planner.h>
#include <heed/data/text/strings.h>
#include <heed/nn/models/model.h>

namespace heed::train {

// The plan of the run that is resumed, or else a new one. Fails if it cannot fit in memory.
// An example has `example_tokens` on average, and `longest` at most. With 0, examples are windows of the context.
Plan plan_run(const Request& request, const Start& start, const Defaults& defaults, double example_tokens,
              double longest = 0);

class ModelTask : public DataTask {
 public:
  const Settings& settings() const final { return plan_.flags; }
  void lengthen(const Settings& longer) final { plan_.flags = longer; }
  const data::Tokenizer& tokenizer() const final { return tokenizer_; }
  const nn::Model& trained_model() const final { return model_; }
  const TaskSummary& summary() const final { return summary_; }
  Record identity() const final { return identity_; }
  void save_model(const NamedTensors& weights, const std::filesystem::path& folder) const override;
  Record notes() const override;

 protected:
  // `identity` has a fingerprint of each part of the data.
  ModelTask(const Request& request, const Start& start, Plan plan, const DataRead& read, Record identity);

  // Completes the summary. `example` is an input to try the trained model on.
  void summarize(int64_t train_examples, int64_t valid_examples, std::string example, std::string counts = {});
  nn::Model make_copy(const NamedTensors& weights) const;  // a model like this one, as ready to train
  std::optional<nn::Model> first_model() const;            // that of --from

  Plan plan_;
  data::Tokenizer tokenizer_;
  nn::Model model_;
  TaskSummary summary_;
  std::string generation_config_;  // of a model that writes

 private:
  Record identity_;
  std::string inheritance_;
};

// What a GPT on a table shares with an encoder-decoder, and with one on chats: seq2seq.cpp.
struct TextPart;
std::unique_ptr<DataTask> make_pairs_task(const Request& request);
Start find_pairs_start(const Request& request, const TextPart& train, const TextPart& valid, int64_t sentinels = 0);
void warn_of_lost_characters(const Request& request, const data::Tokenizer& tokenizer, const TextPart& train,
                             const TextPart& valid);
void warn_of_wordpiece(const Request& request);  // of what it cannot write back

}  // namespace heed::train
