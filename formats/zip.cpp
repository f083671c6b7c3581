#include "formats/zip.hpp"

#include <unzip.h>
#include <zip.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <memory>
#include <set>
#include <vector>

#include "wire/error.hpp"
#include "wire/file.hpp"
#include "wire/text.hpp"

namespace skep::formats {
namespace {

constexpr uLong kMadeOnUnix = 3 << 8 | 45;
constexpr uLong kUtf8Name = 1 << 11;
/// What minizip gives as the count of this many members or more, in an archive under 4 GiB.
constexpr ZPOS64_T kUncounted = 0xFFFF;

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

ZipWriter::ZipWriter(const wire::File& archive)
    : path_(archive.path()),
      zip_(zipOpen64(archive.open_path().c_str(), APPEND_STATUS_CREATE),
           [](void* zip) { return zipClose(zip, nullptr); }) {
  require(zip_ != nullptr);
}

void ZipWriter::require(bool written) const {
  if (!written) wire::throw_errno("write", path_);
}

void ZipWriter::add(const std::string& name, const wire::File& file) {
  const zip_fileinfo info = describe_for_zip(file.open_path());
  require(zipOpenNewFileInZip4_64(zip_.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                  0, 0, 0, 0, 0, 0, nullptr, 0, kMadeOnUnix,
                                  wire::is_utf8(name) ? kUtf8Name : 0,
                                  file.size() >= UINT32_MAX ? 1 : 0) == ZIP_OK);
  file.read_chunks([&](std::string_view chunk) {
    require(zipWriteInFileInZip(zip_.get(), chunk.data(), static_cast<unsigned>(chunk.size())) ==
            ZIP_OK);
  });
  require(zipCloseFileInZip(zip_.get()) == ZIP_OK);
}

void ZipWriter::finish() { require(zipClose(zip_.release(), nullptr) == ZIP_OK); }

void write_zip(const std::string& folder, const std::string& archive) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path());
  }
  ZipWriter zip(wire::File::create(archive));
  for (const std::filesystem::path& path : paths)
    zip.add(path.lexically_relative(folder), wire::File::open(path));
  zip.finish();
}

void unpack_zip(const std::string& archive,
                const std::function<wire::File(const std::string& name)>& place,
                const std::function<void(const wire::File&)>& unpacked) {
  const auto require = [&](bool sound) {
    if (!sound)
      throw wire::BadInput(wire::printable(archive) + " is damaged, cut short, or no zip archive");
  };
  const std::unique_ptr<void, int (*)(void*)> zip(unzOpen64(archive.c_str()), unzClose);
  unz_global_info64 listing{};
  require(zip != nullptr && unzGetGlobalInfo64(zip.get(), &listing) == UNZ_OK);
  std::vector<char> buffer(256 << 10);
  const bool counted = listing.number_entry != kUncounted;
  for (ZPOS64_T member = 0; !counted || member < listing.number_entry; ++member) {
    const bool found = (member == 0 ? unzGoToFirstFile : unzGoToNextFile)(zip.get()) == UNZ_OK;
    if (!found && member >= listing.number_entry) return;
    std::array<char, 1024> name{};
    unz_file_info64 info{};
    require(found &&
            unzGetCurrentFileInfo64(zip.get(), &info, name.data(), name.size() - 1, nullptr, 0,
                                    nullptr, 0) == UNZ_OK &&
            unzOpenCurrentFile(zip.get()) == UNZ_OK);
    const wire::File file = place(name.data());
    while (const int size =
               unzReadCurrentFile(zip.get(), buffer.data(), static_cast<unsigned>(buffer.size()))) {
      require(size > 0);
      file.write({buffer.data(), static_cast<std::size_t>(size)});
    }
    // Closing compares the checksum.
    require(unzCloseCurrentFile(zip.get()) == UNZ_OK &&
            static_cast<ZPOS64_T>(file.size()) == info.uncompressed_size);
    unpacked(file);
  }
}

}  // namespace skep::formats
