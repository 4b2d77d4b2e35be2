#include <heed/apps/explain/time_lapse.h>
#include <heed/apps/train/answers/writing.h>
#include <heed/autograd/autograd.h>
#include <heed/data/text/strings.h>
#include <heed/nn/generation/decoding.h>

#include <cmath>

namespace heed::explain {

TimeLapse::TimeLapse(nn::Model model, data::Tokenizer tokenizer, std::string text)
    : model_(std::move(model)), tokenizer_(std::move(tokenizer)), text_(std::move(text)) {
  constexpr int64_t kMostWeights = 1'500'000, kFewestFrames = 2, kMostFrames = 60;
  start_at(0);
  int64_t weights = 1;
  for (const Json& map : frames_[0]["maps"].items) weights += std::ssize(map["weights"].items);
  most_frames_ = std::clamp(kMostWeights / weights, kFewestFrames, kMostFrames);
}

void TimeLapse::start_at(int64_t step) { frames_ = {frame_at(step)}; }

bool TimeLapse::stepped(const train::Progress& progress) {
  loss_sum_ += progress.last.loss, ++losses_;
  if (progress.share_done < next_share_) return false;
  // The k-th of n frames comes after (k / n)^2 of the run.
  const auto frames = static_cast<double>(most_frames_);
  next_share_ = std::min(1.0, std::pow((std::floor(std::sqrt(progress.share_done) * frames) + 1) / frames, 2));
  frames_.push_back(frame_at(progress.step));
  return true;
}

Json TimeLapse::frame_at(int64_t step) {
  const nn::Evaluating evaluating(model_);
  const UsePrecision exact(Precision::f32);
  const Subject subject = subject_of(model_, tokenizer_, {.text = text_, .max_tokens = kMostWatchedTokens});
  std::vector<Json> maps;
  Tensor log_probabilities;
  {
    const UseMode as_written(Mode::composed);
    const ForwardHook watch([&](const ForwardStep& ran) {
      if (ran.op == "log_softmax") log_probabilities = ran.value;
      if (ran.op != "softmax" || ran.value.rank() != 4) return ran.value;
      const auto hundredths = transformed(
          ran.value.to_vector(), [](float weight) { return std::isnan(weight) ? 0 : std::lround(100 * weight); });
      maps.push_back(Json::object({{"module", ran.module}, {"heads", ran.value.shape(1)}, {"weights", hundredths}}));
      return ran.value;
    });
    subject.loss();
  }
  const Json loss = losses_ > 0 ? Json::rounded(std::exchange(loss_sum_, 0) / static_cast<double>(losses_), 5) : Json();
  losses_ = 0;
  return Json::object({{"step", step},
                       {"loss", loss},
                       {"tokens", subject.tokens},
                       {"written", subject.written},
                       {"output", output_for(subject, log_probabilities)},
                       {"maps", maps}});
}

// What a GPT writes next, or else the likeliest answer to each question.
std::string TimeLapse::output_for(const Subject& subject, const Tensor& log_probabilities) const {
  constexpr int64_t kTokensWritten = 24;
  if (subject.kind == SubjectKind::gpt) {
    nn::GenerationOptions greedy{.max_tokens = kTokensWritten, .sampling = {.temperature = 0}};
    greedy.banned_tokens = train::unwritable_tokens(tokenizer_, model_.config().vocabulary);
    const std::vector<int32_t> prompt = tokenizer_.encode_input(text_, {.parse_special_tokens = true}).ids;
    return tokenizer_.decode(nn::generate(model_, prompt, greedy).ids);
  }
  if (!log_probabilities) return subject.kind == SubjectKind::multi_label ? subject.wanted : "";
  std::vector<int32_t> ids = argmax(log_probabilities, -1).to_vector<int32_t>();
  if (subject.kind == SubjectKind::encoder_decoder) {
    std::erase_if(ids, [&](int32_t id) { return id == model_.config().end_token || id >= tokenizer_.size(); });
    return tokenizer_.decode(ids);
  }
  const std::vector<double> chances = exp(max(log_probabilities, -1)).to_vector<double>();
  std::vector<std::string> answers(ids.size());
  for (size_t i = 0; i < ids.size(); ++i)
    answers[i] = fmt::format("{} ({:.0f}%)", subject.class_name(ids[i]), 100 * chances[i]);
  return data::joined(answers, "  ");
}

}  // namespace heed::explain
