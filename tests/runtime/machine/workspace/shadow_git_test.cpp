#include "runtime/machine/workspace/shadow_git.hpp"

#include <gmock/gmock.h>

#include "runtime/machine/process/keeper_pool.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::HasSubstr;

namespace fs = std::filesystem;

class ShadowGitTest : public ::testing::Test {
 protected:
  ShadowGitTest() { store.write("processes.lock", ""); }

  void restore(const std::string& checkpoint) {
    must(shadow.restore(checkpoint, must(shadow.save_before_restoring(checkpoint))));
  }

  Scratch work;
  Scratch store;
  std::unique_ptr<KeeperPool> pool = must(KeeperPool::create());
  ShadowGit shadow{*pool, RunFolder(store.root()), work.root(), {.files = 10}};
};

TEST_F(ShadowGitTest, RestoresBytesModesLinksAndOddNames) {
  work.write(".gitattributes", "* text=auto eol=lf\n");
  work.write("crlf", "a\r\n");
  work.write("-odd\n*name", "odd");
  fs::permissions(work.write("bin/tool", "#!"), fs::perms::owner_all);
  fs::create_symlink("crlf", work / "link");
  const std::string checkpoint = must(shadow.checkpoint({}));

  for (const char* name : {"crlf", "-odd\n*name", "bin", "link"}) fs::remove_all(work / name);
  work.write("crlf/now a folder", "");
  work.write("new/deep/.gitignore", "hidden-later\n");
  restore(checkpoint);
  EXPECT_EQ(work.read("link"), "a\r\n");
  EXPECT_EQ(work.read("-odd\n*name"), "odd");
  EXPECT_NE(fs::status(work / "bin/tool").permissions() & fs::perms::owner_exec, fs::perms::none);
  EXPECT_FALSE(path_exists(work / "new"));
}

TEST_F(ShadowGitTest, AFileThatWasIgnoredSurvivesEvenIfTheRuleWasRemovedSince) {
  work.write(".gitignore", ".env\n");
  work.write(".env", "secret");
  const std::string checkpoint = must(shadow.checkpoint({}));
  work.write(".gitignore", "unsaved\n");
  work.write("unsaved", "mine");
  restore(checkpoint);
  EXPECT_EQ(work.read(".gitignore"), ".env\n");
  EXPECT_EQ(work.read(".env"), "secret");
  EXPECT_EQ(work.read("unsaved"), "mine");
}

TEST_F(ShadowGitTest, IgnoredFilesInARestoresWayAreSavedAndPrivateOnesStayPrivate) {
  work.write(".env", "template");
  work.write("data", "a file");
  const std::string checkpoint = must(shadow.checkpoint({}));
  for (const char* name : {".env", "data"}) fs::remove(work / name);
  work.write(".gitignore", ".env\n*.db\n");
  must(shadow.checkpoint({}));
  work.write(".env", "secret");
  work.write("data/precious.db", "rows");

  const std::string saved = must(shadow.save_before_restoring(checkpoint));
  must(shadow.restore(checkpoint, saved));
  EXPECT_EQ(work.read(".env"), "template");
  restore(saved);
  EXPECT_EQ(work.read(".env"), "secret");
  EXPECT_EQ(work.read("data/precious.db"), "rows");
  EXPECT_EQ(fs::status(work / ".env").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(ShadowGitTest, AnEmptyFolderHasACheckpointAndNoAttributeHidesAChange) {
  const std::string checkpoint = must(shadow.checkpoint({}));
  work.write(".gitattributes", "* -diff\n");
  work.write("file", "added line\n");
  must(shadow.write_changes(checkpoint, store / "patch", {}));
  EXPECT_THAT(store.read("patch"), HasSubstr("+added line"));
  restore(checkpoint);
  EXPECT_TRUE(fs::is_empty(work.root()));
}

TEST_F(ShadowGitTest, AHugeFolderIsRefusedWithTheLimit) {
  for (int i = 0; i < 11; ++i) work.write(std::to_string(i), "");
  EXPECT_THAT(error_of(shadow.checkpoint({})), HasSubstr("more than 10 files"));
}

}  // namespace
}  // namespace tgrun::testing
