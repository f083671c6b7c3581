#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "jobs/run/deliveries.hpp"
#include "wire/content.hpp"
#include "wire/file.hpp"

namespace skep::jobs::run {

/// Within an output folder: where the user's own files go when returned ones take their names.
inline constexpr std::string_view kReplacedFolder = ".skep-replaced";

/// Where one job's returned files land. Whatever their names and whatever links the folder holds,
/// nothing is written outside it, and nothing of the user's is overwritten.
class OutputFolder {
 public:
  struct Returned {
    std::string name;
    wire::Content content;
    bool executable = false;
    /// The number of the item whose task made it, from 1.
    std::int64_t item = 0;
    /// That task failed, so it may be half a file, and must not destroy even an earlier output.
    bool doubtful = false;
    bool owner_only = false;
  };
  /// Two items have made different things of one name. The earlier item keeps that, unless only it
  /// failed.
  struct Clash {
    std::int64_t item = 0;
    std::string given_name;
  };
  struct Placement {
    std::optional<Clash> clash;
    /// What has been moved out of the way, under its new name.
    std::vector<std::string> set_aside;
  };

  /// Throws `wire::BadInput` at once if files could not be written there. The folder is made when
  /// the first file comes. `records` is a folder in which this device notes what it has delivered.
  explicit OutputFolder(std::string path, const std::string& records = {});

  /// The file appears whole or not at all. Throws `wire::Error` if it cannot be placed.
  Placement place(const Returned& file);
  /// The same for an empty folder.
  Placement make_folder(const std::string& name, std::int64_t item);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  /// A name within an open folder.
  struct Spot {
    const wire::File& folder;
    std::string leaf;
    /// From the top of the output folder.
    std::string name;
  };
  struct Owner {
    std::int64_t item = 0;
    bool is_folder = false;
    bool doubtful = false;
  };

  [[nodiscard]] wire::File open_top() const;
  /// Goes down through `parts`, making each a folder. `prefix` gets their names, each with a slash.
  wire::File enter(std::span<const std::string> parts, std::int64_t item, std::string& prefix,
                   Placement& placement);
  void write(const Spot& spot, const Returned& file, Placement& placement);
  void give_way(const Spot& spot, std::int64_t item, Placement& placement);
  void clear(const Spot& spot, bool keep_anyway, Placement& placement);
  [[nodiscard]] std::string set_aside(const Spot& spot) const;
  [[nodiscard]] Owner* owner_of(const std::string& name);

  std::string path_;
  Deliveries deliveries_;
  /// What this job has placed, by a checksum of its name.
  std::unordered_map<std::uint64_t, Owner> owners_;
};

}  // namespace skep::jobs::run
