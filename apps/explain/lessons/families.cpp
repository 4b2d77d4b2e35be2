// Which family for which task?
#include <heed/apps/explain/lessons/toys.h>

namespace heed::explain::lessons {
namespace {

enum Family : size_t { kEncoder, kDecoder, kEncoderDecoder, kStepwiseEncoder };

// What the second word means shows only in the words after it. The label is asked for there, or after the sentence.
std::string draw_label(Dice& dice, bool in_place) {
  const bool alive = dice.below(2) == 1;
  const std::string label = alive ? ">animal" : ">thing";
  return dice.fill("{the|a|my|that} {bat|mouse|crane|seal}" + (in_place ? label : "") +
                   " {was|is|looks} {very|so|quite} " + (alive ? "{hungry|sleepy|scared}" : "{broken|rusty|cheap}") +
                   (in_place ? "" : " =" + label));
}

// Any animal may come next, but the sound must then be its own.
const Names kEndings{"cat says meow", "dog says woof", "cow says moo", "duck says quack", "pig says oink"};

std::string draw_story(Dice& dice) {
  const std::string start = dice.fill("{in|near|behind} {the|my|our} {old|big|red} {barn|house|yard} {a|one}");
  return source_and_target(start, kEndings[dice.below(std::ssize(kEndings))]);
}

double share_of_sound_endings(const Toy& toy, const Corpus& corpus, RandomKey key) {
  const Tensor written = write_target(toy, corpus.held_out(), key);
  double share = 0;
  for (const std::string& ending : kEndings) {
    const Names words = words_of(ending);
    const Tensor ids = tensor(std::vector{corpus.id(words[0]), corpus.id(words[1]), corpus.id(words[2])});
    share += mean(min(cast(equal(written, ids), DType::f32), -1)).item();
  }
  return share;
}

// Each has two layers in all. An encoder writes as BERT fills masks: it has a blank for each word, and fills all at
// once.
Toy make_family(Family family, const Corpus& corpus, uint64_t seed) {
  if (family == kEncoderDecoder) return make_encoder_decoder(corpus, {.mask = nn::Mask::causal}, seed);
  if (family == kDecoder) return make_stack(corpus, {.layers = 2, .mask = nn::Mask::causal}, seed);
  Toy encoder = make_stack(corpus, {.layers = 2}, seed);
  if (family == kStepwiseEncoder || corpus.length() == kSourceLength) return encoder;
  return {encoder.parameters, [encoder, blanks = corpus.length() - kSourceLength](const Tensor& ids) {
            const Tensor source = slice(ids, 1, 0, kSourceLength);
            const Tensor input = concat({source, full({ids.shape(0), blanks}, Corpus::kBlank, DType::i32)}, 1);
            return slice(encoder.logits(input), 1, 0, ids.shape(1));
          }};
}

}  // namespace

Result families_lesson(uint64_t seed) {
  const Corpus in_place([](Dice& dice) { return draw_label(dice, true); });
  const Corpus afterwards([](Dice& dice) { return draw_label(dice, false); });
  const Corpus stories(draw_story), translations(translate_to_vietnamese);
  const auto figure = [](const char* key, const char* control, std::optional<double> chance = {}) {
    Names rows{"encoder", "decoder", "encoder_decoder", control};
    return Figure{key, Picture::bars, Unit::share, rows, {"accuracy"}, chance};
  };
  Figure label = figure("label", "asked_after", 0.5), story = figure("continue", "stepwise"),
         translation = figure("translate", "");
  translation.rows.pop_back();
  for (const uint64_t run : seeds_from(seed)) {
    const auto trained = [&](Family family, const Corpus& corpus, int64_t steps) {
      Toy toy = make_family(family, corpus, run);
      train(toy, corpus,
            {.steps = steps,
             .rate = 1e-2,
             .batch = 16,
             .corrupt = family == kStepwiseEncoder ? one_word_at_a_time : nullptr},
            run);
      return toy;
    };
    for (const Family family : {kEncoder, kDecoder, kEncoderDecoder}) {
      const Corpus& labels = family == kEncoderDecoder ? afterwards : in_place;
      label.add(family, 0, accuracy(trained(family, labels, 50), labels.held_out()));
      story.add(family, 0, share_of_sound_endings(trained(family, stories, 120), stories, RandomKey(run)));
      translation.add(family, 0, written_accuracy(trained(family, translations, 120), translations.held_out()));
    }
    label.add(3, 0, accuracy(trained(kDecoder, afterwards, 50), afterwards.held_out()));
    story.add(3, 0, share_of_sound_endings(trained(kStepwiseEncoder, stories, 360), stories, RandomKey(run)));
  }
  return {{label, story, translation},
          {claim_greater("in_place", Unit::share, label.cells[kEncoder][0], label.cells[kDecoder][0], 0.05),
           aside(claim_greater("understands", Unit::share, {0.8}, label.cells[3][0], 0)),
           claim_greater("at_once", Unit::share, story.cells[kDecoder][0], story.cells[kEncoder][0], 0.05),
           aside(claim_greater("writes", Unit::share, {0.8}, story.cells[3][0], 0)),
           aside(claim_greater("translates", Unit::share, translation.cells[kEncoderDecoder][0],
                               translation.cells[kDecoder][0], 0.02))}};
}

}  // namespace heed::explain::lessons
