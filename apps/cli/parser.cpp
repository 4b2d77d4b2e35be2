// The one file that includes CLI11, which takes ten seconds to compile.
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/parser.h>
#include <heed/apps/explain/language.h>
#include <heed/autograd/precision.h>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

namespace heed::cli {
namespace {

constexpr int64_t kMaxThreads = 1024;
constexpr const char* kSectionHeadings[] = {"Training", "Using a model", "Learning and looking"};
constexpr const char* kCommonHeading = "For all commands";

// T, for a variable that is a T or an optional T.
template <typename T>
T value_type_of(T*);
template <typename T>
T value_type_of(std::optional<T>*);

std::string describe_range(const Allowed& allowed) {
  if (allowed.most != Allowed::kNoLimit) return tr(" from {} to {}", allowed.least, allowed.most);
  return allowed.least != -Allowed::kNoLimit ? tr(" of at least {}", allowed.least) : "";
}

// CLI11's own conversion would read "010" as eight and let "nan" through.
template <typename T>
T parse_value(const std::string& name, const std::string& text, const Allowed& allowed) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (allowed.words.empty() || std::count(allowed.words.begin(), allowed.words.end(), text) > 0) return text;
    throw CLI::ValidationError(name,
                               tr("expected {}, got \"{}\"", data::joined(allowed.words, translated(" or ")), text));
  } else {
    T number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_number = error == std::errc() && end == text.data() + text.size() && std::isfinite(number);
    if (is_number && number >= allowed.least && number <= allowed.most) return number;
    const char* kind = translated(std::is_integral_v<T> ? "a whole number" : "a number");
    throw CLI::ValidationError(name, tr("expected {}{}, got \"{}\"", kind, describe_range(allowed), text));
  }
}

CLI::Option* add_flag(CLI::App& app, const Flag& flag, bool* variable) {
  return app.add_flag_callback(flag.name, [variable] { *variable = true; }, flag.help);
}

CLI::Option* add_flag(CLI::App& app, const Flag& flag, std::vector<std::string>* variable) {
  return app.add_option(flag.name, *variable, flag.help)->type_name("...")->required();
}

template <typename Variable>
CLI::Option* add_flag(CLI::App& app, const Flag& flag, Variable* variable) {
  using T = decltype(value_type_of(variable));
  const size_t space = flag.name.find(' ');
  const std::string name = flag.name.substr(0, space);
  const auto store = [name, variable, allowed = flag.allowed](const CLI::results_t& texts) {
    *variable = parse_value<T>(name, texts.back(), allowed);
    return true;
  };
  CLI::Option* option = app.add_option(name, CLI::callback_t(store), flag.help);

  if (space != std::string::npos) {
    option->type_name(flag.name.substr(space + 1));
  } else if (!flag.allowed.words.empty()) {
    option->type_name(fmt::format("{}", fmt::join(flag.allowed.words, "|")));
  } else if (std::is_arithmetic_v<T>) {
    option->type_name(std::is_integral_v<T> ? "N" : "X");
  }
  if (name.starts_with('-')) option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);

  if constexpr (std::is_same_v<Variable, T>) {
    const std::string initial = fmt::format("{}", *variable);
    option->required(initial.empty());
    if (!initial.empty()) option->description(tr("{} (default: {})", translated(flag.help), initial));
  }
  return option;
}

void add_flags(CLI::App& app, const std::vector<Flag>& flags) {
  for (const Flag& flag : flags)
    std::visit([&](auto* variable) { add_flag(app, flag, variable)->group(flag.heading); }, flag.value);
}

// The help is laid out here: CLI11's own layout differs between its releases, and newer ones break the examples' lines.
std::string help_row(const std::string& name, const std::string& english) {
  const std::string_view text = translated(english);
  if (name.size() < 28) return fmt::format("  {:<28}{}\n", name, text);
  return fmt::format("  {}\n{:30}{}\n", name, "", text);
}

std::string help_examples(const std::vector<std::string>& examples) {
  std::string text = translated("\nExamples:\n");
  for (const std::string& example : examples) text += fmt::format("  {} {}\n", program_name(), example);
  return text;
}

std::string command_help(const CLI::App& app) {
  std::string usage = app.get_name() + " [OPTIONS]", arguments, flags;
  for (const std::string& group : app.get_groups()) {
    std::string rows;
    for (const CLI::Option* option : app.get_options()) {
      if (group.empty() || option->get_group() != group) continue;
      std::string name = option->get_name(option->get_positional(), !option->get_positional());
      if (option->get_positional()) usage += option->get_required() ? ' ' + name : " [" + name + ']';
      if (!option->get_type_name().empty()) name += ' ' + option->get_type_name();
      (option->get_positional() ? arguments : rows) += help_row(name, option->get_description());
    }
    if (!rows.empty()) flags += fmt::format("\n{}:\n{}", translated(group), rows);
  }
  return tr("{}\nUsage: {}\n{}{}{}", translated(app.get_description()), usage,
            arguments.empty() ? "" : translated("\nArguments:\n"), arguments, flags);
}

struct Entry {
  Command* command;
  Usage usage;
};

std::vector<Entry> commands_in_order() {
  std::vector<Entry> entries;
  for (const auto& command : registered_commands()) entries.push_back({command.get(), command->usage()});
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.usage.section, a.usage.name) < std::tie(b.usage.section, b.usage.name);
  });
  return entries;
}

std::string program_help(const std::vector<Entry>& entries) {
  std::string text =
      tr("heed trains, runs and explains small Transformers: your own, or published ones.\nUsage: {} [OPTIONS] "
         "COMMAND\n\nOptions:\n{}{}",
         program_name(), help_row("-h,--help", "Show this help"), help_row("--version", "Show the version"));
  for (size_t i = 0; i < entries.size(); ++i) {
    const Usage& usage = entries[i].usage;
    if (i == 0 || usage.section != entries[i - 1].usage.section)
      text += fmt::format("\n{}:\n", translated(kSectionHeadings[static_cast<int>(usage.section)]));
    text += help_row(usage.name, usage.summary);
  }
  return text + help_examples({"lab", "train gpt toy:stories --out runs/stories",
                               R"(generate runs/stories "Once upon a time")", "generate --help"});
}

std::vector<Flag> common_flags(Invocation& invocation, int64_t& seed) {
  return {
      {"--seed", &seed, "The same seed gives the same result", at_least(0), kCommonHeading},
      {"--threads", &invocation.threads, "Default: one for each processor", between(1, kMaxThreads), kCommonHeading},
      {"--precision", &invocation.precision, "Of matrix products; int8 is for frozen weights. `info` shows the default",
       one_of({kPrecisionNames.begin(), kPrecisionNames.end()}), kCommonHeading},
      {"--encoding NAME", &invocation.common.encoding, "Of the files that are read", {}, kCommonHeading},
      {"--lang", &invocation.language, "English or Vietnamese. Default: the locale's", one_of({"en", "vi"}),
       kCommonHeading},
      {"--json", &invocation.common.json, "Print results as JSON Lines", {}, kCommonHeading},
  };
}

std::string answer_shell(const std::vector<Entry>& entries, const std::vector<std::string>& words) {
  Invocation unused;
  int64_t seed = 0;
  std::vector<Usage> usages;
  usages.reserve(entries.size());
  for (const Entry& entry : entries) {
    usages.push_back(entry.usage);
    for (const Flag& flag : common_flags(unused, seed)) usages.back().flags.push_back(flag);
  }
  return completions(usages, words);
}

// argv[0] is the command's name.
Invocation parse_flags(const Entry& entry, int argc, const char* const* argv) {
  Invocation invocation{.command = entry.command};
  auto seed = static_cast<int64_t>(kDefaultSeed);
  CLI::App app(entry.usage.summary, program_name() + ' ' + entry.usage.name);
  app.set_help_flag("-h,--help", "Show this help")->group("Options");
  add_flags(app, entry.usage.flags);
  add_flags(app, common_flags(invocation, seed));
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print_text(command_help(app) + help_examples(entry.usage.examples));
    return {};
  } catch (const CLI::ExtrasError&) {
    const std::vector<std::string> extras = app.remaining();
    const bool is_flag = extras.front().starts_with('-');
    throw UsageError(tr("did not expect \"{}\". {}See `{} --help`", fmt::join(extras, " "),
                        is_flag ? "" : translated("A text or a path with spaces needs quotes. "), app.get_name()));
  } catch (const CLI::RequiredError& error) {
    const std::string_view what = error.what();
    throw UsageError(tr("{} is required. See `{} --help`", what.substr(0, what.find(' ')), app.get_name()));
  } catch (const CLI::ParseError& error) {
    throw UsageError(tr("{}. See `{} --help`", error.what(), app.get_name()));
  }
  invocation.common.seed = seed;
  invocation.common.seed_given = app.count("--seed") > 0;
  invocation.common.threads_given = invocation.threads.has_value();
  invocation.common.precision_given = invocation.precision.has_value();
  return invocation;
}

// Before the flags are parsed, since that may end in help or in an error.
explain::Language language_asked_for(const std::vector<std::string_view>& words) {
  explain::Language language = explain::language_of_locale();
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const std::string flag =
        words[i] == "--lang" && i + 1 < words.size() ? fmt::format("--lang={}", words[i + 1]) : std::string(words[i]);
    if (flag.starts_with("--lang=")) language = flag == "--lang=vi" ? explain::Language::vi : explain::Language::en;
  }
  return language;
}

}  // namespace

Invocation parse_command_line(int argc, const char* const* argv) {
  explain::use_language(language_asked_for({argv, argv + argc}));
  if (argc > 2 && argv[1] == std::string_view("--lang")) argc -= 2, argv += 2;  // it may come before the command
  if (argc > 1 && std::string_view(argv[1]).starts_with("--lang=")) --argc, ++argv;
  const std::vector<Entry> entries = commands_in_order();
  const std::string_view word = argc > 1 ? argv[1] : "--help";
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (entry.usage.name == word) return parse_flags(entry, argc - 1, argv + 1);
    names.push_back(entry.usage.name);
  }

  if (word == "--help" || word == "-h" || word == "help") {
    print_text(program_help(entries));
  } else if (word == "--version") {
    print_line("heed {}", HEED_VERSION);
  } else if (word == "--complete") {
    print_text(answer_shell(entries, {argv + 2, argv + argc}));
  } else {
    throw UsageError(
        tr("expected a command ({}), got \"{}\". See `{} --help`", fmt::join(names, ", "), word, program_name()));
  }
  return {};
}

}  // namespace heed::cli
