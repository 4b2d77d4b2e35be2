#include <heed/apps/cli/command.h>
#include <heed/apps/cli/output.h>
#include <heed/data/toy.h>

namespace heed::cli {
namespace {

class Toy final : public Command {
  Usage usage() override {
    const auto names = transformed<std::string>(data::toy_corpora(), &data::ToyCorpus::name);
    return {.name = "toy",
            .section = Section::training,
            .summary = "List the built-in corpora, or print one",
            .flags = {{"NAME", &name_, "The corpus to print", such_as(names)}},
            .examples = {"toy", "toy stories | head", "train gpt toy:stories --out runs/stories"}};
  }

  void run(const CommonFlags& common) override {
    if (!name_) return list_corpora(common.json);
    std::string_view name = *name_;
    if (name.starts_with(data::kToyPrefix)) name.remove_prefix(data::kToyPrefix.size());
    const std::string text = data::toy_text(name);
    common.json ? print_json({{"name", name}, {"text", text}}) : print_text(text);
  }

  static void list_corpora(bool json) {
    for (const data::ToyCorpus& corpus : data::toy_corpora()) {
      json ? print_json({{"name", corpus.name}, {"description", corpus.description}, {"prompt", corpus.prompt}})
           : print_line("{}{:<18} {}", data::kToyPrefix, corpus.name, translated(corpus.description));
    }
  }

  std::optional<std::string> name_;
};

const Registered<Toy> kToy;

}  // namespace
}  // namespace heed::cli
