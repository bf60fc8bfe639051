"""How the built-in agent keeps a small model on its way, and how its work ends."""

from support.built_in import APIS, BuiltIn, replies, script
from support.model_apis import Call, Refuse, Say

WRITE = Call("write", {"path": "new", "content": "x"})
READ = Call("read", {"path": "README"})
REPLACE = Call("write", {"path": "README", "content": "One sentence."})
PASS = Call("verdict", {"outcome": "PASS", "evidence": "I read it."})
ASK = Call("ask", {"question": "Why?"})
FAIL = Call("verdict", {"outcome": "FAIL", "evidence": "It is wrong."})


class SentBack(BuiltIn):
    def test_a_call_that_came_as_text_is_no_report(self):
        call = '{"name": "write", "arguments": {"path": "a", "content": "b\nc"}}'
        for text in [call, f"<tool_call>\n{call[:30]}", f"I will do this:\n```json\n{call}\n```\nDone.",
                     '{"arguments": {},\n "name": "tree"}', "<function=write>\n<parameter=path>a", "[TOOL_CALLS]read",
                     'write(path="a", content="b")', 'patch({"path": "a"})', '`read({"path": "a"})`']:
            with self.subTest(text):
                self.assertEqual(self.alone(replies(Say(text)), "--tools=read,write").stdout, "Done.\n")
                self.assertIn("arrived as plain text", self.server.requests[1].text)

    def test_a_report_may_speak_of_calls(self):
        for text in ['It parses `<tool_call>` and `{"name": "read", "arguments": {}}` now.', "read(fd, buffer) is safe",
                     '{"name": "other", "arguments": {}}', '{"name": "read", "version": 1}']:
            self.assertEqual(self.alone(replies(Say(text)), "--tools=read").stdout, text + "\n")

    def test_one_that_has_done_work_may_insist_on_quoting_a_call_and_an_empty_reply_goes_back(self):
        quote = Say("The format is:\n```\n<tool_call>\n```")
        self.assertEqual(self.alone(replies(WRITE, quote, quote, quote)).stdout, quote.text + "\n")
        self.assertEqual(self.alone(replies(WRITE, Say(" "), Say("Wrote it."))).stdout, "Wrote it.\n")

    def test_a_writer_that_changed_nothing_is_sent_back_once(self):
        for worker in APIS.values():
            done = self.alone(replies(READ, Call("patch", {}), Say("I fixed it."), Say("It was right.")),
                              worker=worker)
            self.assertEqual((done.stdout, self.server.broken_rules), ("It was right.\n", []))
            self.assertIn("not changed any file", self.server.requests[-1].text)

    def test_one_that_may_have_changed_something_or_asks_or_cannot_write_is_not(self):
        for moves, option, status in [([WRITE], "--tools=write", 0), ([], "--tools=exec", 0), ([], "--review", 0),
                                      ([Call("exec", {"command": "true"})], "--tools=write,exec", 0),
                                      ([Say("Hm.\nBLOCKED: Which one?")], "--tools=write", 1)]:
            self.alone(replies(*moves), option, expect=status)
            self.assertNotIn("not changed any file", self.server.requests[-1].text)

    def test_a_session_remembers_changes_reminders_and_files(self):
        for n, (before, after) in enumerate([([WRITE], []), ([Say("Nothing.")], []), ([READ], [REPLACE])]):
            session = f"--session={self.notes}/{n}"
            self.alone(replies(*before, Refuse(529)), session, expect=3)
            self.alone(replies(*after), session)
            self.assertEqual(len(self.server.requests), len(after) + 1)
        self.assertEqual(self.read("README"), "One sentence.")


class Files(BuiltIn):
    def test_write_replaces_only_a_file_that_the_model_has_seen_whole(self):
        self.commit({"README": "One.\nTwo.\n", "empty": ""})
        for before in [[], [Call("read", {"path": "README", "lines": 1})], [[READ, REPLACE], Refuse(529)]]:
            self.alone(replies(*before, REPLACE), expect=3 if len(before) == 2 else 0)
            self.assertIn("Call read on it first", self.server.requests[-1].tool_results[-1])
            self.assertEqual(self.read("README"), "One.\nTwo.\n")
        self.alone(script(Call("read", {"path": "./README"}), REPLACE, WRITE,
                          *(Call("write", {"path": name, "content": "y"}) for name in ["new", "empty"])))
        self.assertEqual([self.read(name) for name in ["README", "new", "empty"]], ["One sentence.", "y", "y"])

    def test_a_file_that_was_cut_for_the_model_has_not_been_seen_whole(self):
        self.write("README", "A line.\n" * 5000)
        self.alone(replies(READ, REPLACE))
        self.assertIn("Change it with patch", self.server.requests[-1].tool_results[-1])
        self.assertEqual(len(self.lines("README")), 5000)

    def test_an_error_says_what_to_do_next(self):
        self.commit({"src/a.py": "import os\n\ndef f(x):\n    return x + 1\n"})
        advice = [(Call("patch", {"path": "src/a.py", "old": "def f(x):\nreturn x+1", "new": ""}),
                   "The file has this:\ndef f(x):\n    return x + 1"),
                  (Call("patch", {"path": "src/a.py", "old": "class Absent", "new": ""}), "Read the file"),
                  (Call("patch", {"path": "src/a.py", "old": "", "new": "x"}), "To add text"),
                  (Call("patch", {"path": "src/a.py", "old": "os", "new": "os"}), "are the same"),
                  (Call("read", {"path": "a.py"}), "Did you mean src/a.py?"),
                  (Call("read", {"path": "src"}), "a folder"),
                  (Call("read", {"path": "src/a.py", "from_line": 9}), "ends at line 4"),
                  (Call("search", {"pattern": "f(x):"}), "No line matches")]
        for result, (_, expected) in zip(self.results_of(*(call for call, _ in advice)), advice, strict=True):
            self.assertIn(expected, result)


class Circles(BuiltIn):
    def test_a_repeated_call_is_pointed_out_and_then_ends_the_attempt(self):
        calls = [Call("search", {"pattern": "absent"}), READ]
        self.run_agent(lambda request: calls[len(request.tool_results) % 2], expect=1)
        self.assertIn("went in circles", self.failures("t")[0])
        self.assertEqual(["same call before" in result for result in self.server.requests[-1].tool_results],
                         [False, False, True, True, True, True])

    def test_so_do_replies_that_are_sent_back_without_end(self):
        self.assertIn("went in circles", self.alone(lambda request: Say("<tool_call>{"), expect=1).stderr)
        self.assertEqual(len(self.server.requests), 5)

    def test_a_check_after_each_edit_and_a_result_that_moves_are_no_circles(self):
        edits = [move for n in range(6) for move in [Call("write", {"path": "new", "content": str(n)}),
                                                     Call("exec", {"command": "true"})]]
        self.alone(script(*edits, *[Call("exec", {"command": "echo >> new; wc new"})] * 6))
        self.assertNotIn("same call before", self.server.requests[-1].text)


class Endings(BuiltIn):
    def verdict_after(self, *moves):
        return self.last_line(replies(*moves), "--review", "--tools=read").get("verdict")

    def test_a_verdict_or_a_question_ends_it_on_every_api(self):
        for worker in APIS.values():
            self.assertEqual(self.last_line(replies(READ, [Say("Fine."), PASS]), "--review", worker=worker),
                             {"type": "report", "text": "Fine.", "verdict": PASS.arguments})
            self.assertNotIn("ask", self.server.requests[0].tools)
            self.assertEqual(self.last_line(replies(READ, [Say("Stuck."), ASK]), worker=worker),
                             {"type": "report", "text": "Stuck.", "question": "Why?"})
            self.assertNotIn("verdict", self.server.requests[0].tools)

    def test_any_fail_wins(self):
        for moves in [[PASS, FAIL], [FAIL, PASS], [READ, FAIL]]:
            self.assertEqual(self.verdict_after(moves, PASS), FAIL.arguments)
        said = self.alone(replies([Say("VERDICT: FAIL — red"), READ], PASS), "--review")
        self.assertEqual(said.stdout, "VERDICT: FAIL — red\n")
        self.assertEqual(self.verdict_after(Call("verdict", {"outcome": "fail"}), PASS)["outcome"], "FAIL")

    def test_a_pass_that_proves_nothing_goes_back(self):
        for reply, cause in [(Call("verdict", {"outcome": "PASS", "evidence": " "}), 'needs "evidence"'),
                             (Call("verdict", {"outcome": "PASS?", "evidence": "x"}), '"PASS" or "FAIL"'),
                             ([PASS, READ], "had not seen"), ([Call("verdict", "{"), PASS], "had not seen"),
                             (Call("verdict", PASS.arguments, cut=True), "token limit")]:
            self.assertIsNone(self.verdict_after(reply))
            self.assertIn(cause, self.server.requests[-1].text)

    def test_a_question_before_any_look_goes_back_once(self):
        self.assertEqual(self.last_line(replies(ASK, ASK))["question"], "Why?")
        self.assertIn("not seen any file yet", self.server.requests[1].text)

    def test_an_empty_question_goes_back(self):
        self.assertNotIn("question", self.last_line(replies(Call("ask", {"question": "None"}))))
        self.assertIn("If you have none, go on", self.server.requests[1].text)

    def test_by_itself_it_prints_them_as_lines(self):
        self.assertEqual(self.alone(replies(READ, ASK), expect=1).stdout, "BLOCKED: Why?\n")
        self.assertEqual(self.alone(replies(FAIL), "--review").stdout, "VERDICT: FAIL — It is wrong.\n")

    def test_the_engine_takes_them(self):
        for review in [PASS, Say("VERDICT: PASS — I read it.")]:
            self.run_agent(lambda request: review if request.is_review else script(WRITE)(request), require_review=True)
        self.run_agent(lambda request: FAIL if request.is_review else Say("Done."), require_review=True, expect=1)
        self.assertIn("It is wrong.", self.failures("t")[0])
        self.run_agent(replies(READ, ASK), expect=1)
        self.assertEqual((self.task("t")["status"], self.task("t")["question"]), ("waiting", "Why?"))
