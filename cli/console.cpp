#include "cli/console.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "wire/file.hpp"
#include "wire/json.hpp"
#include "wire/text.hpp"

namespace skep::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex terminal_mutex;
bool status_shown = false;
/// Output on the terminal has stopped within a line, which a status line would overwrite.
bool mid_line = false;

bool write_fully(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (pollfd ready{descriptor, POLLOUT}; errno == EAGAIN) {
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

bool write_to(int descriptor, bool terminal, std::string_view text) {
  if (!terminal || text.empty()) return write_fully(descriptor, text);
  const std::lock_guard lock(terminal_mutex);
  if (std::exchange(status_shown, false)) write_fully(STDERR_FILENO, kEraseLine);
  mid_line = !text.ends_with('\n');
  return write_fully(descriptor, text);
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::size_t width_of(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

}  // namespace

bool stdout_is_terminal() {
  static const bool terminal = isatty(STDOUT_FILENO) != 0;
  return terminal;
}

bool stderr_is_terminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  return terminal;
}

void print_out(std::string_view text) {
  if (write_to(STDOUT_FILENO, stdout_is_terminal(), text)) return;
  if (errno == EPIPE) throw BrokenPipe();
  wire::throw_errno("write", "the standard output");
}

void print_json(const wire::Value& value) { print_out(wire::to_json(value) + "\n"); }

void print_error_text(std::string_view text) {
  write_to(STDERR_FILENO, stderr_is_terminal(), text);
}

void say(std::string_view line) {
  std::string text = "skep: ";
  for (const std::string& part : wire::split(line, '\n')) text += wire::printable(part) + "\n";
  print_error_text(text);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(wire::printable(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = wire::printable(row[i]);
      text += cell + std::string(widths[i] - width_of(cell) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

void show_status_line(std::string_view line) {
  if (!stderr_is_terminal()) return;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wrapped could not be erased.
  std::string shown = wire::printable(line);
  while (width_of(shown) >= (window.ws_col > 0 ? window.ws_col : 80U)) {
    while (continues_character(shown.back())) shown.pop_back();
    shown.pop_back();
  }
  const std::lock_guard lock(terminal_mutex);
  if (mid_line || (shown.empty() && !status_shown)) return;
  status_shown = !shown.empty();
  write_fully(STDERR_FILENO, std::string(kEraseLine) + shown);
}

bool stderr_has_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return stderr_is_terminal() && (no_colour == nullptr || *no_colour == '\0');
}

std::string emphasised(std::string_view text) {
  return stderr_has_colour() ? fmt::format("\x1b[1m{}\x1b[0m", text) : std::string(text);
}

}  // namespace skep::cli
