#include "backends/cuda/graph.h"

#include <vector>

namespace catena::cuda {
namespace {

/// Sends a device's launches into a graph for the length of a scope.
class Capture {
 public:
  Capture(Gpu& gpu, std::vector<KeptBlock>& kept) : gpu_(gpu) {
    if (gpu.capturing == nullptr)
      check(driver().cuStreamCreate(&gpu.capturing, CU_STREAM_NON_BLOCKING), "make a stream");
    // The stricter modes forbid the allocation of working memory.
    check(driver().cuStreamBeginCapture(gpu.capturing, CU_STREAM_CAPTURE_MODE_RELAXED),
          "start a graph");
    gpu.target = gpu.capturing;
    gpu.allocator.keep_lent_in(&kept);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    if (gpu_.target != gpu_.stream) end();
    if (graph_ != nullptr) driver().cuGraphDestroy(graph_);
  }

  CUgraphExec finish() {
    check(end(), "finish a graph");
    CUgraphExec ready = nullptr;
    check(driver().cuGraphInstantiateWithFlags(&ready, graph_, 0), "prepare a graph");
    return ready;
  }

 private:
  CUresult end() {
    gpu_.target = gpu_.stream;
    gpu_.allocator.keep_lent_in(nullptr);
    return driver().cuStreamEndCapture(gpu_.capturing, &graph_);
  }

  Gpu& gpu_;
  CUgraph graph_ = nullptr;
};

class CudaGraph final : public LaunchGraph {
 public:
  explicit CudaGraph(Gpu& gpu) : gpu_(gpu) {}
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  // The driver lets a graph that is still running finish.
  ~CudaGraph() override {
    const ContextScope scope(gpu_.context);
    if (ready_ != nullptr) driver().cuGraphExecDestroy(ready_);
    for (const KeptBlock& block : kept_) gpu_.allocator.deallocate(block.data);
  }

  void fill(const std::function<void()>& launches) {
    Capture capture(gpu_, kept_);
    launches();
    ready_ = capture.finish();
  }

  void run() const override {
    const std::scoped_lock lock(gpu_.mutex);
    const ContextScope scope(gpu_.context);
    check(driver().cuGraphLaunch(ready_, gpu_.stream), "launch a graph");
  }

 private:
  Gpu& gpu_;
  CUgraphExec ready_ = nullptr;
  std::vector<KeptBlock> kept_;
};

}  // namespace

std::unique_ptr<LaunchGraph> capture_graph(Gpu& gpu, const std::function<void()>& launches) {
  auto graph = std::make_unique<CudaGraph>(gpu);
  graph->fill(launches);
  return graph;
}

}  // namespace catena::cuda
