// save_tokenizer MODEL FOLDER writes the tokenizer's files as a fine-tuning run would.
#include <heed/autograd/files.h>
#include <heed/data/tokenizer.h>

#include <cstdio>
#include <exception>

int main(int argc, char** argv) try {
  using heed::data::TokenizerFiles;
  if (argc != 3) return 2;
  const TokenizerFiles files = heed::data::Tokenizer::load(argv[1]).to_files(512);
  heed::replace_file(std::filesystem::path(argv[2]) / TokenizerFiles::kTokenizerName, files.tokenizer);
  heed::replace_file(std::filesystem::path(argv[2]) / TokenizerFiles::kConfigName, files.config);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
