#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>

namespace recalld {

/// Gives large arrays pages of their own. One that is outgrown then goes back whole, and leaves no hole in the heap.
template <class Item> struct PageAllocator {
  using value_type = Item;

  PageAllocator() = default;
  template <class Other> explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}

  Item* allocate(std::size_t count) {
    if (is_small(count)) return std::allocator<Item>{}.allocate(count);
    void* pages = ::mmap(nullptr, count * sizeof(Item), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return static_cast<Item*>(pages);
  }

  void deallocate(Item* items, std::size_t count) {
    if (is_small(count)) {
      std::allocator<Item>{}.deallocate(items, count);
    } else {
      ::munmap(items, count * sizeof(Item));
    }
  }

  bool operator==(const PageAllocator&) const = default;

 private:
  static bool is_small(std::size_t count) { return count * sizeof(Item) < 16384; }
};

}  // namespace recalld
