#pragma once

#include <heed/apps/cli/command.h>

#include <functional>

namespace heed::cli {

// The texts that a command is to work on: TEXT, or the lines of --file, or the lines of standard input.
class Inputs {
 public:
  Flag text_flag(std::string help) { return {"TEXT", &text_, std::move(help)}; }
  Flag file_flag() { return {"--file FILE", &file_, "One input a line. With neither this nor TEXT: standard input"}; }

  // Reads and decodes, so that a bad file fails before anything is printed. A terminal is read later, line by line.
  // Whether accents are composed is for a model's tokenizer to decide.
  void open(const CommonFlags& common, data::TextForm form = data::TextForm::as_written);
  void for_each(const std::function<void(const std::string&)>& use) const;
  // Many at a time, or from a terminal one.
  void for_each_batch(const std::function<void(const std::vector<std::string>&)>& use, size_t most = 10'000) const;

  // Whether they came from a file or a pipe, where the reader expects one line of output for each.
  bool are_lines() const { return !text_ && !from_terminal_; }
  bool is_argument() const { return text_.has_value(); }

 private:
  std::optional<std::string> text_, file_;
  std::vector<std::string> texts_;
  data::TextForm form_ = data::TextForm::as_written;
  bool from_terminal_ = false;
};

}  // namespace heed::cli
