"""A worker's `fallback`."""

from support.built_in import BuiltIn, script
from support.model_apis import Call, Refuse
from support.project import PASS

AN_HOUR = """echo '{"retry_after": 3600}' > "$TGRUN_USAGE"; echo 'usage limit' >&2; exit 75"""


class Fallback(BuiltIn):
    def staff(self, tasks, **workers):
        return {**self.jobs([{"id": name, "prompt": "Do it."} for name in tasks]), "workers": workers,
                "worker": "first", "reviewer": None}

    def workers_of(self, task):
        steps = [step for attempt in self.task(task)["attempts"] for step in attempt["steps"]]
        return [step["id"].rpartition("-")[0] for step in steps if step["role"] in ("executor", "reviewer")]

    def test_it_goes_on_from_the_files_so_far_and_reviews_too(self):
        spare = f"test $TGRUN_ROLE = reviewer && {PASS} || {{ echo second >> $TGRUN_TASK; cat; }}"
        done = self.run_plan(self.staff("ab", first={"run": f"echo first > $TGRUN_TASK; {AN_HOUR}", "fallback": "spare",
                                                     "max_parallel": 1}, spare={"run": spare}))
        self.assertEqual((self.landed("a"), self.landed("b")), ("first\nsecond\n", "second\n"))
        self.assertEqual(self.workers_of("a"), ["first", "spare", "spare"])
        self.assertEqual(self.workers_of("b"), ["spare", "spare"])
        self.assertIn("Another worker began this", self.tgrun("result", "a").stdout)
        self.assertRegex(done.stderr, "fallback a: spare takes over; first .*usage limit")

    def test_the_worker_gets_its_tasks_back_and_two_may_stand_in_for_each_other(self):
        once = 'test -e "$NOTES/tried" || { touch "$NOTES/tried"; exit 75; }; ' + PASS
        self.run_plan(self.staff("a", first={"run": once, "fallback": "spare"},
                                 spare={"run": AN_HOUR, "fallback": "first"}))
        self.assertEqual(self.workers_of("a"), ["first", "spare", "first", "first"])

    def test_with_all_of_them_turned_away_for_good_the_run_stops_and_names_each(self):
        plan = self.staff("a", first={"run": AN_HOUR, "fallback": "spare"}, spare={"run": AN_HOUR})
        self.assertRegex(self.run_plan({**plan, "max_wait": "1m"}, expect=3).stderr, "Stopped: .*of first .*of spare ")

    def test_it_takes_over_from_a_worker_that_is_out_of_credit(self):
        begin = script(Call("write", {"path": "x", "content": "first\n"}))
        no_credit = Refuse(429, "insufficient_quota")
        plan = self.agent_plan(lambda request: no_credit if request.tool_results else begin(request),
                               worker={"fallback": "spare"})
        plan["workers"]["spare"] = {"run": "echo second >> x"}
        self.run_plan(plan)
        self.assertEqual((self.landed("x"), len(self.server.requests)), ("first\nsecond\n", 2))

    def test_a_fallback_is_checked_before_any_work(self):
        for fallback, complaint in [("spar", 'Did you mean "spare"'), ("first", "another worker"),
                                    ("gemini", "not on PATH"), ("spare", 'price of the worker "spare"')]:
            plan = self.staff("a", first={"run": "true", "fallback": fallback, "price": "free"}, spare={"run": "true"})
            self.assertIn(complaint, self.run_plan({**plan, "budget_usd": 1}, expect=2).stderr)
