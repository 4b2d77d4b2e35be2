// The kinds of training that heed sets up by itself, from a file:
//
//   RunFolder folder("runs/poem");
//   Observer quiet;
//   const auto task = make_task("gpt", {.train = "poem.txt"}, {.steps = 500}, folder, quiet);
//   const Outcome outcome = train(*task, task->settings(), folder, quiet);
#pragma once

#include <heed/apps/train/evaluation.h>
#include <heed/apps/train/loop.h>
#include <heed/autograd/error.h>
#include <heed/data/table.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/models/model.h>

namespace heed::train {

struct DataFiles {
  std::string train;
  std::string valid = {};           // if empty, a tenth of `train` is held out
  data::TableOptions reading = {};  // the encoding, and for a table its columns
};

// What FILE holds, before the split.
struct DataRead {
  int64_t examples = 0;  // rows, sentences, documents or lines
  std::vector<std::string> labels = {};
  std::string first_input = {}, first_output = {};
  data::Columns columns = {};
  std::vector<std::string> lines = {};  // for people
  bool was_mended = false;              // rows or labels were left out, joined or merged
  ProblemType problem = ProblemType::single;
};

struct TaskSummary {
  std::string model;               // "GPT-2", "BERT classifier"
  std::vector<std::string> lines;  // what was read, for people
  int64_t train_examples = 0, valid_examples = 0;
  double steps_per_epoch = 1;
  std::string command, example;  // what to try on the trained model: "generate" and "Once upon a time"
  std::string loss_unit = "nats a token";
  DataRead read = {};
  bool starts_fitted = false;  // step 0 has learned from the data already
};

class DataTask : public Task {
 public:
  virtual const Settings& settings() const = 0;       // given and chosen
  virtual void lengthen(const Settings& longer) = 0;  // takes these, which differ only in the run's length
  virtual const data::Tokenizer& tokenizer() const = 0;
  virtual const nn::Model& trained_model() const = 0;
  virtual const TaskSummary& summary() const = 0;

  // With the weights that the model has now. What would take longer than `seconds` is cut short or left out.
  virtual Findings findings(double seconds = std::numeric_limits<double>::infinity()) const = 0;
};

struct Int8Refused : Error {
  Int8Refused()
      : Error("--precision int8 is for weights that do not train; add --lora 16 or --freeze, or use --precision i16") {}
};

std::vector<std::string> task_kinds();

// Reads the data, learns a tokenizer, and chooses the settings that are not `given`; or takes all that from the run
// saved in `folder`. It writes nothing there: a large text and its tokens go into temporary files that have no name.
std::unique_ptr<DataTask> make_task(std::string_view kind, const DataFiles& files, const Settings& given,
                                    const RunFolder& folder, Observer& observer, const LoopOptions& options = {});

}  // namespace heed::train
