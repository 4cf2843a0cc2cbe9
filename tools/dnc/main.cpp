// `catena-dnc`: its flags, and how it ends. See docs/dnc.md.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <list>

#include "commands.h"
#include "generated.h"
#include "io/file.h"

namespace catena::dnc_tool {
namespace {

constexpr const char* kRanksHelp =
    "Under `mpirun -n N`, an update learns from N times --batch sequences, and --device cuda "
    "gives\n"
    "each rank its own GPU. With --downpour, rank 0 keeps the weights and the others compute, "
    "each\n"
    "at its own pace: an update then learns from the --batch sequences of one of them.";

CLI::Range count_up_to(std::int64_t most) { return {std::int64_t{1}, most}; }

template <class Enum>
void add_choice(CLI::App& app, const char* flag, Enum& value, const std::vector<std::string>& names,
                const char* help) {
  const auto store = [&value, names](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  app.add_option_function<std::string>(flag, store, help)
      ->check(CLI::IsMember(names))
      ->default_str(names[static_cast<std::size_t>(value)]);
}

void add_switch(CLI::App& app, const std::string& name, bool& value, const std::string& help) {
  app.add_flag_callback(
      "--" + name, [&value] { value = true; }, help + (value ? "; the default" : ""));
  app.add_flag_callback("--no-" + name, [&value] { value = false; });
}

void add_model_flags(CLI::App& command, Settings& settings) {
  CLI::App& app = *command.add_option_group("Model");
  app.option_defaults()->always_capture_default();
  DNCOptions& dnc = settings.dnc;
  const CLI::Range size = count_up_to(65536);
  app.add_option("--hidden", dnc.hidden_size, "The units of a controller layer")->check(size);
  app.add_option("--layers", dnc.layers, "The controller's layers")->check(count_up_to(64));
  add_choice(app, "--controller", dnc.controller, {"lstm", "feed-forward"}, "Its kind");
  app.add_option("--rows", settings.rows, "The memory's rows")->check(size);
  app.add_option("--test-rows", settings.test_rows, "Those in validation and test; 0 for the same")
      ->check(CLI::Range(0, 65536));
  app.add_option("--width", dnc.memory_width, "The length of a row")->check(size);
  app.add_option("--heads", dnc.read_heads, "The read heads")->check(count_up_to(256));
  add_choice(app, "--links", dnc.links, {"dense", "sparse", "none"}, "None reads by content alone");
  app.add_option("--sparse-links", dnc.sparse_links, "The K of sparse links")->check(size);
  app.add_option("--dropout", dnc.bypass_dropout, "On the way from the controller to the output");
  add_switch(app, "masking", dnc.masking, "Look-ups compare a chosen part of the rows");
  add_switch(app, "deallocation", dnc.deallocation, "Freed rows are erased");
  add_switch(app, "sharpening", dnc.sharpening, "The links' weightings are sharpened");
  add_switch(app, "layer-norm", dnc.layer_normalization, "The interface is normalised");
  add_switch(app, "bidirectional", dnc.bidirectional, "A second controller reads backward");
}

class Program {
 public:
  Program() {
    app_.set_version_flag("--version", version());
    app_.require_subcommand(1);
    CLI::App& training = *app_.add_subcommand("train", "Train a model on a task, and test it");
    training.require_subcommand(1);
    for (const GeneratedTask& task : generated_tasks()) add_generated(training, task);
    add_babi(training);
    add_sequences(training);
    add_uses();
  }

  void run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return;
    }
    const auto there = using_device(own_device());
    synchronize();  // refuses a missing device before any file is read
    seed(seed_);
    use_.seed = seed_;
    action_();
  }

 private:
  Device own_device() const {
    if (device_ != "cuda" || !app_.got_subcommand("train")) return device_;
    const distributed::Communicator comm;
    return comm.size() > 1 ? comm.use_gpus() : Device(device_);
  }

  CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help,
                        const std::function<void()>& action) {
    CLI::App& app = *parent.add_subcommand(name, help);
    app.option_defaults()->always_capture_default();
    app.add_option("--seed", seed_, "Of everything random");
    app.add_option("--device", device_, "Where to compute: cpu, cuda or cuda:N");
    app.callback([this, action] { action_ = action; });
    return app;
  }

  CLI::App& add_task(CLI::App& training, TrainOptions& options, const std::string& help) {
    CLI::App& app =
        add_command(training, options.settings.task, help, [&options] { train(options); });
    const CLI::Range count = count_up_to(1'000'000'000);
    app.add_option("--updates", options.updates, "How often the weights change")->check(count);
    app.add_option("--batch", options.batch, "The sequences that one process takes for an update")
        ->check(count_up_to(65536));
    app.add_option("--rate", options.rate, "Adam's, at its peak")->check(CLI::PositiveNumber);
    app.add_option("--clip", options.clip, "The gradient's largest norm")
        ->check(CLI::PositiveNumber);
    app.add_option("--weight-decay", options.weight_decay, "Times the rate, at each update");
    app.add_option("--validate-every", options.validate_every, "In updates; 0 for 20 times a run")
        ->check(CLI::NonNegativeNumber);
    app.add_option("--out", options.out, "The folder of model.npz, report.html and the snapshots");
    app.add_flag("--resume", options.resume, "Go on from the newest snapshot in that folder");
    CLI::Option* downpour =
        app.add_flag("--downpour", options.downpour, "Under mpirun: train asynchronously");
    app.add_option("--max-staleness", options.max_staleness,
                   "The most updates that a gradient may be late by")
        ->check(CLI::NonNegativeNumber)
        ->needs(downpour);
    app.footer(kRanksHelp);
    add_model_flags(app, options.settings);
    return app;
  }

  void add_generated(CLI::App& training, const GeneratedTask& task) {
    TrainOptions& options = trainings_.emplace_back();
    options.settings = task.settings();
    options.settings.task = task.name;
    options.updates = task.updates;
    CLI::App& app = add_task(training, options, task.description);
    app.add_option("--length", options.settings.length, "Of the curriculum's last lesson")
        ->check(count_up_to(100'000));
    app.add_option("--test-length", options.settings.test_length,
                   "Of validation and test; 0 for the same")
        ->check(CLI::Range(0, 100'000));
  }

  CLI::App& add_file_task(CLI::App& training, TrainOptions& options, const std::string& help,
                          const std::string& data_help) {
    CLI::App& app = add_task(training, options, help);
    app.add_option("--data", options.data.path, data_help)->required();
    app.add_option("--test", options.data.test_path,
                   "A file to test on; by default a tenth of the data");
    app.add_option("--embedding", options.settings.embedding,
                   "The length of a word's or an id's vector")
        ->check(count_up_to(65536));
    return app;
  }

  static void add_task_numbers(CLI::App& app, DataOptions& data) {
    app.add_option("--task", data.tasks, "The bAbI tasks of a folder: 1,2. By default all")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->default_str("");
  }

  void add_babi(CLI::App& training) {
    TrainOptions& options = trainings_.emplace_back();
    options.settings.task = "babi";
    options.settings.dnc = {.memory_width = 32,
                            .read_heads = 2,
                            .links = DNCLinks::none,
                            .layer_normalization = true,
                            .bypass_dropout = 0.1,
                            .bidirectional = true};
    options.settings.rows = 64;
    options.settings.embedding = 32;
    options.batch = 32;
    options.updates = 1200;
    options.rate = 3e-3;
    options.clip = 1;
    add_task_numbers(add_file_task(training, options, "Answer questions about stories",
                                   "A folder of bAbI's files, or one file in their format"),
                     options.data);
  }

  void add_sequences(CLI::App& training) {
    TrainOptions& options = trainings_.emplace_back();
    options.settings.task = "sequences";
    options.settings.dnc.layer_normalization = true;
    options.settings.rows = 32;
    options.settings.embedding = 32;
    add_file_task(training, options, "Learn your own sequences",
                  "An .npz with x, y and perhaps lengths");
  }

  CLI::App& add_use(const char* name, const char* help, void (*action)(const UseOptions&)) {
    CLI::App& app = add_command(app_, name, help, [this, action] { action(use_); });
    app.add_option("MODEL", use_.model, "A model file, or the folder of its run")->required();
    app.add_option("--rows", use_.rows, "The memory's rows; by default as in its test")
        ->check(count_up_to(65536));
    return app;
  }

  void add_uses() {
    CLI::App& scoring = add_use("eval", "Score a saved model", evaluate);
    CLI::App& asking = add_use("ask", "Answer questions about a story, given or typed", ask);
    CLI::App& showing = add_use("inspect", "Draw one episode on an HTML page", inspect);
    for (CLI::App* app : {&scoring, &showing}) {
      app->add_option("--data", use_.data.path, "A file, or a folder with bAbI's test files");
      add_task_numbers(*app, use_.data);
      app->add_option("--length", use_.length, "Of a generated episode; by default as in its test")
          ->check(count_up_to(100'000));
    }
    for (CLI::App* app : {&asking, &showing}) {
      app->add_option("STORY", use_.story, "Sentences and questions")->default_str("");
      app->add_option("--words", use_.answer_words, "How many an answer has")
          ->check(count_up_to(100));
    }
    showing.add_option("--index", use_.index, "Which episode, from 0")
        ->check(CLI::NonNegativeNumber);
    showing.add_option("-o,--output", use_.page, "The page");
  }

  CLI::App app_{"Trains and uses a Differentiable Neural Computer.", "catena-dnc"};
  std::list<TrainOptions> trainings_;
  UseOptions use_;
  std::string device_ = "cpu";
  std::uint32_t seed_ = 0;
  std::function<void()> action_;
};

}  // namespace
}  // namespace catena::dnc_tool

int main(int argc, char** argv) {
  std::string refusal;
  try {
    catena::dnc_tool::Program().run(argc, argv);
    return 0;
  } catch (const CLI::Error& error) {
    refusal = std::string(error.what()) + "; see --help";
  } catch (const std::exception& error) {
    refusal = error.what();
  }
  std::fprintf(stderr, "catena-dnc: %s\n", catena::io::visible(refusal).c_str());
  return 1;
}
