#pragma once

#include "client/client.hpp"

namespace skep::client {

/// A device's own score is that for executing.
double score_of(const Device& device);

/// The documented JSON form.
wire::Value json_form(const Device& device);

}  // namespace skep::client
