#include "lib/stats/histogram.hpp"

#include <algorithm>
#include <array>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <limits>

#include "lib/base/prefetch.hpp"
#include "lib/persist/byte_io.hpp"

namespace recalld {
namespace {

using Bin = Histogram::Bin;

/// Keeps a class with no weight from dividing by zero.
constexpr double trace = 1e-30;
/// A bin may hold this many times the share limit of the weight above it. Precision among the top scores needs that.
constexpr double tail_factor = 12;
/// How far a bin may outgrow the limits it was made under.
constexpr double slack = 1.5;

/// One pass that makes a single bin of each light run.
class Coarsener {
 public:
  Coarsener(const std::vector<Bin>& bins, double positives, double negatives) : bins_(&bins), before_(bins.size() + 1) {
    for (std::size_t index = 0; index < bins.size(); ++index) {
      const Bin& bin = bins[index];
      before_[index + 1] = {
          before_[index].share + (bin.positives / (positives + trace)) + (bin.negatives / (negatives + trace)),
          before_[index].weight + bin.positives + bin.negatives};
    }
  }

  std::vector<Bin> run(double share) {
    share_ = share;
    out_.clear();
    visit(0, bins_->size());
    return std::move(out_);
  }

 private:
  struct Mass {
    double share = 0;
    double weight = 0;
  };

  void visit(std::size_t from, std::size_t to) {
    const auto& bins = *bins_;
    const Bin& first = bins[from];
    const int bits = std::max<int>(first.bits, static_cast<int>(std::bit_width(first.low ^ bins[to - 1].low)));
    const double room =
        share_ > 1 ? before_.back().weight : tail_factor * share_ * (before_.back().weight - before_[to].weight);
    const bool light =
        before_[to].share - before_[from].share <= share_ && before_[to].weight - before_[from].weight <= room;
    if (to - from == 1 || (light && bits < 64)) {
      Bin merged{first.low >> bits << bits, 0, 0, static_cast<float>(slack * room / before_.back().weight),
                 static_cast<std::uint8_t>(bits)};
      for (std::size_t index = from; index < to; ++index) {
        merged.positives += bins[index].positives;
        merged.negatives += bins[index].negatives;
      }
      out_.push_back(merged);
    } else if (first.bits == bits) {
      out_.push_back(first);
      out_.back().room = 0;
      visit(from + 1, to);
    } else {
      const auto in_lower_half = [bits](const Bin& bin) { return ((bin.low >> (bits - 1)) & 1) == 0; };
      const auto middle =
          static_cast<std::size_t>(std::partition_point(&first, bins.data() + to, in_lower_half) - bins.data());
      visit(from, middle);
      visit(middle, to);
    }
  }

  const std::vector<Bin>* bins_;
  std::vector<Mass> before_;
  std::vector<Bin> out_;
  double share_ = 0;
};

/// Both lists in one, with the bins that they share summed.
std::vector<Bin> united(const std::vector<Bin>& first, const std::vector<Bin>& second) {
  std::vector<Bin> all;
  all.reserve(first.size() + second.size());
  const Bin* one = first.data();
  const Bin* other = second.data();
  const Bin* one_end = one + first.size();
  const Bin* other_end = other + second.size();
  const auto append = [&all](const Bin& bin) {
    if (!all.empty() && all.back().low == bin.low && all.back().bits == bin.bits) {
      all.back().positives += bin.positives;
      all.back().negatives += bin.negatives;
    } else {
      all.push_back(bin);
    }
  };
  while (one != one_end && other != other_end) {
    // Sums and a look-up, since a branch on which comes next would be guessed wrong half the time.
    const auto turn =
        static_cast<std::size_t>(one->low == other->low ? one->bits < other->bits : one->low > other->low);
    append(*std::array{one, other}[turn]);
    one += 1 - turn;
    other += turn;
  }
  std::for_each(one, one_end, append);
  std::for_each(other, other_end, append);
  return all;
}

// The narrowest bin gives first. If that weight was another example's, the wider bin now stands for that one, and
// holds it too.
void take_out(std::vector<Bin>& bins, std::uint64_t key, bool positive, double left) {
  const auto after = [&](std::uint64_t low) { return std::ranges::upper_bound(bins, low, {}, &Bin::low); };
  // Wide enough for the rounding of many small weights, but a very large one must not take small ones with it.
  const double rounding = std::max(std::min(left, 1.0) * 1e-9, left * 1e-14);
  for (auto end = after(key); end != bins.begin() && left > rounding;) {
    Bin& bin = *--end;
    if (bin.holds(key)) {
      double& weight = positive ? bin.positives : bin.negatives;
      const double taken = weight - left <= rounding ? weight : left;
      weight -= taken;
      left -= taken;
    } else {
      const auto bits = std::bit_width(bin.low ^ key);
      end = bits == 64 ? bins.begin() : std::min(end, after(key >> bits << bits));
    }
  }
}

}  // namespace

double Histogram::score_of(std::uint64_t key) {
  constexpr double largest = std::numeric_limits<double>::max();
  key = std::clamp(key, key_of(-largest), key_of(largest));
  return std::bit_cast<double>((key & sign_bit) != 0 ? key & ~sign_bit : ~key);
}

void Histogram::prefetch() const {
  constexpr std::size_t line = 64;
  for (std::size_t index = 0; index < lows_.size(); index += line / sizeof(std::uint64_t)) prefetch_line(&lows_[index]);
  for (std::size_t index = 0; index < bins_.size(); index += line / sizeof(Bin)) prefetch_line(&bins_[index]);
}

void Histogram::count_new() {
  double positives = 0;
  double all = 0;
  for (; sifted_ < pending_.size(); ++sifted_) {
    positives += pending_[sifted_].positives();
    all += pending_[sifted_].weight;
  }
  positives_ += positives;
  negatives_ += all - positives;
}

void Histogram::sift(std::size_t budget) {
  const std::size_t first = sifted_;
  count_new();
  if (!bins_.empty()) {
    if (lows_.empty()) {
      lows_.resize(bins_.size());
      std::ranges::transform(bins_, lows_.begin(), &Bin::low);
    }
    const Point* points = &pending_[first];
    std::array<std::size_t, sift_size> places{};
    for (std::size_t count = lows_.size(); count > 1; count -= count / 2) {
#pragma GCC unroll 16
      for (std::size_t index = 0; index < sift_size; ++index) {
        const std::size_t further = places[index] + (count / 2);
        places[index] = lows_[further] <= points[index].key ? further : places[index];
      }
    }
    for (const std::size_t place : places) prefetch_line(&bins_[place]);
    const double all_positives = positives_ + trace;
    const double all_negatives = negatives_ + trace;
    const double fullest = slack * share_ * all_positives * all_negatives;
    sifted_ = first;
    for (std::size_t index = 0; index < sift_size; ++index) {
      const Point& point = points[index];
      Bin& bin = bins_[places[index]];
      const double positives = bin.positives + point.positives();
      const double negatives = bin.negatives + (point.weight - point.positives());
      const bool has_room = bin.bits == 0 || ((positives * all_negatives) + (negatives * all_positives) <= fullest &&
                                              positives + negatives <= bin.room * (all_positives + all_negatives));
      if (point.weight > 0 && bin.holds(point.key) && has_room) {
        bin.positives = positives;
        bin.negatives = negatives;
      } else {
        pending_[sifted_++] = point;
      }
    }
    pending_.resize(sifted_);
  }
  if (pending_.size() >= budget / 2) compact(budget);
}

std::vector<Bin> Histogram::with_pending() const {
  std::vector<Point> points = pending_;
  const auto removals =
      std::partition(points.begin(), points.end(), [](const Point& point) { return point.weight > 0; });
  boost::sort::pdqsort_branchless(points.begin(), removals,
                                  [](const Point& a, const Point& b) { return a.key < b.key; });
  std::vector<Bin> exact(static_cast<std::size_t>(removals - points.begin()));
  std::transform(points.begin(), removals, exact.begin(), [](const Point& point) {
    return Bin{point.key, point.positives(), point.weight - point.positives()};
  });
  std::vector<Bin> bins = united(bins_, exact);
  if (removals == points.end()) return bins;
  std::for_each(removals, points.end(),
                [&](const Point& point) { take_out(bins, point.key, point.positive, -point.weight); });
  std::erase_if(bins, [](const Bin& bin) { return bin.positives + bin.negatives <= 0; });
  return bins;
}

void Histogram::compact(std::size_t budget) {
  count_new();
  if (!pending_.empty()) bins_ = with_pending();
  pending_.clear();
  sifted_ = 0;
  if (bins_.size() > budget) coarsen(budget);
  lows_.clear();
}

void Histogram::coarsen(std::size_t budget) {
  constexpr double step = 1.3;
  positives_ = negatives_ = 0;
  for (const Bin& bin : bins_) {
    positives_ += bin.positives;
    negatives_ += bin.negatives;
  }
  Coarsener coarsener{bins_, positives_, negatives_};
  share_ = std::max(5.2 / static_cast<double>(budget), share_ / step);
  std::vector<Bin> coarse = coarsener.run(share_);
  while (coarse.size() > budget * 7 / 8 && share_ < 4) coarse = coarsener.run(share_ *= step);
  bins_ = std::move(coarse);
}

void Histogram::merge(const Histogram& other, std::size_t budget) {
  if (other.empty() || budget == 0) return;
  // A few scores are sooner looked up than all the bins are walked.
  if (other.bins_.empty() && 4 * other.pending_.size() < bins_.size()) {
    for (const Point& point : other.pending_) add(score_of(point.key), point.positive, point.weight, budget);
    return;
  }
  std::vector<Bin> scratch;
  const auto& bins = other.bins(scratch);
  bins_ = united(bins_, bins);
  for (const Bin& bin : bins) {
    positives_ += bin.positives;
    negatives_ += bin.negatives;
  }
  compact(budget);
}

void Histogram::freeze(std::size_t budget) {
  compact(budget);
  for (Bin& bin : bins_) bin.room = 0;
}

std::string Histogram::packed_points() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.varint(pending_.size());
  for (const Point& point : pending_) {
    out.varint(point.key);
    out.real(point.weight);
    out.varint(point.positive ? 1 : 0);
  }
  return bytes;
}

std::string Histogram::packed_bins() const {
  std::string bytes;
  ByteWriter out{bytes};
  out.varint(bins_.size());
  std::uint64_t previous = 0;
  for (const Bin& bin : bins_) {
    out.varint(bin.bits);
    out.varint((bin.low >> bin.bits) - (std::exchange(previous, bin.low) >> bin.bits));
    out.real(bin.positives);
    out.real(bin.negatives);
    out.real(bin.room);
  }
  return bytes;
}

void Histogram::unpack(std::string_view points, std::string_view bins) {
  ByteReader in{points};
  pending_.resize(in.length());
  for (Point& point : pending_) point = {in.varint(), in.real<double>(), in.varint() != 0};
  require(sifted_ <= pending_.size(), "a histogram's counts disagree");

  in = ByteReader{bins};
  bins_.resize(in.length());
  lows_.clear();
  std::uint64_t previous = 0;
  for (Bin& bin : bins_) {
    const std::uint64_t bits = in.varint();
    require(bits < 64, "a histogram's bin is too wide");
    bin = {(in.varint() + (previous >> bits)) << bits, in.real<double>(), in.real<double>(), in.real<float>(),
           static_cast<std::uint8_t>(bits)};
    require(bin.low >= std::exchange(previous, bin.low), "a histogram's bins are out of order");
  }
}

const std::vector<Bin>& Histogram::bins(std::vector<Bin>& scratch) const {
  return pending_.empty() ? bins_ : scratch = with_pending();
}

}  // namespace recalld
