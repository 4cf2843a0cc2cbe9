#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

#include "program.h"

/// A phrase and its sentiment, from 0 to 4: a word, or two phrases.
struct Tree {
  int label = 0;
  std::string word;
  /// The word's id, (1,).
  ct::Array id;
  std::vector<Tree> children;

  template <class Visit>
  void for_each_leaf(const Visit& visit) {
    if (children.empty()) visit(*this);
    for (Tree& child : children) child.for_each_leaf(visit);
  }
};

/// Reads lines such as "(3 (2 a) (4 delight))", with their words in lower case.
class TreeReader {
 public:
  static std::vector<Tree> read(const std::string& folder, const std::string& name) {
    const std::string text = read_text(folder, name);
    TreeReader reader(name, text);
    std::vector<Tree> trees;
    while (reader.skip_spaces()) trees.push_back(reader.take_tree(0));
    reader.require(!trees.empty(), "a tree");
    return trees;
  }

 private:
  static constexpr int kMostDepth = 1000;

  TreeReader(std::string name, std::string_view text) : name_(std::move(name)), text_(text) {}

  void require(bool condition, const char* expected) const {
    if (condition) return;
    const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
    throw ct::FileError(name_ + ", line " + std::to_string(line) + ": expected " + expected);
  }

  /// Returns whether anything follows.
  bool skip_spaces() {
    at_ = std::min(text_.find_first_not_of(" \t\n", at_), text_.size());
    return at_ < text_.size();
  }

  bool take(char mark) {
    const bool is_there = skip_spaces() && text_[at_] == mark;
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  std::string take_word() {
    skip_spaces();
    const std::size_t first = at_;
    at_ = std::min(text_.find_first_of(" \t\n()", at_), text_.size());
    std::string word(text_.substr(first, at_ - first));
    for (char& letter : word)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return word;
  }

  Tree take_tree(int depth) {
    require(depth < kMostDepth, "a tree of fewer than 1000 levels");
    require(take('('), "an opening bracket");
    const std::string label = take_word();
    require(label.size() == 1 && label[0] >= '0' && label[0] <= '4', "a label from 0 to 4");
    Tree tree{label[0] - '0', take_word(), {}, {}};
    while (tree.word.empty() && tree.children.size() < 2)
      tree.children.push_back(take_tree(depth + 1));
    require(take(')'), "a closing bracket");
    return tree;
  }

  std::string name_;
  std::string_view text_;
  std::size_t at_ = 0;
};
