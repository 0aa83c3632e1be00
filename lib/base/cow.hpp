#pragma once

#include <memory>

namespace recalld {

/// A value that its owner's thread can lend to readers at no cost: a write makes a copy if any still has it.
template <class Value> class Cow {
 public:
  Cow() = default;
  explicit Cow(Value value) : value_(std::make_shared<Value>(std::move(value))) {}
  Cow(Cow&&) noexcept = default;
  Cow& operator=(Cow&&) noexcept = default;
  Cow(const Cow&) = delete;
  Cow& operator=(const Cow&) = delete;
  ~Cow() = default;

  const Value& operator*() const { return *value_; }
  const Value* operator->() const { return value_.get(); }

  Value& write() {
    if (lent_) [[unlikely]]
      take_back();
    return *value_;
  }

  [[nodiscard]] std::shared_ptr<const Value> lend() const {
    lent_ = true;
    return value_;
  }

 private:
  void take_back() {
    lent_ = false;
    const bool shared = value_.use_count() > 1;
    // Counting a reference in and out orders this after the last reader, which `use_count` does not.
    value_ = shared ? std::make_shared<Value>(*value_) : std::shared_ptr{value_};
  }
  std::shared_ptr<Value> value_ = std::make_shared<Value>();
  mutable bool lent_ = false;
};

}  // namespace recalld
