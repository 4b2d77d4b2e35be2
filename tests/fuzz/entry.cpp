// What libFuzzer calls. It ignores flags that start with two dashes, so --target=NAME is ours.
#include <heed/autograd/io/files.h>
#include <heed/autograd/runtime.h>
#include <heed/data/text.h>

#include "input.h"
#include "mutate.h"
#include "targets.h"

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's
extern "C" size_t LLVMFuzzerMutate(char* bytes, size_t size, size_t most);

namespace {

void (*chosen_target)(std::string_view) = nullptr;
std::vector<std::string> dictionary;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace heed::fuzz;
  const std::map<std::string_view, decltype(chosen_target)> targets = {{"--target=safetensors", fuzz_safetensors},
                                                                       {"--target=config", fuzz_config},
                                                                       {"--target=tokenizer", fuzz_tokenizer},
                                                                       {"--target=template", fuzz_template},
                                                                       {"--target=adapter", fuzz_adapter},
                                                                       {"--target=table", fuzz_table},
                                                                       {"--target=conll", fuzz_conll},
                                                                       {"--target=workbook", fuzz_workbook},
                                                                       {"--target=archive", fuzz_archive},
                                                                       {"--target=debugger", fuzz_debugger},
                                                                       {"--target=lab", fuzz_lab}};
  constexpr std::string_view kDictionary = "-dict=";
  for (const std::string_view argument : std::span(*arguments, *count)) {
    if (targets.contains(argument)) chosen_target = targets.at(argument);
    if (argument.starts_with(kDictionary))
      dictionary = heed::data::split_lines(heed::read_file(argument.substr(kDictionary.size())));
  }
  expect(chosen_target != nullptr, "--target= names one of the targets in entry.cpp");
  heed::set_threads(1);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  heed::fuzz::may_refuse([&] { chosen_target({bytes, size}); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* bytes, size_t size, size_t most, unsigned seed) {
  const heed::RandomKey key(seed);
  const std::string input(bytes, size);
  const int64_t way = key.below(8);
  if (way < 2 || input.find("{\"") == input.npos) return LLVMFuzzerMutate(bytes, size, most);
  if (way == 2) {  // the start alone, where a tokenizer's text is
    constexpr size_t kStart = 64;
    const size_t start = std::min(size, kStart), changed = LLVMFuzzerMutate(bytes, start, std::min(most, 2 * kStart));
    return (std::string(bytes, changed) + input.substr(start)).copy(bytes, most);
  }
  return heed::fuzz::mutate_json(input, dictionary, key).copy(bytes, most);
}
// NOLINTEND(readability-identifier-naming)
