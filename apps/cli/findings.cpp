#include <heed/apps/cli/findings.h>
#include <heed/apps/cli/output.h>

namespace heed::cli {

void print_findings(const train::Findings& findings) {
  for (const auto& [name, value] : findings.scores) print_line("{:<15}{:.4g}", name, value);
  if (!findings.samples.empty()) print_line("\n{}:\n", findings.samples.size() == 1 ? "A sample" : "Samples");
  for (const train::Findings::Sample& sample : findings.samples) {
    if (sample.continues) {
      print_line("{}{}\n", sample.input, sample.output);
      continue;
    }
    print_line("  input     {}\n  output    {}", sample.input, sample.output);
    if (!sample.expected.empty()) print_line("  expected  {}", sample.expected);
    print_line("");
  }
}

}  // namespace heed::cli
