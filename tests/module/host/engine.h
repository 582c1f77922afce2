// The part of an engine that is still in C++.
#pragma once

inline int frame = 1;
inline int scores[2] = {10, 20};

// Scripts find these in `cc`. The last is bound by late.pkg.
inline int fps = 60;
inline int layers[2] = {3, 4};
inline int quality = 2;

namespace cc {
struct Node {
    static inline int destroyed = 0;
    double x = 0;
    virtual ~Node() { ++destroyed; }
    double gap(const Node& other) const { return other.x - x; }
};

struct Sprite : Node {
    double alpha = 1;
};
}
