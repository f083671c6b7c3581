// Writes, reads, takes and watches tuples. Run it where `skep serve` runs, or on a paired device.

#include <iostream>
#include <thread>

#include "client/client.hpp"
#include "wire/error.hpp"

using namespace std::chrono_literals;
using skep::wire::Any;
using skep::wire::Tuple;
using skep::wire::Type;

int main() try {
  const auto home = skep::client::Client::connect().space("example-tuples");

  home.out({"temp", "kitchen", 21.5});
  home.out({"temp", "cellar", 12.0});

  // A template's field is a value, a type or anything. `rd` leaves the tuple where it is.
  const Tuple cellar = home.rd({"temp", "cellar", Type::real}).value();
  std::cout << "the cellar is at " << cellar[2].as<double>() << '\n';

  // `in` takes the oldest match. With a timeout of zero, it does not wait for one.
  while (const auto reading = home.in({"temp", Any{}, Any{}}, 0s)) {
    std::cout << "took the reading from the " << (*reading)[1].as<std::string>() << '\n';
  }

  // `watch` sees what is there and then what comes, so it does not matter which side starts first.
  const std::jthread sensor([&] {
    for (const char* state : {"opened", "closed", "locked"}) home.out({"door", state}, 10s);
  });
  home.watch({"door", Type::string}, [](const Tuple& event) {
    const auto& state = event[1].as<std::string>();
    std::cout << "the door was " << state << '\n';
    return state != "locked";
  });
} catch (const skep::wire::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
