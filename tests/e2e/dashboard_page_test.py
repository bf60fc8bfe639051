"""The dashboard in a real browser, against real runs."""

import itertools
import random
import re

from selenium.webdriver import ActionChains, Keys
from support.browser import Page, card, open_page, serve_dashboard
from support.built_in import BuiltIn, script
from support.model_apis import Call
from support.project import PASS, Project, held, sealed, staffed, wait_for
from support.repository import Repository, await_note, job

DIAMOND = [{"id": "a", "run": "true", "phase": "one"}, {"id": "b", "deps": "a", "run": "true", "phase": "two"},
           {"id": "c", "deps": "a", "run": "true", "phase": "two", "title": "Needle"},
           {"id": "d", "deps": ["b", "c"], "run": "true", "phase": "one"}]


class LivePage(Project):
    def test_a_card_changes_as_the_run_goes_on_and_no_request_leaves_the_origin(self):
        self.plan([{"id": "a", "run": "true"},
                   {"id": "b", "deps": "a", "run": f"echo first; {held('go')}; echo second; {held('end')}"}])
        self.tgrun("plan.yaml", "--detach")
        server, url = serve_dashboard(self)
        page = Page(self, url)
        page.wait_for(card("b"), "running")
        self.assertEqual(page.style(".flowing:has(path)", "animationName"), "flow")
        page.emulate(prefers_reduced_motion="reduce")
        self.assertEqual(page.style(".flowing", "animationName"), "none")
        page.find(card("b")).click()
        page.wait_for(".live", "first")
        self.write("go", "")
        page.wait_for(".live", "first\nsecond\n")
        self.tgrun("add", "-", input="{id: c, deps: b, run: 'false'}")
        page.wait_for(card("c"), "pending")
        self.write("end", "")
        page.wait_for(card("b"), "done")
        page.wait_for(".top .badge", "failed")
        page.press(Keys.ESCAPE)
        page.wait_for(".feed", "c: the command exited with status 1")
        requests = page.requests()
        self.assertEqual({re.match(r"\w+://[^/]*", one)[0] for one in requests}, {url.partition("/?")[0]})
        self.assertEqual(len([one for one in requests if "after=0" in one]), 1)
        self.assertEqual(page.errors(), [])
        server.terminate()
        page.wait_for("[role=alert]", "has stopped")
        page.wait_for(card("b"), "done")

    def test_results_match_figures_worked_out_by_hand_and_status_gives_the_same(self):
        costs = """case $TGRUN_TASK in a) c=1.5;; *) c=0.25;; esac; echo "{\\"cost_usd\\": $c}" >> "$TGRUN_USAGE" """
        self.run_plan(staffed([{"id": "a", "prompt": "x"}, {"id": "b", "prompt": "x"},
                               {"id": "c", "deps": ["a", "b"], "run": "true"}], costs, require_review=False))
        # The same events with times that are known: a works from 0 to 10 s, b from 0 to 30 s, and c from 30 to 50 s.
        begins, ends = {"c": 30}, {"a": 10, "b": 30, "c": 50}
        lines = []
        for event in self.events():
            has_ended = (event["type"], event.get("role")) in [("task_done", None), ("step_finished", "executor")]
            seconds = 50 if event["type"] == "run_ended" else (ends if has_ended else begins).get(event.get("task"), 0)
            lines.append(sealed({**event, "ts": 1_800_000_000_000 + 1000 * seconds}))
        self.log().write_text("".join(lines))
        page = open_page(self, "#view=results")
        page.wait_for(".figures")
        self.assertEqual(dict(zip(page.texts(".figures dt"), page.texts(".figures dt + dd"))),
                         {"Wall clock": "50s", "Agent time": "40s", "Work time": "1m", "Parallelism": "1.20×",
                          "Critical path": "50s"})
        self.assertEqual(page.texts(".path li"), ["b", "c"])
        self.assertEqual(page.texts(".costs tbody td:not(.wide)"),
                         ["a", "10s", "$1.50", "b", "30s", "$0.2500", "c", "20s", "none"])
        self.assertEqual(page.find('.span[title^="c: executor"]').get_attribute("style"), "left: 60%; width: 40%;")
        self.assertIn("wall clock 50s, agent time 40s, work time 1m, parallelism 1.20×\n  critical path: 50s, b -> c",
                      self.tgrun("status").stdout)

    def test_the_graph_follows_the_mouse_and_the_keyboard(self):
        self.run_plan(DIAMOND)
        page = open_page(self)
        frame = page.find(".frame")
        page.wait_for(card("d"), "done")
        self.assertEqual(page.texts(".lane"), ["one", "two"])
        ActionChains(page.driver).move_to_element(page.find(card("b"))).perform()
        wait_for(lambda: page.texts(".card.dim b") == ["c"], "all but b's kin to dim")

        fitted = page.box(card("a"))
        ActionChains(page.driver).move_to_element_with_offset(frame, 0, 250).click_and_hold() \
            .move_by_offset(40, -30).release().perform()
        dragged = page.box(card("a"))
        self.assertEqual((round(dragged["x"] - fitted["x"]), round(dragged["y"] - fitted["y"])), (40, -30))
        wheel = {"type": "mouseWheel", "x": 500, "y": 300, "deltaX": 0, "deltaY": 100, "modifiers": 2}  # With Ctrl.
        page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", wheel)
        wait_for(lambda: page.box(card("a"))["width"] < fitted["width"], "the zoom")
        page.press("0")
        wait_for(lambda: page.box(card("a")) == fitted, "the fit")

        page.press("/", "needle")
        wait_for(lambda: page.texts(".card:not(.dim) b") == ["c"], "the search")
        page.press(Keys.ENTER)
        page.wait_for(".evidence h2", "c Needle")
        page.press(Keys.TAB)
        wait_for(lambda: page.focused(card("c")), "the found card to have the focus")
        page.find(card("a")).send_keys(Keys.ENTER)
        page.wait_for(".evidence h2", "a ")
        self.assertEqual(page.script("return document.activeElement.className"), "evidence")
        page.press(Keys.ESCAPE)
        wait_for(lambda: page.script("return document.activeElement.dataset.task") == "a", "the focus to return")
        page.emulate(prefers_color_scheme="light")
        light = page.style("body", "backgroundColor")
        page.emulate(prefers_color_scheme="dark")
        self.assertNotEqual(page.style("body", "backgroundColor"), light)

    def test_the_slider_shows_the_run_as_a_replay_does_at_every_event(self):
        self.run_plan([*DIAMOND[:2], {**DIAMOND[2], "run": "false"}, DIAMOND[3]], expect=1)
        page = open_page(self)
        page.find("#replay").send_keys(Keys.HOME)
        for seq in range(2, len(self.events()) + 1):
            page.press(Keys.RIGHT)
            page.wait_for("output", f"event {seq} of")
            replayed = self.json("replay", self.log(), "--until", seq)["tasks"]
            self.assertEqual(dict(zip(page.texts(".card b"), [text[2:] for text in page.texts(".card .badge")])),
                             {task["id"]: task["status"] for task in replayed})

    def test_no_cards_overlap_no_edge_runs_through_one_and_a_tree_has_no_crossing(self):
        chance = random.Random(1)
        tree = [{"id": f"t{n}", "deps": [f"t{chance.randrange(n)}"] * (n > 0)} for n in range(1, 25)] + [{"id": "t0"}]
        chance.shuffle(tree)
        web = [{"id": f"t{n}", "phase": f"p{n % 3}", "deps": [f"t{d}" for d in chance.sample(range(n), min(n, 2))]}
               for n in range(60)]
        for tasks in [tree, web]:
            self.run_plan([{**task, "run": "true"} for task in tasks])
            page = open_page(self, width=4000)
            page.wait_for(".card")
            boxes, curves = page.script(GEOMETRY)
            self.assertEqual(len(boxes), len(tasks))
            for a, b in itertools.combinations(boxes, 2):
                self.assertFalse(abs(a[0] - b[0]) < a[2] and abs(a[1] - b[1]) < a[3], (a, b))
            for (_, _, x, y, length), (left, top, _, height) in itertools.product(curves, boxes):
                self.assertFalse(length and x == left and top <= y <= top + height)
            crossings = [(a, b) for a, b in itertools.combinations(curves, 2)
                         if a[0] == b[0] and (a[1] - b[1]) * (a[3] - b[3]) < 0]
            self.assertEqual(crossings == [], tasks is tree)


# Each card's box; and each curve's start, end, and the length of any line that goes on from it.
GEOMETRY = r"""
const boxes = [...document.querySelectorAll(".card")]
  .map(e => [e.offsetLeft, e.offsetTop, e.offsetWidth, e.offsetHeight]);
const path = [...document.querySelectorAll(".plain path")].map(e => e.getAttribute("d")).join("");
const numbers = path.split("M").slice(1).map(part => part.match(/[-\d.]+/g).map(Number));
return [boxes, numbers.map(n => [n[0], n[1], n[6], n[7], n[8] ?? 0])];
"""


class EvidencePage(Repository):
    def test_it_holds_both_attempts_of_a_retry(self):
        self.run_jobs([job("a", "echo try$TGRUN_ATTEMPT > answer", "cat answer; grep -q try2 answer")])
        page = open_page(self)
        page.find(card("a")).click()
        page.wait_for(".attempt", "Attempt 2")
        for summary in page.driver.find_elements("xpath", "//summary[.='Diff']"):
            summary.click()
        wait_for(lambda: len(page.texts(".attempt .diff")) == 2, "each attempt's diff")
        first, second = page.texts(".attempt")
        attempts = self.task("a")["attempts"]
        self.assertRegex(first,
                         rf"(?s)failed.*{attempts[0]['executor_id']}.*answer new.*try1.*exited with status 1.*try1\n")
        self.assertRegex(second,
                         rf"(?s)passed.*{attempts[1]['executor_id']}.*answer new.*try2.*{attempts[1]['reviewer_id']}")
        self.assertEqual(page.texts(".verdict"), ["PASS I looked"])
        self.assertRegex(page.texts(".evidence")[0], r"(?s)Do a\..*Contract.*grep -q try2")
        self.assertIn("2 attempts", page.texts(card("a"))[0])

    def test_markup_stays_text_live_and_in_an_export_that_asks_for_nothing(self):
        markup = "</script><!--<script>document.title='pwned'</script><img src=x onerror=alert(1)>"
        self.env["MARKUP"] = markup
        self.write("../hidden/secret", "what the hold-out prints")
        check = {"run": "cat secret", "holdout": "../hidden"}
        self.run_jobs([job("<b>", 'echo "$MARKUP" | tee file', check, title=markup, phase=markup)], name=markup,
                      env={"MARKUP": "${MARKUP}"}, reviewer=PASS.replace("I looked'", "'\"$MARKUP\""))
        self.assertIn("is no page", self.tgrun("dash", "--export", "plan.yaml", expect=2).stderr)
        self.tgrun("dash", "--export", self.root / "run.html")
        self.assertNotIn("what the hold-out prints", (self.root / "run.html").read_text())
        for url in [serve_dashboard(self)[1], (self.root / "run.html").as_uri()]:
            page = Page(self, url)
            page.find(".card").click()
            for selector in ["h1", ".lane", ".card", ".evidence h2", "[data-role=executor] pre", ".diff", ".verdict"]:
                page.wait_for(selector, markup)
            self.assertEqual((page.texts("#app :is(script, img)"), page.errors()), ([], []))
            self.assertNotEqual(page.driver.title, "pwned")
            page.find('nav a[href*="results"]').click()
            page.wait_for(".path", "<b>")
        self.assertEqual(page.requests(), [url])


class AllRunsPage(BuiltIn):
    def test_it_shows_live_and_finished_runs_with_each_workers_calls_and_the_spend(self):
        self.run_plan({"name": "earlier", "tasks": [{"id": "a", "run": "true"}]})
        self.plan(self.agent_plan(script(Call("tree", {}), Call("exec", {"command": await_note("go")})),
                                  worker={"price": {"input": 1000, "output": 1000}}, name="current"))
        self.tgrun("plan.yaml", "--detach")
        page = open_page(self, "#view=runs")
        page.wait_for(".worker", "2 model calls, 2 tool calls")
        self.assertRegex(page.texts(".worker pre")[0], "(?s)model.*tool tree.*tool exec")
        self.assertEqual(page.texts("article h2"), ["current", "earlier"])
        (self.notes / "go").touch()
        page.wait_for(".top", f"0 live · ${self.json('wait')['cost_usd']:.2f}")
        page.find("article:last-of-type h2 a").click()
        page.wait_for(card("a"), "done")
