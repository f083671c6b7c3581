#include "space/index.hpp"

#include <algorithm>
#include <span>
#include "space/table.hpp"

namespace skep::space {

wire::TupleId Index::Age::operator()(const Place& place) const { return place.tuple->id; }

void Index::add(Stored& tuple) {
  if (tuple.places.front().tuple == nullptr) {
    std::size_t used = 0;
    for (const std::uint64_t prefix : Prefixes(tuple.tuple)) {
      // Two of its own prefixes may collide, and it must not be in a line twice.
      if (std::ranges::count(std::span(tuple.places).first(used), prefix, &Place::prefix) > 0)
        continue;
      tuple.places.at(used).prefix = prefix;
      tuple.places.at(used++).tuple = &tuple;
    }
  }
  for (Place& place : tuple.places) {
    if (place.tuple == nullptr) break;
    Line& line = lines_[place.prefix];
    line.insert(line.end(), place);
  }
  ++size_;
}

void Index::remove(Stored& tuple) {
  for (Place& place : tuple.places) {
    if (place.tuple == nullptr) break;
    const auto line = lines_.find(place.prefix);
    line->second.erase(Line::s_iterator_to(place));
    if (line->second.empty()) lines_.erase(line);
  }
  --size_;
}

void Index::scan(std::uint64_t prefix, wire::TupleId after,
                 const std::function<bool(Stored&)>& visit) {
  const auto found = lines_.find(prefix);
  if (found == lines_.end()) return;
  Line& line = found->second;
  auto place = after == wire::TupleId::none ? line.begin() : line.upper_bound(after);
  while (place != line.end() && visit(*place->tuple)) ++place;
}

}  // namespace skep::space
