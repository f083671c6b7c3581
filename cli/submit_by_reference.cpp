// Posting a job whose inputs are on the grid already.

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/submit.hpp"
#include "jobs/desk/clerk.hpp"
#include "jobs/desk/inputs.hpp"
#include "wire/expected.hpp"

namespace skep::cli {
namespace {

/// A local file may have such a name too, and then it is meant.
bool names_grid_data(const std::string& word) {
  std::error_code unreadable;
  return jobs::desk::is_reference(word) && !std::filesystem::exists(word, unreadable);
}

}  // namespace

bool Submitter::is_on_grid(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, names_grid_data);
}

std::string Submitter::upload(const std::string& word) {
  if (local_) {
    throw wire::BadInput(
        "share: and job: name data on a grid, and this job would run without one; start `skep "
        "serve`, and leave out --local");
  }
  if (word.empty() || names_grid_data(word)) return word;
  auto source = wire::attempt([&] {
    return word == "-" ? wire::File(dup(STDIN_FILENO), "the standard input")
                       : wire::File::open(word);
  });
  if (!source) throw wire::BadInput(source.error().what());
  std::string path = word;
  if (word == "-" || !std::filesystem::is_regular_file(word)) {
    const wire::File copy = wire::File::create(path = scratch_folder() + "/piped");
    source->read_chunks([&](std::string_view chunk) { copy.write(chunk); });
  }
  return jobs::desk::blob_reference(client().put_blob(path),
                                    std::filesystem::path(path).filename().string(), false);
}

std::vector<std::string> Submitter::upload(const std::vector<std::string>& words,
                                           decltype(&jobs::run::gather_items) gather,
                                           const jobs::run::WalkRules& rules) {
  std::vector<std::string> paths = words;
  std::erase_if(paths, names_grid_data);
  std::vector<std::string> notes;
  const std::vector<jobs::run::LocalFile> files = gather(paths, rules, notes);
  // Each is named in the one tuple that asks the root to post the job.
  constexpr std::size_t kMostFilesBesideReferences = 10'000;
  if (files.size() > kMostFilesBesideReferences) {
    throw wire::BadInput(
        fmt::format("beside share: or job: inputs a job takes at most {} local files, and these "
                    "are {}; post them as a job of their own",
                    kMostFilesBesideReferences, files.size()));
  }
  std::vector<std::string> references;
  auto file = files.begin();
  const auto upload_next = [&] {
    const jobs::run::LocalFile& one = *file++;
    if (!one.folder) {
      references.push_back(
          jobs::desk::blob_reference(client().put_blob(one.content()), one.name, one.executable));
    } else if (file == files.end() || !file->name.starts_with(one.name + "/")) {
      references.push_back(jobs::desk::folder_reference(one.name));
    }
  };
  // The files come in the order of the words that they were found under.
  for (const std::string& word : words) {
    if (names_grid_data(word)) references.push_back(upload(word));
    while (file != files.end() && file->path.starts_with(std::filesystem::absolute(word).string()))
      upload_next();
  }
  while (file != files.end()) upload_next();
  for (const std::string& note : notes) say(note);
  return references;
}

Exit Submitter::submit(jobs::desk::Submission submission) {
  submission.id = id_;
  submission.terms = terms_;
  auto accepted = wire::attempt(
      [&] { return jobs::desk::submit_through_clerk(client(), std::move(submission)); });
  if (accepted.failed_with(wire::Code::interrupted))
    say("the root may still post the job; `skep jobs` will show it");
  const client::Job job = client().job(accepted->id);
  for (const std::string& note : job.notes()) say(note);
  return see_through(job, !accepted->repeated);
}

}  // namespace skep::cli
