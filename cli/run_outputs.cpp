#include "cli/run_outputs.hpp"

#include <filesystem>

#include "client/home.hpp"
#include "wire/expected.hpp"
#include "wire/file.hpp"

namespace skep::cli {
namespace {

/// It holds the job's UID and then the folder.
std::string note_for(const std::string& job_id) {
  return client::Home() / ("outputs/jobs/" + job_id);
}

}  // namespace

std::string delivery_records() { return client::Home() / "outputs/folders"; }

void remember_output(const client::JobStatus& job, const std::string& folder) {
  wire::attempt([&] {
    wire::make_folders(std::filesystem::path(note_for(job.id)).parent_path());
    wire::PendingFile note(note_for(job.id), 0600);
    note.file().write(job.uid + std::filesystem::absolute(folder).string());
    note.publish();
    return wire::Ok{};
  });
}

std::string remembered_output(const client::JobStatus& job) {
  auto note = wire::attempt([&] { return wire::File::open(note_for(job.id)).read_to_end(); });
  return note && note->starts_with(job.uid + "/") ? note->substr(job.uid.size()) : "";
}

void forget_output(const std::string& job_id) { wire::remove_tree(note_for(job_id)); }

}  // namespace skep::cli
