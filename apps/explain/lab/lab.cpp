#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/lab/lab.h>
#include <heed/apps/explain/lessons/wording.h>
#include <heed/apps/explain/page.h>
#include <heed/apps/explain/page/data.h>
#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/train/stopwatch.h>
#include <heed/autograd/autograd.h>
#include <heed/data/text/strings.h>

namespace heed::explain {
namespace {

constexpr size_t kMostChanges = 32, kMostNumbersInChange = 16, kMostTypedBytes = 4096;
constexpr int64_t kWidestSlice = 64;  // the time that a change takes goes with the numbers that are sent

struct ListenerLeft {};

std::string typed_text(const JsonView& text) {
  if (text.absent()) return "";
  if (text.string().size() > kMostTypedBytes) fail("the text has more than {} bytes; shorten it", kMostTypedBytes);
  return text.string().empty() ? "" : data::decode_text(text.string(), "the text");
}

Change change_in(const JsonView& given) {
  constexpr std::string_view kKinds[] = {"number", "head", "mask", "descent"};
  const auto* const kind = std::ranges::find(kKinds, given["kind"].string());
  if (kind == std::end(kKinds)) given["kind"].refuse();
  const auto position = [&](const char* key) {
    return given[key].absent() ? 0 : static_cast<int64_t>(given[key].count());
  };
  Change change{static_cast<Change::Kind>(kind - kKinds), position("place"), position("at")};
  if (!given["rate"].absent()) change.rate = given["rate"].number();
  if (given["numbers"].absent()) return change;
  given.limit(given["numbers"].array().size(), kMostNumbersInChange, "numbers");
  for (const Json& number : given["numbers"].array()) change.numbers.push_back(given.item(number).number());
  return change;
}

// Of the two languages, the one that it spells in fewer tokens, or else of which it can spell more.
std::string first_sentence(const LabModel& given) {
  const auto rated = [&](Language language) {
    const std::string whole = Texts("lab", language)("sentence");
    const std::string kept =
        words_that_fit(whole, given.tokenizer, std::min(given.model.config().context, kMaxPageTokens));
    const int64_t cost = kept == whole ? std::ssize(given.tokenizer.encode(whole)) : 1000 - std::ssize(kept);
    return std::pair(cost, kept);
  };
  return std::min(rated(Language::en), rated(Language::vi)).second;
}

}  // namespace

std::string words_that_fit(const std::string& text, const data::Tokenizer& tokenizer, int64_t tokens) {
  std::string kept;
  for (const std::string& word : data::split_words<std::string>(text, " ")) {
    const std::string longer = kept.empty() ? word : fmt::format("{} {}", kept, word);
    if (std::ssize(tokenizer.encode_input(longer, {.parse_special_tokens = true}).ids) > tokens) break;
    if (describe_unknown_text(tokenizer, {word}).empty()) kept = longer;
  }
  return kept;
}

// A text on a model, with the changes made so far.
struct Lab::Experiment {
  uint64_t model = 0;
  std::string text, target;
  std::shared_ptr<Trained> trained;  // if that is the model
  std::vector<Change> changes = {};
  WhatIf what_if = {};
  std::unique_ptr<Trace> trace = {};
  Json effect = {};  // of the last change

  void run(Subject subject) {
    trace.reset();  // first, so that two passes are never held at once
    trace = std::make_unique<Trace>(std::move(subject));
    if (!std::isfinite(trace->loss())) fail("that makes the loss {}; try a smaller change", trace->loss());
    trace->finish();
  }

  void make(const Change& change) {
    const Forecast forecast = what_if.make(*trace, change);
    run(forecast.subject);
    changes.push_back(change);
    effect = Json::object({{"before", forecast.loss}, {"predicted", forecast.change}, {"rate", forecast.rate}});
  }
};

Lab::Lab(std::vector<LabModel> models, LabSettings settings)
    : models_(std::move(models)), settings_(std::move(settings)) {}
Lab::~Lab() = default;

std::string Lab::page() {
  const Language language = settings_.language;
  const auto of_model = [](const LabModel& given) {
    return Json::object({{"name", given.name}, {"sentence", first_sentence(given)}});
  };
  const auto of_lesson = [&](const lessons::Lesson& lesson) {
    return Json::object({{"name", lesson.name}, {"question", lessons::question_as_text(lesson, language)}});
  };
  HtmlPage page = page_frame("heed lab", language);
  page.is_served = true;
  page.styles.insert(page.styles.end(), {"chart.css", "time_lapse.css", "page/lab.css"});
  page.scripts.insert(page.scripts.end(), {"chart.js", "time_lapse.js", "page/lab_drag.js", "page/lab_compare.js",
                                           "page/lab_train.js", "page/lab_changes.js", "page/lab.js"});
  const std::lock_guard lock(mutex_);
  page.data.add("lab", Json::object({{"trained", trained_ ? Json(trained_->sentence) : Json()},
                                     {"texts", Texts("lab", language).to_json()},
                                     {"watchTexts", Texts("watch", language).to_json()},
                                     {"program", settings_.program},
                                     {"examples", example_names()},
                                     {"models", transformed(models_, of_model)},
                                     {"lessons", transformed(lessons::catalog(), of_lesson)}}));
  return to_html(page);
}

// `model` counts through the examples, then the models that were given, and last the one that was trained here.
Json Lab::answer_pass(const JsonView& request) {
  const uint64_t number = request["model"].count();
  const std::string text = typed_text(request["text"]), target = typed_text(request["target"]);
  std::vector<Change> changes;
  if (!request["changes"].absent()) {
    if (request["changes"].array().size() > kMostChanges)
      fail("the lab keeps {} changes at most; undo some", kMostChanges);
    for (const Json& change : request["changes"].array()) changes.push_back(change_in(request.item(change)));
  }

  const std::lock_guard lock(mutex_);
  const std::vector<std::string> examples = example_names();
  const size_t last = examples.size() + models_.size();
  if (number > last || (number == last && !trained_)) fail("the lab has no such model");
  const std::shared_ptr<Trained> trained = number == last ? trained_ : nullptr;
  if (trained && !std::unique_lock(trained->training, std::chrono::seconds(2)))
    fail("that model is still training; stop it, or wait");
  const LabModel* model = trained                    ? &trained->model
                          : number < examples.size() ? nullptr
                                                     : &models_[number - examples.size()];

  std::unique_ptr<Experiment> now = std::move(experiment_);  // a failure ends it, which puts the parameters back
  const bool goes_on =
      now && std::tie(now->model, now->text, now->target, now->trained) == std::tie(number, text, target, trained) &&
      std::ranges::mismatch(now->changes, changes).in1 == now->changes.end();
  const UsePrecision exact(Precision::f32);
  if (!goes_on) {
    now.reset();
    now = std::make_unique<Experiment>();
    std::tie(now->model, now->text, now->target, now->trained) = std::tie(number, text, target, trained);
    now->run(model ? subject_of(
                         model->model, model->tokenizer,
                         {text, target.empty() ? std::nullopt : std::optional(target), kMaxPageTokens, model->pooling})
                   : example_subject(examples[number], settings_.language));
  }
  while (now->changes.size() < changes.size()) now->make(changes[now->changes.size()]);
  Json answer = Json::object({{"effect", now->effect}, {"warnings", Json::array()}});
  answer.add("pass", pass_data(*now->trace, model ? model->name : examples[number], kWidestSlice));
  if (model) answer.set("warnings", describe_unknown_text(model->tokenizer, {text}));
  experiment_ = std::move(now);
  return answer;
}

void Lab::pass(std::string_view request, const Send& send) {
  answer_request(request, send, [&](const JsonView& asked) { send(answer_pass(asked).compact() + '\n'); });
}

void Lab::train(std::string_view request, const Send& send) {
  answer_request(request, send, [&](const JsonView& asked) { run_training(asked, send); });
}

void Lab::lesson(std::string_view name, const Send& send) const {
  const std::optional<std::string> refusal = while_listened_to(send, [&] {
    const UsePrecision exact(Precision::f32);
    std::vector<lessons::LessonRun> runs;
    for (const lessons::Lesson& lesson : lessons::catalog()) {
      if (name == lesson.name || name == "all")
        runs.push_back({&lesson, settings_.seed, "", lesson.on_toys(settings_.seed)});
    }
    if (runs.empty()) fail("there is no such lesson");
    send(lessons::to_page(runs, settings_.language, settings_.program, /*is_served=*/true));
  });
  if (refusal) send(escape(*refusal));
}

std::optional<std::string> while_listened_to(const Lab::Send& send, const std::function<void()>& work) try {
  constexpr double kSecondsBetweenSpaces = 0.1;
  train::Stopwatch since_sent;
  const auto ask = [&] {
    if (since_sent.seconds() < kSecondsBetweenSpaces) return;
    if (!send(" ")) throw ListenerLeft();
    since_sent = {};
  };
  const ForwardHook forward([&](const ForwardStep& step) { return ask(), step.value; });
  const BackwardHook backward([&](const BackwardStep&) { ask(); });
  work();
  return {};
} catch (const ListenerLeft&) {
  return {};
} catch (const Error& error) {
  return error.what();
}

void answer_request(std::string_view request, const Lab::Send& send, const std::function<void(const JsonView&)>& work) {
  constexpr int64_t kMostValues = 2000;
  const std::optional<std::string> refusal = while_listened_to(send, [&] {
    const Json parsed = Json::parse(request, "the request", kMostValues);
    work(JsonView(parsed, "request"));
  });
  if (refusal) send(Json::object({{"error", *refusal}}).compact() + '\n');
}

}  // namespace heed::explain
