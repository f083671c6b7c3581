#pragma once

// The front end of every kind that a user has written.

#include "client/client.hpp"
#include "jobs/front_end.hpp"

namespace skep::jobs::custom {

/// `files` become the inputs. Throws `wire::BadInput`.
Draft draft(const std::string& kind, wire::Value args, const std::vector<std::string>& files,
            const client::Terms& terms);

/// Throws `wire::BadInput` unless some device has the kind, or had it when it last ran.
void require_a_device_with(const client::Client& client, const std::string& kind);

bool is_raw(const client::Part& answer);
/// A string or bytes as they are, and any other value as a line of JSON.
void print_answer(const client::Part& answer, PieceReader& reader, const TextSink& sink);

}  // namespace skep::jobs::custom
