"""What the dashboard says where things have gone wrong, are large, or are seen on a small screen."""

import json
import signal

from selenium.webdriver import Keys
from support.browser import Page, card, open_page, serve_dashboard
from support.project import ROOT, Project, held, wait_for
from support.repository import Repository, await_note, job

PHONE = {"width": 390, "height": 760}

# The smallest letters on a card, in pixels of the screen.
SMALLEST_LETTERS = """
return Math.min(...[...document.querySelectorAll(".card :is(b, .state)")].map(e => {
  const card = e.closest(".card");
  return parseFloat(getComputedStyle(e).fontSize) * card.getBoundingClientRect().width / card.offsetWidth;
}));
"""


def chain(ids):
    return [{"id": name, "run": "true", "deps": ids[at - 1:at]} for at, name in enumerate(ids)]


class DashboardLiveness(Project):
    def begin(self):
        self.plan([{"id": "a", "run": f"echo so far; {held('go')}"}, {"id": "b", "deps": "a", "run": "true"}])
        engine = self.start("plan.yaml")
        self.wait_for_file("go.started")
        return engine

    def test_the_page_says_when_its_server_hangs_or_stops_and_goes_on_after_a_restart(self):
        self.begin()
        server, url = serve_dashboard(self)
        page = Page(self, url)
        page.wait_for(".top .badge", "running")
        server.send_signal(signal.SIGSTOP)
        self.addCleanup(server.kill)
        page.wait_for("[role=alert]", "does not answer")
        page.wait_for(".top .badge", "unknown")
        self.assertEqual(page.texts(".flowing path, [data-verb]"), [])
        server.kill()
        page.wait_for("[role=alert]", "Start it again with `tgrun dash`")
        server.wait()
        serve_dashboard(self)
        page.click('[data-verb="pause"]')
        page.wait_for(".top .badge", "paused")
        self.assertEqual(page.texts("[role=alert]"), [])

    def test_nothing_runs_after_the_engine_is_killed_or_in_an_export_and_resume_goes_on(self):
        engine = self.begin()
        url = serve_dashboard(self)[1]
        page = Page(self, url + "#view=runs")
        page.find(".clock")
        first = page.texts(".clock")
        wait_for(lambda: page.texts(".clock") != first, "the duration of a live run to grow")

        self.tgrun("dash", "--export", self.root / "run.html")
        page = Page(self, (self.root / "run.html").as_uri() + "#task=a")
        page.wait_for(".notice", "before the run had ended")
        page.wait_for(".step", "so far")
        self.assertNotIn("running", page.texts(".top")[0] + page.texts(card("a"))[0] + page.driver.title)

        page = Page(self, url + "#task=a")
        page.wait_for(".live", "so far")
        engine.kill()
        page.wait_for(card("a"), "interrupted")
        page.wait_for(".progress", "1 interrupted, 1 pending")
        page.wait_for(".attempt h3", "interrupted")
        page.wait_for(".next-step", "tgrun resume")
        page.wait_for(".step.is-interrupted", "so far")
        page.click('nav a[href*="runs"]')
        page.wait_for("article .progress", "1 interrupted, 1 pending")
        page.driver.back()
        self.write("go", "")
        page.click('[data-verb="resume"]')
        page.wait_for(".top .badge", "done")
        page.wait_for(".step.is-failed", "lost")
        self.assertIn("so far", page.texts(".step.is-failed")[0])

    def test_a_cancelled_step_keeps_its_output(self):
        engine = self.begin()
        self.tgrun("cancel", "a")
        engine.wait()
        open_page(self, "#task=a").wait_for(".step.is-failed pre", "so far")

    def test_the_replay_shows_an_attempt_as_it_stood_before_a_retry_and_an_event_keeps_the_focus(self):
        self.run_plan(chain(["a", "b"]))
        done = next(event["seq"] for event in self.events() if event["type"] == "task_done")
        self.tgrun("retry", "a")
        page = open_page(self)
        event = f'.feed button[title$=" {done}"]'
        page.find(event).send_keys(Keys.ENTER)
        page.find(".attempt")
        self.assertEqual(page.texts(".attempt h3"), ["Attempt 1 ✓ passed"])
        self.assertTrue(page.focused(".evidence"))
        page.press(Keys.ESCAPE)
        wait_for(lambda: page.focused(event), "the focus to return to the event")


class DashboardLegibility(Project):
    def test_in_a_large_graph_the_keyboard_finds_a_task_and_what_it_waits_for(self):
        rest = [{"id": f"t{n}", "run": "true", "deps": "root"} for n in range(497)]
        self.run_plan([{"id": "root", "run": "false"}, {"id": "fine", "run": "true"}, *rest,
                       {"id": "needle", "run": "true", "deps": ["fine", "t300"]}], expect=1)
        page = open_page(self)
        page.find(".shape")
        page.press("/", "needle")
        page.wait_for("[role=status]", "1 found")
        page.press(Keys.TAB)
        wait_for(lambda: page.focused(card("needle")), "the found card to have the focus")
        page.press(Keys.ENTER)
        page.find(".neighbours dd")
        self.assertEqual(page.texts(".neighbours div"), ["Waits fort300 ⊘ blocked", "Builds onfine ✓ done"])
        page.find(".neighbours button").send_keys(Keys.ENTER)
        page.wait_for(".neighbours", "Needed byneedle")
        self.assertTrue(page.focused(".evidence"))

    def test_fifteen_tasks_can_be_read_and_told_apart_on_a_laptop_and_on_a_phone(self):
        ids = [f"migrate-the-{kind}-service-to-the-new-client-library-part-{n}-of-the-plan"
               for kind in ["billing", "orders", "search"] for n in range(5)]
        self.run_plan(chain(ids))
        url = serve_dashboard(self)[1]
        page = Page(self, url)
        page.find(".card")
        self.assertGreaterEqual(page.script(SMALLEST_LETTERS), 10)
        self.assertTrue(all(page.is_in_sight(card(name)) for name in ids))
        self.assertEqual(len(set(page.texts(".card b"))), 15)
        self.assertFalse(page.script("return [...document.querySelectorAll('.name')].some(e =>"
                                     "e.scrollHeight > e.clientHeight + 2 || e.scrollWidth > e.clientWidth)"))

        page = Page(self, url, **PHONE)
        page.find(".card")
        self.assertGreaterEqual(page.script(SMALLEST_LETTERS), 10)
        page.find("[type=search]").send_keys("orders part-3", Keys.ENTER)
        page.wait_for(".neighbours", ids[7])
        self.assertEqual(page.script("return document.documentElement.scrollWidth"), 390)
        self.assertTrue(page.is_in_sight(".tools button:last-child"))
        self.assertLess(page.box(".tools")["height"], 40)
        self.assertLessEqual(page.box(".tools")["bottom"], page.box(".frame")["top"])
        page.click(".enlarge")
        wait_for(lambda: page.box(".evidence")["height"] == 760, "the evidence to fill the screen")

    def test_a_wide_plan_uses_the_spare_width_and_the_counts_name_the_unverified(self):
        tasks = [{"id": f"t{n}", "run": "true"} for n in range(11)] + chain(list("abcd"))
        self.run_plan(tasks)
        page = open_page(self)
        page.wait_for(".progress", "15 done (15 unverified)")
        page.find(".card")
        self.assertGreaterEqual(page.script(SMALLEST_LETTERS), 10)
        self.assertEqual([task["id"] for task in tasks if not page.is_in_sight(card(task["id"]))], [])

    def test_a_failure_leads_with_the_end_of_its_output(self):
        check = "seq 200; echo the real reason; false"
        self.run_plan([{"id": "a", "run": "seq 200", "max_attempts": 3, "validation": {"run": check}}], expect=1)
        for size in [{}, PHONE]:
            page = open_page(self, "#task=a", **size)
            page.wait_for(".lead pre", "200\nthe real reason")
            self.assertTrue(page.is_in_sight(".lead .cause") and page.is_in_sight(".lead pre"))
            self.assertLess(page.script("const e = document.querySelector('.lead pre');"
                                        "return e.scrollHeight - e.scrollTop - e.clientHeight"), 2)


class DashboardWork(Repository):
    def test_an_approval_shows_every_file_and_each_line_for_what_it_is(self):
        self.commit({"schema.sql": "-- comment\nselect 1;\n", "old name": "a\nb\nc\n", "tool": "x\n"})
        script = (r"printf '++ b/x\nselect 1;\n' > schema.sql; seq 30000 > big; seq 30001 60000 > z; echo hid > middle;"
                  r"printf '\0\1' > 'é image'; mv 'old name' 'new name'; chmod +x tool;"
                  r"printf 'a\342\200\256b\033[8m\n' > trick")
        for isolation in ["worktree", "shared"]:
            self.plan(self.jobs([job("a", script, approve=True)], isolation=isolation))
            self.tgrun("plan.yaml", "--detach", "--fresh")
            self.wait_for_status(a="waiting")
            page = open_page(self, "#task=a")
            page.find(".work .file")
            self.assertEqual([" ".join(text.split()) for text in page.texts(".work summary")],
                             ["big new +30000", "middle new +1", "new name renamed from old name", "schema.sql +1 −1",
                              "tool mode 100644 → 100755", "trick new +1", "z new +30000", "é image new, binary"])
            self.assertEqual(page.texts(".work .diff-code-delete"), ["-- comment"])
            self.assertEqual(page.texts(".work .diff-code-insert"), ["hid", "++ b/x", "a‹U+202E›b‹U+001B›[8m"])
            self.tgrun("cancel")

    def test_a_long_file_is_drawn_as_it_scrolls_by_also_in_an_export(self):
        self.run_jobs([job("a", "seq 40000 > long")])
        self.tgrun("dash", "--export", self.root / "run.html")
        page = Page(self, (self.root / "run.html").as_uri() + "#task=a")
        page.click(".work summary")
        page.find(".work .diff")
        for at in [399, 200, 1]:
            page.script("document.querySelectorAll('.work .stretch')[arguments[0]].scrollIntoView()", at)
            wanted = {str(100 * at + n) for n in range(1, 101)}
            wait_for(lambda: wanted <= set(page.texts(".work .diff-code-insert")), "the lines in view")
            self.assertLess(len(page.texts(".work .diff-line")), 1000)

    def test_a_landing_check_names_its_owner(self):
        starts = f'touch "$NOTES/started" b; {await_note("go")}'
        self.plan(self.jobs([job("a", f"{await_note('started')}; touch a", "test ! -e b"),
                             job("b", starts, "test -e b", max_attempts=1)]))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="done")
        (self.notes / "go").touch()
        engine.wait()
        page = open_page(self, "#task=b")
        page.wait_for(".attempt [data-role=landing_gate]", "test -e b of b")
        page.wait_for(".attempt [data-role=landing_gate]", "test ! -e b of a")

    def test_an_agent_clis_activity_and_cost_show_while_it_works_and_after(self):
        recorded = ROOT / "tests/runtime/attempt/workers/recorded/claude_success.jsonl"
        *during, last = recorded.read_text().splitlines(keepends=True)
        (self.notes / "during").write_text("".join(during))
        (self.notes / "last").write_text(last)
        script = f'#!/bin/sh\ncat "$NOTES/during"; {await_note("go")}; cat "$NOTES/last"\n'
        self.write("../bin/claude", script).chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:/usr/bin:/bin"
        self.plan(self.jobs([job("a", "")], worker="claude", require_review=False))
        self.tgrun("plan.yaml", "--detach")
        page = open_page(self, "#task=a")
        page.wait_for(".live", "tool ")
        self.assertNotIn('"type"', page.texts(".live")[0])
        (self.notes / "go").touch()
        cost = f"${json.loads(last)['total_cost_usd']:.4f}"
        for selector in [card("a"), ".totals", ".ready", "[data-role=executor] p"]:
            page.wait_for(selector, cost)
        page.wait_for("[data-role=executor] pre", "I wrote a.txt.")
        page.driver.find_element("xpath", "//summary[starts-with(., 'Activity')]").click()
        page.wait_for(".activity", "tool ")
