// save_tokenizer MODEL FOLDER writes the tokenizer's files as a fine-tuning run would.
#include <heed/data/tokenizer.h>

#include <cstdio>
#include <exception>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  heed::data::Tokenizer::load(argv[1]).save(argv[2], 512);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
