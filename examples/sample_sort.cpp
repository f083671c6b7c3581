// Sorts the whole numbers in a file by regular sampling, in three supersteps.
//
//   skep submit sort processes=8 --input numbers.txt -o sorted.txt --kernel ./sample_sort

#include <algorithm>
#include <skep/bsp.hpp>
#include <sstream>

using Numbers = skep::Packed<std::int64_t>;

struct SampleSort {
  int processes = 4;
  SKEP_FIELDS(processes)

  using State = Numbers;

  [[nodiscard]] int split(const skep::Capacity& /*capacity*/) const { return processes; }

  static skep::Next superstep(skep::Process& process, Numbers& mine) {
    const std::int64_t count = process.count();
    if (process.superstep() == 0) {  // Sort one share of the file, and send everyone a sample.
      mine = read_share(process.input(0), process.id(), count);
      std::ranges::sort(mine);
      Numbers sample;
      for (std::int64_t i = 0; i < count && !mine.empty(); ++i)
        sample.push_back(mine.begin()[std::ssize(mine) * i / count]);
      for (std::int64_t to = 0; to < count; ++to) process.send(to, sample);
      return process.barrier();
    }
    Numbers received;
    for (const auto& [from, some] : process.receive<Numbers>())
      received.insert(received.end(), some.begin(), some.end());
    std::ranges::sort(received);
    if (process.superstep() == 2) {  // It now has all the numbers in its range.
      mine = std::move(received);
      return process.finish();
    }
    // All have the same samples, and so cut at the same places.
    for (std::int64_t to = count - 1; to >= 0 && !mine.empty(); --to) {
      const auto cut = to == 0 ? mine.begin()
                               : std::ranges::lower_bound(
                                     mine, received.begin()[std::ssize(received) * to / count]);
      process.send(to, Numbers(cut, mine.end()));
      mine.erase(cut, mine.end());
    }
    return process.barrier();
  }

  static std::string compose(const std::vector<Numbers>& ranges) {
    std::string text;
    for (const Numbers& range : ranges) {
      for (const std::int64_t number : range) text += std::to_string(number) + "\n";
    }
    return text;
  }

  static Numbers read_share(std::string_view text, std::int64_t share, std::int64_t shares) {
    const auto start = [&](std::int64_t of) {
      const auto rough = static_cast<std::size_t>(std::ssize(text) * of / shares);
      return of == 0 ? 0 : std::min(text.find_first_of(" \t\n", rough), text.size());
    };
    std::istringstream words(
        std::string(text.substr(start(share), start(share + 1) - start(share))));
    Numbers numbers;
    for (std::int64_t number = 0; !(words >> std::ws).eof(); numbers.push_back(number)) {
      if (!(words >> number))
        throw skep::BadInput("the input may hold only whole numbers of 64 bits");
    }
    return numbers;
  }
};

int main() { return skep::serve({skep::bsp<SampleSort>("sort")}); }
