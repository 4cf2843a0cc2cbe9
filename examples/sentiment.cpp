// A Tree-LSTM (Tai, Socher and Manning, 2015) on the Stanford Sentiment Treebank, as plain
// recursion: each sentence makes a graph of its own. It learns from the label of every phrase, and
// its word vectors start at random.

#include "sentiment_trees.h"

namespace {

constexpr std::int64_t kWordUnits = 128;
constexpr std::int64_t kUnits = 96;
constexpr std::int64_t kBatchSize = 25;

class TreeLSTM : public ct::Link {
 public:
  TreeLSTM(std::int64_t words, double ratio)
      : embed_(add("embed",
                   ct::EmbedID(words, kWordUnits, {.initialW = ct::initializers::Normal(0.02)}))),
        ratio_(ratio) {}

  /// The summed loss of all phrases.
  ct::Variable loss(const Tree& tree) const {
    Phrases phrases;
    visit(tree, phrases);
    const ct::Variable y = out_(dropout(concat(phrases.vectors, 0), ratio_));
    return softmax_cross_entropy(y, ct::array(phrases.labels)) * y.shape()[0];
  }

  int predict(const Tree& tree) const {
    Phrases unused;
    return argmax(out_(visit(tree, unused).h)).item<int>();
  }

 private:
  struct Phrases {
    ct::Variables vectors;
    std::vector<int> labels;
  };

  ct::LSTMState visit(const Tree& tree, Phrases& phrases) const {
    ct::LSTMState state;
    if (tree.children.empty()) {
      state = ct::tree_lstm({}, leaf_(dropout(embed_(tree.id), ratio_)));
    } else {
      const ct::LSTMState left = visit(tree.children[0], phrases);
      const ct::LSTMState right = visit(tree.children[1], phrases);
      state = ct::tree_lstm({left.c, right.c}, node_(ct::concat({left.h, right.h})));
    }
    phrases.vectors.push_back(state.h);
    phrases.labels.push_back(tree.label);
    return state;
  }

  ct::EmbedID& embed_;
  ct::Linear& leaf_ = add("leaf", ct::Linear(kWordUnits, 3 * kUnits));
  ct::Linear& node_ = add("node", ct::Linear(2 * kUnits, 5 * kUnits));
  ct::Linear& out_ = add("out", ct::Linear(kUnits, 5));
  double ratio_;
};

double root_accuracy(const TreeLSTM& model, const std::vector<Tree>& trees) {
  const auto no_graph = ct::no_backprop_mode();
  const auto test_mode = ct::using_config(&ct::Config::train, false);
  const auto is_right = [&](const Tree& tree) { return model.predict(tree) == tree.label; };
  return 1.0 * std::ranges::count_if(trees, is_right) / trees.size();
}

}  // namespace

int main(int argc, char** argv) {
  std::string data;
  int epochs = 6;
  double rate = 2e-3;
  double ratio = 0.5;
  Program program("Trains a Tree-LSTM on the Stanford Sentiment Treebank.");
  program.required("--data", data, "The folder of train.txt, dev.txt and test.txt");
  program.option("--epochs", epochs, "Passes over the trees");
  program.option("--rate", rate, "Adam's");
  program.option("--dropout", ratio, "On the word vectors, and before the classifier");
  return program.run(argc, argv, [&] {
    std::vector<Tree> training = TreeReader::read(data, "train.txt");
    std::vector<Tree> validation = TreeReader::read(data, "dev.txt");
    std::vector<Tree> test = TreeReader::read(data, "test.txt");
    std::string text;
    for (Tree& tree : training)
      tree.for_each_leaf([&](const Tree& leaf) { text += leaf.word + ' '; });
    const ct::Vocabulary words(text, {.end_of_line = ""});
    for (std::vector<Tree>* trees : {&training, &validation, &test}) {
      for (Tree& tree : *trees)
        tree.for_each_leaf([&](Tree& leaf) { leaf.id = words.encode(leaf.word); });
    }

    TreeLSTM model(words.size(), ratio);
    TreeLSTM best(words.size(), ratio);
    ct::Adam adam(model, {.alpha = rate});
    ct::ExponentialMovingAverage average(model, {.decay = 0.99});
    const auto step = [&](const ct::Array& picks) {
      ct::Variables losses;
      for (const int pick : picks.to_vector<int>()) losses.push_back(model.loss(training[pick]));
      ct::Variable loss = adam.minimize(add(losses) / picks.size());
      average.update();
      return loss;
    };
    double best_accuracy = -1;
    const auto validate = [&] {
      average.apply();
      const double accuracy = root_accuracy(model, validation);
      ct::report("validation/main/accuracy", accuracy);
      if (accuracy > best_accuracy) best.copy_params(model);
      best_accuracy = std::max(best_accuracy, accuracy);
      average.restore();
    };

    ct::SerialIterator batches(ct::TupleDataset({ct::arange(std::ssize(training))}), kBatchSize);
    const ct::Trigger twice_an_epoch = ct::epochs(0.5);
    ct::Trainer trainer(batches, step,
                        {.stop = ct::epochs(epochs), .out = program.out(), .log = twice_an_epoch});
    trainer.keep("main", adam);
    trainer.keep("average", average);
    trainer.keep("best", best);
    trainer.keep("best_accuracy", best_accuracy);
    trainer.extend(validate, twice_an_epoch);
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), best);
    words.save(program.path("vocabulary.json"));
    print_results({{"test_accuracy", root_accuracy(best, test)},
                   {"validation_accuracy", best_accuracy},
                   {"seconds", seconds}});
  });
}
