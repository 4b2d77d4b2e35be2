#include <heed/apps/cli/output.h>
#include <heed/autograd/error.h>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace heed::cli {
namespace {

bool has_status = false;

spdlog::logger make_logger(const std::string& pattern) {
  spdlog::logger logger("heed", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger.set_pattern(pattern);
  return logger;
}

}  // namespace

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    fail("standard output: {}", std::strerror(errno));
}

std::string escape_line_breaks(std::string_view text) {
  std::string escaped;
  for (const char byte : text) byte == '\n' ? escaped += "\\n" : escaped += byte;
  return escaped;
}

void print_json(const std::vector<JsonField>& fields) { print_text(Json::object(fields).text() + '\n'); }

void show_status(const std::string& text) {
  std::fputs(("\r\x1b[K" + text).c_str(), stderr);
  has_status = !text.empty();
}

void erase_status() {
  if (has_status) show_status("");
}

void report(Level level, std::string_view message) {
  erase_status();
  static spdlog::logger plain = make_logger("%v");
  static spdlog::logger warnings = make_logger(fmt::format("%^{}%$ %v", translated("warning:")));
  static spdlog::logger errors = make_logger(fmt::format("%^{}%$ %v", translated("error:")));
  message = translated(message);
  const std::string shown = level == Level::note ? data::printable(message) : data::on_one_line(message);
  const spdlog::string_view_t text(shown.data(), shown.size());
  switch (level) {
    case Level::note: return plain.log(spdlog::level::info, text);
    case Level::warning: return warnings.log(spdlog::level::warn, text);
    case Level::error: return errors.log(spdlog::level::err, text);
  }
}

void announce(const std::string& description, const std::vector<std::string>& warnings) {
  if (!description.empty()) report(Level::note, description);
  for (const std::string& warning : warnings) report(Level::warning, warning);
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool is_smart_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return is_terminal(stream) && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool takes_colour(std::FILE* stream) {
  const char* no_colour = std::getenv("NO_COLOR");
  return is_smart_terminal(stream) && (no_colour == nullptr || *no_colour == '\0');
}

int64_t terminal_columns(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

int64_t terminal_rows(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

}  // namespace heed::cli
