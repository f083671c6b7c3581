#pragma once

#include "space/gate.hpp"

namespace skep::test {

/// Admits every key, as one device.
class OpenGate final : public space::Gate {
 public:
  [[nodiscard]] std::string space() const override { return "members"; }
  space::Pass pass(space::Table& /*table*/, const wire::PublicKey& /*key*/) override {
    return {wire::Admission::admitted, "anyone"};
  }
  wire::Paired pair(space::Engine& /*engine*/, const wire::PublicKey& /*invitation*/,
                    const wire::Pair& /*request*/) override {
    return {};
  }
};

}  // namespace skep::test
