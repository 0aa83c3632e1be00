#include <librdkafka/rdkafka.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "daemon/commands/commands.hpp"
#include "daemon/files/load_config.hpp"
#include "daemon/storage/repair.hpp"
#include "daemon/system/process.hpp"
#include "daemon/zeromq/curve.hpp"

namespace recalld {
namespace {

using Values = std::map<std::string, std::string>;

/// A flag that sets the config key of the same name. Given twice, it makes a list.
CLI::Option* add_setting(CLI::App& command, const std::string& flags, Values& values, const std::string& key,
                         const std::string& type, const std::string& help) {
  return command.add_option(flags, help)->type_name(type)->take_all()->each([&values, key](const std::string& value) {
    values[key] += (values[key].empty() ? "" : ",") + value;
  });
}

void add_pairs(CLI::App& command, const std::string& flag, Values& values, const std::string& type,
               const std::string& help) {
  command.add_option(flag, help)->type_name(type)->take_all()->each([&values, type](const std::string& pair) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos) throw CLI::ValidationError("expected " + type);
    values[pair.substr(0, equals)] = pair.substr(equals + 1);
  });
}

void add_network_flags(CLI::App& command, Overrides& overrides) {
  add_setting(command, "--listen", overrides.top, "listen", "HOST:PORT",
              "Where to serve HTTP (default: 127.0.0.1:19647)");
  command.add_flag("--trusted-network", overrides.trusted_network, "Ask for no token or CURVE key beyond loopback");
  command.add_option("--allowed-host", overrides.allowed_hosts, "A name that HTTP clients may call this daemon by")
      ->type_name("NAME");
}

void add_input_flag(CLI::App& command, const std::string& flag, InputConfig::Kind kind, Overrides& overrides,
                    const std::string& help) {
  command.add_option(flag, help)
      ->type_name("ENDPOINT")
      ->take_all()
      ->each([&overrides, kind](const std::string& endpoint) { overrides.inputs.emplace_back(kind, endpoint); });
}

void add_file_flags(CLI::App& command, Arguments& arguments) {
  Overrides& overrides = arguments.overrides;
  command.add_option("FILE", arguments.files, "JSON Lines or CSV, gzipped or not; - is standard input")
      ->required()
      ->type_name("");
  command.add_option("--config", arguments.config, "A config file; flags win over it")->type_name("FILE");
  add_pairs(command, "--field", overrides.fields, "FIELD=COLUMN",
            "Where a field is found; scores and actual take one column per class, and id several parts");
  add_setting(command, "--model", overrides.top, "model", "NAME", "The model of rows that name none");
  add_setting(command, "--time-format", overrides.top, "time_format", "FORMAT",
              "How times are written, such as %d/%m/%Y");
  add_setting(command, "--classes", overrides.model, "classes", "A,B,...", "The classes; of two, the last is positive");
  add_setting(command, "--positive", overrides.model, "positive", "CLASS", "The positive class");
  add_setting(command, "--threshold", overrides.model, "threshold", "NUMBER",
              "Scores from here up are positive (default: 0.5)");
  add_setting(command, "--score-type", overrides.model, "score_type", "TYPE", "probability (default), logit or raw");
  add_setting(command, "--segment,--segments", overrides.model, "segments", "COLUMN",
              "A column to break figures down by");
}

CLI::App& add_serve(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("serve", "Run the daemon");
  command.footer(
      "Examples:\n  recalld serve\n  recalld serve --config /etc/recalld/recalld.yaml\n  recalld serve --zmq-sub "
      "tcp://127.0.0.1:5556 --no-state");
  command.add_option("--config", arguments.config, "A config file; flags win over it")->type_name("FILE");
  add_network_flags(command, arguments.overrides);
  add_input_flag(command, "--zmq-pull", InputConfig::Kind::zmq_pull, arguments.overrides,
                 std::string{"Bind a PULL socket (default: "} + default_endpoint + ")");
  add_input_flag(command, "--zmq-sub", InputConfig::Kind::zmq_sub, arguments.overrides, "Connect a SUB socket");
  add_setting(command, "--state-dir", arguments.overrides.top, "state_dir", "DIR",
              "Where state is kept (default: ~/.local/state/recalld)");
  command.add_flag("--no-state", arguments.no_state, "Keep nothing on disk");
  return command;
}

CLI::App& add_demo(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("demo", "Run the daemon on simulated models, one of which loses recall");
  command.footer("Examples:\n  recalld demo\n  recalld demo --listen 127.0.0.1:8080");
  add_network_flags(command, arguments.overrides);
  add_input_flag(command, "--zmq-pull", InputConfig::Kind::zmq_pull, arguments.overrides,
                 "The PULL socket that the models send to");
  return command;
}

CLI::App& add_replay(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("replay", "Report on files of predictions and outcomes");
  command.footer(
      "Examples:\n  recalld replay scored.csv --field score=y_prob --field actual=y_true\n"
      "  recalld replay predictions.jsonl.gz outcomes.csv --every 1d --format csv\n"
      "  recalld replay pets.csv --field scores=cat,dog,fish --format html > report.html");
  add_file_flags(command, arguments);
  command.add_option("--format", arguments.format, "What to print (default: table)")
      ->check(CLI::IsMember({"table", "prometheus", "json", "csv", "html"}));
  command.add_option("--every", arguments.every, "A row per period: a number of predictions, or 1h, 7d, 1mo, ...")
      ->type_name("PERIOD");
  Values& model = arguments.overrides.model;
  add_setting(command, "--reference", model, "reference", "FILE", "Examples that show normal behaviour, for estimates");
  add_setting(command, "--wait", model, "wait", "DURATION",
              "The furthest apart that a prediction and its outcome may be");
  add_setting(command, "--settle", model, "settle", "DURATION", "Needed with --default-actual");
  add_setting(command, "--default-actual", model, "default_actual", "CLASS",
              "The class of predictions that get no outcome");
  add_setting(command, "--recall-baseline", model, "recall_baseline", "NUMBER", "Normal recall (default: learned)");
  add_setting(command, "--compare-to", model, "compare_to", "VERSION",
              "The version to compare others with (default: the oldest)");
  return command;
}

CLI::App& add_send(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("send", "Send files to a running daemon, or to Kafka");
  command.footer(
      "Examples:\n  recalld send events.jsonl --to tcp://127.0.0.1:19648\n"
      "  recalld send scored.csv --field score=y_prob --to http://127.0.0.1:19647 --rate 500\n"
      "  recalld send predictions.jsonl --to kafka://127.0.0.1:9092/predictions");
  add_file_flags(command, arguments);
  command.add_option("--to", arguments.target.address, "A ZeroMQ endpoint, a URL, or kafka://BROKERS/TOPIC")
      ->required()
      ->type_name("WHERE");
  command.add_option("--rate", arguments.rate, "Events per second (default: full speed)")->check(CLI::PositiveNumber);
  command.add_option("--token-file", arguments.target.token_file, "The daemon's token, for HTTP")->type_name("FILE");
  auto* server_key =
      command.add_option("--curve-server-key", arguments.target.curve_server_key, "The daemon's public CURVE key")
          ->type_name("KEY");
  server_key->needs(command
                        .add_option("--curve-secret-key-file", arguments.target.curve_secret_key_file,
                                    "This client's secret CURVE key")
                        ->type_name("FILE")
                        ->needs(server_key));
  add_pairs(command, "--kafka-property", arguments.target.kafka_properties, "NAME=VALUE", "A librdkafka property");
  return command;
}

CLI::App& add_state_repair(CLI::App& app, Arguments& arguments, std::string& folder) {
  CLI::App& state = *app.add_subcommand("state", "Work on the state folder of a stopped daemon")->require_subcommand(1);
  CLI::App& command = *state.add_subcommand("repair", "Make damaged state open again, and print what was lost");
  command.footer("Example:\n  recalld state repair /var/lib/recalld");
  command.add_option("DIR", folder, "The state folder")->required()->type_name("");
  command.add_option("--config", arguments.config, "The daemon's config, in case the state's own settings are lost")
      ->type_name("FILE");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app{"recalld tells you how your classifiers are doing in production.", "recalld"};
  app.set_version_flag("--version", std::string{"recalld " RECALLD_VERSION "\nlibrdkafka "} + rd_kafka_version_str());
  app.require_subcommand(0, 1);
  app.footer("Start with `recalld demo`. `recalld COMMAND --help` has examples.");
  Arguments arguments;
  std::string key_name;
  std::string state_dir;
  const CLI::App& serving = add_serve(app, arguments);
  const CLI::App& demonstrating = add_demo(app, arguments);
  const CLI::App& replaying = add_replay(app, arguments);
  const CLI::App& sending = add_send(app, arguments);
  CLI::App& checking = *app.add_subcommand("check-config", "Check a config file")
                            ->footer("Example:\n  recalld check-config /etc/recalld/recalld.yaml");
  checking.add_option("FILE", arguments.config, "The config file")->required()->type_name("");
  CLI::App& keygen = *app.add_subcommand("keygen", "Write a CURVE key pair as NAME.key and NAME.pub")
                          ->footer("Example:\n  recalld keygen server");
  keygen.add_option("NAME", key_name, "The files' path, without the ending")->required()->type_name("");
  const CLI::App& repairing = add_state_repair(app, arguments, state_dir);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (serving.parsed()) return serve(arguments);
  if (demonstrating.parsed()) return demo(arguments);
  if (replaying.parsed()) return replay(arguments);
  if (sending.parsed()) return send(arguments);
  if (checking.parsed()) return check_config(arguments);
  if (repairing.parsed()) {
    print(repair(state_dir, load_config(arguments.config, {}).settings));
  } else if (keygen.parsed()) {
    write_key_pair(key_name);
  } else {
    throw ConfigError("give a command\n\n" + app.help());
  }
  return 0;
}

}  // namespace
}  // namespace recalld

int main(int argc, char** argv) {
  // Left alone, glibc raises these as it goes, and each thread's heap then keeps up to 64 MiB that is free.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);    // NOLINT(concurrency-mt-unsafe): there is one thread yet
  mallopt(M_TRIM_THRESHOLD, 512 << 10);  // NOLINT(concurrency-mt-unsafe)
  // If it were inherited as ignored, no child could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    return recalld::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "recalld: " << error.what() << '\n';
    return dynamic_cast<const recalld::ConfigError*>(&error) != nullptr ? 2 : 1;
  }
}
