// What a lesson measured, with no words in it: keys and names are looked up in the lesson's texts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heed::explain::lessons {

using Sample = std::vector<double>;  // one number for each seed
using Names = std::vector<std::string>;

double average(const Sample& sample);
Names numbered(int64_t first, int64_t last, int64_t stride = 1);

enum class Unit { plain, share, magnitude };  // 0.25, 25%, and 0.00025 on a logarithmic axis

enum class Picture {
  bars,       // a group for each row, and a colour for each column
  lines,      // a line for each row
  heat,       // a shaded cell for each number
  sentences,  // each row's name is a sentence, and its cells shade the words
  table,
  flows,  // no numbers: each row's name is "what: a → b → c"
  plane,  // a point for each row, at its two cells; from the point `origin`, an arrow to each later one
};

struct Figure {
  std::string key;
  Picture picture = Picture::bars;
  Unit unit = Unit::plain;
  Names rows = {}, columns = {};
  std::optional<double> chance = {};  // what guessing would score
  int64_t origin = 0;
  std::vector<std::vector<Sample>> cells = {};  // [row][column]

  void add(size_t row, size_t column, double value);
  void add_row(size_t row, const std::vector<double>& values);  // one for each column
};

enum class Verdict { agrees, unclear, contradicts };

// One claim of the textbook's story, and how it fared.
struct Finding {
  std::string key;
  Unit unit = Unit::plain;
  Sample first = {}, second = {};
  Verdict verdict = Verdict::unclear;
  bool is_aside = false;  // the lesson's answer does not rest on it
};

// It agrees only if every seed of `first` is above every seed of `second` by more than the margin, and contradicts
// only if the reverse holds.
Finding claim_greater(std::string key, Unit unit, Sample first, Sample second, double margin);
// The same, where the two samples were measured on the same cases: each case is compared only with itself.
Finding claim_greater_in_pairs(std::string key, Unit unit, Sample first, Sample second, double margin);
// It agrees if all seeds of the two are within the tolerance of each other, and contradicts if none are.
Finding claim_same(std::string key, Unit unit, Sample first, Sample second, double tolerance);
Finding aside(Finding finding);

struct Result {
  std::vector<Figure> figures;
  std::vector<Finding> findings;

  // The finding that fared worst, asides apart. There must be one.
  const Finding& weakest() const;
};

}  // namespace heed::explain::lessons
