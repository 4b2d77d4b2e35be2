// A target takes any bytes. It returns or throws heed::Error; all else is a finding.
#pragma once

#include <string_view>

namespace heed::fuzz {

void fuzz_safetensors(std::string_view input);
void fuzz_config(std::string_view input);
void fuzz_tokenizer(std::string_view input);
void fuzz_template(std::string_view input);
void fuzz_adapter(std::string_view input);
void fuzz_table(std::string_view input);
void fuzz_conll(std::string_view input);
void fuzz_workbook(std::string_view input);
void fuzz_archive(std::string_view input);
void fuzz_debugger(std::string_view input);
void fuzz_lab(std::string_view input);

}  // namespace heed::fuzz
