// Blobs, and uploads that can be resumed. An unfinished upload is a file on this server, and a
// finished one is a blob on the root, which its tuple keeps.

#include <fmt/core.h>
#include <sys/file.h>

#include <filesystem>

#include "client/connection.hpp"
#include "jobs/desk/inputs.hpp"
#include "web/download.hpp"
#include "web/routes.hpp"
#include "wire/keys.hpp"

namespace skep::web {
namespace {

using jobs::desk::require_room;

constexpr std::int64_t kLargestUpload = std::int64_t{64} << 30;
constexpr std::int64_t kBytesBetweenChecks = 8 << 20;
constexpr auto kUploadLifetime = std::chrono::days(1);

/// Writes the request's body to `file`, from `offset` on.
void receive_body(const Call& call, const wire::File& file, std::int64_t offset,
                  std::int64_t limit) {
  std::int64_t checked = offset;
  call.exchange.read_body(limit, [&](std::string_view run) {
    if (offset - checked >= kBytesBetweenChecks) {
      checked = offset;
      require_room(call.services.uploads_folder, kBytesBetweenChecks);
      if (!is_still_member(call.client(), call.caller)) throw unpaired();
    }
    file.write_at(offset, run);
    offset += std::ssize(run);
  });
}

void save_upload(const Call& call, const std::string& key, const Upload& upload,
                 std::vector<wire::PinId> unpin = {}) {
  wire::Put put = client::put_keyed(kUploadsSpace, key, upload);
  put.ttl = kUploadLifetime;
  client::Connection& connection = connection_of(call.client());
  connection.commit(connection.root(), {.changes = {std::move(put)}, .unpin = std::move(unpin)});
}

/// Turns the file into a blob, and so removes it.
Upload seal_upload(Call& call, const std::string& key, const wire::File& file) {
  call.outlasts_caller = true;
  client::Connection& connection = connection_of(call.client());
  wire::Content content = wire::Content::of_file(file.path(), 0, file.size());
  content.disposable = true;
  const wire::PinId pin{wire::random_number()};
  const Upload upload{content.size, connection.store_blob(connection.root(), content, pin)};
  save_upload(call, key, upload, {pin});
  return upload;
}

wire::Value blob_form(const wire::BlobRef& blob) {
  return wire::Map{{"id", jobs::desk::blob_id(blob)},
                   {"size", blob.size},
                   {"input", jobs::desk::blob_reference(blob, {}, false)},
                   {"field", blob}};
}

void remove_abandoned_uploads(const std::string& folder) {
  namespace fs = std::filesystem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    if (entry.last_write_time(gone) < fs::file_time_type::clock::now() - kUploadLifetime && !gone)
      wire::remove_tree(entry.path());
  }
}

/// One caller's upload, which no other request can touch meanwhile.
class OpenUpload {
 public:
  explicit OpenUpload(Call& call)
      : call_(call), key_(key_for(call)), file_(locked(call.services.uploads_folder + "/" + key_)) {
    client::Connection& connection = connection_of(call.client());
    if (const auto entry = connection.find(connection.root(), kUploadsSpace, key_))
      state_ = client::body_of<Upload>(entry->tuple);
  }
  OpenUpload(const OpenUpload&) = delete;
  OpenUpload& operator=(const OpenUpload&) = delete;
  ~OpenUpload() {
    if (!sealing_ && (!state_ || state_->blob)) wire::remove_tree(file_.path());
  }

  void begin(std::int64_t size) {
    if (state_ && state_->size != size)
      throw Refusal(
          409, "conflict",
          fmt::format("this upload was begun with {} bytes; use another id", state_->size));
    if (!state_) {
      std::filesystem::resize_file(file_.path(), 0);
      remove_abandoned_uploads(call_.services.uploads_folder);
    }
    if (!state_ || !state_->blob) require_room(call_.services.uploads_folder, size - file_.size());
    const Upload begun = state_.value_or(Upload{size});
    save_upload(call_, key_, begun);
    state_ = begun;
  }

  void append(std::int64_t offset) {
    if (!state_) throw jobs::desk::NotFound("there is no such upload; begin it with PUT");
    if (offset != received())
      throw Refusal(409, "conflict",
                    fmt::format("the server has {} bytes; go on from there", received()));
    receive_body(call_, file_, offset, state_->size - offset);
    if (received() < state_->size) file_.sync();
  }

  void reply() {
    sealing_ = !state_->blob && received() == state_->size;
    if (sealing_) state_ = seal_upload(call_, key_, file_);
    call_.reply(wire::Map{{"size", state_->size},
                          {"received", received()},
                          {"blob", state_->blob ? blob_form(*state_->blob) : wire::Value()}});
  }

  void remove() {
    client::Connection& connection = connection_of(call_.client());
    connection.commit(connection.root(),
                      {.changes = {wire::Remove{kUploadsSpace, key_}}, .urgent = true});
    state_.reset();
  }

 private:
  static std::string key_for(const Call& call) {
    client::require_plain_name("an upload's id", call.names[0]);
    return wire::to_hex(wire::sha256(call.caller.key + "/" + call.names[0]));
  }

  static wire::File locked(const std::string& path) {
    wire::File file = wire::File::open_or_create(path);
    // The last holder may have turned this very file into a blob since it was opened.
    std::error_code gone;
    if (flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 ||
        !std::filesystem::equivalent(path, file.open_path(), gone)) {
      throw Refusal(409, "busy",
                    "another request is still writing to this upload; try again in a moment");
    }
    return file;
  }

  [[nodiscard]] std::int64_t received() const { return state_->blob ? state_->size : file_.size(); }

  Call& call_;
  std::string key_;
  wire::File file_;
  std::optional<Upload> state_;
  /// The file's name may be another request's by now.
  bool sealing_ = false;
};

}  // namespace

void post_blob(Call& call) {
  const wire::TempFolder folder(call.services.desk.scratch);
  const wire::File file = wire::File::create(folder / "blob");
  auto declared = wire::attempt([&] {
    return wire::parse_integer(call.exchange.field("Content-Length"), 0, kLargestUpload);
  });
  if (declared) require_room(folder.path(), *declared);
  receive_body(call, file, 0, kLargestUpload);
  const Upload upload = seal_upload(call, std::to_string(wire::random_number()), file);
  call.reply(blob_form(upload.blob.value()), {201});
}

void get_blob(Call& call) {
  const wire::BlobRef blob = jobs::desk::blob_with_id(call.client(), call.names[0]);
  call.client().read(std::array{wire::Piece::of(blob)},
                     [&](std::size_t /*index*/, const wire::Content& content) {
                       send_download(call, content, call.names[0], wire::to_hex(blob.hash));
                     });
}

void put_upload(Call& call) {
  std::int64_t size = -1;
  Form form = call.form();
  form.get("size", 0, INT64_MAX, size);
  form.finish();
  if (size < 0) throw wire::BadInput("an upload needs its size");
  if (size > kLargestUpload)
    throw Refusal(413, "too_large", "an upload is at most " + wire::format_size(kLargestUpload));
  OpenUpload upload(call);
  upload.begin(size);
  upload.reply();
}

void patch_upload(Call& call) {
  OpenUpload upload(call);
  upload.append(call.integer("offset", INT64_MAX, 0));
  upload.reply();
}

void delete_upload(Call& call) {
  OpenUpload(call).remove();
  call.reply_empty();
}

}  // namespace skep::web
