#include "daemon/http/gzip.hpp"
#include "daemon/kafka/summaries.hpp"
#include "daemon/service/service.hpp"
#include "daemon/system/log.hpp"
#include "daemon/system/parallel.hpp"
#include "daemon/system/process.hpp"
#include "lib/event/decoder.hpp"
#include "lib/report/json.hpp"
#include "lib/report/page.hpp"
#include "lib/report/prometheus.hpp"

namespace recalld {
namespace {

using http::Request;
using http::Respond;
using http::Response;
using Lane = http::Server::Lane;

constexpr std::string_view json_type = "application/json";
constexpr std::string_view page_policy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "frame-ancestors 'none'; base-uri 'none'";
/// Some clients send a small body with any POST.
constexpr std::size_t ignored_body = 10'000;
/// A body this small is decoded sooner than it could be handed to a worker.
constexpr std::size_t inline_body = 32 << 10;

/// Whether each path takes POST, or else GET and HEAD.
const std::map<std::string_view, bool> routes{
    {"/", false},        {"/metrics", false},      {"/api/v1/models", false}, {"/-/healthy", false},
    {"/-/ready", false}, {"/api/v1/events", true}, {"/api/v1/accept", true},  {"/-/reload", true}};

using Fate = Pipeline::Fate;

/// The answer for a command that was not run.
Response refusal(Fate fate) {
  if (fate == Fate::set_aside)
    return {500, "recalld failed on this request and set it aside, so nothing of it was counted. See the log.\n"};
  return {.status = 503,
          .body = "The state cannot be written, so nothing was counted. Try again later.\n",
          .headers = {{"Retry-After", "1"}}};
}

Response failed_report(const std::exception& error) {
  log::error(std::string{"cannot make a report: "} + error.what());
  return {500, "The report could not be made; see the log.\n"};
}

kafka::SummaryInput* merger_among(const std::vector<std::shared_ptr<Input>>& inputs) {
  return dynamic_cast<kafka::SummaryInput*>(inputs.front().get());
}

}  // namespace

std::optional<Response> Service::screen(const Request& request) {
  if (auto denial = current()->access.check(request)) return denial;
  const auto route = routes.find(request.path);
  if (route == routes.end()) return Response{404, "Not found. See /, /metrics, /api/v1/models and /api/v1/events.\n"};
  if (route->second ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    return Response{.status = 405,
                    .body = route->second ? "Use POST.\n" : "Use GET.\n",
                    .headers = {{"Allow", route->second ? "POST" : "GET, HEAD"}}};
  }
  if (const auto encoding = request.header("content-encoding"); !encoding.empty() && encoding != "identity")
    return Response{415, "Send the body uncompressed.\n"};
  if (request.path != "/api/v1/events" && request.content_length >= ignored_body)
    return Response{413, "This path takes no body.\n"};
  return std::nullopt;
}

void Service::handle(Request request, Respond respond) {
  if (request.path == "/api/v1/events") {
    post_events(std::move(request), respond);
  } else if (request.path == "/metrics" || request.path == "/api/v1/models") {
    report(std::move(request), respond);
  } else if (request.path == "/api/v1/accept") {
    accept(request, respond);
  } else if (request.path == "/-/reload") {
    server_->post(Lane::control, [this, respond] {
      const std::string problem = reload();
      respond(problem.empty() ? Response{200, "Reloaded.\n"} : Response{500, "Not reloaded: " + problem + "\n"});
    });
  } else if (request.path == "/") {
    respond({200, std::string{status_page()}, "text/html; charset=utf-8", {{"Content-Security-Policy", page_policy}}});
  } else {
    const bool ready = request.path == "/-/healthy" ||
                       std::ranges::all_of(current()->inputs, [](const auto& input) { return input->ready(); });
    respond(ready ? Response{200, "OK\n"} : Response{503, "An input is not open yet.\n"});
  }
}

void Service::post_events(Request request, const Respond& respond) {
  const auto setup = current();
  if (merger_among(setup->inputs) != nullptr) {
    respond({409, "This instance merges shards; send events to their Kafka topics.\n"});
    return;
  }
  const auto new_decoder = [this, setup] {
    return std::make_unique<Decoder>(setup->config.mapping, setup->settings, pipeline_->seed(), "http");
  };
  const auto submit = [this, respond](Decoder& decoder, std::string_view body) {
    decoder.read(body);
    pipeline_->request(
        {Command::Kind::events, {}, decoder.builder.take()}, [respond](Fate fate, const Receipt& receipt) {
          respond(fate == Fate::run ? Response{receipt.rejected == 0 ? 200U : 422U, render_json(receipt), json_type}
                                    : refusal(fate));
        });
  };
  if (request.body.size() > inline_body) {
    server_->post(Lane::decoding, [=, body = std::move(request.body)] { submit(*new_decoder(), body); });
    return;
  }
  if (std::exchange(decoder_settings_, setup->settings) != setup->settings) decoder_ = new_decoder();
  submit(*decoder_, request.body);
}

void Service::accept(const Request& request, const Respond& respond) {
  const auto answer = [respond](bool found) {
    respond(found ? Response{200, "Today's recall will be learned as normal.\n"}
                  : Response{404, "No such model or version. Give ?model=NAME[&version=V].\n"});
  };
  Command command{.kind = Command::Kind::accept,
                  .model = request.parameter("model").value_or(""),
                  .version = request.parameter("version")};
  if (auto* merger = merger_among(current()->inputs)) {
    answer(merger->accept(command.model, command.version));
    return;
  }
  pipeline_->request(std::move(command), [=](Fate fate, const Receipt& receipt) {
    fate == Fate::run ? answer(receipt.accepted > 0) : respond(refusal(fate));
  });
}

std::vector<ProcessSample> Service::samples(const Setup& setup) {
  const bool shard =
      std::ranges::any_of(setup.config.inputs, [](const InputConfig& input) { return !input.summary_topic.empty(); });
  const char* role = shard ? "shard" : "standalone";
  std::vector<ProcessSample> samples{
      {"recalld_role_info",
       "Whether this instance stands alone, is a shard, or merges shards.",
       1,
       {{"role", merger_among(setup.inputs) != nullptr ? "merger" : role}}},
      {"recalld_config_last_reload_successful", "0 if the last reload was refused.", reloaded_ ? 1.0 : 0.0},
      {"recalld_config_last_reload_success_timestamp_seconds", "When the config in use was loaded.",
       to_seconds(reloaded_at_)}};
  add_process_samples(samples);
  pipeline_->add_samples(samples);
  for (const auto& input : setup.inputs) input->add_samples(samples);
  return samples;
}

void Service::report(Request request, const Respond& respond) {
  const bool metrics = request.path == "/metrics";
  const auto model = metrics ? std::nullopt : request.parameter("model");
  const auto render = [this, metrics, model, respond, request = std::move(request)](View view) {
    const auto setup = current();
    try {
      if (const auto* merger = merger_among(setup->inputs)) view = merger->view(model);
      JsonContext context{options_.mode, {}, request.parameter("brief").value_or("0") != "0"};
      for (const auto& input : setup->inputs)
        context.inputs.emplace_back(name_of(input->config().kind), input->address());
      const auto process = samples(*setup);
      for (const ProcessSample& sample : process) {
        if (!sample.problem.empty()) context.problems.push_back(sample.problem);
      }
      respond(http::compressed(metrics ? Response{200, render_prometheus(view, process, in_parallel),
                                                  "text/plain; version=0.0.4; charset=utf-8"}
                                       : Response{200, render_json(view, context, in_parallel), json_type},
                               request));
    } catch (const std::exception& error) {
      respond(failed_report(error));
    }
  };
  pipeline_->inspect([this, model, render, respond](const Engine& engine) {
    try {
      server_->post(Lane::rendering, [render, view = engine.view(model)]() mutable { render(std::move(view)); });
    } catch (const std::exception& error) {
      respond(failed_report(error));
    }
  });
}

}  // namespace recalld
