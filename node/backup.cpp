#include "node/backup.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/client.hpp"
#include "client/connection.hpp"
#include "client/dial.hpp"
#include "client/job_tuples.hpp"
#include "formats/zip.hpp"
#include "node/daemon.hpp"
#include "space/blob_store.hpp"
#include "web/certificate.hpp"
#include "wire/json.hpp"

namespace skep::node {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLabelFile = "skep-backup.json";
/// Within a home, until all of a backup has been checked.
constexpr std::string_view kUnpackingFolder = "restoring";
/// The pairing is last, because it is what makes a home a device's.
constexpr auto kSmallFiles = std::to_array<std::string_view>(
    {client::kKeyFile, kConfigFile, web::kCertificateFile, web::kCertificateKeyFile,
     client::kKnownServersFile, client::kPairingFile});

struct BackupLabel {
  std::int64_t version = 1;
  std::string release;
  /// How many files follow.
  std::int64_t files = 0;
  SKEP_FIELDS(version, release, files)
};

/// A read of a lost blob makes a running server ask the devices for it. True if any came back.
bool mend(const client::Home& home, const std::vector<LostBlob>& lost) {
  if (lost.empty() || !is_running(home)) return false;
  auto client = wire::attempt([&] { return client::Client::connect({.home = home.path()}); });
  if (!client) return false;
  std::vector<client::Pending<wire::BlobData>> reads;
  reads.reserve(lost.size());
  for (const LostBlob& one : lost)
    reads.push_back(
        connection_of(*client).start(home.keys().key.server_id(), wire::BlobRead{one.blob}));
  return std::ranges::count_if(reads, [](auto& read) {
           return static_cast<bool>(wire::attempt([&] { return read.next(); }));
         }) > 0;
}

/// The blobs must be held meanwhile.
Holdings copy_and_check(const client::Home& home, const std::string& database_copy) {
  space::copy_sqlite_store(home / client::kDatabaseFile, database_copy);
  Archived database(database_copy);
  Holdings found = database.holdings(home);
  return mend(home, found.lost_blobs) ? database.holdings(home) : found;
}

std::string blob_name(const wire::Hash& hash) {
  return fmt::format("{}/{}", client::kServerBlobsFolder, wire::to_hex(hash));
}

bool belongs_in_backup(const std::string& name) {
  wire::Hash hash{};
  return name == kLabelFile || name == client::kDatabaseFile ||
         std::ranges::count(kSmallFiles, name) > 0 ||
         (wire::from_hex(fs::path(name).filename().string(), hash) && name == blob_name(hash));
}

/// Unpacks into a folder that is laid out as a home, and checks what can be without the database.
void unpack(const std::string& path, const client::Home& into) {
  const auto not_a_backup = [&] {
    return wire::BadInput(
        fmt::format("{} is not a backup that `skep backup` made", wire::printable(path)));
  };
  std::optional<BackupLabel> label;
  const auto read_label = [&] {
    if (label) return;
    const auto json = wire::parse_json(into.read(kLabelFile).value_or(""));
    if (!json) throw not_a_backup();
    label = wire::from_value<BackupLabel>(*json);
    if (label->version > BackupLabel().version)
      throw wire::BadInput(fmt::format("{} was made by Skep {}; upgrade to that to restore it",
                                       wire::printable(path), wire::printable(label->release)));
  };
  wire::make_folders(into / client::kServerBlobsFolder);
  std::set<std::string> names;
  const auto place = [&](const std::string& name) {
    if (name != kLabelFile) read_label();
    if (!belongs_in_backup(name) || !names.insert(name).second) throw not_a_backup();
    return wire::File::create(into / name);
  };
  formats::unpack_zip(path, place, &wire::File::sync);
  read_label();
  if (std::ssize(names) != label->files + 1 || !into.has(client::kKeyFile) || !into.pairing())
    throw not_a_backup();
  wire::sync_folder(into / client::kServerBlobsFolder);
}

bool is_half_restored(const client::Home& home) {
  return home.has(kUnpackingFolder) && home.has(client::kServerBlobsFolder) &&
         !home.has(client::kPairingFile);
}

/// What a restore moves into a home, in order.
std::vector<std::string> restored_names() {
  const std::string database(client::kDatabaseFile);
  // The log is there if closing could not fold it in.
  std::vector<std::string> names{std::string(client::kServerBlobsFolder), database,
                                 database + "-wal"};
  names.insert(names.end(), kSmallFiles.begin(), kSmallFiles.end());
  return names;
}

void require_empty(const client::Home& home) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(home.path(), absent)) {
    if (entry.path().extension() == ".lock" || entry.path().filename() == kUnpackingFolder)
      continue;
    throw wire::BadInput(fmt::format(
        "{} is not empty; move it aside, or set SKEP_HOME to a new folder", home.path()));
  }
}

}  // namespace

Holdings check_server(const client::Home& home, const std::string& scratch) {
  const wire::File hold = space::hold_blob_folder(home / client::kServerBlobsFolder);
  return copy_and_check(home, client::Home(scratch) / client::kDatabaseFile);
}

Holdings back_up(const client::Home& home, const std::string& path,
                 const std::function<std::string(const std::string& parent)>& make_scratch) {
  if (!home.pairing() || !home.has(client::kDatabaseFile)) {
    throw wire::BadInput(
        fmt::format("{} is not a server's home; run this where `skep serve` runs. Other devices "
                    "keep nothing that needs a backup",
                    home.path()));
  }
  const fs::path place = fs::weakly_canonical(fs::absolute(path));
  if (place.string().starts_with(fs::canonical(home.path()).string() + "/"))
    throw wire::BadInput("a backup cannot lie within the home that it is of");
  if (fs::exists(place) && !fs::is_regular_file(place))
    throw wire::BadInput(fmt::format("{} is not a regular file", wire::printable(path)));
  wire::PendingFile archive(path, 0600);
  fs::permissions(archive.file().open_path(), fs::perms::owner_read | fs::perms::owner_write);
  // Beside the backup, since the server's own disk may be full.
  const client::Home scratch(make_scratch(place.parent_path()));

  const wire::File hold = space::hold_blob_folder(home / client::kServerBlobsFolder);
  Holdings contents = copy_and_check(home, scratch / client::kDatabaseFile);
  std::vector<std::string> names;
  for (const std::string_view name : kSmallFiles) {
    if (home.has(name)) names.emplace_back(name);
  }
  for (const wire::Hash& hash : contents.sound_blobs) names.push_back(blob_name(hash));

  const BackupLabel label{.release = std::string(wire::release()), .files = std::ssize(names) + 1};
  wire::File::create(scratch / kLabelFile).write(wire::to_json(wire::to_value(label)) + "\n");
  formats::ZipWriter zip(archive.file());
  for (const std::string_view name : {kLabelFile, client::kDatabaseFile})
    zip.add(std::string(name), wire::File::open(scratch / name));
  for (const std::string& name : names) zip.add(name, wire::File::open(home / name));
  zip.finish();
  archive.publish_synced();
  return contents;
}

Holdings restore(const client::Home& home, const std::string& path) {
  if (!fs::is_regular_file(path))
    throw wire::BadInput(fmt::format("there is no file {}", wire::printable(path)));
  if (!is_half_restored(home)) require_empty(home);
  const std::optional<wire::File> lock = home.try_lock(kDeviceLock);
  if (!lock) throw wire::BadInput(fmt::format("{} is in use", home.path()));
  if (is_half_restored(home)) {
    // Backwards, so that it still looks half restored if this is cut short too.
    for (auto names = restored_names(); !names.empty(); names.pop_back())
      wire::remove_tree(home / names.back());
  }
  const client::Home unpacked(home / kUnpackingFolder);
  wire::remove_tree(unpacked.path());
  const auto tidy = wire::on_drop([&] { wire::remove_tree(unpacked.path()); });
  unpack(path, unpacked);

  Holdings contents;
  try {
    Archived database(unpacked / client::kDatabaseFile);
    contents = database.holdings(unpacked);
    database.part_from_original();
  } catch (const wire::Error& error) {
    if (error.code() == wire::Code::full) throw;
    throw wire::BadInput(fmt::format("{}: {}", wire::printable(path), error.what()));
  }

  for (const std::string& name : restored_names()) {
    if (unpacked.has(name)) fs::rename(unpacked / name, home / name);
  }
  wire::sync_folder(home.path());
  return contents;
}

void refuse_half_restored(const client::Home& home) {
  if (!is_half_restored(home)) return;
  throw wire::BadInput(
      fmt::format("a restore into {} was cut short; run `skep restore` again", home.path()));
}

}  // namespace skep::node
