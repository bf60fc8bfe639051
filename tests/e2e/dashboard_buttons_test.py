"""Each of the dashboard's buttons, in a real browser."""

from selenium.webdriver import Keys
from support.browser import Page, card, open_page, serve_dashboard
from support.built_in import BuiltIn, script
from support.mcp import SERVER
from support.model_apis import Call
from support.project import wait_for
from support.repository import Repository, await_note, job

KEEP_PROMPT = 'cat > "$NOTES/prompt"'


def verb(name):
    return f'[data-verb="{name}"]'


class DashboardButtons(Repository):
    def confirm(self, page, name, text=""):
        page.click(verb(name))
        page.find(".decide [type=submit]")
        if text:
            page.press(text)
        page.click(".decide [type=submit]")

    def comment(self, page, place, text):
        page.click(f'button[aria-label="Comment on {place}"]')
        page.find(".comment textarea:focus").send_keys(text)

    def test_answer_starts_an_engine_that_outlives_the_dashboard(self):
        asks = f"""if grep -q 'plain / 0-9'; then {await_note('go')}; else echo 'BLOCKED: <b>bold</b>?'; fi"""
        self.run_jobs([job("a", asks)], expect=1, require_review=False)
        server, url = serve_dashboard(self)
        page = Page(self, url)
        page.wait_for(".needs", "<b>bold</b>?")
        page.wait_for(".next-step", "tgrun answer")
        page.click(".needs a")
        page.wait_for(".question", "<b>bold</b>?")
        page.find(".decide textarea").send_keys("plain / 0-9")  # Outside a box, these keys move the graph.
        page.click(".decide [type=submit]")
        page.wait_for(".decision", "owner: plain / 0-9")
        page.wait_for(".for-you", "Nothing")
        server.terminate()
        server.wait()
        (self.notes / "go").touch()
        self.tgrun("wait")

    def test_a_comment_on_a_line_is_the_reason_of_a_rejection_and_approve_lands_what_is_shown(self):
        self.plan(self.jobs([job("a", f"{KEEP_PROMPT}; echo try$TGRUN_ATTEMPT > file", approve=True)]))
        self.tgrun("plan.yaml", "--detach")
        page = open_page(self)
        page.wait_for(".needs", "Approval a")
        page.click(".needs a")
        self.comment(page, "file:1, an added line", "Not this one.")
        page.wait_for(verb("reject"), "with 1 comment")
        self.confirm(page, "reject")
        page.wait_for(verb("approve"), "attempt 2")
        self.assertRegex(self.note("prompt"), r"(?s)file:1, an added line\n.*> try1\n.*Not this one\.")
        page.wait_for(".work .diff-code-insert", "try2")
        self.assertEqual(page.texts(".comment"), [])
        page.click(verb("approve"))
        page.wait_for(".top .badge", "done")
        page.wait_for(".ready p", "a")
        self.assertEqual((self.landed("file"), page.errors()), ("try2\n", []))

    def test_comments_and_a_note_go_into_a_retry_and_outlast_the_page(self):
        self.run_jobs([job("a", f"{KEEP_PROMPT}; echo try$TGRUN_ATTEMPT > README")])
        page = open_page(self, "#task=a")
        self.comment(page, "README:1, a removed line", "Keep this.")
        page.click('[aria-label="Close the evidence"]')
        page.click(card("a"))
        page.find(".comment")
        page.driver.refresh()
        page.find(".comment")
        self.confirm(page, "retry", "--and be brief")
        page.wait_for(".attempt h3", "Attempt 2 ✓ passed")
        self.assertRegex(self.note("prompt"), r"(?s)--and be brief.*README:1.*> A project\..*Keep this\.")
        self.assertEqual(page.texts(".decision, .unsent")[1:], [])
        self.tgrun("wait")
        page.find("#replay").send_keys(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
        page.wait_for(".undated", "also those written after this event")
        self.assertEqual(page.texts(".decision"), [])

    def test_a_comment_outlasts_its_attempt_and_its_line_is_no_header(self):
        self.plan(self.jobs([job("a", f"{KEEP_PROMPT}; echo ++ try$TGRUN_ATTEMPT > file", approve=True)]))
        self.tgrun("plan.yaml", "--detach")
        self.wait_for_status(a="waiting")
        page = open_page(self, "#task=a")
        self.comment(page, "file:1, an added line", "Half a")
        self.tgrun("reject", "a", "--why", "no")
        page.wait_for(verb("approve"), "attempt 2")
        page.wait_for(".unsent", "was not sent")
        page.press(" thought.")
        page.click(".unsent .use")
        self.confirm(page, "reject")
        page.wait_for(verb("approve"), "attempt 3")
        self.assertRegex(self.note("prompt"), r"> \+\+ try1\n.*Half a thought\.")
        self.assertEqual(page.texts(".unsent"), [])
        self.tgrun("cancel")

    def test_a_stopped_run_shows_what_waits_for_approval_and_resume_asks_before_it_retries(self):
        self.plan(self.jobs([job("a", "touch a", approve=True), job("b", "true", "false", max_attempts=1)]))
        engine = self.start("plan.yaml")
        self.wait_for_status(a="waiting", b="failed")
        self.tgrun("cancel")
        engine.wait()
        page = open_page(self, "#task=a")
        page.wait_for(card("a"), "waiting for approval")
        page.wait_for(".attempt h3", "waiting")
        page.click(verb("approve"))
        page.wait_for(".evidence .notice", "Resume lands it")
        page.click(verb("resume"))
        page.wait_for(".confirm", "fresh attempts to 1 failed task: b.")
        page.click(".confirm .cancel")
        self.assertEqual(self.statuses(), {"a": "pending", "b": "failed"})
        page.click(verb("resume"))
        page.click(".confirm .primary")
        page.wait_for(card("a"), "done")
        self.tgrun("wait", expect=1)
        self.assertEqual(len(self.task("b")["attempts"]), 2)

    def test_skip_sets_aside_and_a_refusal_is_in_the_engines_words(self):
        self.run_jobs([job("a", "false", max_attempts=1), job("b", "true", deps="a")], expect=1)
        page = open_page(self, "#task=a")
        self.write("plan.yaml", "tasks: [{id: a, prompt: x, deps: nowhere}]")
        self.confirm(page, "retry")
        page.wait_for(".refusal", '"nowhere", which does not exist')
        page.click(".decide .cancel")
        self.confirm(page, "skip")
        page.wait_for(card("b"), "skipped")
        self.assertEqual(self.statuses(), {"a": "skipped", "b": "skipped"})

    def test_drop_takes_the_work_off_the_branch(self):
        self.run_jobs([job("a", "touch a"), job("b", "touch b")])
        page = open_page(self, "#task=a")
        self.confirm(page, "drop")
        page.wait_for(card("a"), "dropped")
        self.tgrun("wait")
        self.assertEqual(self.landed_files(), [".gitignore", "README", "b"])
        page.wait_for(".progress", "1 done, 1 dropped")
        page.wait_for(".attempt", "Attempt 1 » droppedIts work had passed.")
        page.click(verb("retry"))
        page.wait_for(".decide", "No agent is paid")
        page.press("Shorter.")
        page.wait_for(".decide", "its executor works on it again")

    def test_pause_holds_the_next_task_until_resume(self):
        self.plan(self.jobs([{"id": "a", "run": await_note("go")}, {"id": "b", "deps": "a", "run": "true"}]))
        self.tgrun("plan.yaml", "--detach")
        page = open_page(self)
        page.wait_for(card("a"), "running")
        page.click(verb("pause"))
        page.wait_for(".top .badge", "paused")
        self.assertTrue(self.json("status")["paused"])
        (self.notes / "go").touch()
        page.find(verb("resume")).send_keys(Keys.ENTER)
        page.wait_for(".top .badge", "done")

    def test_a_page_that_only_reads_and_an_export_have_none(self):
        self.run_jobs([job("a", "echo x > file", "false", max_attempts=1)], expect=1)
        self.tgrun("dash", "--export", self.root / "run.html")
        for url, commands in [((self.root / "run.html").as_uri(), 0), (serve_dashboard(self, "--read-only")[1], 1)]:
            page = Page(self, url + "#task=a")
            page.wait_for(".work .diff", "x")
            self.assertEqual(page.texts("[data-verb], .decide, .diff button"), [])
            wait_for(lambda: len(page.texts(".next")) == commands, "the commands to type")


class DashboardCalls(BuiltIn):
    def test_each_held_call_is_shown_and_decided_by_itself(self):
        shop = {"command": "python3", "args": ["-c", SERVER, str(self.notes / "calls")]}
        self.configure(ask=["shop/shop_buy"], mcp_servers={"shop": shop})
        calls = [Call("shop__shop_buy", {"what": what}) for what in ["a boat", "a car"]]
        self.plan(self.agent_plan(script(*calls), task={"tools": "shop"}))
        self.tgrun("plan.yaml", "--detach")
        page = open_page(self, "#task=t")
        page.wait_for(".question", "a boat")
        page.click(verb("reject"))
        page.find(".decide textarea").send_keys("Too dear", Keys.CONTROL, Keys.ENTER)
        page.wait_for(".question", "a car")
        page.click(verb("approve"))
        page.wait_for(".top .badge", "done")
        self.assertEqual(self.note("calls"), "shop_buy a car\n")
