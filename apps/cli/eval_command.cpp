#include <heed/apps/cli/columns.h>
#include <heed/apps/cli/findings.h>
#include <heed/apps/cli/job_display.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/writing_flags.h>

#include <cmath>

namespace heed::cli {
namespace {

Json json_of(const std::vector<metrics::ClassScore>& classes) {
  std::vector<JsonField> fields;
  fields.reserve(classes.size());
  for (const auto& [label, precision, recall, f1, support] : classes)
    fields.push_back(
        {label, Json::object({{"precision", precision}, {"recall", recall}, {"f1", f1}, {"support", support}})});
  return Json::object(fields);
}

// A matrix of few classes. Of many, [true, predicted, count] for each cell above 0.
JsonField confusion_field(const metrics::Classification& scores) {
  constexpr size_t kMostClassesInJsonMatrix = 1000;
  const size_t classes = scores.classes.size();
  std::vector<std::vector<int64_t>> rows;
  if (classes <= kMostClassesInJsonMatrix) {
    rows.assign(classes, std::vector<int64_t>(classes));
    for (const auto& [cell, count] : scores.confusion) rows[cell.first][cell.second] = count;
    return {"confusion", rows};
  }
  for (const auto& [cell, count] : scores.confusion)
    rows.push_back({static_cast<int64_t>(cell.first), static_cast<int64_t>(cell.second), count});
  return {"confusion_cells", rows};
}

void print_evaluation_record(const Evaluation& result, bool counts_tokens) {
  const train::Findings& findings = result.findings;
  std::vector<JsonField> fields{{"examples", result.examples}};
  if (result.targets > 0)
    fields.insert(fields.end(), {{counts_tokens ? "tokens" : "loss_count", result.targets}, {"loss", result.loss}});
  if (result.loss_per_character)
    fields.insert(fields.end(),
                  {{"perplexity", std::exp(result.loss)}, {"loss_per_character", result.loss_per_character}});
  add_score_fields(fields, findings.scores);
  if (!findings.label_scores.empty()) fields.push_back({"classes", json_of(findings.label_scores)});
  if (const auto& scores = findings.classification) {
    fields.insert(fields.end(), {{"majority_label", scores->majority_label},
                                 {"classes", json_of(scores->classes)},
                                 {"labels", transformed(scores->classes, &metrics::ClassScore::label)},
                                 confusion_field(*scores)});
  }
  const auto json_of_coverage = [](const metrics::Coverage& row) {
    return Json::object({{"threshold", row.threshold}, {"coverage", row.share}, {"accuracy", row.accuracy}});
  };
  if (!findings.coverage.empty())
    fields.push_back({"thresholds", Json::array(transformed(findings.coverage, json_of_coverage))});
  if (!result.unseen_labels.empty()) fields.push_back({"unseen_labels", result.unseen_labels});
  print_json(fields);
}

void print_evaluation(const Evaluation& result, bool counts_tokens) {
  const std::string examples = with_commas(result.examples), targets = with_commas(result.targets);
  if (result.loss_per_character) {
    print_line("examples    {} windows, {} tokens", examples, targets);
    print_line("loss        {:.4f} nats a token, {:.4f} nats a character", result.loss, *result.loss_per_character);
    print_line("perplexity  {:.2f}", std::exp(result.loss));
  } else if (counts_tokens) {
    print_line("examples       {}, with {} target tokens\nloss           {:.4f} nats a token", examples, targets,
               result.loss);
  } else {
    print_line("examples       {}", examples);
    const bool is_in_nats =
        result.targets > 0 && std::ranges::count(result.findings.scores, "rmse", &train::Findings::Score::name) == 0;
    if (is_in_nats) print_line("loss           {:.4f} nats, over {} answers", result.loss, targets);
  }
  print_findings(result.findings);
}

struct Announcer final : train::Observer {
  void noted(const std::string& message) override { note("{}", message); }
  void warned(const std::string& message) override { warn("{}", message); }
};

class Eval final : public Command {
  Usage usage() override {
    std::vector<Flag> flags = {{"MODEL", &folder_, kModelHelp}, {"FILE", &file_, "The text or table, or toy:NAME"}};
    output_.add_flags(flags);
    columns_.add_flags(flags);
    writing_.add_search_flags(flags);
    return {.name = "eval",
            .section = Section::using_a_model,
            .summary = "Score a model on a text, a table or tagged words",
            .flags = flags,
            .examples = {"eval runs/poem another-poem.txt", "eval runs/reviews test.csv --out answers.csv"}};
  }

  void run(const CommonFlags& common) override {
    Announcer announcer;
    const EvalOptions options{columns_.options(common), writing_.options(), output_.path, output_.overwrite,
                              &announcer};
    output_.check_flags();
    const JobDisplay progress;
    const Pipeline model = open_model(folder_);
    (common.json ? print_evaluation_record : print_evaluation)(model.evaluate(file_, options),
                                                               model.config().head == nn::HeadKind::next_token);
  }

  std::string folder_, file_;
  Columns columns_;
  TableOutput output_;
  WritingFlags writing_;
};

const Registered<Eval> kEval;

}  // namespace
}  // namespace heed::cli
