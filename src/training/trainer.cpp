#include "catena/training/trainer.h"

#include <algorithm>
#include <vector>

#include "catena/training/html_report.h"
#include "catena/training/reports.h"
#include "catena/training/snapshots.h"
#include "io/state_list.h"
#include "links/members.h"
#include "training/console.h"
#include "training/log_format.h"
#include "training/run_files.h"
#include "training/team.h"

namespace catena {
namespace {

constexpr std::int64_t kIterationsInPlaceOfEpoch = 100;

/// Numbers only the objects that have state, so that a resumed run may add or drop the others.
template <class T>
void serialize_if_stateful(const Serializer& state, T& object, int& count) {
  const std::size_t before = detail::StateList::of(state).keys.size();
  Serializer own = state[std::to_string(count)];
  object.serialize(own);
  if (detail::StateList::of(state).keys.size() > before) ++count;
}

}  // namespace

struct Trainer::Impl {
  /// A part of a snapshot, as an object that a Snapshot can refer to.
  struct StateParts {
    void serialize(Serializer& state) const {
      for (const auto& list : lists) list(state);
    }
    std::vector<std::function<void(Serializer&)>> lists;
  };

  struct ScheduledExtension {
    Extension extension;
    /// Without one it runs at every update.
    std::optional<Trigger> trigger;
  };

  Impl(Iterator* given_batches, BatchFunction given_updater, TrainerOptions given_options)
      : batches(given_batches),
        updater(std::move(given_updater)),
        options(std::move(given_options)),
        log_trigger(options.log.value_or(default_interval())) {
    if (options.keep_snapshots < 0) {
      fail<ValueError>("Trainer", "keep_snapshots is {}", options.keep_snapshots);
    }
    if (batches == nullptr && updater.takes_batch()) {
      fail<ValueError>("Trainer", "the updater takes a batch, but there is no iterator");
    }
    state.add("updater", kept).add("trainer", *this);
    if (options.out.empty()) return;
    extensions.push_back({LogReport(path_in(options.out, kLogFileName)), {}});
    extensions.push_back({HtmlReport(path_in(options.out, kReportFileName)), {}});
  }

  Trigger default_interval() const {
    return batches != nullptr ? epochs(1) : iterations(kIterationsInPlaceOfEpoch);
  }

  void serialize(Serializer& own) {
    RankCount{team ? team->size() : 1}.serialize(own);
    own("progress", progress);
    if (batches != nullptr) own("iterator", *batches);
    own("stop", options.stop);
    own("log", log_trigger);
    own("snapshot", options.snapshot);
    int stateful_extensions = 0;
    int stateful_triggers = 0;
    for (auto& [extension, trigger] : extensions) {
      serialize_if_stateful(own["extensions"], extension, stateful_extensions);
      if (trigger) serialize_if_stateful(own["triggers"], *trigger, stateful_triggers);
    }
  }

  void keep_link(const std::string& name, const std::shared_ptr<detail::LinkMembers>& link) {
    kept.lists.emplace_back([=](Serializer& all) { serialize_link(all, "model:" + name, link); });
  }

  template <class Rule>
  void keep_optimizer(const std::string& name, Rule& optimizer) {
    keep_link(name, SavedState::target(optimizer));
    kept.lists.emplace_back(
        [name, &optimizer](Serializer& all) { all("optimizer:" + name, optimizer); });
  }

  /// Rank 0 shows the run. The others keep only their snapshots, in folders of their own.
  void join_team() {
    const auto parallel = std::ranges::find_if(optimizers, [](const Optimizer* optimizer) {
      return OptimizerAccess::partners(*optimizer) != nullptr;
    });
    if (!team && parallel != optimizers.end()) {
      team.emplace(OptimizerAccess::partners(**parallel));
      if (team->rank() != 0 && !options.out.empty()) {
        options.out = path_in(options.out, fmt::format("rank_{}", team->rank()));
      }
    }
    if (!team || team->rank() == 0) return;
    std::erase_if(extensions,
                  [](const auto& each) { return each.extension.stage() == Stage::show; });
  }

  void claim_folder() {
    join_team();
    if (!options.out.empty() && !lock) lock.emplace(io::Origin{"Trainer", options.out});
  }

  /// Returns whether any ran.
  bool run_stage(Stage stage) {
    bool any = false;
    for (const auto& [extension, trigger] : extensions) {
      if (extension.stage() != stage || (trigger && !(*trigger)(progress))) continue;
      extension(progress);
      any = true;
    }
    return any;
  }

  void fill_entry() {
    progress.fill_entry();
    if (!team) return;
    for (const auto& [name, mean] : team->means(progress.reported())) {
      progress.log_.back().values[name] = mean;
    }
  }

  void add_entry() {
    fill_entry();
    progress.reported().restart();
  }

  /// Calls the updater, unless the data are at their end.
  bool learn_from_next_batch() {
    Arrays batch = updater.takes_batch() ? batches->next() : Arrays();
    if (!team || !updater.takes_batch() || batches->repeats()) {
      if (updater.takes_batch() && batch.empty()) return false;
      updater(batch, ReportScope(progress.reported(), "main/"));
      return true;
    }
    // A rank whose data end first goes on with batches of no examples, whose reports do not count.
    const std::int64_t own = batch.empty() ? 0 : batch[0].shape().at(0);
    const std::int64_t all = team->total("Trainer, drawing a batch", own);
    if (all == 0) return false;
    if (no_examples.empty()) no_examples = team->batch_of_no_examples(batch);
    Summary ignored;
    const double share = own == 0 ? 1 : static_cast<double>(own) / static_cast<double>(all);
    updater(batch.empty() ? no_examples : batch,
            ReportScope(own == 0 ? ignored : progress.reported(), "main/", share));
    return true;
  }

  /// Returns false at the end of the data.
  bool update() {
    if (!learn_from_next_batch()) return false;
    progress.advance(batches != nullptr ? std::optional(batches->epoch_detail()) : std::nullopt);
    if (team) is_team_interrupted = team->agree_on(progress.now_);
    progress.done = options.stop.share(progress);

    const ReportScope of_extensions(progress.reported());
    const bool has_evaluated = run_stage(Stage::evaluate);
    if (log_trigger(progress) || has_evaluated) fill_entry();
    run_stage(Stage::react);
    if (progress.has_new_entry()) add_entry();
    run_stage(Stage::show);
    return true;
  }

  /// Returns the path, or nothing if this run takes none.
  std::optional<std::string> take_snapshot() {
    for (const ScheduledExtension& each : extensions) each.extension.before_snapshot(progress);
    if (options.out.empty() || options.keep_snapshots == 0 || kept.lists.empty()) return {};
    if (saved_at != progress.now().iteration) {
      const std::int64_t iteration = progress.now().iteration;
      saved_path = team ? team->save(state, options.out, iteration, options.keep_snapshots)
                        : Snapshots(state, options.out, options.keep_snapshots).save(iteration);
      saved_at = iteration;
    }
    return saved_path;
  }

  void loop() {
    progress.done = options.stop.share(progress);
    for (const ScheduledExtension& each : extensions) each.extension.start(progress);
    const auto is_over = [&] { return progress.done >= 1 || options.stop(progress); };
    const auto is_interrupted = [&] {
      return team ? is_team_interrupted : Interruption::requested();
    };
    while (!is_interrupted() && !is_over() && update()) {
      if (options.snapshot(progress)) take_snapshot();
    }
    // It comes before the closing entry, which a run that goes on would not have.
    const std::optional<std::string> path = take_snapshot();
    if (!is_interrupted()) return react_to_closing_entry();
    console::warn(fmt::format("stopped at iteration {}{}", progress.now().iteration,
                              path ? "; its snapshot is " + *path : ", without a snapshot"));
  }

  /// Runs the extensions whose triggers fire only because of that entry, as `min_value` may.
  void react_to_closing_entry() {
    const std::int64_t unlogged = std::ssize(progress.reported().means());
    if ((team ? team->total("Trainer, ending the run", unlogged) : unlogged) == 0) return;
    std::vector<const ScheduledExtension*> waiting;
    for (const ScheduledExtension& each : extensions) {
      const bool reacts = each.extension.stage() == Stage::react && each.trigger;
      if (reacts && !(*each.trigger)(progress)) waiting.push_back(&each);
    }
    add_entry();
    const ReportScope of_extensions(progress.reported());
    for (const ScheduledExtension* each : waiting) {
      if ((*each->trigger)(progress)) each->extension(progress);
    }
  }

  void close() {
    if (!progress.reported().means().empty()) progress.add_entry();
    for (const auto& [extension, trigger] : extensions) {
      extension.finish(progress);
    }
  }

  Iterator* batches;
  BatchFunction updater;
  TrainerOptions options;
  Trigger log_trigger;
  Progress progress;
  std::vector<ScheduledExtension> extensions;
  StateParts kept;
  Snapshot state;
  std::vector<const Optimizer*> optimizers;
  /// If one of those is data-parallel.
  std::optional<Team> team;
  bool is_team_interrupted = false;
  Arrays no_examples;
  std::optional<FolderLock> lock;
  std::optional<std::int64_t> saved_at;
  std::string saved_path;
  bool has_run = false;
};

Trainer::Trainer(Iterator& batches, BatchFunction updater, TrainerOptions options)
    : impl_(std::make_unique<Impl>(&batches, std::move(updater), std::move(options))) {}

Trainer::Trainer(BatchFunction updater, TrainerOptions options)
    : impl_(std::make_unique<Impl>(nullptr, std::move(updater), std::move(options))) {}

Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer& Trainer::operator=(Trainer&& other) noexcept = default;
Trainer::~Trainer() = default;

Trainer::Impl& Trainer::impl() const {
  if (impl_ == nullptr) fail<ValueError>("Trainer", "it was moved from");
  return *impl_;
}

const Progress& Trainer::progress() const { return impl().progress; }
const Snapshot& Trainer::snapshot() const { return impl().state; }

void Trainer::keep_model(const std::string& name, Link& link) {
  impl().keep_link(name, LinkAccess::members(link));
}

void Trainer::keep_model(const std::string& name, Optimizer& optimizer) {
  impl().keep_optimizer(name, optimizer);
  impl_->optimizers.push_back(&optimizer);
}

void Trainer::keep_model(const std::string& name, LBFGS& optimizer) {
  impl().keep_optimizer(name, optimizer);
}

void Trainer::keep_other(std::function<void(Serializer&)> list) {
  impl().kept.lists.push_back(std::move(list));
}

void Trainer::extend(Extension extension, std::optional<Trigger> trigger) {
  Impl& own = impl();
  if (own.has_run) fail<ValueError>("Trainer::extend", "the run has started");
  if (!trigger && extension.stage() == Stage::evaluate) trigger = own.default_interval();
  own.extensions.push_back({std::move(extension), std::move(trigger)});
}

bool Trainer::resume() {
  Impl& own = impl();
  if (own.has_run) fail<ValueError>("Trainer::resume", "the run has started");
  if (own.options.out.empty()) fail<ValueError>("Trainer::resume", "the run has no folder");
  if (own.kept.lists.empty()) {
    fail<ValueError>("Trainer::resume", "it has no model to load; call `keep` first");
  }
  own.claim_folder();
  const std::optional<std::string> path = own.team ? own.team->resume(own.state, own.options.out)
                                                   : Snapshots(own.state, own.options.out).resume();
  if (!path) return false;
  own.saved_at = own.progress.now().iteration;
  own.saved_path = *path;
  if (!own.team || own.team->rank() == 0) console::warn("resuming from " + *path);
  return true;
}

const Progress& Trainer::run() {
  Impl& own = impl();
  if (std::exchange(own.has_run, true)) fail<ValueError>("Trainer::run", "it has run already");
  // A key that is given twice is refused now, not at the first snapshot.
  detail::StateList keys;
  Serializer all = keys.root();
  all("updater", own.kept);
  own.claim_folder();
  const bool is_fresh = !own.saved_at && own.progress.now().iteration == 0;
  if (is_fresh && own.lock) set_earlier_run_aside({"Trainer", own.options.out});

  const Interruption signals;
  own.progress.continue_clock();
  try {
    own.loop();
  } catch (...) {
    try {
      own.close();
    } catch (const Error& error) {
      console::warn(error.what());
    }
    own.lock.reset();
    throw;
  }
  own.close();
  own.lock.reset();
  // Once one rank has died of the signal, `mpirun` kills those that are still writing.
  if (own.is_team_interrupted) own.team->wait_for_all("Trainer, stopping");
  Interruption::exit_if_requested();
  return own.progress;
}

}  // namespace catena
