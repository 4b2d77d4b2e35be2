// A kind of training is a reader, a head, a loss, metrics and defaults: one file in this folder, and a row of the table
// in kinds.cpp.
#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/apps/train/run/run_files.h>
#include <heed/data/tables/input.h>
#include <heed/nn/families/family.h>

namespace heed::train {

struct Request;
struct EvalRequest;
struct Answered;

struct TaskKind {
  std::string_view name;     // as `heed train` takes it
  const nn::Family* family;  // of a model that starts fresh
  nn::HeadKind head;
  std::string_view command;    // that uses the trained model
  std::string_view loss_unit;  // and what it is a mean over
  std::unique_ptr<DataTask> (*make)(const Request&);
  Evaluation (*evaluate)(const EvalRequest&);

  // A classifier has a row for each problem. Its data says which one it is.
  ProblemType problem = ProblemType::single;
  std::string_view main_score = {};
  Evaluation (*score)(const Answered&) = nullptr;

  bool has_labels() const { return head != nn::HeadKind::none && !traits_of(head).scores_tokens; }
};

// That trains such models; null if there is none.
const TaskKind* find_kind(nn::HeadKind head, nn::BodyKind body, ProblemType problem = ProblemType::single);

// The arguments of make_task().
struct Request {
  const TaskKind& kind;
  const DataFiles& files;
  Settings settings;  // those given, or those of the saved run
  const RunFolder& folder;
  Observer& observer;
  const LoopOptions& options;
  data::Input train = {files.train, files.reading};
  data::File valid_file = files.valid;

  // It is read as FILE was.
  data::Input valid(const DataRead& like) const {
    data::Input input(valid_file, files.reading);
    input.options.known = like.columns;
    input.options.known_labels = like.labels, input.options.known_problem = like.problem;
    return input;
  }
  bool resumes() const { return folder.resumes(); }  // then nothing is left to choose
  uint64_t seed() const { return settings.seed.value_or(kDefaultSeed); }
  void warn(const std::string& message) const {
    if (!resumes() && !message.empty()) observer.warned(message);
  }
};

}  // namespace heed::train
