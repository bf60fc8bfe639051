#include "runtime/machine/workspace/setup_products.hpp"

#include <cstring>
#include <ranges>
#include <set>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/machine/workspace/clone_file.hpp"
#include "runtime/machine/workspace/repository.hpp"

namespace tgrun {
namespace {

using Product = SetupProducts::Product;

/// The names of the pool and the slot, which stand in the tree's path however links to the store are spelt.
std::string slot_name_of(const Path& tree) {
  const Path slot = tree.parent_path();
  return slot.parent_path().filename() / slot.filename();
}

bool mentions(const Path& file, const std::string& name) {
  std::error_code error;
  if (is_symlink(file, error)) return read_symlink(file, error).native().contains(name);
  // Each has the path of its source, which Python puts right when it loads one.
  return file.extension() != ".pyc" && file_holds(file, name);
}

/// For one product and all that lies in it. What is small is copied, so that the engine sees it as a step
/// does.
bool is_large_folder(const Path& tree, std::span<const Product> products) {
  constexpr std::size_t many_files = 200;
  constexpr std::uintmax_t many_bytes = 10'000'000;
  if (products.size() >= many_files) return true;
  std::uintmax_t bytes = 0;
  for (const Product& product : products.subspan(1)) {
    std::error_code error;
    if (is_regular_file(symlink_status(tree / product.path, error)))
      bytes += file_size(tree / product.path, error);
  }
  return bytes >= many_bytes;
}

void classify(const Path& tree, const std::string& slot_name, std::span<Product> products) {
  const bool is_large = is_large_folder(tree, products);
  std::set<std::string_view> copied{products.front().path};
  for (Product& product : std::views::reverse(products)) {
    const std::string_view path = product.path;
    product.names_its_slot = !product.is_folder && mentions(tree / path, slot_name);
    product.is_large = is_large;
    product.can_be_mounted = is_large && !product.names_its_slot && !copied.contains(path);
    if (!product.can_be_mounted) copied.insert(path.substr(0, path.rfind('/')));
  }
}

void remove_old_products(const Path& store, const Path& current, std::size_t others) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> by_use;
  std::error_code error;
  for (const Path& folder : list_folder(store)) {
    if (folder != current && !folder.has_extension())
      by_use.emplace_back(last_write_time(Path(folder.native() + ".lock"), error), folder);
  }
  std::ranges::sort(by_use, std::greater());
  for (const auto& [time, folder] : by_use | std::views::drop(others)) {
    const Descriptor lock = Descriptor::open_locked(folder.native() + ".lock", O_RDWR, LOCK_EX | LOCK_NB);
    if (lock && remove_tree(folder / "manifest")) std::ignore = remove_tree(folder);
  }
}

}  // namespace

Result<SetupProducts> SetupProducts::claim(const Path& store, const std::string& key,
                                           const StopTokens& stop) {
  constexpr auto pause = std::chrono::milliseconds(20);
  TGRUN_TRY(make_private_folder(store));
  SetupProducts products;
  products.folder_ = store / fmt::format("{:016x}", XXH3_64bits(key.data(), key.size()));
  const std::string lock_file = products.folder_.native() + ".lock";
  const Path manifest = products.folder_ / "manifest";
  // Nothing can wake a thread from flock, so it asks again and again.
  for (;; std::this_thread::sleep_for(pause)) {
    if (stop.terminate.stop_requested() || stop.kill.stop_requested())
      return bad_input("it was told to stop");
    const bool is_made = path_exists(manifest);
    Descriptor lock =
        Descriptor::open_locked(lock_file, O_RDWR | O_CREAT, (is_made ? LOCK_SH : LOCK_EX) | LOCK_NB);
    if (!lock && errno != EWOULDBLOCK) return cannot_go_on(errno_message("lock", lock_file));
    if (!lock || is_made != path_exists(manifest)) continue;
    ::futimens(lock.get(), nullptr);
    products.lock_ = std::move(lock);
    products.load();
    return products;
  }
}

/// Zeros end the id, the commit, the origin, and each product: its four flags as digits, and its path.
void SetupProducts::load() {
  const std::string text = read_file(folder_ / "manifest").value_or("");
  std::string_view rest = text;
  for (std::string* field : {&id_, &commit_, &origin_}) *field = take_until(rest, '\0');
  for (const std::string_view line : split(rest, '\0')) {
    if (line.size() > 4)
      products_.push_back(
          {std::string(line.substr(4)), line[0] == '1', line[1] == '1', line[2] == '1', line[3] == '1'});
  }
}

Result<> SetupProducts::save() const {
  std::string text = each_with_a_zero({id_, commit_, origin_});
  for (const auto& [path, is_folder, names_its_slot, is_large, can_be_mounted] : products_)
    text +=
        fmt::format("{:d}{:d}{:d}{:d}{}{}", is_folder, names_its_slot, is_large, can_be_mounted, path, '\0');
  return replace_file(folder_ / "manifest", text);
}

Result<> SetupProducts::take(const Path& tree, std::vector<Product> products, const std::string& commit,
                             std::size_t others, const Path& edits) {
  TGRUN_TRY(remove_tree(folder_));
  TGRUN_TRY(make_private_folder(folder_));
  if (!edits.empty() && ::rename(edits.c_str(), this->edits().c_str()) != 0)
    return cannot_go_on(errno_message("move", edits.native()));
  origin_ = slot_name_of(tree);
  commit_ = commit;
  products_ = std::move(products);
  for (auto root = products_.begin(); root != products_.end();) {
    const auto lies_in_it = [inside = root->path + '/'](const Product& next) {
      return next.path.starts_with(inside);
    };
    const std::span group(root, std::find_if_not(root + 1, products_.end(), lies_in_it));
    classify(tree, origin_, group);
    const Path target = place_of(*root);
    TGRUN_TRY(make_private_folder(target.parent_path()));
    if (::rename((tree / root->path).c_str(), target.c_str()) != 0)
      return cannot_go_on(errno_message("move", (tree / root->path).native()));
    root += std::ssize(group);
  }
  id_ = fmt::format("{}-{}", folder_.filename().native(),
                    std::chrono::system_clock::now().time_since_epoch().count());
  TGRUN_TRY(save());
  if (::flock(lock_.get(), LOCK_SH) != 0) return cannot_go_on(errno_message("lock", folder_.native()));
  remove_old_products(folder_.parent_path(), folder_, others);
  return {};
}

Path SetupProducts::place_of(const Product& product) const {
  return (product.is_large ? large_files() : folder_ / "small") / product.path;
}

Result<> SetupProducts::copy(const Product& product, const Path& tree) const {
  const Path source = place_of(product);
  const Path target = tree / product.path;
  TGRUN_TRY(remove_tree(target));
  return product.names_its_slot ? copy_with_name(source, target, tree) : clone_file(source, target);
}

Result<> SetupProducts::copy_edited(const Path& source, const Path& target, const Path& tree) const {
  return mentions(source, origin_) ? copy_with_name(source, target, tree) : clone_file(source, target);
}

Result<> SetupProducts::copy_with_name(const Path& source, const Path& target, const Path& tree) const {
  if (origin_ == slot_name_of(tree)) return clone_file(source, target);

  const auto moved = [&](std::string_view text) { return replace_all(text, origin_, slot_name_of(tree)); };
  std::error_code error;
  if (is_symlink(source, error)) {
    create_symlink(moved(read_symlink(source, error).native()), target, error);
  } else {
    TGRUN_TRY(write_file(target, moved(TGRUN_TRY(read_file(source)))));
    permissions(target, status(source, error).permissions(), error);
    // With the same time and size, Python would go on using what it had compiled from the original.
    const auto shift = std::chrono::seconds(target.extension() == ".py" ? 1 : 0);
    last_write_time(target, last_write_time(source, error) - shift, error);
  }
  if (error) return cannot_go_on(fmt::format("cannot write {}: {}", target.native(), error.message()));
  return {};
}

}  // namespace tgrun
