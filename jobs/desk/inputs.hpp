#pragma once

// A reference names data that is already on the grid:
//   share:PATH         a file or folder in the root's shared folder
//   job:ID[/PATH]      one of a job's files (job_files.hpp), by default its answer
//   blob:ID[/NAME]     an upload, and the name that it goes by
//   program:ID/NAME    the same, with the run bit set

#include "jobs/desk/job_files.hpp"
#include "jobs/desk/submission.hpp"

namespace skep::jobs::desk {

bool is_reference(std::string_view word);

/// A blob's id is its hash and its size. Such a blob is on the root.
std::string blob_id(const wire::BlobRef& blob);
/// Throws `NotFound` if `id` cannot be one.
wire::BlobRef blob_with_id(const client::Client& client, std::string_view id);
std::string blob_reference(const wire::BlobRef& blob, std::string_view name, bool executable);
/// An empty folder of that name.
std::string folder_reference(std::string_view name);

/// Turns references into files, which last as long as this does.
class Inputs {
 public:
  explicit Inputs(const Desk& desk) : desk_(desk), scratch_(desk.scratch) {}

  /// Throws `wire::BadInput` if it names a folder, or nothing.
  Made file(const std::string& reference);
  /// Puts files and folders into `folder`, and gives their paths.
  std::vector<std::string> gather(const std::vector<std::string>& references,
                                  const std::string& folder);

  std::string new_folder();
  /// `text` without the folders that were made here, of which the user knows nothing.
  [[nodiscard]] std::string tidy(std::string text) const;

 private:
  Made fetch(const std::string& reference, const std::string& folder);
  Made fetch_blob(std::string_view id, const std::string& name, const std::string& folder);

  const Desk& desk_;
  wire::TempFolder scratch_;
  std::vector<std::string> folders_;
};

}  // namespace skep::jobs::desk
