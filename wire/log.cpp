#include "wire/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>

#include "wire/text.hpp"

namespace skep::wire {
namespace {

std::unique_ptr<spdlog::logger> logger;

void log_at(spdlog::level::level_enum level, std::string_view line) {
  // Lines quote what other devices and users' programs said, which must not drive the terminal.
  if (logger && logger->should_log(level))
    logger->log(level, spdlog::string_view_t(printable(line)));
}

}  // namespace

void start_logging() {
  logger =
      std::make_unique<spdlog::logger>("skep", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%H:%M:%S.%e %v");
  if (const char* level = std::getenv("SKEP_LOG"))
    logger->set_level(spdlog::level::from_str(level));
}

void log_debug(std::string_view line) { log_at(spdlog::level::debug, line); }
void log_info(std::string_view line) { log_at(spdlog::level::info, line); }
void log_warning(std::string_view line) { log_at(spdlog::level::warn, line); }

}  // namespace skep::wire
