#include "jobs/desk/inputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "client/connection.hpp"

namespace skep::jobs::desk {
namespace {

namespace fs = std::filesystem;

/// A copy that has just been made says nothing of its original's age, and the same job must give
/// the same files each time.
void forget_times(const fs::path& path) {
  utimensat(AT_FDCWD, path.c_str(), std::array<timespec, 2>{}.data(), 0);
  if (!fs::is_directory(path)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) forget_times(entry.path());
}

/// What stands before the first `separator`, and what follows it.
std::pair<std::string, std::string> cut_at(std::string_view text, char separator) {
  const std::size_t at = std::min(text.find(separator), text.size());
  return {std::string(text.substr(0, at)), std::string(text.substr(std::min(at + 1, text.size())))};
}

}  // namespace

bool is_reference(std::string_view word) {
  return word.starts_with("share:") || word.starts_with("job:") || word.starts_with("blob:") ||
         word.starts_with("program:") || word.starts_with("folder:/");
}

std::string blob_id(const wire::BlobRef& blob) {
  return fmt::format("{}-{}", wire::to_hex(blob.hash), blob.size);
}

wire::BlobRef blob_with_id(const client::Client& client, std::string_view id) {
  const auto parts = cut_at(id, '-');
  wire::BlobRef blob{.server = connection_of(client).root()};
  auto size = wire::attempt([&] { return wire::parse_integer(parts.second, 0, INT64_MAX); });
  if (!size || !wire::from_hex(parts.first, blob.hash))
    throw NotFound(fmt::format("'{}' is not a blob's id", wire::printable(id)));
  blob.size = *size;
  return blob;
}

std::string blob_reference(const wire::BlobRef& blob, std::string_view name, bool executable) {
  return fmt::format("{}:{}{}{}", executable ? "program" : "blob", blob_id(blob),
                     name.empty() ? "" : "/", name);
}

std::string folder_reference(std::string_view name) { return fmt::format("folder:/{}", name); }

std::string Inputs::new_folder() {
  wire::make_folders(folders_.emplace_back(scratch_ / std::to_string(folders_.size())));
  return folders_.back();
}

std::string Inputs::tidy(std::string text) const {
  for (const std::string& folder : folders_) {
    for (const std::string& prefix : {folder + "/", wire::printable(folder) + "/"}) {
      for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;)
        text.erase(at, prefix.size());
    }
  }
  return text;
}

Made Inputs::file(const std::string& reference) {
  Made made = fetch(reference, new_folder());
  if (fs::is_directory(made.path)) {
    throw wire::BadInput(
        fmt::format("{} is a folder; name one file in it", wire::printable(reference)));
  }
  return made;
}

std::vector<std::string> Inputs::gather(const std::vector<std::string>& references,
                                        const std::string& folder) {
  const std::string landing = new_folder();
  std::set<std::string> seen;

  std::vector<std::string> paths;
  for (const std::string& reference : references) {
    if (!seen.insert(reference).second) continue;
    const fs::path made = fetch(reference, landing).path;
    if (!reference.starts_with("share:")) forget_times(made);
    const fs::path name = made.lexically_relative(landing);
    if (fs::exists(folder / name)) {
      throw wire::BadInput(fmt::format("two inputs are named {}; rename one, or name their folder",
                                       wire::printable(name.string())));
    }
    wire::make_folders((folder / name).parent_path());
    fs::rename(made, folder / name);
    paths.push_back(folder / name);
  }
  return paths;
}

Made Inputs::fetch(const std::string& reference, const std::string& folder) {
  if (!is_reference(reference)) {
    throw wire::BadInput(
        fmt::format("an input starts with blob:, share: or job:, and '{}' does not",
                    wire::printable(reference)));
  }
  const auto [scheme, rest] = cut_at(reference, ':');
  if (scheme == "share") return {desk_.share.copy(rest, folder)};
  const auto [id, name] = cut_at(rest, '/');
  if (scheme == "job") return JobFiles(desk_.client, id).make(name, folder);
  if (scheme == "folder") {
    // A file is made first, for the checks on its name.
    const std::string path = create_within(folder, name).path();
    wire::remove_tree(path);
    wire::make_folders(path);
    return {path};
  }
  Made made = fetch_blob(id, name.empty() ? "upload" : name, folder);
  if (scheme == "program") fs::permissions(made.path, fs::perms::owner_all);
  return made;
}

Made Inputs::fetch_blob(std::string_view id, const std::string& name, const std::string& folder) {
  const wire::File file = create_within(folder, name);
  try {
    desk_.client.read(
        std::array{wire::Piece::of(blob_with_id(desk_.client, id))},
        [&](std::size_t /*index*/, const wire::Content& data) { data.copy_to(file); });
  } catch (const wire::Error& error) {
    if (error.code() != wire::Code::missing_blob) throw;
    throw wire::Error(error.code(), fmt::format("the upload of {} is gone; send it again",
                                                wire::printable(name)));
  }
  return {file.path()};
}

}  // namespace skep::jobs::desk
