// Snapshot::load, with one object of each kind.

#include "catena/io/snapshot.h"

#include <zlib.h>

#include <cstring>
#include <fstream>
#include <stdexcept>

#include "catena/array/creation.h"
#include "catena/data/serial_iterator.h"
#include "catena/data/window_iterator.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/reduction.h"
#include "catena/links/connection.h"
#include "catena/optimizers/lbfgs.h"
#include "catena/optimizers/moving_average.h"
#include "catena/optimizers/rules.h"
#include "fuzz/target.h"

namespace catena::test {
namespace {

struct FuzzedRun {
  FuzzedRun() {
    state.add("layer", layer).add("sgd", sgd).add("lbfgs", lbfgs).add("average", average);
    state.add("batches", batches).add("windows", windows).add("text", text).add("kept", kept);
  }

  Linear layer{1, {.bias = false}};
  MomentumSGD sgd{layer};
  LBFGS lbfgs{layer, {.max_iter = 2}};
  ExponentialMovingAverage average{layer};
  SerialIterator batches{TupleDataset({ones({5, 2})}), 2};
  WindowIterator windows{arange(9), 2, 2};
  std::string text = "unchanged";
  Array kept;
  Snapshot state;
};

/// Makes the archive's checksums fit its stored members, or no change would get past them.
void mend_checksums(std::string& archive) {
  const auto number_at = [&](std::size_t position, std::size_t bytes) {
    std::size_t number = 0;
    if (position + bytes <= archive.size()) std::memcpy(&number, &archive[position], bytes);
    return number;
  };
  for (std::size_t entry = archive.find("PK\1\2"); entry != std::string::npos;
       entry = archive.find("PK\1\2", entry + 1)) {
    const std::size_t local = number_at(entry + 42, 4);
    const std::size_t data = local + 30 + number_at(local + 26, 2) + number_at(local + 28, 2);
    const std::size_t size = number_at(entry + 20, 4);
    if (entry + 46 > archive.size() || data + size > archive.size()) continue;
    const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(&archive[data]), size);
    std::memcpy(&archive[entry + 16], &checksum, 4);
  }
}

void write_snapshot_seeds(const std::string& folder) {
  FuzzedRun run;
  run.text = "saved";
  run.state.save(folder + "/fresh");
  const Array x = run.batches.next().front();
  run.windows.next();
  run.sgd.minimize(sum(run.layer(x)));
  run.lbfgs.minimize([&] { return sum(run.layer(x) * run.layer(x)); });
  run.average.update();
  run.kept = ones({2, 3}, bfloat16).T();
  run.state.save(folder + "/trained");
}

void load_fuzzed_snapshot(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  std::string archive(std::istreambuf_iterator<char>(in), {});
  mend_checksums(archive);
  write_seed(path, archive);

  FuzzedRun run;
  try {
    run.state.load(path);
  } catch (const FileError&) {
    if (run.layer.W.defined() || run.sgd.t() != 0 || run.batches.epoch_detail() != 0 ||
        run.text != "unchanged" || run.kept.defined()) {
      throw std::logic_error("a refused load changed the state");
    }
    throw;
  }
  // What was accepted must work.
  run.batches.next();
  run.windows.next();
}

const FuzzTarget kSnapshotTarget("snapshot", write_snapshot_seeds, load_fuzzed_snapshot);

}  // namespace
}  // namespace catena::test
