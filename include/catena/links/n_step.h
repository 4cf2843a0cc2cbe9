#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "catena/functions/rnn.h"
#include "catena/links/chain_list.h"

// Stacks of recurrent layers that take whole sequences, and keep no state between calls.
// NOLINTBEGIN(readability-identifier-naming): initialW is Chainer's name
namespace catena {

struct NStepOptions {
  /// Makes one gate's matrix at a time.
  Initializer initialW = initializers::LeCunNormal();
  Initializer initial_bias = 0;
};

struct NStepCallOptions {
  /// How many steps each sequence of a padded array has; by default all. The padding is not read,
  /// its outputs are zeros, and a backward direction starts where the sequence ends.
  std::vector<std::int64_t> lengths = {};
};

/// One layer in one direction. Its parameters "w0", "b0", "w1"... are in the order of the n_step
/// function: those on x, and then those on h.
class NStepLayer : public Link {
 public:
  /// These throw IndexError.
  Parameter& w(std::int64_t index) const;
  Parameter& b(std::int64_t index) const;

 private:
  friend class NStepBase;
  NStepLayer() = default;

  std::vector<Parameter*> ws_, bs_;
};

/// What the NStep links share. With two directions, item `2 * layer + 1` runs backward.
class NStepBase : public ChainList<NStepLayer> {
 public:
  /// In training mode, the ratio of dropout on the input of each layer but the first.
  double dropout;

 protected:
  /// What tells one NStep link from another.
  enum class Cell : std::uint8_t { tanh, relu, gru, lstm };
  struct Kind {
    const char* name;
    Cell cell;
    std::int64_t directions;
  };

  NStepBase(Kind kind, std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
            double dropout_ratio, const NStepOptions& options);

  /// The two kinds of call. Without an LSTM's cell, `cx` and c are absent.
  NStepLSTMResult<> run(const Variable& hx, const Variable& cx, const Variables& xs) const;
  NStepLSTMResult<Variable> run(const Variable& hx, const Variable& cx, const Variable& x,
                                const NStepCallOptions& options) const;

 private:
  struct Packing;
  NStepLSTMResult<Variable> run_packed(const Variable& hx, const Variable& cx, const Variable& x,
                                       const Packing& packing) const;

  Kind kind_;
};

/// The calls of the RNN and GRU stacks. `hx` is (layers * directions, batch, out_size), or absent
/// for zeros. They throw ShapeError for anything that does not fit.
class NStepRNNBase : public NStepBase {
 public:
  /// Takes one (length, in_size) array for each sequence, of any lengths and in any order.
  NStepResult<> operator()(const Variable& hx, const Variables& xs) const;
  NStepResult<> operator()(const Variable& hx, std::initializer_list<Variable> xs) const {
    return (*this)(hx, Variables(xs));
  }
  /// Takes one padded (time, batch, in_size) array, and returns its outputs as one.
  NStepResult<Variable> operator()(const Variable& hx, const Variable& x,
                                   const NStepCallOptions& options = {}) const;

  /// The same from zeros.
  NStepResult<> operator()(const Variables& xs) const { return (*this)({}, xs); }
  NStepResult<Variable> operator()(const Variable& x) const { return (*this)({}, x); }

 protected:
  using NStepBase::NStepBase;
};

/// The calls of the LSTM stacks: those of NStepRNNBase, with cell states `cx` that are like `hx`.
class NStepLSTMBase : public NStepBase {
 public:
  NStepLSTMResult<> operator()(const Variable& hx, const Variable& cx, const Variables& xs) const {
    return run(hx, cx, xs);
  }
  NStepLSTMResult<> operator()(const Variable& hx, const Variable& cx,
                               std::initializer_list<Variable> xs) const {
    return run(hx, cx, Variables(xs));
  }
  NStepLSTMResult<Variable> operator()(const Variable& hx, const Variable& cx, const Variable& x,
                                       const NStepCallOptions& options = {}) const {
    return run(hx, cx, x, options);
  }

  NStepLSTMResult<> operator()(const Variables& xs) const { return run({}, {}, xs); }
  NStepLSTMResult<Variable> operator()(const Variable& x) const { return run({}, {}, x, {}); }

 protected:
  using NStepBase::NStepBase;
};

/// `n_step_rnn` with tanh, and its parameters.
class NStepRNNTanh : public NStepRNNBase {
 public:
  NStepRNNTanh(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
               double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepRNNTanh", Cell::tanh, 1}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_rnn` with ReLU, and its parameters.
class NStepRNNReLU : public NStepRNNBase {
 public:
  NStepRNNReLU(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
               double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepRNNReLU", Cell::relu, 1}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_birnn` with tanh, and its parameters.
class NStepBiRNNTanh : public NStepRNNBase {
 public:
  NStepBiRNNTanh(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
                 double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepBiRNNTanh", Cell::tanh, 2}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_birnn` with ReLU, and its parameters.
class NStepBiRNNReLU : public NStepRNNBase {
 public:
  NStepBiRNNReLU(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
                 double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepBiRNNReLU", Cell::relu, 2}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_gru` with its parameters.
class NStepGRU : public NStepRNNBase {
 public:
  NStepGRU(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
           double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepGRU", Cell::gru, 1}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_bigru` with its parameters.
class NStepBiGRU : public NStepRNNBase {
 public:
  NStepBiGRU(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
             double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepRNNBase({"NStepBiGRU", Cell::gru, 2}, n_layers, in_size, out_size, dropout_ratio,
                     options) {}
};

/// `n_step_lstm` with its parameters. Unlike in `LSTM`, the forget gate's biases start at 0.
class NStepLSTM : public NStepLSTMBase {
 public:
  NStepLSTM(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
            double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepLSTMBase({"NStepLSTM", Cell::lstm, 1}, n_layers, in_size, out_size, dropout_ratio,
                      options) {}
};

/// `n_step_bilstm` with its parameters.
class NStepBiLSTM : public NStepLSTMBase {
 public:
  NStepBiLSTM(std::int64_t n_layers, std::int64_t in_size, std::int64_t out_size,
              double dropout_ratio = 0, const NStepOptions& options = {})
      : NStepLSTMBase({"NStepBiLSTM", Cell::lstm, 2}, n_layers, in_size, out_size, dropout_ratio,
                      options) {}
};

}  // namespace catena
// NOLINTEND(readability-identifier-naming)
