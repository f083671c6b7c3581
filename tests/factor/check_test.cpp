#include "jobs/factor/expression.hpp"
#include "kernels/factor/tasks.hpp"
#include "tests/factor/factor_job.hpp"

namespace skep::test {
namespace {

using kernels::factor::BatchResult;
using kernels::factor::SearchResult;
using Outputs = std::vector<std::string>;

/// The job must reject a damaged result, and still come to the honest answer.
void check_caught(std::string_view numbers, const KindDriver::Tamper& tamper) {
  FactorJob job;
  const std::string honest = job.factor(numbers);
  job.driver.tamper = tamper;
  CHECK(job.factor(numbers) == honest);
  CHECK(!job.driver.rejections.empty());
}

void check_edit_caught(std::string_view numbers, const std::string& from, const std::string& to) {
  CAPTURE(to);
  check_caught(numbers, [&](const jobs::Result&, wire::Value&, Outputs& outputs) {
    outputs.at(0).replace(outputs[0].find(from), from.size(), to);
  });
}

TEST_CASE("a batch with wrong factors is rejected") {
  for (const char* list : {"2 2 5", "4 3", "12", "2 2", "3 2 2", "1 2 2 3", "2 2 03", "2 2  3",
                           "2 2 3 ", "2 2 +3", "2 [6]", "2 2 x"}) {
    check_edit_caught("0 1 12 35", "2 2 3", list);
  }
  check_edit_caught("0 1", "0:", "0: 2");
  check_edit_caught("3215031751", "151 751 28351", "3215031751");
  // These primes multiply to 2^64 + 1.
  check_edit_caught("1", "1:", "1: 274177 67280421310721");
}

TEST_CASE("a batch whose lines are not its numbers is rejected") {
  check_edit_caught("6 10 15", "10: 2 5\n", "");
  check_edit_caught("6 10 15", "15: 3 5\n", "");
  check_edit_caught("6 10 15", "10: 2 5\n", "14: 2 7\n");
  check_edit_caught("6 10 15", "10: 2 5\n", "100: 2 2 5 5\n");
  check_edit_caught("6 10 15", "6: 2 3\n10: 2 5\n", "10: 2 5\n6: 2 3\n");
  check_edit_caught("6 10 15", "3 5\n", "3 5\n7: 7\n");
  check_edit_caught("6 10 15", "3 5\n", "3 5");
}

TEST_CASE("a batch with wrong factors of a number beyond a word is rejected") {
  for (const char* list : {"18446744073709551617", "274177", "67280421310721 274177", "0", "[]",
                           "[18446744073709551617]", "274177 67280421310723"}) {
    check_edit_caught("2^64+1", "274177 67280421310721", list);
  }
}

TEST_CASE("a result of the wrong shape is rejected and does not fail the job") {
  check_caught("6", [](const jobs::Result&, wire::Value& value, Outputs&) { value = "nonsense"; });
  check_caught("6", [](const jobs::Result&, wire::Value&, Outputs& outputs) { outputs.clear(); });
  check_caught("6", [](const jobs::Result&, wire::Value& value, Outputs&) {
    value = wire::to_value(BatchResult{.begin = 2, .end = 4});
  });
}

TEST_CASE("a batch may neither hide an unfinished composite nor pass a prime off as one") {
  const std::string large = prime_after("10^60");
  const auto claim = [](wire::Value& value, std::vector<std::vector<std::string>> unfinished) {
    auto batch = wire::from_value<BatchResult>(value);
    batch.unfinished = std::move(unfinished);
    value = wire::to_value(batch);
  };
  check_caught(prime_after("3^31") + "*" + large,
               [&](const jobs::Result& result, wire::Value& value, Outputs&) {
                 if (result.stage == 1) claim(value, {});
               });
  check_caught(large, [&](const jobs::Result&, wire::Value& value, Outputs& outputs) {
    outputs.at(0) = large + ": [" + large + "]\n";
    claim(value, {{large}});
  });
}

TEST_CASE("a false find is rejected") {
  const std::string p = prime_after("3^30");
  const std::string q = prime_after("3^31");
  const std::string r = prime_after("10^70");
  const std::string qr = jobs::factor::evaluate(q + "*" + r);
  const std::string pqr = jobs::factor::evaluate(p + "*" + qr);
  const std::vector<jobs::factor::Factors> lies{{{p, qr}, {}}, {{p, q}, {}},   {{p, q}, {r}},
                                                {{}, {pqr}},   {{"1"}, {pqr}}, {{p, "x"}, {}}};
  for (const jobs::factor::Factors& lie : lies) {
    FactorJob job;
    job.driver.max_tasks = 2;
    job.driver.tamper = [&](const jobs::Result& result, wire::Value& value, Outputs&) {
      if (result.stage == 2) value = wire::to_value(SearchResult{lie});
    };
    job.answer(pqr);
    CHECK(job.driver.rejections.size() == 1);
  }
}

}  // namespace
}  // namespace skep::test
