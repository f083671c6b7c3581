#include "client/listing.hpp"

#include <set>

#include "wire/limits.hpp"

namespace skep::client {
namespace {

class Listing {
 public:
  Listing(Session& session, wire::Read read, wire::Done<Entries> done)
      : session_(session), read_(std::move(read)), done_(std::move(done)) {
    ask();
  }

 private:
  void ask() {
    request_ = session_.ask(read_, [this](wire::Expected<wire::Page> page) {
      if (!page) return wire::Done<Entries>(std::move(done_))(page.error());
      add(std::move(page->entries));
      read_.after = page->cursor;
      if (page->more) return ask();
      wire::Done<Entries>(std::move(done_))(std::move(entries_));
    });
  }

  void add(Entries newer) {
    if (!entries_.empty()) {
      std::set<std::string_view> keys;
      for (const wire::Entry& entry : newer) keys.insert(entry.key);
      keys.erase("");
      std::erase_if(entries_, [&](const wire::Entry& entry) { return keys.contains(entry.key); });
    }
    std::move(newer.begin(), newer.end(), std::back_inserter(entries_));
  }

  Session& session_;
  wire::Read read_;
  wire::Done<Entries> done_;
  Entries entries_;
  Handle request_;
};

class Mirror {
 public:
  Mirror(Session& session, std::string space, std::function<void(const Entries&)> changed)
      : session_(session), space_(std::move(space)), changed_(std::move(changed)) {
    await(0);
  }

 private:
  // An error means that the session or the space is gone for good, so the mirror just stops.
  void await(std::int64_t seen) {
    request_ = session_.ask(wire::Await{space_, seen}, [this](wire::Expected<wire::Page> page) {
      if (!page) return;
      if (!page->more) return tell(page->revision, page->entries);
      request_ = list_all(session_, read_now(space_),
                          [this, revision = page->revision](wire::Expected<Entries> all) {
                            if (all) tell(revision, *all);
                          });
    });
  }

  void tell(std::int64_t revision, const Entries& all) {
    await(revision);
    const auto changed = changed_;  // It may drop this mirror.
    changed(all);
  }

  Session& session_;
  std::string space_;
  std::function<void(const Entries&)> changed_;
  Handle request_;
};

class Follower {
 public:
  Follower(Session& session, wire::Read read, wire::Done<Entries> arrived,
           std::function<void()> gap)
      : session_(session),
        read_(std::move(read)),
        arrived_(std::move(arrived)),
        gap_(std::move(gap)) {
    read_.follow = true;
    read_.limit = wire::limits::kPageTuples;
    if (read_.timeout) deadline_ = session.loop().now() + *read_.timeout;
    ask();
  }

 private:
  void ask() {
    if (deadline_) read_.timeout = *deadline_ - session_.loop().now();
    request_ = session_.ask(read_, [this](wire::Expected<wire::Page> page) {
      auto arrived = lifetime_.bind(arrived_);  // It may drop this follower.
      if (!page) return arrived(page.error());
      read_.after = page->cursor;
      if (page->gap && gap_) gap_();
      if (!page->following && page->more) ask();
      if (!page->entries.empty()) arrived(std::move(page->entries));
      if (!page->following && !page->more) arrived(Entries());
    });
  }

  Session& session_;
  wire::Read read_;
  wire::Done<Entries> arrived_;
  std::function<void()> gap_;
  std::optional<wire::Instant> deadline_;
  Handle request_;
  wire::Lifetime lifetime_;
};

}  // namespace

wire::Read read_now(std::string space, wire::Template match) {
  return {.space = std::move(space),
          .match = std::move(match),
          .limit = wire::limits::kPageTuples,
          .timeout = wire::Duration::zero()};
}

wire::Read read_key(std::string space, std::string key) {
  return {.space = std::move(space),
          .key = std::move(key),
          .timeout = wire::Duration::zero(),
          .claimed = true};
}

Handle list_all(Session& session, wire::Read read, wire::Done<Entries> done) {
  return std::make_shared<Listing>(session, std::move(read), std::move(done));
}

Handle mirror(Session& session, std::string space, std::function<void(const Entries&)> changed) {
  return std::make_shared<Mirror>(session, std::move(space), std::move(changed));
}

Handle follow(Session& session, wire::Read read, wire::Done<Entries> arrived,
              std::function<void()> gap) {
  return std::make_shared<Follower>(session, std::move(read), std::move(arrived), std::move(gap));
}

}  // namespace skep::client
