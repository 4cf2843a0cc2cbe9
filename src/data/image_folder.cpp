#include <algorithm>
#include <filesystem>

#include "catena/array/creation.h"
#include "catena/data/image_datasets.h"
#include "data/image_format.h"

namespace catena {
namespace {

std::string ascii_lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return text;
}

bool is_system_litter(const std::filesystem::path& path) {
  const std::string name = ascii_lower_case(path.filename());
  return name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini" ||
         name == "__macosx" || name == "@eadir" || name == "icon\r";
}

bool is_named_as_image(const std::filesystem::path& path) {
  const std::string suffix = ascii_lower_case(path.extension());
  return suffix == ".png" || suffix == ".jpg" || suffix == ".jpeg" || suffix == ".jpe" ||
         suffix == ".jfif";
}

/// In the order of the bytes of their names, which no file system or locale changes.
std::vector<std::filesystem::directory_entry> sorted_entries(const std::string& folder) {
  std::vector<std::filesystem::directory_entry> entries;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (!is_system_litter(entry.path())) entries.push_back(entry);
    }
  } catch (const std::filesystem::filesystem_error& error) {
    io::Origin{"ImageFolder", folder}.refuse("{}", error.code().message());
  }
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.path().native() < b.path().native(); });
  return entries;
}

bool leads_to_folder(const std::filesystem::directory_entry& entry) {
  std::error_code broken_link;
  return entry.is_directory(broken_link);
}

/// Collects the files under folders, through symbolic links too.
struct ImageSearch {
  void visit(const std::string& folder) {
    for (const std::string& outer : open_folders) {
      if (std::error_code unreadable; std::filesystem::equivalent(outer, folder, unreadable)) {
        io::Origin{"ImageFolder", folder}.refuse("it is a link back to {}", outer);
      }
    }
    open_folders.push_back(folder);
    for (const auto& entry : sorted_entries(folder)) {
      if (leads_to_folder(entry)) {
        visit(entry.path());
      } else {
        (is_named_as_image(entry.path()) ? images : others).push_back(entry.path());
      }
    }
    open_folders.pop_back();
  }

  std::vector<std::string> open_folders;
  std::vector<std::string>& images;
  std::vector<std::string>& others;
};

}  // namespace

ImageFolder::ImageFolder(const std::string& folder, const ImageFolderOptions& options)
    : classes_(options.classes) {
  data::check_image_options("ImageFolder", options.image);
  const io::Origin root{"ImageFolder", folder};
  std::vector<std::string> subfolders;
  for (const auto& entry : sorted_entries(folder)) {
    if (leads_to_folder(entry)) {
      subfolders.push_back(entry.path().filename());
    } else {
      skipped_.push_back(entry.path());
    }
  }
  if (subfolders.empty()) root.refuse("it needs a subfolder of images for each class");
  if (classes_.empty()) classes_ = subfolders;
  for (const std::string& name : subfolders) {
    if (const auto count = std::count(classes_.begin(), classes_.end(), name); count != 1) {
      root.refuse("the option `classes` names its subfolder {} {} times, not once", name, count);
    }
  }

  ImageSearch search{{folder}, paths_, skipped_};
  std::vector<std::int32_t> labels;
  for (std::int32_t label = 0; label < std::ssize(classes_); ++label) {
    if (!std::binary_search(subfolders.begin(), subfolders.end(), classes_[label])) continue;
    search.visit(std::filesystem::path(folder) / classes_[label]);
    if (paths_.size() == labels.size() && options.classes.empty()) {
      root.refuse("its subfolder {} has no PNG or JPEG file", classes_[label]);
    }
    labels.resize(paths_.size(), label);
  }
  if (paths_.empty()) root.refuse("its subfolders have no PNG or JPEG file");

  Dataset::operator=({std::ssize(paths_), [paths = paths_, labels = std::move(labels),
                                           reading = options.image](std::int64_t index) {
                        return Arrays{load_image(paths[index], reading), array(labels[index])};
                      }});
}

}  // namespace catena
