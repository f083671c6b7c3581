#pragma once

// Slurm, through its commands. Each call throws `wire::Error` with what the command said.

#include <string>
#include <vector>

namespace skep::coordinator::slurm {

struct Job {
  std::string id;
  std::string name;
  bool pending = false;
};

/// Makes this process's calls see all of the user's jobs, whatever the environment would hide.
/// Throws `wire::BadInput` for an option of sbatch with which a pilot would not be one job of this
/// cluster.
void prepare(const std::vector<std::string>& sbatch_options);

/// This user's jobs that have not ended.
std::vector<Job> queue();
/// Gives the job's id.
std::string submit(const std::string& name, const std::string& script,
                   std::vector<std::string> options);
void cancel(const std::string& id);

/// A batch script that runs `program work` with `options`, as the device whose key and pairing are
/// in the folder `credential`.
std::string pilot_script(const std::string& program, const std::string& credential,
                         const std::string& log, const std::vector<std::string>& options);

}  // namespace skep::coordinator::slurm
