// Chats as a GPT learns them: it reads every turn, and its loss is on the assistant's.
#pragma once

#include <heed/apps/train/objective.h>
#include <heed/apps/train/tasks/trial_writing.h>
#include <heed/data/corpus.h>
#include <heed/data/stored_examples.h>

namespace heed::train {

// The chats of a file, or the rows of a table as a question and its answer each.
struct Chats {
  int64_t count;
  std::function<data::Chat(int64_t)> at;
  std::function<std::string(int64_t)> place;  // for an error: "chats.jsonl, line 3"

  Chats some(std::vector<int64_t> chosen) const;
  data::Corpus corpus() const;  // as a tokenizer would meet them
  std::string fingerprint() const;
};

// Their tokens, on the disk.
class ChatExamples {
 public:
  ChatExamples(const Chats& chats, const data::ChatTemplate& layout, int64_t vocabulary);

  int64_t count() const { return lists_.count(); }
  int64_t longest() const { return longest_; }
  int64_t count_longer_than(int64_t context) const;
  PartSize size(int64_t context) const;  // it reads them all
  // Each token's target is the next one, if the assistant wrote that. One that is too long for the context is cut.
  data::Example at(int64_t index, int64_t context) const;

 private:
  data::StoredExamples lists_;  // twice each id, plus one if it is the assistant's
  int64_t longest_ = 0;
};

PartSize size_of(std::span<const data::Example> examples);
// The mean over the targets. What the examples all start with, such as a system message, is read only once.
Tensor chats_loss(const nn::Model& model, std::vector<data::Example> examples);
// The same with dropout off. Of more than `most` examples, an even sample.
double held_out_loss(const nn::Model& model, const ChatExamples& examples, int64_t context, int64_t most = INT64_MAX);

// The chat up to the assistant's last reply, which the model is to write.
Trial trial_of(data::Chat chat, const data::ChatTemplate& layout, int64_t context);

}  // namespace heed::train
