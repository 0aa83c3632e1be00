#pragma once

#include <memory>

namespace recalld {

/// A value that its owner's thread can lend to readers at no cost: the next write makes the copy.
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
    if (lent_) [[unlikely]] {
      value_ = std::make_shared<Value>(*value_);
      lent_ = false;
    }
    return *value_;
  }

  [[nodiscard]] std::shared_ptr<const Value> lend() const {
    lent_ = true;
    return value_;
  }

  template <class Archive> void save(Archive& archive) const { archive(*value_); }
  template <class Archive> void load(Archive& archive) { archive(write()); }

 private:
  std::shared_ptr<Value> value_ = std::make_shared<Value>();
  mutable bool lent_ = false;
};

}  // namespace recalld
