#pragma once

// The root's clerk posts jobs for other devices, so that their inputs never travel. As with every
// role, they talk through the space.

#include <atomic>
#include <thread>
#include "jobs/desk/submission.hpp"

namespace skep::jobs::desk {

/// On the root: errands for the clerk, and its receipts.
inline const std::string kDeskSpace = "skep.desk";

/// Has the clerk post a job, and waits for that. Throws what `submit` threw there.
Accepted submit_through_clerk(const client::Client& client, Submission submission);

/// Runs errands on a thread of its own, for as long as it lasts.
class Clerk {
 public:
  explicit Clerk(Desk desk) : desk_(std::move(desk)), thread_([this] { work(); }) {}
  ~Clerk();

 private:
  void work() const;

  Desk desk_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace skep::jobs::desk
