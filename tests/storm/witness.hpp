#pragma once

#include "client/job_tuples.hpp"
#include "tests/storm/world.hpp"

namespace skep::storm {

/// Reads every commit of every server, and checks what must hold from one to the next.
class Witness {
 public:
  explicit Witness(World& world);
  ~Witness();

  /// Once every job is removed: nothing of them may be left that would stay for ever.
  void expect_no_leftovers();
  /// Once the root has had time to sweep: it has exactly the blobs that tuples name.
  void expect_no_stray_blobs();

 private:
  void see(const std::string& server, const space::Delta& delta);
  void see(const client::Record& record);
  void see(const std::string& place, const client::Checkpoint& checkpoint);

  World& world_;
  /// By UID.
  std::map<std::string, client::Record> records_;
  /// The attempt and sequence number of each checkpoint that is stored, by place; and those places
  /// by row.
  std::map<std::string, std::pair<wire::ClaimId, std::int64_t>> checkpoints_;
  std::map<std::pair<std::string, std::int64_t>, std::string> checkpoint_rows_;
};

}  // namespace skep::storm
