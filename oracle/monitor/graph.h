// A DOT file as Graphviz has read it, before it means anything.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz::monitor {

struct Graph {
  static constexpr int kTop = -1;

  struct Cluster {
    std::string name;
    std::string label;
    int parent = kTop;
  };
  struct Node {
    std::string name;
    std::string label;
    int cluster = kTop;  // The innermost.
  };
  struct Edge {
    size_t tail;
    size_t head;
    std::string label;
    std::string ltail;  // The cluster that it leaves, if any.
  };

  std::string file;
  std::string text;  // Only to find line numbers.
  std::map<std::string, std::string> attributes;
  std::vector<Cluster> clusters;
  std::vector<Node> nodes;
  std::vector<Edge> edges;

  // "FILE:LINE: message". Graphviz keeps no positions, so the line is the last one, comments aside,
  // that has the most of `clues`. The earlier clues count for more.
  Error ErrorAt(const Words& clues, const std::string& message) const;
};

// Split at \n, \l, \r and real line ends, trimmed, and without the empty ones.
Words LabelLines(std::string_view label);

}  // namespace ctxfuzz::monitor
