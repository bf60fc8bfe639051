"""One run of a setup serves all slots, and no step changes what another finds of it."""

import os

from support.container import enter_container
from support.repository import Repository, await_note, job, once

COUNT = 'echo >> "$NOTES/setups"'
PACKAGES = "mkdir -p app/deps/a/b && (cd app/deps/a && seq 300 | xargs touch && echo good > b/file)"
INTACT = 'grep -x good app/deps/a/b/file && test "$(ls app/deps/a | wc -l)" = 301'


class SharedSetup(Repository):
    def setUp(self):
        super().setUp()
        if os.geteuid() == 0:
            self.wrapper = ["unshare", "--map-user=1000", "--map-group=1000"]
        self.commit({"app/main": "1\n"})

    def test_tasks_side_by_side_share_one_run_and_one_copy_and_see_nothing_of_each_other(self):
        bend = f'echo bent > app/deps/a/b/file && touch "$NOTES/bent" && {await_note("looked")}'
        look = f'{await_note("bent")}; {INTACT}; found=$?; touch "$NOTES/looked"; exit $found'
        self.run_jobs([job("a", bend, INTACT), job("b", look, INTACT), job("c", INTACT, INTACT)], "-j3",
                      setup=f"{COUNT}; {PACKAGES}", max_attempts=1)
        self.assertEqual(len(self.note("setups")), 1)
        self.assertEqual(len(list(self.store.glob("slots/**/deps/a/300"))), 1)
        self.assertEqual(self.landed_files(), [".gitignore", "README", "app/main"])

    def test_whatever_a_gate_does_to_the_products_is_undone_without_another_run(self):
        harms = ["echo bent >> app/deps/a/b/file", "rm -r app/deps && mkdir app/deps", "rm app/deps/a/1",
                 "rm -r app && git checkout -q app", "mv app/deps app/moved && ln -s moved app/deps"]
        tasks = [job(f"t{n}", "true", once(INTACT), once(harm)) for n, harm in enumerate([*harms, "true"])]
        for sandbox in [self.sandbox(), "off"]:
            self.run_jobs(tasks, "--fresh", "-j1", setup=f"{COUNT}; {PACKAGES}", max_attempts=1, sandbox=sandbox)
        self.assertEqual(len(self.note("setups")), 1)

    def test_a_new_file_among_the_products_is_the_executors_work(self):
        self.run_jobs([job("a", "touch app/deps/a/log api/client.py many/mine")],
                      setup=f"{PACKAGES}; mkdir api many; touch api/made.py; cd many; seq 300 | xargs touch")
        self.assertEqual(self.landed_files(), [".gitignore", "README", "api/client.py", "app/main", "many/mine"])

    def test_it_runs_again_for_another_variable_or_included_file(self):
        self.commit({".worktreeinclude": "local.o\n"})
        for mode, local in ["11", "21", "22"]:
            if local != (self.exists("local.o") and self.read("local.o")):
                self.write("local.o", local)
            self.run_jobs([job("a", "touch a", f"grep -x {mode}{local} made.o", max_attempts=1)], "--fresh",
                          setup="echo $MODE$(cat local.o) > made.o", env={"MODE": mode})

    def test_its_credential_is_in_nothing_that_it_leaves(self):
        self.env["NPM_TOKEN"] = "npm_4f9a1c77b2e04d5f8a6b3c21"
        setup = {"run": "echo $NPM_TOKEN | tee .npmrc > ~/.npm/debug.log", "env": {"NPM_TOKEN": "${NPM_TOKEN}"}}
        self.run_jobs([job("a", 'cat .npmrc ~/.npm/debug.log > "$NOTES/found"; touch a')], setup=setup)
        self.assertEqual(self.note("found"), ("x" * len(self.env["NPM_TOKEN"]) + "\n") * 2)

    def test_a_virtualenv_leads_into_the_slot_that_uses_it_and_the_users_own_is_not_in_the_way(self):
        self.shell("python3 -m venv --without-pip .venv")
        setup = (f"{COUNT}; python3 -m venv --without-pip .venv && cd .venv/lib/python3*/site-packages && "
                 'seq 300 | xargs touch && echo "$OLDPWD/app" > app.pth && echo "ROOT = \'$OLDPWD\'" > finder.py && '
                 'cd "$OLDPWD" && .venv/bin/python -c "import finder" && ln -s "$PWD/app" .venv/link && '
                 "printf '#!%s\\nimport finder, os, sys, of_task\\n' \"$PWD/.venv/bin/python\" > .venv/bin/tool && "
                 "echo 'assert finder.ROOT == os.getcwd() == os.path.dirname(sys.prefix)' >> .venv/bin/tool && "
                 "chmod +x .venv/bin/tool")
        works = ".venv/bin/tool && test -e .venv/link/of_task.py"
        for sandbox in [self.sandbox(), "off"]:
            self.run_jobs([job("a", f"touch app/of_task.py && {works}", works)], "--fresh", setup=setup,
                          max_attempts=1, sandbox=sandbox)
        self.assertEqual(len(self.note("setups")), 1)

    def test_a_folder_with_a_small_product_in_it_can_be_renamed(self):
        self.run_jobs([job("a", "git mv app moved && rm moved/made")], max_attempts=1,
                      setup="touch app/made && mkdir deps && cd deps && seq 300 | xargs touch")
        self.assertIn("moved/main", self.landed_files())

    def test_without_namespaces_each_slot_gets_a_copy(self):
        enter_container(self)
        self.run_jobs([job("a", f"{INTACT} && echo bent > app/deps/a/b/file", INTACT)], setup=f"{COUNT}; {PACKAGES}",
                      max_attempts=1)
        self.assertEqual(len(self.note("setups")), 1)

    def test_the_users_link_to_a_virtualenv_is_not_in_the_way_either(self):
        self.shell("python3 -m venv --without-pip ../elsewhere && ln -s ../elsewhere .venv")
        self.run_jobs([job("a", "touch new", ".venv/bin/python -V")], setup="python3 -m venv --without-pip .venv")

    def test_what_it_downloads_into_a_cache_reaches_executors_and_checks(self):
        there = "grep browser ~/.npm/tool/program"
        self.run_jobs([job("a", there, there)], max_attempts=1,
                      setup=f"{COUNT}; touch made; mkdir -p ~/.npm/tool; echo browser > ~/.npm/tool/program")
        self.assertEqual(len(self.note("setups")), 1)

    def test_a_later_run_gets_back_what_a_step_has_cleared_from_a_cache(self):
        use_up = "rm ~/.npm/tool"
        for _ in range(2):
            self.run_jobs([job("a", use_up, use_up)], "--fresh", max_attempts=1,
                          setup=f"{COUNT}; touch made ~/.npm/tool")
        self.assertEqual(len(self.note("setups")), 1)

    def test_one_whose_work_lies_outside_the_tree_runs_once_in_each_slot(self):
        own = 'grep -x "$PWD" "$NOTES/environments"'
        for _ in range(2):
            self.run_jobs([job("a", own, own)], "--fresh", setup='pwd >> "$NOTES/environments"', max_attempts=1)
        self.assertEqual(len(self.note("environments").split()), 2)

    def test_a_source_that_differs_from_what_the_setup_built_is_newer_than_that(self):
        self.commit({"Makefile": "built: app/main\n\tcp app/main built\n"})
        self.run_jobs([job("a", "echo 2 > app/main", "make && grep 2 built")], setup="make", max_attempts=1)

    def test_the_engine_finds_context_among_the_products(self):
        self.commit({".gitignore": "plan.yaml\ndeps\n", "app/deps/a/b/file": "the user's\n"})
        self.run_jobs([job("a", "grep good", context="app/deps/a/b/file")], setup=PACKAGES, max_attempts=1)

    def test_the_products_of_old_inputs_are_removed(self):
        tasks = [job(f"t{n}", f"echo {n} > package.json", once("cmp package.json made"), deps=[f"t{n - 1}"][:n])
                 for n in range(6)]
        self.run_jobs(tasks, setup="cp package.json made || touch made", max_attempts=1)
        self.assertEqual(len(list(self.store.glob("slots/*/setups/*/small/made"))), 4)
