#pragma once

// Every route. openapi.yaml describes those of the API.

#include "web/call.hpp"

namespace skep::web {

/// Checks the request, and has its route answer it.
void dispatch(Services& services, Exchange& exchange);
void refuse(Exchange& exchange, const Refusal& refusal);

// page_routes.cpp
void get_page(Call& call);
void get_pairing_page(Call& call);
void get_page_file(Call& call);
void get_description(Call& call);
void post_pairing(Call& call);
void get_session(Call& call);
void get_devices(Call& call);
void get_share(Call& call);

// job_routes.cpp
void get_jobs(Call& call);
void post_job(Call& call);
void get_job(Call& call);
void delete_job(Call& call);
void post_cancel(Call& call);
void post_retry(Call& call);
void get_preview(Call& call);
void get_logs(Call& call);
void get_job_file(Call& call);

// blob_routes.cpp
void post_blob(Call& call);
void get_blob(Call& call);
void put_upload(Call& call);
void patch_upload(Call& call);
void delete_upload(Call& call);

// tuple_routes.cpp
void post_out(Call& call);
void post_rd(Call& call);
void post_in(Call& call);
void post_list(Call& call);
void post_count(Call& call);

void get_events(Call& call);
void get_metrics(Call& call);

/// In the documented JSON form.
wire::Value device_list(const client::Client& client);

}  // namespace skep::web
