#include "runtime/attempt/steps/shared_login.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "runtime/base/json/json_reader.hpp"

namespace tgrun {
namespace {

struct Login {
  std::string text;
  bool is_whole = false;                     ///< It is not being written just now.
  std::optional<std::string> refresh_token;  ///< None after a logout; empty if the CLI has blanked it.
  std::pair<std::uint64_t, std::string> renewal_time;  ///< A number, or an ISO date; neither if it is blank.
};

Login parse_login(const CliHome& home, std::string text) {
  JsonParser parser;
  const JsonValue json = parser.parse(text);
  Login login{.text = std::move(text), .is_whole = is_there(json)};
  if (const auto token = json_as<std::string_view>(json.at_pointer(home.refresh_token)))
    login.refresh_token = *token;
  const JsonValue time = json.at_pointer(home.renewal_time);
  if (!login.refresh_token.value_or("").empty())
    login.renewal_time = {json_as<std::uint64_t>(time).value_or(0), std::string(json_text(time))};
  return login;
}

/// A worker may have put a link or a pipe in the file's place.
std::string read_workers_file(const Path& path) {
  constexpr std::size_t max_bytes = 1 << 18;
  const auto file = Descriptor::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!file) return {};
  std::string text(max_bytes, '\0');
  text.resize(static_cast<std::size_t>(std::max<std::ptrdiff_t>(file.read_some(text), 0)));
  return text;
}

Result<Descriptor> take_lock(const Path& path, int kind) {
  Descriptor file = Descriptor::open(path, O_RDWR | O_CREAT);
  while (file) {
    if (::flock(file.get(), kind) == 0) return file;
    if (errno != EINTR) break;
  }
  return bad_input(errno_message("lock", path.native()));
}

Path root_for(const Path& users_file, const Path& store) {
  std::error_code error;
  const Path real = weakly_canonical(users_file, error);
  return store / "logins" / fmt::format("{:016x}", std::hash<std::string>()(real.native()));
}

}  // namespace

SharedLogin::SharedLogin(const CliHome& home, const Environment& environment, Launcher& launcher,
                         const Path& store, Path link)
    : home_(home),
      root_(root_for(login_file_of(home, environment), store)),
      users_(home, environment, launcher, root_),
      link_(std::move(link)) {}

SharedLogin::~SharedLogin() {
  if (!in_use_) return;
  const auto turn = take_lock(root_ / "turn", LOCK_EX);
  // With a renewal that the user lacks, the copy is the only login that works. The next worker hands it over.
  if (!turn || !exchange().value_or(false) || ::flock(in_use_.get(), LOCK_EX | LOCK_NB) != 0) return;
  std::ignore = remove_tree(root_ / "workers");
  std::ignore = remove_tree(root_ / "agreed");
}

Result<bool> SharedLogin::join() {
  if (!users_.may_exist()) return false;
  TGRUN_TRY(make_private_folder(root_));
  in_use_ = TGRUN_TRY(take_lock(root_ / "in-use", LOCK_SH));
  TGRUN_TRY(make_private_folder(folder()));
  std::error_code error;
  create_symlink(copy(), link_, error);
  const Descriptor turn = TGRUN_TRY(take_lock(root_ / "turn", LOCK_EX));
  TGRUN_TRY(exchange());
  return true;
}

void SharedLogin::look() {
  if (!in_use_) return;
  std::string seen = read_workers_file(copy()) + read_workers_file(link_);
  if (seen == last_seen_ && Clock::now() < next_exchange_) return;
  // A keyring that hangs is to hold up one look, not those of all workers.
  const auto turn = take_lock(root_ / "turn", LOCK_EX | LOCK_NB);
  if (!turn || !exchange()) return;  // The next look tries again.
  last_seen_ = std::move(seen);
  next_exchange_ = Clock::now() + users_.time_between_reads();
}

Result<bool> SharedLogin::exchange() {
  const auto found = users_.read();
  trouble_ = found ? "" : found.error().message;
  if (found && !*found) {
    TGRUN_TRY(remove_tree(copy()));
    return true;
  }
  const Login agreed = parse_login(home_, read_file(root_ / "agreed").value_or(""));
  // While it is out of reach, the workers go on with what they have.
  const Login users = found ? parse_login(home_, **found) : agreed;
  if (!users.is_whole) return true;
  const Login shared = parse_login(home_, read_workers_file(copy()));
  const Login own = parse_login(home_, read_workers_file(link_));

  const Login* newest = &users;
  const bool is_same_login =
      users.refresh_token && (users.refresh_token->empty() || users.refresh_token == agreed.refresh_token);
  if (is_same_login && shared.renewal_time > newest->renewal_time) newest = &shared;
  if (is_same_login && own.text != last_at_link_ && own.renewal_time > newest->renewal_time) newest = &own;

  const bool is_handed_over = newest == &users || (found && users_.write(newest->text));
  last_at_link_ = own.text;
  if (const Login& now = is_handed_over ? *newest : users; now.text != agreed.text)
    TGRUN_TRY(replace_file(root_ / "agreed", now.text));
  if (shared.is_whole && shared.refresh_token == newest->refresh_token &&
      shared.renewal_time == newest->renewal_time)
    return is_handed_over;
  // The draft lies where no worker can make it a link.
  TGRUN_TRY(write_file(root_ / "draft", newest->text));
  std::error_code error;
  rename(root_ / "draft", copy(), error);
  if (error) return bad_input(fmt::format("cannot replace {}: {}", copy().native(), error.message()));
  return is_handed_over;
}

}  // namespace tgrun
