// What a trained model does on data that it has not learned from, for people to look at.
#pragma once

#include <heed/apps/train/metrics/calibration.h>
#include <heed/apps/train/metrics/classes.h>

#include <optional>

namespace heed::train {

struct Findings {
  struct Score {
    std::string name;  // as a JSON key: "accuracy", "macro_f1", "entity_f1", "bleu", "chrf"
    double value = 0;
    metrics::Interval interval = {};  // at 95%; NaN if there is none
    int64_t count = 0;                // of what it was measured on,
    std::string noun = "row";         // which may also be a "sentence" or a "pair"
    std::string tokenizer = {};       // of a score that counts words: "char" if it counted characters instead

    static Score share_of_rows(std::string name, double share, int64_t rows) {
      return {std::move(name), share, metrics::wilson_interval(share, static_cast<double>(rows)), rows};
    }
  };
  struct Sample {
    std::string input, output;
    std::string expected = {};               // empty if there is no one right answer
    bool continues = false;                  // the output goes on from the input, as a GPT's does
    std::optional<std::string> before = {};  // the output of the model that the run started from
  };
  struct Mistake {
    std::string text, expected, predicted;
    double confidence = 0;
    int64_t line = 0;  // of a suspect in its file, if that has lines
  };

  std::vector<Score> scores = {};
  std::vector<Sample> samples = {};
  std::optional<metrics::Classification> classification = {};
  std::vector<metrics::ClassScore> label_scores = {};  // of each type of entity, or of each of several labels
  std::vector<Mistake> mistakes = {};                  // the most confident first
  std::vector<metrics::Coverage> coverage = {};
  std::vector<Mistake> suspects = {};  // training rows whose label may be wrong, the likeliest first
  bool is_cross_validated = false;     // the scores are of all rows, each from a model that had not seen it
};

// With so many decimals, unless its unit makes it huge or tiny.
std::string loss_text(double loss, int decimals);

// A score in words, the same in the terminal and in the report.
std::string value_text(const Findings::Score& score);        // "1.000"; of BLEU and chrF, "38.1"
std::string uncertainty_text(const Findings::Score& score);  // "95% interval 0.34 to 1.00, on 2 rows"

}  // namespace heed::train
