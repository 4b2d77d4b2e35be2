#include <heed/apps/bench/machine.h>

#include <sys/resource.h>

#include <fstream>
#include <optional>

namespace heed::bench {
namespace {

// From one of Linux's files of "key: value" lines.
std::optional<std::string> system_fact(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t value = line.find_first_not_of(": \t", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return std::nullopt;
}

}  // namespace

std::string processor_name() { return system_fact("/proc/cpuinfo", "model name").value_or("unknown"); }

int64_t peak_resident_bytes() {
  // On Linux, getrusage would also count the peak of the program that started this one.
  if (const auto kilobytes = system_fact("/proc/self/status", "VmHWM")) return std::stoll(*kilobytes) * 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return usage.ru_maxrss * 1024;
#endif
}

}  // namespace heed::bench
