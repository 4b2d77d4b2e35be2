#include <heed/apps/explain/lessons/wording.h>
#include <heed/autograd/error.h>
#include <heed/data/text/strings.h>

#include <cmath>

namespace heed::explain::lessons {

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::unclear) return "unclear";
  return verdict == Verdict::agrees ? "agrees" : "contradicts";
}

std::string number_text(double value, Unit unit) {
  if (unit == Unit::share) return value > 0 && value < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * value);
  const double size = std::abs(value);
  int decimals = 2;
  if (unit == Unit::magnitude && size < 0.1)
    decimals = size > 0 ? 1 - static_cast<int>(std::floor(std::log10(size))) : 0;
  return fmt::format("{}{:.{}f}", value < 0 ? "−" : "", size, decimals);
}

std::string spread_text(const Sample& sample, Unit unit) {
  const auto [least, most] = std::minmax_element(sample.begin(), sample.end());
  const std::string low = number_text(*least, unit), high = number_text(*most, unit);
  return number_text(average(sample), unit) + (low == high ? "" : fmt::format(" ({} … {})", low, high));
}

std::string without_markup(std::string_view text) {
  std::string plain;
  bool lowered = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '~') {
      lowered = !lowered;
      if (lowered) plain += '_';
    } else if (text[i] == '\n' && !text.substr(i).starts_with("\n\n") && !plain.ends_with('\n')) {
      plain += ' ';
    } else if (text[i] != '*' && text[i] != '`') {
      plain += text[i];
    }
  }
  return plain;
}

Wording::Wording(const LessonRun& run, Language language)
    : run_(run), own_(fmt::format("learn-{}", run.lesson->name), language), shared_("learn", language) {}

std::optional<std::string> Wording::find(const std::string& key, const Texts::Blanks& blanks) const {
  for (const std::string& wanted : {run_.model.empty() ? key : "real." + key, key}) {
    if (own_.has(wanted)) return own_(wanted, blanks);
    if (shared_.has(wanted)) return shared_(wanted, blanks);
  }
  return std::nullopt;
}

std::string Wording::text(const std::string& key, const Texts::Blanks& blanks) const {
  std::optional<std::string> found = find(key, blanks);
  if (!found) fail("the lesson {} has no text {}", run_.lesson->name, key);
  return *found;
}

std::string Wording::text_if_any(const std::string& key) const { return find(key, {}).value_or(""); }

Names Wording::labels(const Names& names) const {
  Names labels = names;
  for (std::string& label : labels) label = find(fmt::format("name.{}", label), {}).value_or(label);
  return labels;
}

Names Wording::choices(const Figure& figure) const {
  return data::split_words<std::string>(text_if_any(figure.key + ".choices"), "|\n");
}

std::string Wording::measured(const Finding& finding) const {
  return text(finding.key + ".measured", {{"first", spread_text(finding.first, finding.unit)},
                                          {"second", spread_text(finding.second, finding.unit)}});
}

std::string Wording::remark(const Finding& finding) const {
  return text_if_any(fmt::format("{}.{}", finding.key, name_of(finding.verdict)));
}

std::string Wording::answer() const {
  const Finding& weakest = run_.result.weakest();
  if (weakest.verdict != Verdict::agrees) {
    return text(fmt::format("answer.{}", name_of(weakest.verdict)),
                {{"claim", text(weakest.key + ".claim")}, {"measured", measured(weakest)}});
  }
  std::map<std::string, std::string> means;  // for the blanks {KEY.first} and {KEY.second}
  for (const Finding& finding : run_.result.findings) {
    means[finding.key + ".first"] = number_text(average(finding.first), finding.unit);
    means[finding.key + ".second"] = number_text(average(finding.second), finding.unit);
  }
  return text("answer", {means.begin(), means.end()});
}

Names next_commands(const LessonRun& run, Language language, const std::string& program) {
  Names commands(run.lesson->next.begin(), run.lesson->next.end());
  if (!run.model.empty())
    commands = {R"(explain google-bert/bert-base-uncased "time flies like an [MASK]." --target arrow --out bert.html)"};
  for (std::string& command : commands)
    command = fmt::format("{} {}{}", program, command, language == Language::vi ? " --lang vi" : "");
  return commands;
}

Json to_json(const LessonRun& run, Language language) {
  Json figures = Json::object({}), findings = Json::object({});
  for (const Figure& figure : run.result.figures)
    figures.add(figure.key,
                Json::object({{"rows", figure.rows}, {"columns", figure.columns}, {"values", figure.cells}}));
  for (const Finding& finding : run.result.findings) {
    findings.add(finding.key, Json::object({{"first", finding.first},
                                            {"second", finding.second},
                                            {"verdict", name_of(finding.verdict)},
                                            {"aside", finding.is_aside}}));
  }
  return Json::object({{"lesson", run.lesson->number},
                       {"name", run.lesson->name},
                       {"seed", run.seed},
                       {"model", run.model},
                       {"figures", figures},
                       {"findings", findings},
                       {"verdict", name_of(run.result.weakest().verdict)},
                       {"answer", without_markup(Wording(run, language).answer())}});
}

}  // namespace heed::explain::lessons
