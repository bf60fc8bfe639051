"""A fan-out and a run's inputs on the dashboard, in a real browser."""

import json

from selenium.webdriver import Keys
from support.browser import Page, card, open_page
from support.project import wait_for
from support.repository import Repository, await_note, job

MARKUP = "<img src=x onerror=alert(1)>"
FAILS_ON_BAD = 'case "$TGRUN_ITEM" in bad*) test -e "$NOTES/mended";; esac'


def listed(run, **keys):
    return [{"id": "files", "run": 'cat "$NOTES/list"'},
            {"id": "port", "deps": ["files"], "for_each": "files", "run": run, "max_attempts": 1, **keys},
            {"id": "after", "deps": ["port"], "run": "true"}]


class DashboardFanOut(Repository):
    def give_list(self, *items):
        (self.notes / "list").write_text("".join(f"{item}\n" for item in items))

    def verbs(self, page):
        return page.script("return [...document.querySelectorAll('.decide [data-verb]')].map(e => e.dataset.verb)")

    def confirm(self, page, verb, label):
        page.wait_for(f'[data-verb="{verb}"]', label)
        page.click(f'[data-verb="{verb}"]')
        page.click(".decide [type=submit]")

    def test_it_is_one_card_that_opens_on_the_page_in_a_replay_and_in_an_export(self):
        self.give_list("good", MARKUP, "bad")
        self.run_jobs(listed(FAILS_ON_BAD), "-j1", "--set", f"lang={MARKUP}", inputs=["lang"], expect=1)
        self.assertRegex(self.tgrun("status").stdout, r"port +failed +2 of 3 items done, 1 failed")
        self.tgrun("dash", "--export", self.root / "run.html")
        listing = next(event["seq"] for event in self.events() if event["type"] == "items_listed")
        for opened in [lambda: open_page(self), lambda: Page(self, (self.root / "run.html").as_uri())]:
            page = opened()
            page.wait_for(card("port"), "2/3 done, 1 failed")
            self.assertEqual(page.texts(".card b"), ["files", "port", "after"])
            self.assertEqual(page.texts(f"{card('port')} .badge"), ["✕ failed"])
            self.assertEqual(page.texts(".top .inputs dd"), [MARKUP])
            page.click(card("port"))
            page.wait_for(".items h3", "3 items from files")
            self.assertEqual(page.texts(".items li code"), ["bad", "good", MARKUP])
            page.click('[data-item="port.bad"]')
            page.wait_for(".attempt h3", "Attempt 1 ✕ failed")
            page.wait_for(".neighbours", "Item ofport")
            page.press(Keys.ESCAPE)
            page.find(".items")
            page.find("#replay").send_keys(Keys.HOME, *[Keys.RIGHT] * (listing - 2))
            page.wait_for(card("port"), "no list yet")
            page.wait_for(".items", "will come from the report of files")
            page.press(Keys.RIGHT)
            page.wait_for(card("port"), "0/3 done, 3 pending")
            page.click('nav a[href*="results"]')
            page.wait_for(".costs", "port")
            self.assertEqual(page.texts(".timeline .link"), ["files ◆", "port ◆"])
            self.assertEqual(sorted(page.texts(".costs .link")), ["after", "files", "port"])
            self.assertEqual((page.texts("img"), page.errors()), ([], []))
        open_page(self, "#view=runs").wait_for(".runs .inputs", f"lang{MARKUP}")

    def test_a_list_arrives_in_a_live_run_and_the_buttons_act_on_the_items(self):
        tasks = listed(f'test "$TGRUN_ITEM" = quick || {await_note("go")}')
        tasks[0]["run"] = f'{await_note("list")}; cat "$NOTES/list"'
        self.plan(self.jobs(tasks))
        self.tgrun("plan.yaml", "--detach", "-j3")
        page = open_page(self, "#task=port")
        page.wait_for(card("port"), "no list yet")
        (self.notes / "draft").write_text("quick\nslow\nslower\n")
        (self.notes / "draft").rename(self.notes / "list")
        page.wait_for(card("port"), "1/3 done, 2 running")
        self.confirm(page, "cancel", "Cancel 2 items")
        self.tgrun("wait", expect=1)
        page.wait_for(".needs", "2 items, such as port.slow")
        self.assertEqual(page.texts(".needs b"), ["port"] * len(page.texts(".needs b")))
        (self.notes / "go").touch()
        self.confirm(page, "retry", "Retry 2 items")
        page.wait_for(card("port"), "3 items done")
        self.tgrun("wait")
        self.assertEqual(len(self.task("port.quick")["attempts"]), 1)

    def test_an_empty_list_says_so_and_an_item_that_has_left_the_list_shows_only_with_attempts(self):
        self.give_list()
        self.run_jobs(listed(FAILS_ON_BAD))
        page = open_page(self, "#task=port")
        page.wait_for(card("port"), "its list is empty")
        page.wait_for(".items", "nothing to do")
        self.give_list("bad", "never")
        self.tgrun("retry", "files", "-j1", "--fail-fast", expect=1)
        self.give_list("good")
        self.tgrun("retry", "files")
        page.wait_for(card("port"), "1 item done")
        self.assertEqual(page.texts(".items li code"), ["good", "bad"])
        page.wait_for('[data-item="port.bad"]', "no longer listed")

    def test_one_answer_is_offered_only_for_one_question_and_an_approval_never(self):
        asks = 'grep -q Blue || echo "BLOCKED: Which ${TGRUN_ITEM%%-*}?"'
        self.run_jobs([job("port", asks, for_each=["colour-1", "colour-2", "size-1"], approve=True)], "-j3",
                      require_review=False, expect=1)
        page = open_page(self, "#task=port")
        page.wait_for('[data-verb="retry"]', "3 items")
        self.assertEqual((self.verbs(page), page.texts(".decide textarea")), (["retry", "skip"], []))
        request = {"run": self.run_folder().name, "verb": "answer", "task": "port", "text": "Blue",
                   "question": "Which colour?"}
        refusal = page.script("return fetch('api/act' + location.search, {method: 'POST', body: arguments[0],"
                              "referrerPolicy: 'same-origin', headers: {'Content-Type': 'application/json'}})"
                              ".then(response => response.text())", json.dumps(request))
        self.assertIn("no longer all ask that", refusal)
        self.tgrun("skip", "port.size-1")
        page.wait_for(".question", "Which colour?")
        page.find(".decide textarea").send_keys("Blue")
        page.click(".decide [type=submit]")
        page.wait_for(".needs", "Approval port 2 items")
        page.wait_for('[data-verb="cancel"]')
        self.assertNotIn("approve", self.verbs(page))
        page.click('[data-item="port.colour-1"]')
        page.click('[data-verb="approve"]')
        self.wait_for_status(**{"port.colour-1": "done", "port.colour-2": "waiting"})

    def test_a_long_list_is_drawn_in_parts_and_can_be_searched(self):
        self.run_jobs([{"id": "port", "for_each": [f"file-{n}" for n in range(250)], "run": "false"},
                       {"id": "other", "run": "true"}], "--only", "other")
        page = open_page(self, "#task=port")
        page.wait_for(".items .link", "and 150 more")
        self.assertEqual(len(page.texts(".items li")), 100)
        page.find(".items input").send_keys("file-249")
        wait_for(lambda: page.texts(".items li code") == ["file-249"], "the one match")
