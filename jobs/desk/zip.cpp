#include "jobs/desk/zip.hpp"

#include <zip.h>

#include <ctime>
#include <filesystem>
#include <memory>
#include <set>

#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::jobs::desk {
namespace {

constexpr uLong kMadeOnUnix = 3 << 8 | 45;
constexpr uLong kUtf8Name = 1 << 11;

zip_fileinfo describe_for_zip(const std::filesystem::path& path) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  zip_fileinfo info{};
  const auto number = [](int value) { return static_cast<uLong>(std::max(value, 0)); };
  info.dosDate = number(local.tm_year - 80) << 25 | number(local.tm_mon + 1) << 21 |
                 number(local.tm_mday) << 16 | number(local.tm_hour) << 11 |
                 number(local.tm_min) << 5;
  const bool executable =
      (status(path).permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms();
  info.external_fa = (executable ? 0100755UL : 0100644UL) << 16;
  return info;
}

}  // namespace

void write_zip(const std::string& folder, const std::string& archive) {
  const auto require = [&](bool written) {
    if (!written) wire::throw_errno("write", archive);
  };
  const auto close = [](void* zip) { return zipClose(zip, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(zipOpen64(archive.c_str(), APPEND_STATUS_CREATE));
  require(zip != nullptr);

  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path());
  }
  for (const std::filesystem::path& path : paths) {
    const wire::File file = wire::File::open(path);
    const std::string name = path.lexically_relative(folder);
    const zip_fileinfo info = describe_for_zip(path);
    require(zipOpenNewFileInZip4_64(zip.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                    0, 0, 0, 0, 0, 0, nullptr, 0, kMadeOnUnix,
                                    wire::is_utf8(name) ? kUtf8Name : 0,
                                    file.size() >= UINT32_MAX ? 1 : 0) == ZIP_OK);
    file.read_chunks([&](std::string_view chunk) {
      require(zipWriteInFileInZip(zip.get(), chunk.data(), static_cast<unsigned>(chunk.size())) ==
              ZIP_OK);
    });
    require(zipCloseFileInZip(zip.get()) == ZIP_OK);
  }
  require(close(zip.release()) == ZIP_OK);
}

}  // namespace skep::jobs::desk
