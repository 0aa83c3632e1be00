#pragma once

#include <chrono>
#include <cstddef>

namespace recalld::http {

/// Bounds the memory of the bodies in hand. A body counts for the bytes that have arrived, not for those it announces.
class BodyRoom {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// One request's body.
  class Share {
   public:
    explicit Share(BodyRoom& room) : room_(&room) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { clear(); }

    /// Notes that the body has `bytes` so far, and says whether more may be read.
    bool may_grow(std::size_t bytes, std::size_t largest_body) {
      room_->bytes_ += bytes - bytes_;
      bytes_ = bytes;
      bool allowed = bytes <= small_body || room_->bytes_ < bodies_at_once * largest_body;
      // One goes on regardless, or unfinished bodies that fill the room would wait for each other.
      if (!allowed && room_->favoured_ == nullptr) room_->favoured_ = this;
      allowed = allowed || room_->favoured_ == this;
      if (!allowed || !reading_ || bytes - paced_bytes_ >= least_per_patience) {
        paced_at_ = std::chrono::steady_clock::now();
        paced_bytes_ = bytes;
      }
      reading_ = allowed;
      return allowed;
    }

    void finish(std::size_t bytes) {
      room_->bytes_ += bytes - bytes_;
      bytes_ = bytes;
      reading_ = false;
    }

    void clear() {
      finish(0);
      if (room_->favoured_ == this) room_->favoured_ = nullptr;
    }

    /// Its client may send, and has all but stopped.
    [[nodiscard]] bool stalled() const { return reading_ && std::chrono::steady_clock::now() - paced_at_ > patience; }
    [[nodiscard]] bool is_large() const { return bytes_ > small_body; }

   private:
    BodyRoom* room_;
    std::size_t bytes_ = 0;
    bool reading_ = false;
    Time paced_at_;
    std::size_t paced_bytes_ = 0;
  };

 private:
  /// Bodies up to this size never wait for room.
  static constexpr std::size_t small_body = 64 << 10;
  /// How many bodies of the largest size fill the room. With the favoured one, that many and one are in hand.
  static constexpr std::size_t bodies_at_once = 3;
  static constexpr std::chrono::seconds patience{1};
  static constexpr std::size_t least_per_patience = 64 << 10;

  std::size_t bytes_ = 0;
  const Share* favoured_ = nullptr;
};

}  // namespace recalld::http
