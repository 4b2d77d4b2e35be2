// The debugger of `heed step`. It takes a line and gives text, and touches no terminal and no file itself.
#pragma once

#include <heed/apps/explain/debugger/update.h>

namespace heed::explain::debugger {

struct Settings {
  Language language = Language::en;
  bool colour = false;
  std::string example = {};      // the name of the built-in example, if the subject is one
  std::string program = "heed";  // for hints
  std::function<void(const std::string& file, const std::string& contents)> save = {};
  // Called once for each step of each pass, when it is first reached.
  std::function<void(const Stepper&, int64_t step)> on_step = {};
};

struct Reply {
  std::string text;
  bool is_error = false;  // then nothing has changed
};

class Debugger {
 public:
  Debugger(Subject subject, Settings settings);

  const Screen& screen() const { return screen_; }
  void set_size(int64_t width, int64_t height);

  std::string greeting(bool lists_examples = false) const;
  Reply run(std::string_view line);
  // The words that the last one of `line` may be the start of.
  Lines completions(std::string_view line) const;
  bool has_quit() const { return has_quit_; }

  // For when the input has ended: the rest of the pass and its gradients, and a step of descent if no update was seen
  // yet.
  std::string finish();
  // Only the rest of the pass.
  void finish_silently() { go_to(pass().last_step()); }

 private:
  struct Command {
    std::string_view name, short_name;
    std::string (Debugger::*run)(const std::string& argument);
  };
  static const std::vector<Command>& commands();
  static Lines command_names();
  const Command& find_command(const std::string& word) const;

  std::string next(const std::string& count);
  std::string step(const std::string& count);
  std::string back(const std::string& count);
  std::string over(const std::string& module);
  std::string to(const std::string& name);
  std::string end(const std::string&);
  std::string show(const std::string& how_much);
  std::string where(const std::string&);
  std::string list(const std::string& count);
  std::string print(const std::string& name);
  std::string grad(const std::string& name);
  std::string check(const std::string& name);
  std::string params(const std::string& part);
  std::string digits(const std::string& count);
  std::string graph(const std::string& file);
  std::string help(const std::string& command);
  std::string quit(const std::string&);

  // In changes.cpp.
  std::string set(const std::string& argument);
  std::string off(const std::string& argument);
  std::string descend(const std::string&);
  std::string adam(const std::string& argument);
  std::string undo(const std::string&);
  std::string rate(const std::string& number);
  void start_pass(Subject subject);
  std::string try_change(const Change& change, const std::string& heading);
  std::string outcome_of(const Forecast& forecast) const;
  std::string after_update(double loss_before) const;

  Pass& pass() const { return *pass_; }
  int64_t count_in(const std::string& argument, int64_t otherwise) const;
  void go_to(int64_t position);
  // Goes to a step, or from a quiet one on to the next that is not, and shows it.
  std::string arrive(int64_t position, std::string note = "");
  std::string show_ending();

  Settings settings_;
  Screen screen_;
  std::unique_ptr<Pass> pass_;
  WhatIf what_if_;
  Updates updates_;
  int64_t farthest_ = 0;      // the position, in this pass
  bool is_past_end_ = false;  // the gradients have been summed up, and an update comes next
  bool has_quit_ = false;
};

}  // namespace heed::explain::debugger
