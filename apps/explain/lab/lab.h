// What the page of `heed lab` asks of the engine. It knows no HTTP, and opens no model and no file by a name in a
// request.
#pragma once

#include <heed/apps/explain/language.h>
#include <heed/apps/explain/what_if.h>
#include <heed/apps/train/data_task.h>
#include <heed/autograd/io/json.h>

#include <mutex>

namespace heed::explain {

inline constexpr int64_t kMostRequestBytes = 512 << 10;

struct LabModel {
  std::string name;
  nn::Model model;
  data::Tokenizer tokenizer;
  nn::Pooling pooling = nn::Pooling::mean;
};

struct LabSettings {
  Language language = Language::en;
  std::string program = "heed";  // for hints
  uint64_t seed = kDefaultSeed;
};

// Several threads may call it at once.
class Lab {
 public:
  // Passes on a piece of the answer, and gives false if nobody is listening any more, which ends the work. While that
  // goes on, spaces are sent to find out.
  using Send = std::function<bool(std::string_view)>;

  Lab(std::vector<LabModel> models, LabSettings settings);
  ~Lab();

  std::string page();
  // These two take JSON and answer in JSON Lines, as assets/page/lab*.js has them. A refusal is {"error": ...}.
  void pass(std::string_view request, const Send& send);
  void train(std::string_view request, const Send& send);
  void lesson(std::string_view name, const Send& send) const;  // a page, of one lesson or of "all"

 private:
  struct Experiment;
  struct Trained {
    explicit Trained(LabModel fresh) : model(std::move(fresh)) {}
    LabModel model;
    std::string sentence;  // that was watched
    std::timed_mutex training;
  };

  Json answer_pass(const JsonView& request);
  void run_training(const JsonView& request, const Send& send);

  std::vector<LabModel> models_;
  LabSettings settings_;
  std::mutex mutex_;                        // for the two below, and for the models' parameters
  std::shared_ptr<Trained> trained_;        // the latest
  std::unique_ptr<Experiment> experiment_;  // likewise; most requests add one change to it
};

// Runs `work`, which ends early if the listener goes. Gives the message of an Error, or nothing.
std::optional<std::string> while_listened_to(const Lab::Send& send, const std::function<void()>& work);
// Parses a request for `work`, and sends any refusal.
void answer_request(std::string_view request, const Lab::Send& send, const std::function<void(const JsonView&)>& work);

// Those of the text's words that the tokenizer can spell, from the start, within so many tokens.
std::string words_that_fit(const std::string& text, const data::Tokenizer& tokenizer, int64_t tokens);

}  // namespace heed::explain
