// The lessons of `heed learn`. Each is an experiment in a file of its name, and texts in assets/texts/learn-NAME.*.txt.
#pragma once

#include <heed/apps/explain/lessons/result.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/models/model.h>

namespace heed::explain::lessons {

struct Pretrained {
  std::string name;
  nn::Model model;
  data::Tokenizer tokenizer;
};

struct Lesson {
  struct Code {
    std::string_view file, start;  // the first line that holds `start`
    int64_t lines = 0;             // 0 is up to the end of the function

    std::string text() const;
  };

  int64_t number = 0;
  std::string_view name;
  Result (*on_toys)(uint64_t seed) = nullptr;
  Result (*on_pretrained)(const Pretrained&, uint64_t seed) = nullptr;  // if it can be rerun on one
  std::vector<Code> code;                                               // that implements the idea
  std::vector<std::string_view> next;                                   // commands to try, without the program's name
};

const std::vector<Lesson>& catalog();
inline const Lesson* lesson_after(const Lesson& lesson) {
  return lesson.number < std::ssize(catalog()) ? &catalog()[lesson.number] : nullptr;
}

Result gradient_lesson(uint64_t seed);
Result flies_lesson(uint64_t seed);
Result flies_lesson_on(const Pretrained& pretrained, uint64_t seed);
Result scale_lesson(uint64_t seed);
Result positions_lesson(uint64_t seed);
Result heads_lesson(uint64_t seed);
Result heads_lesson_on(const Pretrained& pretrained, uint64_t seed);
void add_value_projection(Result& of_heads, uint64_t seed);
Result feed_forward_lesson(uint64_t seed);
Result masks_lesson(uint64_t seed);
Result cls_lesson(uint64_t seed);
Result residual_lesson(uint64_t seed);
Result projections_lesson(uint64_t seed);
Result families_lesson(uint64_t seed);

}  // namespace heed::explain::lessons
