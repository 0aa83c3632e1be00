#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/base/hash.hpp"

namespace recalld {

/// Numbers distinct texts from 0, in the order they were first seen.
class Names {
 public:
  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional{found->second};
  }

  [[gnu::noinline]] std::uint32_t intern(std::string_view name) {
    if (const auto number = find(name)) return *number;
    numbers_.emplace(name, size());
    names_.emplace_back(name);
    return size() - 1;
  }

  void clear() {
    names_.clear();
    numbers_.clear();
  }

  const std::string& operator[](std::size_t number) const { return names_[number]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(names_.size()); }
  [[nodiscard]] const std::vector<std::string>& all() const { return names_; }

  template <class Fields> void persist(Fields& fields) {
    fields(1, names_);
    if constexpr (Fields::loading) {
      numbers_.clear();
      for (const std::string& name : std::exchange(names_, {})) intern(name);
    }
  }

 private:
  std::vector<std::string> names_;
  boost::unordered_flat_map<std::string, std::uint32_t, TextHash, std::equal_to<>> numbers_;
};

}  // namespace recalld
