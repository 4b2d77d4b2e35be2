#include <heed/apps/explain/detail/dimensions.h>
#include <heed/apps/explain/subject.h>
#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/answers/tagging.h>
#include <heed/apps/train/answers/writing.h>
#include <heed/autograd/autograd.h>
#include <heed/autograd/error.h>
#include <heed/data/objectives.h>
#include <heed/data/tables/cells.h>
#include <heed/data/tables/label_forms.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>
#include <heed/nn/models/checkpoint.h>
#include <heed/nn/models/sentence_recipe.h>

#include <algorithm>

namespace heed::explain {
namespace {

using Ids = std::vector<int32_t>;

constexpr int64_t kLongestPredictedTarget = 24;

void check_token_count(std::string_view what, size_t tokens, int64_t context, const SubjectText& example) {
  if (static_cast<int64_t>(tokens) <= std::min(context, example.max_tokens)) return;
  fail("the {} has {} tokens, but {} at most {}; shorten it", what, tokens,
       context <= example.max_tokens ? translated("the model reads") : translated("this can show"),
       std::min(context, example.max_tokens));
}

data::Encoding read_example(const data::Tokenizer& tokenizer, const SubjectText& example, int64_t context,
                            bool may_be_pair = false) {
  constexpr data::InputOptions kAsTyped{.parse_special_tokens = true};
  const std::string_view text = example.text;
  const size_t tab = may_be_pair ? text.find('\t') : std::string_view::npos;
  data::Encoding input = tab == std::string_view::npos
                             ? tokenizer.encode_input(text, kAsTyped)
                             : tokenizer.encode_pair(text.substr(0, tab), text.substr(tab + 1), kAsTyped);
  check_token_count(translated("text"), input.ids.size(), context, example);
  if (input.ids.empty()) fail("the text has no tokens");
  return input;
}

nn::Tokens as_batch(const Ids& ids, const Ids& segments = {}) {
  return {tensor(ids), Sequences({std::ssize(ids)}), segments.empty() ? Tensor() : tensor(segments)};
}

Ids count_up_to(size_t count) { return arange(static_cast<int64_t>(count)).to_vector<int32_t>(); }

// A model's table may have more rows than its tokenizer has tokens.
std::function<std::string(int32_t)> token_names(const data::Tokenizer& tokenizer) {
  return
      [tokenizer](int32_t id) { return id < tokenizer.size() ? tokenizer.readable_token(id) : fmt::format("#{}", id); };
}

std::vector<std::string> readable(const data::Tokenizer& tokenizer, const Ids& ids) {
  std::vector<std::string> names(ids.size());
  std::transform(ids.begin(), ids.end(), names.begin(), token_names(tokenizer));
  return names;
}

std::vector<std::string> words_of(std::string_view text) { return data::split_words<std::string>(text, " \t\n\v\f\r"); }

int32_t mask_of(const data::Tokenizer& tokenizer) {
  if (const auto mask = tokenizer.mask_id()) return *mask;
  fail("the model's tokenizer has no mask token");
}

Ids masked_rows(const data::Tokenizer& tokenizer, const Ids& ids) {
  const int32_t mask = mask_of(tokenizer);
  Ids rows;
  for (int32_t row = 0; row < std::ssize(ids); ++row) {
    if (ids[row] == mask) rows.push_back(row);
  }
  return rows;
}

// With no mask, each word is to name itself, as BERT must for one in ten of the words that it is trained on.
Ids unmasked_rows(const data::Tokenizer& tokenizer, const SubjectText& example, const Ids& ids) {
  if (example.target)
    fail("the target is what the masks hide; put {} in place of a word of the text",
         tokenizer.token(mask_of(tokenizer)));
  Ids rows = count_up_to(ids.size());
  std::erase_if(rows, [&](int32_t row) { return ids[row] == tokenizer.cls_id() || ids[row] == tokenizer.sep_id(); });
  if (rows.empty()) fail("the text has no tokens");
  return rows;
}

Ids masked_answers(const data::Tokenizer& tokenizer, const SubjectText& example, const Ids& ids, const Ids& rows) {
  if (!example.target) return {};

  // A word's token may depend on the space before it, so the words are first tried at their masks' positions.
  const std::string& mask = tokenizer.token(mask_of(tokenizer));
  const std::vector<std::string> words = words_of(*example.target);
  std::string whole = example.text;
  for (size_t i = 0, at = 0; i < words.size() && (at = whole.find(mask, at)) != std::string::npos;
       at += words[i++].size())
    whole.replace(at, mask.size(), words[i]);
  Ids answers, filled = tokenizer.encode_input(whole, {.parse_special_tokens = true}).ids;
  if (words.size() == rows.size() && filled.size() == ids.size()) {
    for (const int32_t row : rows) answers.push_back(std::exchange(filled[row], ids[row]));
  }
  if (answers.empty() || filled != ids) answers = tokenizer.encode(*example.target, {.parse_special_tokens = true});

  if (answers.size() == rows.size()) return answers;
  std::string pieces;
  for (const int32_t id : answers)
    pieces += fmt::format("{}\"{}\"", pieces.empty() ? ": " : " ", tokenizer.readable_token(id));
  fail("each {} stands for one token. The text has {} of them, and the target has {} tokens{}", mask, rows.size(),
       answers.size(), pieces);
}

int32_t label_id(const std::vector<std::string>& labels, const std::string& label) {
  const auto found = std::find(labels.begin(), labels.end(), data::to_nfc(label));
  if (found != labels.end()) return static_cast<int32_t>(found - labels.begin());
  fail("the model has no label \"{}\"; it has \"{}\"", label, fmt::join(labels, "\", \""));
}

Ids word_rows(const data::Encoding& input) {
  const std::vector<int64_t> rows = data::first_tokens(input);
  if (rows.empty()) fail("the text has no word to tag");
  return {rows.begin(), rows.end()};
}

Ids tag_answers(const std::vector<std::string>& tags, const SubjectText& example, size_t words) {
  if (!example.target) return {};
  const Ids answers = transformed(words_of(*example.target), [&](const auto& tag) { return label_id(tags, tag); });
  if (answers.size() != words)
    fail("the text has {} words, counting punctuation marks, but the target has {} tags", words, answers.size());
  return answers;
}

// What the model reads, and which rows of its logits have an answer.
struct Example {
  SubjectKind kind;
  data::Encoding text;
  Ids rows, answers;  // with no answers, each row's likeliest class is taken
  Ids written = {};
  std::vector<double> wanted = {};  // in place of answers, for each logit
  nn::Pooling pooling = nn::Pooling::mean;
};

// One text at a time, so that each has its own rows in the trace.
Tensor vector_of(const nn::Model& model, const Ids& ids, nn::Pooling pooling) {
  const Tensor x = model.read(as_batch(ids));
  const InModule scope("pooling");
  if (pooling == nn::Pooling::first) return slice(x, 0, 0, 1);
  return pooling == nn::Pooling::max ? max(x, 0, Axis::keep) : mean(x, 0, Axis::keep);
}

Tensor logits_of(const nn::Model& model, const Example& example) {
  if (example.kind == SubjectKind::embedder) {
    const Tensor first = vector_of(model, example.text.ids, example.pooling);
    const Tensor second = vector_of(model, example.written, example.pooling);
    const InModule scope(detail::kLossModule);
    return cosine_similarity(first, second);
  }
  const nn::Tokens text = as_batch(example.text.ids, example.text.segments);
  if (example.kind == SubjectKind::masked_lm || example.kind == SubjectKind::unmasked)
    return model.logits_at(text, tensor(example.rows));
  Tensor all = model(text, example.written.empty() ? nn::Tokens() : as_batch(example.written));
  const InModule scope(detail::kLossModule);
  if (example.kind == SubjectKind::gpt) return slice(all, 0, 0, -1);  // nothing follows the last token
  return example.kind == SubjectKind::tagger ? lookup(all, tensor(example.rows)) : all;
}

Subject with_loss(Subject subject, const nn::Model& model, const Example& example) {
  model.set_training(false);
  subject.parameters = model.parameters();
  subject.loss = [=] {
    const Tensor scores = logits_of(model, example);
    const InModule scope(detail::kLossModule);
    if (has_softmax(example.kind)) return cross_entropy(scores, tensor(example.answers));
    const Tensor wanted = cast(tensor(example.wanted, {1, -1}), scores.dtype());
    return loss_for(example.kind == SubjectKind::multi_label ? ProblemType::multi : ProblemType::regression, scores,
                    wanted);
  };
  return subject;
}

Ids own_target(const nn::Model& model, const data::Tokenizer& tokenizer, const Ids& source, int64_t most_tokens) {
  const nn::Config& config = model.config();
  const UsePrecision exact(Precision::f32);
  nn::GenerationOptions greedy{.max_tokens = std::min({kLongestPredictedTarget, config.context, most_tokens}),
                               .sampling = {.temperature = 0}};
  greedy.banned_tokens = train::unwritable_tokens(tokenizer, config.vocabulary);
  // A BART's target starts as its source does, with <s>.
  if (const int32_t first = tokenizer.with_template(Ids{-1})[0]; first >= 0) greedy.forced_first = first;
  nn::Generation own = nn::generate(model, source, greedy);
  if (own.stop_reason == nn::StopReason::end_token) own.ids.push_back(config.end_token);
  return own.ids;
}

Ids shifted(const Ids& ids, const nn::Config& config) {
  return shifted_right(as_batch(ids), config.start_token).ids.to_vector<int32_t>();
}

double number_wanted(const SubjectText& typed, double otherwise) {
  const std::optional<double> number = typed.target ? data::parse_number(*typed.target) : otherwise;
  if (!number) fail("the target of this model is a number, and \"{}\" is none", typed.target.value_or(""));
  return *number;
}

std::vector<double> labels_wanted(const std::vector<std::string>& labels, const std::string& target) {
  const auto has_all = [&](const std::vector<std::string>& names) {
    return std::ranges::all_of(names,
                               [&](const auto& name) { return std::ranges::count(labels, data::to_nfc(name)) > 0; });
  };
  std::vector<std::string> names{target};
  if (!has_all(names)) names = has_all(words_of(target)) ? words_of(target) : data::split_labels(target, ",");
  std::vector<double> wanted(labels.size());
  for (const std::string& name : names) wanted[label_id(labels, name)] = 1;
  return wanted;
}

Example pair_to_embed(const nn::Config& config, const data::Tokenizer& tokenizer, const SubjectText& typed) {
  // A single text is to be unlike the empty one.
  const size_t tab = typed.text.find('\t');
  const bool is_pair = tab != std::string::npos;
  const double cosine = number_wanted(typed, is_pair ? 1 : 0);
  if (std::abs(cosine) > 1) fail("the target of an embedder is a cosine, from -1 to 1, and not {}", cosine);
  const auto read = [&](std::string text) {
    return read_example(tokenizer, {std::move(text), {}, typed.max_tokens}, config.context);
  };
  return {SubjectKind::embedder,
          read(typed.text.substr(0, tab)),
          {0},
          {0},
          read(is_pair ? typed.text.substr(tab + 1) : "").ids,
          {cosine},
          typed.pooling};
}

// By what the head answers with, and where.
Example example_for(const nn::Model& model, const data::Tokenizer& tokenizer, SubjectText typed) {
  const nn::Config& config = model.config();
  const nn::HeadTraits& head = traits_of(config.head);
  const bool has_two_halves = config.body() == nn::BodyKind::encoder_decoder;
  if (config.head == nn::HeadKind::none) return pair_to_embed(config, tokenizer, typed);

  if (head.answers_per_text) {
    const data::Encoding text = read_example(tokenizer, typed, config.context, config.reads_pairs != false);
    const auto row = static_cast<int32_t>(config.body() == nn::BodyKind::encoder ? 0 : text.ids.size() - 1);
    Example example{SubjectKind::classifier, text, {row}, {0}, has_two_halves ? shifted(text.ids, config) : Ids()};
    if (config.problem == ProblemType::single) {
      example.answers = typed.target ? Ids{label_id(config.labels, *typed.target)} : Ids();
    } else if (config.problem == ProblemType::multi) {
      example.kind = SubjectKind::multi_label;
      if (typed.target) example.wanted = labels_wanted(config.labels, *typed.target);
    } else {
      example.kind = SubjectKind::regressor, example.wanted = {number_wanted(typed, 0)};
    }
    return example;
  }
  if (!head.scores_tokens) {
    const data::Encoding text =
        train::cut_text(config, tokenizer, typed.text, {.parse_special_tokens = true}).question.text;
    check_token_count(translated("text"), text.ids.size(), config.context, typed);
    const Ids rows = word_rows(text);
    return {SubjectKind::tagger, text, rows, tag_answers(config.labels, typed, rows.size())};
  }
  if (config.body() == nn::BodyKind::encoder) {
    typed.text = train::with_own_masks(typed.text, tokenizer);
    const data::Encoding text = read_example(tokenizer, typed, config.context);
    Ids rows = masked_rows(tokenizer, text.ids);
    if (rows.empty()) {
      rows = unmasked_rows(tokenizer, typed, text.ids);
      return {SubjectKind::unmasked, text, rows, transformed(rows, [&](int32_t row) { return text.ids[row]; })};
    }
    return {SubjectKind::masked_lm, text, rows, masked_answers(tokenizer, typed, text.ids, rows)};
  }
  if (typed.target && !has_two_halves) fail("a GPT takes no target: it predicts each next token of the text itself");
  const data::Encoding text = read_example(tokenizer, typed, config.context);
  if (!has_two_halves) {
    if (text.ids.size() < 2) fail("a GPT needs two tokens or more, one to read and one to predict; the text has one");
    return {SubjectKind::gpt, text, count_up_to(text.ids.size() - 1), {text.ids.begin() + 1, text.ids.end()}};
  }
  const Ids target = typed.target ? tokenizer.encode_input(*typed.target, {.parse_special_tokens = true}).ids
                                  : own_target(model, tokenizer, text.ids, typed.max_tokens);
  check_token_count(translated("target"), target.size(), config.context, typed);
  if (target.empty()) fail("the target has no tokens");
  return {SubjectKind::encoder_decoder, text, count_up_to(target.size()), target, shifted(target, config)};
}

}  // namespace

Subject subject_of(const nn::Model& model, const data::Tokenizer& tokenizer, const SubjectText& text) {
  const nn::Config& config = model.config();
  Example example = example_for(model, tokenizer, text);
  Subject subject{.kind = example.kind,
                  .text = text.text,
                  .tokens = readable(tokenizer, example.text.ids),
                  .written = readable(tokenizer, example.written),
                  .answers_are_predicted = !text.target && example.kind != SubjectKind::gpt &&
                                           example.kind != SubjectKind::unmasked && example.wanted.empty(),
                  .class_name = token_names(tokenizer),
                  .token_name = token_names(tokenizer),
                  .to_checkpoint_names = std::bind_front(nn::to_checkpoint_names, config)};
  if (!traits_of(config.head).scores_tokens)
    subject.class_name = [labels = config.labels](int32_t id) { return labels.at(id); };
  if (subject.answers_are_predicted && example.kind != SubjectKind::encoder_decoder) {
    const nn::Evaluating evaluating(model);
    const UsePrecision exact(Precision::f32);
    const Tensor logits = logits_of(model, example);
    example.answers = argmax(logits, -1).to_vector<int32_t>();
    if (example.kind == SubjectKind::multi_label) example.wanted = (logits > 0).to_vector<double>();
  }
  if (example.kind == SubjectKind::multi_label) {
    std::vector<std::string> names;
    for (size_t i = 0; i < example.wanted.size(); ++i)
      if (example.wanted[i] > 0) names.push_back(data::on_one_line(config.labels[i]));
    subject.wanted = fmt::format("[{}]", fmt::join(names, ", "));
  } else if (!has_softmax(example.kind)) {
    subject.wanted = fmt::format("{}", example.wanted[0]);
  }
  for (size_t i = 0; i < example.rows.size(); ++i) subject.questions.push_back({example.rows[i], example.answers[i]});
  subject.in_f64 = [=] {
    const auto any_values = [](const std::string&, const Shape& shape) { return zeros(shape, DType::f64); };
    return with_loss({}, nn::Model(config, nn::Builder(kDefaultSeed, DType::f64, any_values)), example);
  };
  return with_loss(subject, model, example);
}

Subject open_subject(const std::filesystem::path& folder, SubjectText example) {
  const nn::Model model = nn::load_model(folder);
  if (model.config().head == nn::HeadKind::none) example.pooling = nn::load_sentence_recipe(folder).pooling;
  const data::Tokenizer tokenizer = data::Tokenizer::load(folder);
  train::check_tokenizer_fits(tokenizer, model.config().vocabulary, folder.string());
  return subject_of(model, tokenizer, example);
}

}  // namespace heed::explain
