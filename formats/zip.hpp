#pragma once

// Zip archives, which a phone can open. Nothing is compressed. All calls throw `wire::Error`.

#include <functional>
#include <memory>
#include <string>

#include "wire/file.hpp"

namespace skep::formats {

class ZipWriter {
 public:
  /// `archive` is an empty regular file.
  explicit ZipWriter(const wire::File& archive);

  void add(const std::string& name, const wire::File& file);
  void finish();

 private:
  void require(bool written) const;

  std::string path_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

/// Writes the files in and below `folder`.
void write_zip(const std::string& folder, const std::string& archive);

/// Writes each member to the file that `place` gives for its name, and shows that to `unpacked`.
/// Throws `wire::BadInput` if the archive is cut short or damaged.
void unpack_zip(const std::string& archive,
                const std::function<wire::File(const std::string& name)>& place,
                const std::function<void(const wire::File&)>& unpacked);

}  // namespace skep::formats
