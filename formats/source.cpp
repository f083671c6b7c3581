#include "formats/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "wire/error.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

/// Nothing if `path` leads to no named file, as /dev/stdin does for a here-document.
std::optional<std::string> real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (!real) return std::nullopt;
  return real.get();
}

wire::File open_input(const std::string& path) {
  try {
    return wire::File::open(path);
  } catch (const wire::Error& error) {
    throw wire::BadInput(error.what());
  }
}

wire::File spooled(int descriptor, const std::string& name, const std::string& scratch_folder) {
  wire::File copy = scratch_file(scratch_folder);
  std::vector<char> buffer(256 << 10);
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return copy;
    if (count > 0) {
      copy.write({buffer.data(), static_cast<std::size_t>(count)});
    } else if (errno != EINTR) {
      wire::throw_errno("read", name);
    }
  }
}

wire::File seekable(const std::string& path, const Source& source,
                    const std::string& scratch_folder) {
  if (path == "-") return spooled(STDIN_FILENO, source.name, scratch_folder);
  const wire::File file = open_input(path);
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) wire::throw_errno("examine", path);
  if (S_ISDIR(status.st_mode)) source.refuse("this is a folder, not a file");
  // A device such as /dev/zero has no end to copy up to.
  if (S_ISCHR(status.st_mode) && isatty(file.descriptor()) == 0) {
    source.refuse("this is a device, not a file");
  }
  // Files under /proc claim to be empty.
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    if (const auto real = real_path(path)) return open_input(*real);
  }
  return spooled(file.descriptor(), source.name, scratch_folder);
}

}  // namespace

std::string Source::bytes(std::int64_t offset, std::int64_t count) const {
  const std::int64_t available = std::max<std::int64_t>(std::min(count, size - offset), 0);
  std::string data(static_cast<std::size_t>(available), '\0');
  file.read_at(offset, data);
  return data;
}

void Source::refuse(std::string_view cause) const { throw wire::BadInput(note(cause)); }

void Source::refuse(std::int64_t line, std::string_view cause) const {
  throw wire::BadInput(fmt::format("{}, line {}: {}", name, line, cause));
}

std::string Source::note(std::string_view remark) const {
  return fmt::format("{}: {}", name, remark);
}

Source open_source(const std::string& path, const std::string& scratch_folder) {
  Source source{.name = path == "-" ? "stdin" : wire::printable(path)};
  source.file = seekable(path, source, scratch_folder);
  source.version = source.file.settled_version();
  source.size = source.file.size();
  return source;
}

wire::File scratch_file(const std::string& scratch_folder) {
  std::string path = real_path(scratch_folder).value_or(scratch_folder) + "/array-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) wire::throw_errno("write in", scratch_folder);
  return {descriptor, path};
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 40;
  if (text.size() <= kShown) return fmt::format("'{}'", wire::printable(text));
  return fmt::format("'{}...'", wire::printable(text.substr(0, kShown)));
}

}  // namespace skep::formats
