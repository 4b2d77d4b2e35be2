#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>
#include <heed/apps/explain/lessons/wording.h>

#include <doctest/doctest.h>

#include <cmath>
#include <set>

namespace heed::explain::lessons {
namespace {

bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST_CASE("a difference counts only if the seeds' ranges are apart by more than the margin") {
  const auto verdict = [](const Sample& first, const Sample& second) {
    return claim_greater("", Unit::share, first, second, 0.05).verdict;
  };
  CHECK(verdict({0.9, 0.8, 1}, {0.5, 0.7, 0.6}) == Verdict::agrees);
  CHECK(verdict({0.5, 0.7, 0.6}, {0.9, 0.8, 1}) == Verdict::contradicts);
  CHECK(verdict({1, 1, 0.5}, {0.5, 0.6, 0.5}) == Verdict::unclear);  // the means are far apart
  CHECK(verdict({1, 1, 1}, {0.97, 0.98, 0.97}) == Verdict::unclear);
  CHECK(verdict({1, 1, NAN}, {0, 0, 0}) == Verdict::unclear);
}

TEST_CASE("paired cases are compared each with itself") {
  const auto verdict = [](const Sample& second) {
    return claim_greater_in_pairs("", Unit::plain, {2, 5}, second, 0.5).verdict;
  };
  CHECK(verdict({1, 4}) == Verdict::agrees);
  CHECK(verdict({4, 1}) == Verdict::unclear);
  CHECK(verdict({3, 6}) == Verdict::contradicts);
}

TEST_CASE("two results are the same only if all their seeds are near") {
  const auto verdict = [](const Sample& first) { return claim_same("", Unit::share, first, {0.5}, 0.1).verdict; };
  CHECK(verdict({0.45, 0.55}) == Verdict::agrees);
  CHECK(verdict({0.5, 0.9}) == Verdict::unclear);
  CHECK(verdict({0.1, 0.9}) == Verdict::contradicts);
}

TEST_CASE("the answer is chosen by what was measured") {
  // The lesson on positions, had it measured these accuracies with and without them.
  const auto answer = [](const Sample& with, const Sample& without, Language language = Language::en) {
    const LessonRun run{
        &*std::ranges::find(catalog(), std::string_view("positions"), &Lesson::name),
        1,
        "",
        {{},
         {claim_same("blind", Unit::magnitude, {0}, {0}, 0), claim_greater("helps", Unit::share, with, without, 0.05),
          aside(claim_same("causal", Unit::share, {1}, {0.5}, 0.1))}}};
    return Wording(run, language).answer();
  };
  const std::string agreed = answer({0.9, 1}, {0.4, 0.44});
  CHECK(agreed.starts_with("Because attention"));  // though the aside is contradicted
  CHECK((mentions(agreed, "95%") && mentions(agreed, "42%")));

  const std::string noisy = answer({0.5, 1}, {0.4, 0.6});
  CHECK(noisy.starts_with("This run does not settle"));
  CHECK((mentions(noisy, "the model can tell who did it") && mentions(noisy, "75% (50% … 100%)")));

  CHECK(answer({0.4, 0.44}, {0.9, 1}).starts_with("This run goes against the textbook"));
  CHECK(mentions(answer({0.4, 0.44}, {0.9, 1}, Language::vi), "trái với sách"));
  CHECK(mentions(answer({0.5, 1}, {0.4, 0.6}, Language::vi), "chưa trả lời dứt khoát"));
}

TEST_CASE("a contradiction outweighs a doubt") {
  const Result result{
      {}, {{.key = "a", .verdict = Verdict::agrees}, {.key = "b", .verdict = Verdict::contradicts}, {.key = "c"}}};
  CHECK(result.weakest().key == "b");
}

TEST_CASE("a small number is never shown as zero") {
  CHECK(number_text(0, Unit::share) == "0%");
  CHECK(number_text(1e-9, Unit::share) == "<1%");
  CHECK(number_text(2.64e-5, Unit::magnitude) == "0.000026");
  CHECK(number_text(-0.841, Unit::plain) == "−0.84");
}

TEST_CASE("no held-out or shown sentence is trained on, in any order of its words") {
  const Corpus corpus([](Dice& dice) { return dice.fill("{a|b|c|d|e} {a|b|c|d|e} {x>y|{y|z}>x}"); }, {"a b x"});
  const auto bags = [](const Lines& lines) {
    const std::vector<int32_t> ids = lines.ids.to_vector<int32_t>();
    std::set<std::multiset<int32_t>> all;
    for (size_t i = 0; i < ids.size(); i += 3) all.insert({ids[i], ids[i + 1], ids[i + 2]});
    return all;
  };
  std::set<std::multiset<int32_t>> trained = bags(corpus.training());
  const std::set<std::multiset<int32_t>> held_out = bags(corpus.held_out());
  CHECK(trained.size() + held_out.size() == 15 * 3);
  CHECK(held_out.contains(*bags(corpus.shown()).begin()));
  trained.insert(held_out.begin(), held_out.end());
  CHECK(trained.size() == 15 * 3);
}

TEST_CASE("a watch sees what each layer gives, and its edit takes effect") {
  const UsePrecision exact(Precision::f32);
  const Corpus corpus(name_the_word_before);
  const Toy toy = make_stack(corpus, {.layers = 2}, 1);
  const Tensor ids = tensor({1, 2, 3, 1, 4, 5}, {2, 3}, DType::i32);  // two lines with the same first word
  const auto first_words_differ_by = [&](const Watch& /*while_it_lives*/) {
    const Tensor logits = select(toy.logits(ids), 1, 0);
    return max(abs(select(logits, 0, 0) - select(logits, 0, 1))).item();
  };
  CHECK(first_words_differ_by(Watch(only_itself)) < 1e-6);
  CHECK(first_words_differ_by(Watch()) > 1e-3);

  const Watch watch;
  const Tensor logits = reshape(toy.logits(ids), {6, -1});
  REQUIRE(watch.vectors().size() == 3);
  CHECK(watch.weights().size() == 2);
  const Tensor answer = find_tensor(toy.parameters, "answer.weight");  // its bias starts at zero
  CHECK(max(abs(matmul(watch.vectors()[2], transpose(answer)) - logits)).item() < 1e-5);
}

}  // namespace
}  // namespace heed::explain::lessons
