#pragma once

#include <boost/intrusive/set.hpp>
#include <functional>
#include <unordered_map>

#include "space/prefix.hpp"
#include "wire/messages.hpp"

namespace skep::space {

struct Stored;

/// A space's unclaimed tuples, in a line for each prefix, oldest first. A tuple carries its own
/// places in the lines, so adding the newest or removing any takes no search.
class Index {
 public:
  struct Place
      : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>,
                                        boost::intrusive::optimize_size<true>> {
    std::uint64_t prefix = 0;
    /// Null if this place is not used.
    Stored* tuple = nullptr;
  };
  using Places = std::array<Place, kIndexedFields + 1>;

  /// The tuple must stay where it is until it is removed.
  void add(Stored& tuple);
  void remove(Stored& tuple);

  /// Visits the tuples under `prefix` that are newer than `after`, until `visit` is false.
  void scan(std::uint64_t prefix, wire::TupleId after, const std::function<bool(Stored&)>& visit);

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Age {
    using type = wire::TupleId;  // NOLINT: the library's name for it.
    type operator()(const Place& place) const;
  };
  using Line = boost::intrusive::set<Place, boost::intrusive::key_of_value<Age>,
                                     boost::intrusive::constant_time_size<false>>;

  std::unordered_map<std::uint64_t, Line> lines_;
  std::size_t size_ = 0;
};

}  // namespace skep::space
