"""Repositories as people have them: LFS, submodules, partial clones, old line ends, and a git that is busy."""

import os
import re
import shutil
import subprocess
import threading

from support.project import PASS, is_sanitized
from support.repository import Repository, await_note, job

CLEAN = 'test -z "$(git status --short)"'
AS_USER = "git -c user.name=T -c user.email=t@example.invalid"


class LargeFiles(Repository):
    def setUp(self):
        super().setUp()
        self.git("lfs", "install")
        self.git("lfs", "track", "*.dat")
        self.commit({"table.dat": "first row\n", "other.dat": "untouched\n"})

    def test_they_are_whole_in_a_slot_and_a_change_lands_as_a_pointer_and_is_applied_as_content(self):
        script = f"{CLEAN} && git checkout -q HEAD -- other.dat && echo second row >> table.dat && echo new > new.dat"
        self.run_jobs([job("a", script, "grep second table.dat && grep untouched other.dat", CLEAN, max_attempts=1)],
                      "--apply", reviewer=f'cat > "$NOTES/prompt"; {PASS}')
        self.assertRegex(self.landed("table.dat") + self.landed("new.dat"), r"^(version .*\noid .*\nsize \d+\n){2}$")
        self.assertEqual([self.read("table.dat"), self.read("new.dat")], ["first row\nsecond row\n", "new\n"])
        self.assertIn(">  first row\n> +second row\n", self.note("prompt"))
        self.assertEqual(self.git("diff", "--name-only", "main", self.branch()).split(), ["new.dat", "table.dat"])

    def collide_in(self, name):
        """The loser adds the last line of the other version."""
        script = ('touch "$NOTES/$TGRUN_TASK"; until test -e "$NOTES/a" -a -e "$NOTES/b"; do sleep 0.01; done; '
                  f"case $TGRUN_ATTEMPT in 1) echo $TGRUN_TASK;; *) tail -1 {name}~*;; esac >> {name}")
        self.run_jobs([job("a", script), job("b", script)], "-j2", "--apply", max_attempts=1)

    def test_a_conflict_shows_the_content_of_both_sides(self):
        self.collide_in("table.dat")
        self.assertEqual(sorted(self.read("table.dat").splitlines()), ["a", "b", "first row"])
        self.assertEqual(self.git("diff", "--name-only", "main", self.branch()), "table.dat\n")

    def test_so_does_one_in_a_binary_file_beside_them(self):
        self.commit({"image": "\0"})
        self.collide_in("image")
        self.assertEqual(sorted(self.landed("image").split()), ["\0a", "\0b"])

    def test_the_usual_setup_works(self):
        self.run_jobs([job("a", "true", "grep first table.dat")], setup="git lfs install && git lfs pull")

    def test_one_may_be_over_the_limit_for_other_files(self):
        self.run_jobs([job("a", "truncate -s 51M model.dat", "test $(wc -c < model.dat) = 53477376", max_attempts=1)])
        self.assertIn("size 53477376", self.landed("model.dat"))

    def test_content_that_the_clone_lacks_is_fetched_or_else_named(self):
        self.shell(f"GIT_LFS_SKIP_SMUDGE=1 git clone -q file://{self.work} ../clone")
        origin, self.work = self.work, self.root / "clone"
        origin.rename(self.root / "away")
        self.assertIn("Git LFS has no content for other.dat, table.dat",
                      self.run_jobs([job("a", "true", "grep oid table.dat")]).stderr)
        (self.root / "away").rename(origin)
        self.run_jobs([job("a", "grep first table.dat", "grep first table.dat", max_attempts=1)], "--fresh")

    def test_a_worker_cannot_hide_source_behind_a_pointer(self):
        self.run_jobs([job("a", "echo '* filter=lfs' > .gitattributes; echo 'v = 1' > code.py", "grep v code.py")])
        self.assertEqual(self.landed("code.py"), "v = 1\n")


class Submodules(Repository):
    PRESENT = "grep lib lib/file && grep deep lib/deep/file && git -C lib log --oneline | grep second"

    def setUp(self):
        super().setUp()
        self.git("config", "--global", "protocol.file.allow", "always")
        for name in ["deep", "lib"]:
            self.shell(f"git init -q ../{name} && cd ../{name} && echo {name} > file && echo '*.log' > .gitignore && "
                       f"git add . && {AS_USER} commit -qm first")
        self.shell(f"cd ../lib && git submodule -q add ../deep deep && {AS_USER} commit -qm second")
        self.git("submodule", "-q", "add", "../lib", "lib")
        self.git("submodule", "-q", "update", "--init", "--recursive")
        self.commit({})

    def clone(self):
        self.git("clone", "-q", str(self.work), "../clone")
        self.work = self.root / "clone"

    def test_they_work_initialised_or_not_and_with_or_without_the_usual_setup(self):
        for prepare in [lambda: None, self.clone]:
            prepare()
            for keys in [{}, {"setup": "git submodule update --init --recursive"}]:
                self.plan(self.jobs([job("a", f"{self.PRESENT} && touch new", self.PRESENT, CLEAN)],
                                    max_attempts=1, **keys))
                before = self.checkout()
                self.tgrun("plan.yaml", "--fresh")
                self.assertEqual(self.checkout(), before)
                self.assertEqual(self.git("diff", "--name-only", "main", self.branch()), "new\n")

    def test_uncommitted_files_in_them_reach_the_slots(self):
        for name in ["lib/file", "lib/deep/new"]:
            self.write(name, "mine\n")
        self.write("lib/.env", "API_TOKEN=made-up-0123456789\n")
        seen = "grep mine lib/file && grep mine lib/deep/new && test ! -e lib/.env"
        done = self.run_jobs([job("a", f"{seen} && touch new", seen, max_attempts=1)],
                             setup="git submodule update --init --recursive")
        self.assertRegex(done.stderr, "uncommitted files of the submodule lib,.*: file")
        self.assertEqual(self.git("diff", "--name-only", "main", self.branch()), "new\n")
        self.run_jobs([job("a", "touch new", "grep lib lib/file", max_attempts=1)], "--fresh", "--base", "HEAD")

    def test_one_that_was_deinitialised_needs_no_remote(self):
        self.git("submodule", "-q", "deinit", "-f", "lib")
        shutil.rmtree(self.root / "lib")
        self.run_jobs([job("a", "true", "grep lib lib/file")])

    def test_one_that_is_not_to_be_had_is_named_and_stays_empty(self):
        self.clone()
        shutil.rmtree(self.root / "lib")
        self.assertIn("the submodule lib stays empty", self.run_jobs([job("a", "touch new", "rmdir lib")]).stderr)

    def test_ignored_files_in_one_are_no_edit_and_do_not_last(self):
        script = "mkdir lib/__pycache__; touch lib/__pycache__/m.pyc lib/a.log lib/deep/b.log lib/c.o lib/file"
        self.run_jobs([job("a", script, script), job("b", "test ! -e lib/a.log", "test ! -e lib/c.o", deps="a")],
                      max_attempts=1)

    def test_what_a_setup_builds_in_one_is_kept(self):
        self.run_jobs([job("a", "test -e lib/built", "test -e lib/built")], setup="touch lib/built", max_attempts=1)

    def test_a_new_file_deep_in_one_fails_the_attempt(self):
        self.run_jobs([job("a", "touch lib/deep/new", max_attempts=1)], expect=1)
        self.assertRegex(self.failures("a")[0], "edit in a submodule.*: lib/deep$")


class LentIndex(Repository):
    def test_it_is_right_after_files_and_folders_have_come_and_gone(self):
        sound = 'test -z "$(git status --porcelain)" && git fsck --no-dangling && git diff-files --quiet && ' \
                'test $(git write-tree) = $(git rev-parse "HEAD^{tree}")'
        for hash_name in ["sha1", "sha256"]:
            shutil.rmtree(self.work / ".git")
            self.git("init", "-q", "-b", "main", "--object-format", hash_name)
            self.commit({name: name for name in ["a/b/c", "a/d", "a.txt", "e", "f/g", "z/" + "long" * 30]})
            self.run_jobs([job("a", "rm -r a/b e; echo 1 > a/b; mkdir e; echo 1 > e/new", sound),
                           job("b", f"{sound} && rm -r f a.txt", sound, deps="a"),
                           job("c", f"{sound} && chmod +x a/d && ln -s d a/link && touch 0 zz", sound, deps="b")],
                          "--fresh", max_attempts=1)


class PartialClones(Repository):
    def clone(self, *options):
        for version in ["one", "two", "three"]:
            self.commit({"folder/file": f"{version}\n"})
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, f"file://{self.work}", "../partial")
        self.work = self.root / "partial"

    def assert_history_works(self):
        history = "git log -p | grep +one && git blame folder/file && git show HEAD~2:folder/file"
        self.run_jobs([job("a", f"{history} && touch new", history, max_attempts=1)])

    def test_history_works_without_blobs(self):
        self.clone("--filter=blob:none")
        self.assert_history_works()

    def test_history_works_without_trees(self):
        self.clone("--filter=tree:0")
        self.assert_history_works()

    def test_the_files_outside_a_sparse_checkout_are_fetched(self):
        self.clone("--filter=blob:none", "--sparse")
        self.assert_history_works()

    def test_without_its_remote_a_run_says_what_will_fail(self):
        self.clone("--filter=blob:none")
        shutil.rmtree(self.root / "work")
        self.assertIn("`git blame` will fail", self.run_jobs([job("a", "touch new")]).stderr)


class LineEnds(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"old.txt": "1\r\n2\r\n3\r\n4\r\n5\r\n"})
        self.write(".gitattributes", "* text eol=lf\n")
        self.git("add", ".gitattributes")
        self.git("commit", "-qm", "Attributes")
        (self.work / "old.txt").touch()

    def test_a_file_that_was_never_normalised_is_nobodys_change(self):
        done = self.run_jobs([job("a", "touch old.txt", agent="coder"), job("b", "printf 'x\\r\\n' > new")], "--apply")
        self.assertNotIn("uncommitted", done.stderr)
        self.assertEqual(self.git("diff", "--name-only", "main", self.branch()), "new\n")
        self.assertEqual(self.git("cat-file", "-s", f"{self.branch()}:new"), "2\n")

    def test_edits_to_it_change_only_their_own_lines(self):
        self.run_jobs([job("a", "sed -i s/1/one/ old.txt"), job("b", "sed -i s/5/five/ old.txt")], "--apply",
                      max_attempts=1)
        self.assertEqual((self.work / "old.txt").read_bytes(), b"one\r\n2\r\n3\r\n4\r\nfive\r\n")

    def test_a_move_changes_none_of_its_lines(self):
        self.run_jobs([job("a", "mv old.txt new.txt")])
        self.assertEqual(self.git("diff", "-M", "--name-status", "main", self.branch()), "R100\told.txt\tnew.txt\n")

    def test_a_move_with_an_edit_changes_only_that_line_and_a_new_file_beside_it_is_normalised(self):
        self.commit({".gitattributes": ""})
        self.commit({"long.txt": "".join(f"This is line {number}.\r\n" for number in range(20))})
        self.write(".gitattributes", "* text eol=lf\n")
        self.git("add", ".gitattributes")
        self.git("commit", "-qm", "Attributes")
        self.run_jobs([job("a", "sed s/7/x/ long.txt > moved.txt; rm long.txt; printf 'x\\r\\n' > new")])
        self.assertEqual(self.git("diff", "-M", "--numstat", "main", self.branch()),
                         "2\t2\tlong.txt => moved.txt\n1\t0\tnew\n")
        self.assertEqual(self.git("cat-file", "-s", f"{self.branch()}:new"), "2\n")


class UnfinishedOperations(Repository):
    def test_a_run_does_not_start_in_one_unless_it_is_given_a_base(self):
        self.commit({"file": "1\n"})
        self.git("checkout", "-qb", "side")
        self.commit({"file": "2\n"})
        self.git("checkout", "-q", "main")
        self.commit({"file": "3\n"})
        for start, words, end in [("merge side", "git merge --abort", "merge --abort"),
                                  ("rebase side", "git rebase --abort", "rebase --abort"),
                                  ("rebase --apply side", "git rebase --abort", "rebase --abort"),
                                  ("cherry-pick side", "git cherry-pick --abort", "cherry-pick --abort"),
                                  ("revert --no-edit side", "git revert --abort", "revert --abort"),
                                  ("merge --squash side", "unresolved conflict in file", "reset -q --hard")]:
            self.shell(f"! {AS_USER} {start} 2>&1")
            self.assertIn(words, self.run_jobs([job("a", "true")], "--fresh", expect=2).stderr)
            if start == "merge side":
                self.run_jobs([job("a", "true", "grep 3 file")], "--fresh", "--base", "HEAD")
            self.git(*end.split())


class Housekeeping(Repository):
    def delete_refs(self):
        self.shell("git for-each-ref --format='delete %(refname)' refs/tgrun refs/heads/tgrun | git update-ref --stdin")

    def test_gc_at_any_moment_harms_neither_the_run_nor_the_repository(self):
        self.write("uncommitted", "mine\n")
        has_ended = threading.Event()

        def collect():
            while not has_ended.is_set():
                subprocess.run(["git", "gc", "-q", "--prune=now"], cwd=self.work, env=self.env, capture_output=True)
        collector = threading.Thread(target=collect)
        collector.start()
        try:
            self.run_jobs([job(name, f"echo {name} > {name}", f"grep {name} {name}") for name in "abcd"], "--apply",
                          "-j4", max_attempts=1)
        finally:
            has_ended.set()
            collector.join()
        self.git("fsck", "--full")
        self.assertEqual([self.landed(name) + self.read(name) for name in "abcd"], [f"{n}\n{n}\n" for n in "abcd"])

    def test_many_tasks_leave_few_packs(self):
        for hash_name in ["sha1", "sha256"]:
            shutil.rmtree(self.work / ".git")
            self.git("init", "-q", "-b", "main", "--object-format", hash_name)
            self.commit({})
            self.run_jobs([{"id": f"t{n}", "run": f"echo {n} > t{n}"} for n in range(12)], "-j1", "--fresh",
                          isolation="worktree")
            self.assertLessEqual(len(list(self.work.glob(".git/objects/pack/*.pack"))), 17)
            self.git("fsck", "--full")

    def test_a_run_outlives_its_refs(self):
        self.run_jobs([job("a", "echo work > new"), job("b", 'test -e "$NOTES/go" && cp new copy', deps="a")],
                      max_attempts=1, expect=1)
        self.delete_refs()
        self.git("gc", "-q", "--prune=now")
        self.assertIn("+work", self.tgrun("diff").stdout)
        (self.notes / "go").touch()
        self.tgrun("resume")
        self.assertEqual(self.landed("copy"), "work\n")
        self.git("fsck", "--full")

    def test_a_run_whose_history_is_gone_too_says_so(self):
        self.run_jobs([job("a", "echo work > new"), job("b", "false", deps="a")], max_attempts=1, expect=1)
        self.delete_refs()
        self.shell(f"{AS_USER} commit -q --amend -m Other && git reflog expire --expire=now --all && "
                   "git gc -q --prune=now")
        for verb in ["diff", "apply", "verify", "resume", "rebase"]:
            self.assertIn("are no longer in", self.tgrun(verb, expect=2).stderr)


class UnionMerges(Repository):
    def land_a_line_each(self, names):
        self.commit({".gitattributes": "NEWS merge=union\n", "NEWS": "0\n"})
        self.run_jobs([job(name, "echo $TGRUN_TASK >> NEWS") for name in names], "-j1")

    def test_the_attributes_of_any_folder_count_as_git_reads_them(self):
        self.commit({".gitattributes": "[attr]log merge=union\n*.md log\nREADME.md -log\n# strict merge=union\n",
                     "docs/.gitattributes": '"the news" merge=union\n', "docs/the news": "0\n", "a/CHANGES.md": "0\n"})
        script = "echo $TGRUN_TASK | tee -a 'docs/the news' >> a/CHANGES.md"
        self.run_jobs([job(name, script) for name in "xyz"], "-j3")
        self.assertEqual([len(self.failures(name)) for name in "xyz"], [1, 1, 1])
        for name in ["docs/the news", "a/CHANGES.md"]:
            self.assertEqual(sorted(self.landed(name).split()), ["0", "x", "y", "z"])

    def test_a_task_is_applied_without_those_that_added_the_lines_before_its_own(self):
        self.commit({".gitattributes": "NEWS merge=union\n", "NEWS": "0\n"})
        self.run_jobs([job(name, "echo $TGRUN_TASK >> NEWS; touch $TGRUN_TASK") for name in "xyz"], "-j1")
        self.tgrun("apply", "z")
        self.assertEqual((self.read("NEWS"), self.git("status", "--short")), ("0\nz\n", " M NEWS\n?? z\n"))

    def test_tasks_that_are_applied_one_by_one_in_any_order_give_each_line_once(self):
        self.land_a_line_each("xyz")
        for name in "xzyy":
            self.tgrun("apply", name)
        self.assertEqual(self.read("NEWS"), "0\nx\ny\nz\n")

    def test_a_task_that_was_applied_and_undone_comes_back_with_the_rest(self):
        self.land_a_line_each("xy")
        self.tgrun("apply", "x")
        self.git("checkout", "NEWS")
        self.tgrun("apply")
        self.assertEqual(self.read("NEWS"), "0\nx\ny\n")

    def test_a_later_apply_respects_the_users_lines_beside_the_tasks(self):
        self.land_a_line_each("xy")
        self.tgrun("apply", "x")
        self.write("NEWS", "0\nx, reworded\n")
        self.tgrun("apply", "y")
        self.assertEqual(self.read("NEWS"), "0\nx, reworded\ny\n")
        self.write("NEWS", "0\nx\ny\nmine\n")
        self.tgrun("drop", "y")
        self.tgrun("apply")
        self.assertEqual(self.read("NEWS"), "0\nx\nmine\n")

    def test_a_heading_that_all_have_written_stays_without_the_one_that_landed_it(self):
        old = "## 1.0\n### Fixed\n- old\n"
        self.commit({".gitattributes": "NEWS merge=union\n", "NEWS": f"Nothing yet.\n{old}"})
        script = (f'touch "$NOTES/$TGRUN_TASK"; {await_note("x")}; {await_note("y")}; {await_note("z")}; '
                  'sed -i "1c ## Next\\n### Fixed\\n- $TGRUN_TASK" NEWS')
        self.run_jobs([job(name, script) for name in "xyz"], "-j3")
        first, second, third = re.findall("- ([xyz])", self.landed("NEWS"))
        self.tgrun("apply", third)
        self.assertEqual(self.read("NEWS"), f"## Next\n### Fixed\n- {third}\n{old}")
        self.tgrun("drop", first)
        self.assertEqual(self.landed("NEWS"), f"## Next\n### Fixed\n- {second}\n- {third}\n{old}")
        self.tgrun("drop", second)
        self.assertEqual(self.landed("NEWS"), f"## Next\n### Fixed\n- {third}\n{old}")


class HugeFiles(Repository):
    def test_a_huge_text_file_is_never_held_in_memory(self):
        megabytes = 120
        self.git("config", "core.compression", "1")
        self.shell(f"yes 'a line of text' | head -c {megabytes}M > huge.txt")
        self.commit({})
        self.plan(self.jobs([job("a", "echo more >> huge.txt", "tail -n1 huge.txt | grep more", max_attempts=1)]))
        self.write("../bin/git", '#!/bin/sh\nGIT_ALLOC_LIMIT=60m exec /usr/bin/git "$@"\n').chmod(0o755)
        self.env["PATH"] = f"{self.root / 'bin'}:{self.env['PATH']}"
        _, status, usage = os.wait4(self.start("plan.yaml", "--apply").pid, 0)
        self.assertEqual(status, 0)
        if not is_sanitized():
            self.assertLess(usage.ru_maxrss >> 10, megabytes)


class IgnoredButTracked(Repository):
    def test_such_a_file_survives_a_move_and_can_be_added(self):
        self.write("a/one.log", "1")
        self.write("b/two.log", "2")
        self.git("add", "-f", "a", "b")
        self.commit({".gitignore": "plan.yaml\n*.log\n"})
        self.run_jobs([job("a", "git mv a c; mv b d; echo 3 | tee three.log > d/one.log; git add -f three.log")])
        self.assertEqual(self.landed_files(), [".gitignore", "README", "c/one.log", "d/two.log", "three.log"])
