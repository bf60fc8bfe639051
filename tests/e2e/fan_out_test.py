"""A task with `for_each`."""

import json
import signal

from support.project import Project, staffed, wait_for
from support.repository import Repository, await_note

TALLY = 'cat > "$NOTES/$TGRUN_TASK"; echo "$TGRUN_ITEM" >> "$NOTES/paid"; '
PORT = TALLY + 'mv "./$TGRUN_ITEM" "./${TGRUN_ITEM%.js}.ts"; echo "Ported $TGRUN_ITEM"'
PORTED = {"run": 'test -f "./${TGRUN_ITEM%.js}.ts"'}


class FanOutOnABranch(Repository):
    def sources(self, *names):
        self.commit({f"{name}.js": f"{name}\n" for name in names})

    def migration(self, worker=PORT, files="git ls-files '*.js'", more=(), plan=None, **keys):
        port = {"id": "port", "deps": ["files"], "for_each": "files", "prompt": "Port ${item}.",
                "validation": [PORTED], "max_attempts": 1, **keys}
        return staffed([{"id": "files", "run": files}, port, *more], worker, sandbox=self.sandbox(), **(plan or {}))

    def paid(self):
        return sorted((self.note("paid") or "").splitlines())

    def test_each_line_becomes_a_task_with_a_commit_and_a_dependant_gets_all_reports(self):
        names = ["a", "b c", "café", "$(touch x);'", "#files ${item}"]
        self.sources(*names)
        count = {"id": "count", "deps": ["port"], "run": 'cat "$TGRUN_OUTPUTS/port"'}
        done = self.run_plan(self.migration(more=[count]))
        self.assertEqual(self.paid(), sorted(f"{name}.js" for name in names))
        self.assertEqual(sorted(self.landed_files()), sorted([".gitignore", "README", *(f"{n}.ts" for n in names)]))
        self.assertIn("## b c.js\n\nPorted b c.js\n", self.tgrun("result", "count").stdout)
        self.assertIn("port: 5 of 5 items done; verified", done.stderr)

        items = {task["item"]: task for task in self.json("status")["tasks"] if task.get("item_of") == "port"}
        self.assertEqual(items["b c.js"]["id"], "port.b-c.js")
        self.assertTrue(all(task["verified"] for task in items.values()))
        self.assertEqual(len({task["commit"] for task in items.values()}), 5)
        prompt = self.note(items["#files ${item}.js"]["id"])
        self.assertTrue(prompt.startswith("Port #files ${item}.js.\n"), prompt)
        self.assertNotIn("Report of the dependency", prompt)

        rows = self.tgrun("status").stdout
        self.assertRegex(rows, r"\nport +done +5 of 5 items done; verified\n")
        self.assertNotRegex(rows, r"\nport\.")
        self.assertRegex(self.tgrun("show", "port").stdout, r"\nport\.a\.js +a\.js +done +1 +verified\n")
        self.assertIn("5 files changed", self.tgrun("diff", "port", "--stat").stdout)
        self.tgrun("verify")
        self.tgrun("apply", "port", "--branch", "ported")
        self.assertEqual(len(self.git("rev-list", "main..ported").split()), 5)

    def test_a_killed_run_keeps_its_list_and_repeats_nothing(self):
        self.sources("a", "b", "c")
        wait = f'test "$TGRUN_ITEM" = a.js || {{ touch "$NOTES/waits"; {await_note("go")}; }}; '
        self.plan(self.migration(wait + PORT, 'echo >> "$NOTES/lists"; git ls-files "*.js"'))
        engine = self.start("plan.yaml", "-j2")
        self.wait_for_status(**{"port.a.js": "done"})
        self.assertRegex(self.tgrun("status").stdout, r"\nport +running +1 of 3 items done")
        engine.send_signal(signal.SIGKILL)
        engine.wait()
        wait_for(lambda: not self.own_processes(), "the steps to end")
        (self.notes / "go").touch()
        again = self.tgrun("plan.yaml")
        self.assertNotIn("edited", again.stderr)
        self.assertEqual((self.paid(), self.note("lists")), (["a.js", "b.js", "c.js"], "\n"))
        self.assertEqual([e["items"] for e in self.events() if e["type"] == "items_listed"], [["a.js", "b.js", "c.js"]])
        self.tgrun("replay", self.log())

    def test_a_trial_on_a_few_is_kept_when_the_list_grows(self):
        self.sources("a", "b", "c", "d")
        self.run_plan(self.migration(for_each=["a.js"], deps=[]))
        self.run_plan(self.migration(files="git ls-files '*.js' | sed -n 1p"))
        self.assertEqual(self.paid(), ["a.js", "b.js"])
        self.run_plan(self.migration())
        self.tgrun("retry", "files")  # By now its list is empty.
        self.assertEqual(self.paid(), ["a.js", "b.js", "c.js", "d.js"])
        self.assertEqual(self.landed_files()[2:], ["a.ts", "b.ts", "c.ts", "d.ts"])
        self.assertEqual(len(self.json("list")), 1)

    def test_a_failed_item_that_the_list_has_lost_holds_nothing_back(self):
        self.sources("a", "b")
        worker = f'test "$TGRUN_ITEM" = b.js || {{ {PORT}; }}'
        after = [{"id": "after", "deps": ["port"], "run": "true"}]
        self.run_plan(self.migration(worker, more=after), expect=1)
        self.assertEqual(self.statuses()["after"], "blocked")
        self.plan(self.migration(worker, "echo a.js", after))
        self.tgrun("retry", "files")
        self.assertEqual(self.statuses(), {"files": "done", "port": "done", "after": "done", "port.a.js": "done",
                                           "port.b.js": "skipped"})
        self.run_plan(self.migration(more=after))
        self.assertEqual(self.paid(), ["a.js", "b.js"])

    def test_nor_does_one_that_was_skipped_or_dropped(self):
        self.sources("a", "b")
        more = [{"id": "doc", "deps": ["files", "port"], "for_each": "files", "run": 'touch "$TGRUN_ITEM.md"'},
                {"id": "after", "deps": ["doc"], "run": "touch after"}]
        for verb, worker in [("drop", PORT), ("skip", f'test "$TGRUN_ITEM" = b.js || {{ {PORT}; }}')]:
            self.run_plan(self.migration(worker, "echo a.js; echo b.js", more), "--fresh", expect=int(verb == "skip"))
            self.tgrun(verb, "port.b.js")
            self.run_plan(self.migration(worker, "echo a.js", more))
            self.assertEqual(self.landed_files()[2:], ["a.js.md", "a.ts", "after", "b.js"])

    def test_a_run_is_whole_without_an_item_that_the_list_has_lost(self):
        self.sources("a", "b")
        worker = f'test "$TGRUN_ITEM" = b.js || {{ {PORT}; }}'
        self.run_plan(self.migration(worker), expect=1)
        self.run_plan(self.migration(worker, "echo a.js"))
        self.assertTrue(self.json("apply")["complete"])

    def test_an_item_keeps_its_id_and_its_work_when_a_namesake_moves_or_goes(self):
        self.sources("a-b", "a b", "a+b")
        self.run_plan(self.migration(for_each=["a-b.js", "a b.js"], deps=[]))
        self.tgrun("drop", "port.a-b.js")
        self.run_plan(self.migration(for_each=["a b.js", "a-b.js"], deps=[]))
        self.assertEqual(self.landed_files()[2:], ["a b.ts", "a+b.js", "a-b.js"])
        self.run_plan(self.migration(for_each=["a+b.js", "a b.js"], deps=[]))
        self.assertEqual(self.landed_files()[2:], ["a b.ts", "a+b.ts", "a-b.js"])
        self.assertEqual(self.paid(), ["a b.js", "a+b.js", "a-b.js"])

    def test_a_later_stage_over_the_same_list_builds_on_its_own_item_only(self):
        worker = TALLY.replace("$TGRUN_ITEM", "$TGRUN_TASK") + 'echo >> $TGRUN_TASK; echo "Did $TGRUN_TASK"'

        def stages(count, prompt="Port."):
            return self.migration(worker, f"seq {count}", prompt=prompt, validation=[], more=[
                {"id": "doc", "deps": ["files", "port"], "for_each": "files", "prompt": "Document."},
                {"id": "index", "deps": ["files", "doc"], "for_each": "files", "prompt": "Index."},
                {"id": "sum", "deps": ["index"], "prompt": "Sum up."}])

        def paid_by(act):
            (self.notes / "paid").write_text("")
            act()
            return self.paid()

        self.run_plan(stages(2))
        self.assertEqual([f"Did port.{n}" in self.note("doc.1") for n in "12"], [True, False])
        self.assertEqual(paid_by(lambda: self.run_plan(stages(3))), ["doc.3", "index.3", "port.3", "sum"])
        self.assertEqual(paid_by(lambda: self.tgrun("retry", "port.1")), ["doc.1", "index.1", "port.1", "sum"])
        self.assertEqual(paid_by(lambda: self.tgrun("retry", "files")), ["sum"])
        self.assertEqual(len(paid_by(lambda: self.run_plan(stages(3, "Port it well.")))), 10)
        self.tgrun("replay", self.log())

    def test_a_list_that_the_work_has_emptied_still_takes_its_items_through_later_stages(self):
        self.sources("a", "b", "odd", "rare")
        stages = [{"id": "doc", "deps": ["files", "port"], "for_each": "files", "max_attempts": 1,
                   "run": 'test "$TGRUN_ITEM" != rare.js && touch "$TGRUN_ITEM.md"'},
                  {"id": "sign", "deps": ["files", "doc"], "for_each": "files", "run": 'touch "$TGRUN_ITEM.sig"'}]
        worker = f'test "$TGRUN_ITEM" != odd.js && {{ {PORT}; }}'
        self.run_plan(self.migration(worker, more=stages), expect=1)
        self.run_plan(self.migration(worker, "git ls-files '*.js' :!odd.js", stages), expect=1)
        self.assertEqual(self.statuses()["doc.rare.js"], "failed")
        done = self.run_plan(self.migration(worker, "git ls-files '*.js' :!odd.js :!rare.js", stages))
        self.assertIn("the list now lacks them: doc.rare.js\n", done.stderr)
        self.assertEqual(sorted(self.landed_files()), [".gitignore", "README", "a.js.md", "a.js.sig", "a.ts", "b.js.md",
                                                       "b.js.sig", "b.ts", "odd.js", "rare.ts"])
        self.assertEqual(self.paid(), ["a.js", "b.js", "rare.js"])

    def test_an_item_that_the_list_has_lost_can_be_dropped_afterwards(self):
        self.sources("a", "b")
        doc = [{"id": "doc", "deps": ["files", "port"], "for_each": "files", "run": 'touch "$TGRUN_ITEM.md"'}]
        self.run_plan(self.migration(files="echo a.js; echo b.js", more=doc))
        self.run_plan(self.migration(files="echo a.js", more=doc))
        self.tgrun("drop", "port.b.js", expect=3)
        self.tgrun("resume")
        self.assertEqual(sorted(self.landed_files()), [".gitignore", "README", "a.js.md", "a.ts", "b.js"])
        self.assertEqual(self.paid(), ["a.js", "b.js"])

    def test_another_order_pays_nothing_and_a_new_run_names_the_work_that_it_lacks(self):
        self.sources("a", "b")
        self.run_plan(self.migration(for_each=["a.js", "b.js"]))
        first = self.json("status")["run"]
        self.run_plan(self.migration(for_each=["b.js", "a.js"]))
        self.assertEqual(self.paid(), ["a.js", "b.js"])
        self.assertIn(f"take that first: tgrun apply --run {first}", self.tgrun("plan.yaml").stderr)

    def test_written_stages_are_paired_in_any_order(self):
        def stages(first, second):
            return staffed([{"id": "one", "for_each": first, "run": "true"},
                            {"id": "two", "deps": ["one"], "for_each": second, "prompt": "Do."}],
                           TALLY + "touch $TGRUN_ITEM", sandbox=self.sandbox())

        self.run_plan(stages(["a", "b"], ["a", "b"]))
        self.run_plan(stages(["a", "b", "c"], ["a", "c", "b"]))
        self.assertEqual(self.paid(), ["a", "b", "c"])

    def test_a_dependant_hears_of_each_item_however_long_the_reports_are(self):
        for lines, is_whole in [(500, True), (5000, False)]:
            tasks = [{"id": "each", "for_each": list(range(20)), "run": f'seq -f "$TGRUN_ITEM:%g" {lines}'},
                     {"id": "sum", "deps": ["each"], "prompt": "Sum up.", "agent": "researcher"}]
            self.run_plan(staffed(tasks, TALLY + "echo Fine", sandbox=self.sandbox()), "--fresh")
            prompt = self.note("sum")
            self.assertTrue(all(f" {n}:1\n" in prompt and f" {n}:{lines}\n" in prompt for n in range(20)))
            self.assertEqual("left out" not in prompt, is_whole)

    def test_a_fan_out_is_told_by_its_items_after_a_retry_a_skip_and_a_break(self):
        self.sources("a", "b")
        worker = 'echo >> "${TGRUN_ITEM%.js}.ts"'
        self.run_plan(self.migration(worker))
        self.assertIn("done     port: no item is left to do", self.tgrun("retry", "port.a.js").stderr)
        self.tgrun("drop", "port.a.js")
        self.assertRegex(self.tgrun("status").stdout, r"\nport +dropped +1 of 2 items done, 1 skipped; ")
        self.run_plan(self.migration("rm -f a.ts; " + worker), "--fresh", "-j1", expect=1)
        self.assertRegex(self.tgrun("status").stdout, r"\nport +failed +1 of 2 items done, 1 failed")
        self.assertNotEqual(self.task("port")["status"], "done")

    def test_an_edit_of_the_checks_pays_nobody_and_one_of_the_prompt_reaches_each_item(self):
        self.sources("a", "b")
        worker = TALLY + 'touch "${TGRUN_ITEM%.js}.ts"'
        self.run_plan(self.migration(worker))
        self.run_plan(self.migration(worker, validation=[PORTED, {"run": 'echo "$TGRUN_ITEM" >> "$NOTES/checked"'}]))
        self.assertEqual((self.paid(), set(self.note("checked").split())), (["a.js", "b.js"], {"a.js", "b.js"}))
        self.run_plan(self.migration(worker, prompt="Port it well."))
        self.assertTrue(self.note("port.b.js").startswith("Port it well.\n\nDo this for one item only: b.js\n"))

    def test_the_rest_is_not_paid_for_when_the_first_items_fail_alike(self):
        self.sources(*(f"file{n}" for n in range(10)))
        plan = self.migration(validation=[{"run": 'echo "cannot read $TGRUN_ITEM at $$"; false'}])
        done = self.run_plan(plan, "-j1", expect=1)
        self.assertEqual(len(self.paid()), 3)
        self.assertIn("the first 3 items of port all failed in the same way, so the other 7 were not started",
                      done.stderr)
        self.assertIn("tgrun retry port --run", done.stderr)
        self.run_plan(self.migration())
        self.assertEqual(len(self.paid()), 10)

    def test_items_that_fail_in_other_ways_or_after_a_success_stop_nothing(self):
        self.sources("a", "b", "c", "d", "e")
        self.run_plan(self.migration(validation=[{"run": 'test $TGRUN_ITEM != b.js || exit 2; false'}]), "-j1",
                      expect=1)
        self.assertEqual(len(self.paid()), 5)
        self.run_plan(self.migration(validation=[{"run": 'test $TGRUN_ITEM = a.js'}]), "-j1", "--fresh", expect=1)
        self.assertEqual(len(self.paid()), 10)

    def test_hard_items_at_the_head_do_not_stop_a_resume(self):
        self.sources("a", "b", "c", "d", "e")
        self.run_plan(self.migration(f'case $TGRUN_ITEM in [abc].js) exit 1;; esac; {PORT}'), "-j1", expect=1)
        self.assertEqual(self.paid(), [])
        self.tgrun("resume", "-j1", expect=1)
        self.assertEqual(self.paid(), ["d.js", "e.js"])

    def test_one_answer_goes_to_all_items_that_ask(self):
        self.sources("a", "b", "c", "d")
        ask = 'if test -e "$NOTES/answered"; then ' + PORT + '; else echo "BLOCKED: strict?"; fi'
        done = self.run_plan(self.migration(ask), "-j1", expect=1)
        self.assertIn("all stopped to ask, so the other 1 was not started", done.stderr)
        (self.notes / "answered").touch()
        self.tgrun("answer", "port", "Strict, please.")
        self.assertTrue(all("Strict, please." in self.note(f"port.{name}.js") for name in "abc"))

    def test_retry_and_drop_of_the_fan_out_reach_its_items(self):
        self.sources("a", "b", "c")
        self.run_plan(self.migration(f'test $TGRUN_ITEM = a.js -o -e "$NOTES/mended" && {{ {PORT}; }}'), expect=1)
        (self.notes / "mended").touch()
        self.tgrun("retry", "port", "--note", "Mind the types.")
        self.assertEqual(self.paid(), ["a.js", "b.js", "c.js"])
        self.assertIn("Mind the types.", self.note("port.c.js"))
        self.tgrun("drop", "port")
        self.assertEqual(self.landed_files()[2:], ["a.js", "b.js", "c.js"])
        self.tgrun("retry", "port")
        self.assertEqual(self.landed_files()[2:], ["a.ts", "b.ts", "c.ts"])
        self.assertEqual(len(self.paid()), 3)

    def test_each_items_own_check_has_to_hold_on_the_last_tree(self):
        self.sources("a", "b")
        self.run_plan(self.migration(more=[{"id": "spoil", "deps": ["port"], "run": "rm b.ts"}]), expect=1)
        self.assertEqual([self.task(name)["verified"] for name in ["port.a.js", "port.b.js", "port"]],
                         [True, False, False])

    def test_a_check_of_the_whole_plan_is_given_no_item(self):
        self.sources("a", "b")
        self.commit({"look": 'echo "[$TGRUN_ITEM]" >> "$NOTES/seen"\n'})
        self.run_plan(self.migration(plan={"validation": [{"run": "sh look"}]}))
        self.assertEqual(set(self.note("seen").split()), {"[]"})

    def test_a_check_that_cannot_start_stops_the_run_before_any_item(self):
        self.sources("a")
        for check in ['python3 -m no_such_module "$TGRUN_ITEM"', 'no-such-program "$TGRUN_ITEM"']:
            done = self.run_plan(self.migration(validation=[{"run": check}]), "--fresh", expect=1)
            self.assertIn("a check cannot start", done.stderr)
        self.assertEqual(self.paid(), [])
        self.run_plan(self.migration(TALLY + "touch a.py", validation=[{"run": 'python3 -m "${TGRUN_ITEM%.js}"'}]),
                      "--fresh")

    def test_an_item_cannot_lead_a_path_out_of_the_repository(self):
        self.write("../secret", "hunter2")
        for item, key in [("../secret", "context"), (self.root / "secret", "context"), ("**", "may_change")]:
            with self.subTest(item):
                self.run_plan(self.migration(files=f"echo '{item}'", **{key: ["${item}"]}), "--fresh", expect=1)
                self.assertIn(f'"{key}" would name', self.task("port")["cause"])
        self.assertEqual(self.paid(), [])

    def test_a_worker_is_told_how_to_give_a_list(self):
        reply = 'cat > "$NOTES/find"; printf \'I found two.\\n```items\\na\\nb\\n```\\nThat is all.\\n\''
        tasks = [{"id": "find", "prompt": "Find them.", "agent": "researcher"},
                 {"id": "each", "deps": ["find"], "for_each": "find", "run": 'echo "$TGRUN_ITEM" >> "$NOTES/paid"'}]
        self.run_plan(staffed(tasks, reply, sandbox=self.sandbox()))
        self.assertIn("code block of the kind `items`", self.note("find"))
        self.assertEqual(self.paid(), ["a", "b"])

    def test_a_workers_list_is_found_whole_and_its_prose_is_never_an_item(self):
        tasks = [{"id": "find", "prompt": "Find them.", "agent": "researcher"},
                 {"id": "each", "deps": ["find"], "for_each": "find", "run": "true"}]
        for reply, items in [("```items\na\nb\n```\nOr rather:\n```items\na\n```", None), ("```items a b```", None),
                             ("~~~items\na\n~~~", ["a"]), ("```items\na\nb.t", None), ('```items\n["a"]\n```', None),
                             ("```items\n- `a`\n2. b\n```", ["a", "b"]), ("1. a\n2. b", ["a", "b"]),
                             ("To do:\n- a\nDone:\n- b", None), ("- `a` - uses var", None), ("Done.", None),
                             ("```items\n1. a\n2. a\n```", None), ("```items\n`1. a`\n`2. a`\n```", ["1. a", "2. a"]),
                             ("a b.js\nc", ["a b.js", "c"]), ("None.\n```items\n```", []),
                             ("No files need any work.", None)]:
            with self.subTest(reply):
                self.write("../notes/reply", reply)
                done = self.run_plan(staffed(tasks, 'cat "$NOTES/reply"', sandbox=self.sandbox()), "--fresh",
                                     expect=int(items is None))
                lists = [event.get("items", []) for event in self.events() if event["type"] == "items_listed"]
                self.assertEqual(lists, [] if items is None else [items])
        self.assertRegex(done.stderr, r"(?s)no code block of the kind `items`, and .No files.*Try find again")


class FanOutOfCommands(Project):
    def each(self, source, **keys):
        return [{"id": "list", "run": source},
                {"id": "each", "deps": ["list"], "for_each": "list", "run": 'echo "$TGRUN_ITEM" >> seen', **keys},
                {"id": "after", "deps": ["each"], "run": "touch after"}]

    def test_an_empty_list_is_done_and_says_so(self):
        for tasks in [self.each("echo"), self.each("true", for_each=[])]:
            done = self.run_plan(tasks, "--fresh")
            self.assertIn("each: its list is empty, so there is nothing to do", done.stderr)
            self.assertEqual(set(self.statuses().values()), {"done"})
            self.assertFalse(self.exists("seen"))

    def test_a_list_as_programs_print_it_is_read_like_a_clean_one(self):
        self.run_plan(self.each(r"printf '\357\273\277a\r\n\r\n  b \na\nc\0d'"), "-j1")
        self.assertEqual(self.lines("seen"), ["a", "b", "c", "d"])

    def test_a_list_longer_than_an_events_excerpt_is_read_whole(self):
        self.run_plan(self.each("seq -f '%0200g' 300"))
        self.assertEqual(sorted(map(int, self.lines("seen"))), list(range(1, 301)))

    def test_a_list_past_the_limit_is_refused_and_can_be_made_again(self):
        done = self.run_plan(self.each("test -e few && echo a || seq 10001"), expect=1)
        self.assertIn("over the limit of 10,000 items", done.stderr)
        self.assertEqual(self.statuses(), {"list": "done", "each": "failed", "after": "blocked"})
        self.write("few", "")
        self.tgrun("retry", "list")
        self.assertEqual(self.lines("seen"), ["a"])
        self.assertTrue(self.exists("after"))

    def test_items_with_one_slug_get_ids_of_their_own(self):
        self.run_plan(self.each("true", for_each=["a/b", "a b", "é", "..", 7]))
        self.assertEqual(sorted(self.lines("seen")), ["..", "7", "a b", "a/b", "é"])

    def test_a_fan_out_can_follow_another(self):
        self.run_plan([{"id": "a", "for_each": ["x", "y"], "run": "echo ${TGRUN_ITEM}1; echo ${TGRUN_ITEM}2"},
                       {"id": "b", "deps": ["a"], "for_each": "a", "env": {"NAME": "<${item}>"},
                        "run": 'echo "$NAME" >> seen'}])
        self.assertEqual(sorted(self.lines("seen")), ["<x1>", "<x2>", "<y1>", "<y2>"])

    def test_an_added_fan_out_outlasts_a_resume(self):
        self.run_plan([{"id": "list", "run": "echo a; echo b"}])
        self.tgrun("add", "-", input=json.dumps(self.each("", run='test -e go && echo "$TGRUN_ITEM" >> seen')[1]))
        self.tgrun("resume", expect=1)
        self.write("go", "")
        self.tgrun("resume")
        self.assertEqual(sorted(self.lines("seen")), ["a", "b"])

    def test_a_list_is_taken_once_it_is_approved(self):
        tasks = self.each("echo a")
        self.plan([{**tasks[0], "approve": True}, *tasks[1:]])
        engine = self.start("plan.yaml")
        self.wait_for_status(list="waiting")
        self.tgrun("approve", "list")
        self.assertEqual((engine.wait(), self.lines("seen")), (0, ["a"]))

    def test_mistakes_are_found_before_any_work(self):
        for keys, complaint in [({"for_each": "lisst"}, 'not among the task\'s "deps". Did you mean "list"?'),
                                ({"for_each": None}, "must be a list, or the id of a dependency"),
                                ({"for_each": list(range(10001))}, "over the limit of 10,000 items"),
                                ({"run": "cat ${item}"}, 'Write "$TGRUN_ITEM"'),
                                ({"title": "Port ${items}"}, 'Did you mean "item"?')]:
            with self.subTest(complaint):
                self.assertIn(complaint, self.run_plan(self.each("touch ran", **keys), expect=2).stderr)
        self.assertFalse(self.exists("ran"))
        self.plan(staffed([{"id": "a", "prompt": "Port ${item}."}], "true"))
        self.assertIn('the task has no "for_each"', self.tgrun("validate", "plan.yaml").stderr)
        self.run_plan(self.each("echo a", run="for item in 1; do echo ${item}; done"))
