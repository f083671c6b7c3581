#pragma once

// The device score: a weighted sum of attributes, each from 0 to 1, with weights for each role.

#include <map>

#include "roles/probe.hpp"
#include "wire/fields.hpp"

namespace skep::roles {

/// By attribute. Each is positive, and they sum to 1.
using Weights = std::map<std::string, double>;
/// By role: "executer", "composer" and "space".
using RoleWeights = std::map<std::string, Weights>;

RoleWeights default_weights();

/// Replaces one role's weights, given `ROLE:NAME=WEIGHT,NAME=WEIGHT`. Throws `wire::BadInput`.
void set_weights(RoleWeights& all, std::string_view text);

struct Term {
  std::string attribute;
  double value = 0;
  double weight = 0;
  SKEP_FIELDS(attribute, value, weight)
};

struct Score {
  double total = 0;
  std::vector<Term> terms;
  SKEP_FIELDS(total, terms)
};

Score score(const Reading& reading, const Weights& weights);

}  // namespace skep::roles
