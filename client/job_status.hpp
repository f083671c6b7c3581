#pragma once

#include "client/job.hpp"
#include "client/job_tuples.hpp"

namespace skep::client {

/// `age` is that of the record's tuple. Without `online`, it cannot say what the job waits for.
JobStatus status_of(const Record& record, wire::Duration age, const std::vector<Presence>* online);

/// Of a job whose own server has not answered.
JobStatus status_of(const std::string& id, const Forward& forward, wire::Duration age);

/// Why none of the devices can run a job's tasks, in words. Empty if one can.
std::string why_no_executer(const std::vector<Presence>& online, const std::string& kind,
                            const Needs& needs);

/// The documented JSON form.
wire::Value json_form(const JobStatus& status);

/// Turns a record into that of a job that has ended.
void end_job(Record& record, JobState state, std::string reason, wire::Duration age);

/// Why a job with a timeout was cancelled.
std::string out_of_time(wire::Duration timeout);

}  // namespace skep::client
