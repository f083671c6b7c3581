// A driver that lends its loop to callers.
#include <doctest/doctest.h>

#include <future>

#include "client/drivers.hpp"

namespace skep::client {
namespace {

struct LentLoop {
  LentLoop() { driver.start(ThreadDriver::Lending::yes); }

  /// The thread on which the loop did the work.
  std::thread::id call(const std::function<void()>& work = [] {}) {
    return Pending<std::thread::id>(driver,
                                    [work](const wire::Done<std::thread::id>& done) {
                                      work();
                                      done(std::this_thread::get_id());
                                      return Handle();
                                    })
        .next();
  }

  /// It returns only if the driver ever lends the loop.
  void borrow() {
    while (call() != std::this_thread::get_id()) {
    }
  }

  ThreadDriver driver;
};

TEST_CASE_FIXTURE(LentLoop, "the loop goes on by itself once the caller that ran it is busy") {
  for (int round = 0; round < 20; ++round) {
    borrow();
    const auto ran_on = std::make_shared<std::promise<std::thread::id>>();
    std::future<std::thread::id> runner = ran_on->get_future();
    driver.post([ran_on] { ran_on->set_value(std::this_thread::get_id()); });
    CHECK(runner.get() != std::this_thread::get_id());
  }
}

TEST_CASE_FIXTURE(LentLoop, "callers that share a loop never run it at the same time") {
  int calls = 0;
  const auto count = [&] {
    const int before = calls;
    std::this_thread::yield();
    calls = before + 1;
  };
  {
    std::array<std::jthread, 4> callers;
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 200; ++i) call(count);
      });
    }
  }
  CHECK(calls == 800);
}

TEST_CASE_FIXTURE(LentLoop, "an interrupt reaches a caller that is running the loop") {
  borrow();
  std::jthread other;
  Pending<wire::Ok> never(driver, [&](const wire::Done<wire::Ok>& /*never*/) {
    other = std::jthread([this] { driver.interrupt(); });
    return Handle();
  });
  CHECK(wire::attempt([&] { return never.next(); }).failed_with(wire::Code::interrupted));
  call();
}

TEST_CASE_FIXTURE(LentLoop, "what breaks the loop reaches that caller and every later one") {
  borrow();
  CHECK_THROWS_WITH(call([] { throw std::logic_error("broken"); }), "broken");
  CHECK_THROWS_WITH(call(), "broken");
}

TEST_CASE_FIXTURE(LentLoop, "stopping runs what the last caller has left posted") {
  borrow();
  bool ran = false;
  driver.post([&] { ran = true; });
  driver.stop();
  CHECK(ran);
}

}  // namespace
}  // namespace skep::client
