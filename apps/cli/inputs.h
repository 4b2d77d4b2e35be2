#pragma once

#include <heed/apps/cli/columns.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/data/tables/input.h>

#include <deque>
#include <functional>
#include <set>

namespace heed::cli {

using train::NewCell, train::number_cell;

// What a command takes from each row or line.
struct InputForm {
  std::optional<data::Wanted> of_table = {};  // none if a table is only lines to it
  std::vector<std::string> answers = {};      // the names of the columns that --out adds
  bool tab_parts_pair = false;                // in a line
  std::optional<std::string> second = {};     // OTHER, which then is the second text, whatever tabs the first has
  data::TextForm text_form = data::TextForm::composed;
  size_t most_at_once = 10'000;
  std::vector<std::string> tags = {};  // of a tagger: a file of words with such tags gives its sentences
};

// The texts that a command is to work on: TEXT, or the rows or lines of --file, or those of standard input.
class Inputs {
 public:
  Flag text_flag(std::string help) { return {"TEXT", &text_, std::move(help)}; }
  Flag file_flag() { return {"--file FILE", &file_, "One input a line. With neither this nor TEXT: standard input"}; }
  // `flags`, then --file for a table too, with its columns and --out.
  std::vector<Flag> with_table_flags(std::vector<Flag> flags, Columns::Of of = Columns::Of::texts);
  // For a command that names the file itself, and writes no table.
  void add_column_flags(std::vector<Flag>& flags) { columns_.add_flags(flags, Columns::Of::texts); }
  void read_from(const std::string& file) { file_ = file; }

  // Fails for what is wrong whatever the model, before that is loaded.
  void check(const CommonFlags& common);

  // Many at a time. A pipe's lines come as soon as they have arrived, and a terminal's one by one.
  using UsePairs = std::function<void(const std::vector<TextOrPair>&)>;
  void for_each_pair_batch(const data::Columns& known, const InputForm& form, const UsePairs& use);
  void for_each_batch(const data::Columns& known, const InputForm& form,
                      const std::function<void(const std::vector<std::string>&)>& use);

  // For each input, in order: its cells for --out, and its line unless --out or --json takes that place.
  void answer(const std::vector<NewCell>& cells, std::string_view line);
  bool prints_lines() const { return !common_.json && !output_.path; }

  // A warning that an earlier batch of the same file gave is not repeated.
  template <typename Results>
  Results warned(Results results) {
    for (const std::string& warning : results.warnings)
      if (from_terminal_ || given_warnings_.insert(warning).second) warn("{}", warning);
    return results;
  }

  // Whether they came from a file or a pipe, where the reader expects one line of output for each.
  bool are_lines() const { return !text_ && !from_terminal_; }
  bool has_file() const { return file_.has_value() || output_.path || columns_.are_given(); }
  bool is_typed() const { return from_terminal_; }
  // Those of --file, if it holds chats.
  std::optional<data::ChatRows> chats() const;
  bool is_argument() const { return text_.has_value(); }

 private:
  TextOrPair input_of(std::string_view line) const;
  bool holds_table(const data::File& file, const data::TableOptions& reading) const;
  void read_table(const data::File& file, const data::TableOptions& reading, const UsePairs& use);
  void read_lines(const std::vector<std::string>& lines, const UsePairs& use);
  void read_pipe(const data::File& file, const UsePairs& use);
  void read_terminal(const UsePairs& use) const;

  std::optional<std::string> text_, file_;
  Columns columns_;
  TableOutput output_;
  CommonFlags common_;
  InputForm form_;
  std::optional<data::File> source_;
  bool from_terminal_ = false;
  std::set<std::string> given_warnings_;
  std::deque<std::optional<size_t>> unanswered_;  // each one's row in the table for --out; none if it is blank
};

// A command that opens MODEL, and answers each input.
class ModelCommand : public Command {
 protected:
  // MODEL, TEXT, `more`, and those for a table.
  std::vector<Flag> flags(std::string text_help, std::vector<Flag> more = {}, Columns::Of of = Columns::Of::texts) {
    more.insert(more.begin(), {{"MODEL", &folder_, kModelHelp}, inputs_.text_flag(std::move(text_help))});
    return inputs_.with_table_flags(std::move(more), of);
  }
  Pipeline open(const CommonFlags& common, nn::HeadKind head) {
    inputs_.check(common);
    return open_model(folder_, head);
  }

  std::string folder_;
  Inputs inputs_;
};

}  // namespace heed::cli
