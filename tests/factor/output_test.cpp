#include <fmt/core.h>

#include <algorithm>

#include "jobs/factor/expression.hpp"
#include "tests/factor/factor_job.hpp"

namespace skep::test {
namespace {

jobs::Part lines_part(std::int64_t begin, std::int64_t end, std::string text) {
  return {.value = wire::to_value(jobs::factor::News(jobs::factor::Lines{begin, end})),
          .pieces = {wire::Piece::of(std::move(text))}};
}

jobs::Part split_part(const jobs::factor::Split& split) {
  return {.value = wire::to_value(jobs::factor::News(split))};
}

struct Printing {
  /// What this part lets the printer print.
  std::string add(const jobs::Part& part) {
    printer.add(part);
    return std::exchange(out, {});
  }

  std::string finish(std::optional<std::string> numbers = {}) {
    const jobs::Order order{.inputs = {wire::Piece::of(numbers.value_or(""))}};
    printer.finish(numbers ? &order : nullptr);
    return std::exchange(out, {});
  }

  FactorJob job;
  std::string out;
  jobs::FactorPrinter printer{job.driver, [this](std::string_view text) { out += text; }};
};

TEST_CASE("lines come out in input order whichever batch ends first") {
  FactorJob job;
  job.capacity.min_tasks = 8;
  std::vector<jobs::Part> parts = job.answer(sequence(1, 20'000));
  const std::string in_order = job.print(parts);
  CHECK(std::count(in_order.begin(), in_order.end(), '\n') == 20'000);
  std::reverse(parts.begin(), parts.end());
  CHECK((job.print(parts) == in_order));
}

TEST_CASE("hard numbers keep their places among easy ones") {
  const Product first({prime_after("3^30"), prime_after("3^31"), prime_after("10^70")});
  const Product second({"3", prime_after("5^20"), prime_after("10^80")});
  for (const std::int64_t tasks : {1, 5}) {
    FactorJob job;
    job.capacity.min_tasks = tasks;
    CHECK(job.factor(fmt::format("4 {} 6 {} 9", first.token, second.token)) ==
          "4: 2 2\n" + first.line + "6: 2 3\n" + second.line + "9: 3 3\n");
    CHECK(job.driver.stages_opened >= 3);
  }
}

TEST_CASE("a line is printed as soon as it and those before it are finished") {
  Printing printing;
  CHECK(printing.add(lines_part(11, 13, "8: 2 2 2\n")).empty());
  CHECK(printing.job.driver.bytes_read_back == 0);
  CHECK(printing.add(lines_part(0, 11, "4: 2 2\n210: 7 [30]\n5: 5\n77: [77]\n")) == "4: 2 2\n");
  CHECK(printing.add(split_part({0, "30", {{"5"}, {"6"}}})).empty());
  CHECK(printing.add(split_part({0, "6", {{"2", "3"}, {}}})) == "210: 2 3 5 7\n5: 5\n");
  CHECK(printing.add(split_part({1, "77", {{"7", "11"}, {}}})) == "77: 7 11\n8: 2 2 2\n");
  CHECK(printing.finish("4\n210\n5\n77\n8\n").empty());
}

TEST_CASE("a split serves every occurrence of its composite, and a repeated part is ignored") {
  Printing printing;
  const jobs::Part lines = lines_part(0, 4, "540: [6] [90]\n");
  CHECK(printing.add(lines).empty());
  CHECK(printing.add(split_part({0, "90", {{"3", "5"}, {"6"}}})).empty());
  const jobs::Part last = split_part({0, "6", {{"2", "3"}, {}}});
  CHECK(printing.add(last) == "540: 2 2 3 3 3 5\n");
  CHECK(printing.add(last).empty());
  CHECK(printing.add(lines).empty());
  CHECK(printing.finish().empty());
}

TEST_CASE("an early end prints what is known, and with the order what was never reached") {
  const auto ended_early = [](const std::optional<std::string>& numbers) {
    Printing printing;
    printing.add(lines_part(6, 12, "210: 7 [30]\n5: 5\n"));
    printing.add(split_part({6, "30", {{"2"}, {"15"}}}));
    printing.add(lines_part(15, 17, "9: 3 3\n"));
    return printing.finish(numbers);
  };
  CHECK(ended_early({}) == "210: 2 7 [15]\n5: 5\n9: 3 3\n");
  CHECK(ended_early("0\n1\n6\n210\n5\n12\n9\n14\n") ==
        "0:\n1:\n6: [6]\n210: 2 7 [15]\n5: 5\n12: [12]\n9: 3 3\n14: [14]\n");
}

TEST_CASE("a job that never ran prints each of a long list of numbers in brackets") {
  std::string expected;
  for (int number = 2; number <= 200'000; ++number) expected += fmt::format("{0}: [{0}]\n", number);
  CHECK((Printing().finish(sequence(2, 200'000)) == expected));
}

TEST_CASE("a search that is cut off leaves the factors that it found") {
  const std::string rest = hopeless_number();
  const std::string prime = prime_after("3^31");
  const std::string number = jobs::factor::evaluate(fmt::format("6*{}*{}", prime, rest));
  Printing printing;
  printing.job.driver.max_tasks = 8;
  for (const jobs::Part& part : printing.job.answer(number + " 10")) {
    CHECK(printing.add(part).empty());
  }
  CHECK(printing.job.driver.stages_opened == 3);
  CHECK(printing.finish() == fmt::format("{}: 2 3 {} [{}]\n10: 2 5\n", number, prime, rest));
}

TEST_CASE("a damaged part is refused") {
  CHECK_THROWS_AS(Printing().add({.value = 7}), wire::BadInput);
  CHECK_THROWS_AS(Printing().add(lines_part(0, 2, "6: [6\n")), wire::BadInput);
}

}  // namespace
}  // namespace skep::test
