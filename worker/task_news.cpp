#include "worker/task_news.hpp"

#include <filesystem>

#include "wire/file.hpp"

namespace skep::worker {
namespace {

/// News outlives a holder that vanished by this much.
constexpr wire::Duration kNewsLifetime = std::chrono::days(1);

/// Renames a file that a task is writing, or it would be cleared away with the task. The content is
/// what the file has now.
wire::Content take_from_task(const std::filesystem::path& path) {
  const std::string kept = path.parent_path() / ("log-" + path.filename().string());
  std::filesystem::rename(path, kept);
  return wire::Content::of_file(kept, 0, wire::File::open(kept).size());
}

}  // namespace

TaskNews::TaskNews(client::Grid& grid, client::Blobs& blobs, client::Run run,
                   const client::Offer& offer)
    : grid_(grid),
      blobs_(blobs),
      run_(std::move(run)),
      news_{offer.stage, offer.index, grid.name()} {}

TaskNews::~TaskNews() {
  for (const wire::Content& log : logs_) wire::remove_tree(log.path.data);
  if (!stays_) grid_.at(run_.results).commit({.changes = {wire::Remove{run_.job_space(), key()}}});
}

std::string TaskNews::key() const { return "news." + client::task_key(news_.stage, news_.task); }

void TaskNews::pass_on(const jobs::Said& said) {
  news_.news = said.news;
  paths_ = said.logs;
  wire::Put put = client::put_keyed(run_.job_space(), key(), news_);
  put.fleeting = true;
  put.ttl = kNewsLifetime;
  step_ = grid_.at(run_.results)
              .ask(wire::Batch{.changes = {std::move(put)}}, [](const auto& /*it may be lost*/) {});
}

void TaskNews::keep_logs(const client::Run& run, std::function<void()> done) {
  run_ = run;
  stays_ = true;
  for (const wire::Bytes& path : paths_) {
    auto log = wire::attempt([&] { return take_from_task(path.data); });
    logs_.push_back(log ? *log : wire::Content());
  }
  // Nothing is uploaded for a job that has been removed.
  step_ = grid_.at(run_.results)
              .ask(client::read_key(run_.job_space(), key()),
                   [this, done = std::move(done)](const wire::Expected<wire::Page>& page) {
                     if (!page || logs_.empty()) return done();
                     store_logs(done);
                   });
}

void TaskNews::store_logs(std::function<void()> done) {
  const wire::PinId pin{grid_.loop().random()};
  step_ = blobs_.store(
      run_.results, logs_, pin,
      [this, pin, done = std::move(done)](wire::Expected<std::vector<wire::Piece>> pieces) {
        wire::Batch batch{.unpin = {pin}};
        if (pieces) {
          news_.logs = std::move(*pieces);
          batch.changes.emplace_back(client::put_keyed(run_.job_space(), key(), news_));
        }
        grid_.at(run_.results).commit(std::move(batch));
        done();
      });
}

}  // namespace skep::worker
