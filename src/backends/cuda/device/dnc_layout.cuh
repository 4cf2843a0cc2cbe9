#pragma once

// Where the values of the DNC's memory access lie, for the model and both back ends.
namespace catena::dnc {

using Size = long long;

/// Added to both squared norms of a cosine, and to link weights before their logarithm.
constexpr double kEps = 1e-6;
/// A mask is from this to 1.
constexpr double kLeastMask = 0.1;

/// Look-ups are numbered by their read head, and the write head's is number `heads`.
struct Layout {
  // Places in the interface vector.
  Size key(Size look_up) const { return look_up * width + (look_up < heads ? 0 : heads); }
  Size strength(Size look_up) const {
    return heads * width + look_up + (look_up < heads ? 0 : width);
  }
  Size erase() const { return strength(heads) + 1; }
  Size vector() const { return erase() + width; }
  Size free_gate(Size head) const { return vector() + width + head; }
  Size allocation_gate() const { return free_gate(heads); }
  Size write_gate() const { return allocation_gate() + 1; }
  /// Backward, content and forward.
  Size modes(Size head) const { return write_gate() + 1 + 3 * head * has_links; }
  Size mask(Size look_up) const { return modes(heads) + look_up * width * masks; }
  /// Backward and forward.
  Size sharpness(Size head) const { return mask(heads + 1) + 2 * head * sharpens; }
  Size interface_size() const { return sharpness(heads); }

  // A step's notes for its gradient, and the room that the gradient works in, are made of lines.
  static Size rounded(Size count) { return (count + 15) / 16 * 16; }
  Size line() const { return rounded(rows > width ? rows : width); }
  Size lines_of_links() const { return 2 * (has_links + sharpens); }
  Size notes_size() const {
    return 2 * rounded(interface_size()) +
           (4 + 4 * (heads + 1) + heads * lines_of_links()) * line();
  }
  Size room_size() const { return (6 + 2 * heads) * line(); }

  Size rows, width, heads;
  // Each is 0 or 1.
  Size has_links, masks, deallocates, sharpens;
};

}  // namespace catena::dnc
