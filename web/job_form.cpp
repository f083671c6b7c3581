#include "web/job_form.hpp"
#include "client/job_tuples.hpp"

namespace skep::web {
namespace {

void read_terms(Form& form, client::Terms& terms) {
  form.get("tasks", 1, client::kMostTasksAsked, terms.min_tasks);
  form.get("priority", -client::kHighestPriority, client::kHighestPriority, terms.priority);
  form.get("deadline", terms.deadline);
  form.get("timeout", terms.timeout);
  form.get("keep", terms.keep);
  form.get("on", terms.needs.on);
  form.get("guests", terms.needs.guests);
}

void read_table_options(Form& form, formats::ReadOptions& reading) {
  form.get("fill", reading.fill);
  form.get("decimal", reading.decimal);
  form.get("delimiter", reading.delimiter);
  form.get("header", reading.header);
  form.get("skip_rows", 0, INT32_MAX, reading.skip_rows);
}

void read_fft(Form& form, jobs::desk::Submission& job) {
  form.get("inverse", job.fft.inverse);
  form.get("axis", job.fft.axis);
  form.read("rate",
            [&](const wire::Value& rate) { job.fft.rate = wire::parse_positive(text_of(rate)); });
  form.get_text("column", job.reading.column);
  form.get_text("time", job.reading.time);
}

void read_commands(Form& form, jobs::RunOptions& run, client::Terms& terms) {
  form.get("command", run.command);
  form.get("shell", run.shell);
  form.get("each", run.each);
  form.get("lines", run.lines);
  form.get("range", run.range);
  form.get("params", run.params);
  form.get("send", run.send);
  form.get("collect", run.collect);
  form.get("hidden", run.hidden);
  form.get("null", run.null);
  form.get("stdin", run.input);
  form.get("header_once", run.header_once);
  form.get("task_timeout", run.task_timeout);
  form.read("task_output",
            [&](const wire::Value& size) { run.task_output = wire::parse_size(text_of(size)); });
  form.read("task_slots", [&](const wire::Value& slots) {
    terms.needs.slots = jobs::parse_task_slots(text_of(slots));
  });
  form.read("task_memory",
            [&](const wire::Value& size) { terms.needs.memory = wire::parse_size(text_of(size)); });
  form.read("arch",
            [&](const wire::Value& arch) { terms.needs.arch = jobs::uname_of(text_of(arch)); });
  form.get("spares", terms.spares);
}

}  // namespace

jobs::desk::Submission read_submission(Form form) {
  jobs::desk::Submission job;
  form.get("kind", job.kind);
  if (job.kind.empty()) throw wire::BadInput("a job needs a kind");
  form.get("id", job.id);
  read_terms(form, job.terms);
  job.kind == client::kCommandKind ? read_commands(form, job.run, job.terms)
                                   : form.get("inputs", job.inputs);
  if (job.kind == "factor") {
    form.read("numbers", [&](const wire::Value& numbers) {
      for (const wire::Value& number : numbers.as<wire::List>())
        job.numbers.push_back(text_of(number));
    });
  }
  if (job.kind == "fft") read_fft(form, job);
  if (job.kind == "fft" || job.kind == "matmul") read_table_options(form, job.reading);
  if (!client::is_built_in(job.kind)) {
    form.get("args", job.args);
    form.get("task_timeout", job.terms.task_timeout);
  }
  form.finish();
  return job;
}

}  // namespace skep::web
