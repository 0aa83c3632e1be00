#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <span>

#include "lib/settings/settings.hpp"

namespace recalld {

/// One value of a config file or flag. Each reader returns it as that type, or throws a ConfigError that places it.
class Entry {
 public:
  using Readers = std::vector<std::pair<std::string_view, std::function<void(const Entry&)>>>;

  static Entry parse(const std::string& yaml, const std::string& file);
  /// A mapping whose keys are flags; `prefix` is how they are typed.
  static Entry flags(const std::map<std::string, std::string>& values, const std::string& prefix);

  /// Gives each key's value to its reader. Any other key is an error.
  void read(const Readers& readers) const;
  [[nodiscard]] std::vector<std::pair<std::string, Entry>> members() const;
  /// A lone value is a list of one.
  [[nodiscard]] std::vector<Entry> items() const;

  [[nodiscard]] bool is_null() const { return node_.IsNull(); }
  [[nodiscard]] bool is_map() const { return node_.IsMap(); }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double number(double least, double most) const;
  [[nodiscard]] std::uint64_t integer(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] std::uint64_t bytes(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] Millis duration(Millis least) const;
  [[nodiscard]] std::size_t choice(std::span<const std::string_view> choices) const;

  [[noreturn]] void expected(std::string_view accepted) const;
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  Entry(const YAML::Node& node, std::string file, std::string key, int line)
      : node_(node), file_(std::move(file)), key_(std::move(key)), line_(line) {}

  /// Empty unless the value is a scalar.
  [[nodiscard]] const std::string& scalar() const { return node_.Scalar(); }
  [[nodiscard]] bool is_flag() const { return line_ == 0; }

  YAML::Node node_;
  std::string file_;
  std::string key_;
  int line_;
};

/// Lays the model settings in `entry` over `settings`.
void read_model(const Entry& entry, ModelSettings& settings);
/// Checks what depends on several keys, once all are read.
void check_model(const Entry& entry, const ModelSettings& settings);

}  // namespace recalld
