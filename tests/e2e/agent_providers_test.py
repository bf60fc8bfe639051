"""What the built-in agent sends to each provider, against a server that refuses what they refuse."""

import json

from support.built_in import APIS, BuiltIn, replies, script
from support.model_apis import OUTPUT_TOKENS, THOUGHT_TOKENS, Call, Refuse, Say, plain, typed
from support.model_server import Raw

RUN = Call("exec", {"command": "true"})
READ = Call("read", {"path": "README"})
DEEPSEEK = {"kind": "openai", "model": "deepseek-v4-pro"}


def big_read(n):
    return Call("exec", {"command": f"seq {n} {n + 900}"})


class Thinking(BuiltIn):
    def sent(self):
        self.assertEqual(self.server.broken_rules, [])
        return self.server.requests[-1].body

    def test_claude_gets_its_blocks_back_in_their_order(self):
        self.alone(replies([Say("First."), READ, Say("Then."), RUN]), worker=APIS["anthropic"])
        self.assertEqual([block["type"] for block in self.sent()["messages"][1]["content"]],
                         "thinking text thinking tool_use thinking text thinking tool_use".split())

    def test_responses_gets_its_reasoning_and_phases_back_and_stores_nothing(self):
        self.alone(replies([Say("First."), READ, RUN]), worker=APIS["responses"])
        _, reasoning, text, *calls = self.sent()["input"]
        self.assertEqual((reasoning["encrypted_content"], text["phase"], len(calls), self.sent()["store"]),
                         ("sealed-1", "commentary", 4, False))

    def test_gemini_gets_its_own_signature_back_and_its_thinking_is_paid_for(self):
        self.run_agent(replies([READ, RUN]), worker=APIS["chat"])
        self.assertRegex(self.sent()["messages"][2]["tool_calls"][0]["extra_content"]["google"]["thought_signature"],
                         "^[0-9a-f]+$")
        self.assertIn(f"{OUTPUT_TOKENS + THOUGHT_TOKENS} out", self.tgrun("logs", "t").stdout)

    def test_a_signature_that_a_gateway_passes_on_goes_back(self):
        details = [{"type": "reasoning.encrypted", "data": "sealed"}]
        call = {"id": "c", "function": {"name": "tree", "arguments": "{}"}}
        self.alone(replies(Raw(plain(choices=[{"delta": {"tool_calls": [call], "reasoning_details": details},
                                               "finish_reason": "tool_calls"}]))))
        self.assertEqual(self.sent()["messages"][2]["reasoning_details"], details)

    def test_deepseek_gets_reasoning_on_every_turn_and_others_on_none(self):
        for worker, expected in [(DEEPSEEK, ["Thought 1", ""]), ({}, [None, None])]:
            self.alone(replies(READ, RUN), worker=worker)
            self.assertEqual([turn.get("reasoning_content") for turn in self.sent()["messages"][2::2]], expected)

    def test_a_long_task_outlives_the_shrinking_of_its_past(self):
        for worker in [*APIS.values(), DEEPSEEK]:
            self.alone(script(*map(big_read, range(14))), "--context-tokens=8000", worker=worker)
            self.assertIn("Dropped to save room", json.dumps(self.sent()))

    def test_a_session_keeps_what_was_signed(self):
        for (api, worker), signed in zip(APIS.items(), ["thought_signature\": \"[0-9a-f]+\"", "sealed-1", "Thought 1"]):
            self.alone(replies(RUN, Refuse(529)), f"--session={self.notes}/{api}", worker=worker, expect=3)
            self.alone(replies(), f"--session={self.notes}/{api}", worker=worker)
            self.assertRegex(json.dumps(self.sent()), signed)

    def test_a_session_goes_on_under_another_prompt_or_another_model(self):
        workers = [APIS["anthropic"], *[APIS[api] for api in ["anthropic", "responses", "chat", "anthropic"]], DEEPSEEK]
        for n, worker in enumerate(workers):
            call = Call("exec", {"command": f"echo {n}"})
            self.alone(replies([*[Say("Hm.")] * n, call], Refuse(529)) if worker["kind"] == "anthropic" else
                       replies(Refuse(529)), f"--session={self.notes}", worker=worker, task=f"Task {n}.", expect=3)
            self.assertIn("Exit status 0.\\n0", json.dumps(self.sent()))

    def test_a_session_of_the_first_release_goes_on(self):
        call = {"id": "c1", "name": "exec", "arguments": "{}", "result": "It ran.", "is_error": False, "handle": "r1"}
        thought = json.dumps({"type": "thinking", "thinking": "Hm.", "signature": "of-another-prompt"})
        (self.notes / "conversation.json").write_text(
            json.dumps([{"text": "I run it.", "thoughts": [thought], "reminder": "", "calls": [call]}]))
        for worker in [*APIS.values(), DEEPSEEK]:
            self.alone(replies(), f"--session={self.notes}", worker=worker)
            self.assertRegex(json.dumps(self.sent()), r"I run it\..*It ran\.")

    def test_a_signature_that_the_provider_no_longer_takes_is_dropped_once(self):
        stale = Refuse(400, "invalid_encrypted_content")
        self.alone(replies(RUN, stale), worker=APIS["responses"])
        self.assertNotIn("sealed", json.dumps(self.sent()))
        self.alone(replies(RUN, stale, stale), worker=APIS["responses"], expect=3)


class Replies(BuiltIn):
    def test_each_wording_of_a_full_context_shrinks_the_conversation(self):
        for words in ["The input token count (9) exceeds the maximum number of tokens allowed (8).",
                      "input length and `max_tokens` exceed context limit: 9 + 9 > 8",
                      "Input tokens exceed the configured limit of 8 tokens.", "Current length is 9 while limit is 8",
                      "`inputs` tokens + `max_new_tokens` must be <= 8", "Input is too long for requested model."]:
            self.alone(replies(big_read(1), RUN, Refuse(400, message=words)), worker=APIS["chat"])
            self.assertIn("Dropped to save room", self.server.requests[-1].text)

    def test_an_error_of_gemini_is_given_in_its_words(self):
        done = self.alone(replies(Refuse(400, message="No.")), worker=APIS["chat"], expect=3)
        self.assertIn("(400): No. [INVALID_ARGUMENT]", done.stderr)

    def test_a_response_that_does_not_complete_is_no_report(self):
        said = typed("response.output_item.done", item={"type": "message", "content": [{"text": "VERDICT: PASS"}]})
        for end, kind, words in [
                ("", "provider", "stopped short"),
                (typed("response.failed", response={"error": {"code": "server_error", "message": "Oh."}}),
                 "provider", "Oh."),
                (typed("error", code="insufficient_quota", message="Pay."), "access", "no quota"),
                (typed("response.incomplete", response={"incomplete_details": {"reason": "content_filter"}}),
                 None, "content_filter")]:
            line = self.last_line(replies(Raw(said + end)), worker=APIS["responses"], expect=3 if kind else 1)
            self.assertEqual(line.get("kind"), kind)
            self.assertIn(words, line["text"])

    def test_a_reply_that_is_cut_goes_back_even_if_it_only_thought(self):
        for worker in APIS.values():
            done = self.alone(replies(Say("Half", cut=True), Say("", cut=True), RUN), worker=worker)
            self.assertEqual((done.stdout, self.server.broken_rules), ("Done.\n", []))

    def test_responses_is_billed_and_serves_the_models_that_chat_does_not(self):
        for model in ["gpt-5.6", "gpt-5.3-codex"]:
            self.assertIn("v1/responses", self.alone(replies(), worker={"model": model}, expect=3).stderr)
        for model in ["gpt-5.6", "gpt-5.3-codex", "gpt-4.1"]:
            self.run_agent(replies(RUN), worker={"model": model, "api": "responses", "max_tokens": 900})
            self.assertIn("700 in, 300 cached, 40 out", self.tgrun("logs", "t").stdout)


class Settings(BuiltIn):
    def test_the_effort_has_each_apis_name_and_further_fields_are_laid_over_the_request(self):
        for api, request, expected in [
                ("chat", {"max_tokens": 7, "stream_options": {"x": 1}},
                 {"reasoning_effort": "low", "max_tokens": 7, "stream_options": {"include_usage": True, "x": 1}}),
                ("responses", {"reasoning": {"summary": "auto"}},
                 {"reasoning": {"effort": "low", "summary": "auto"}, "max_output_tokens": 9}),
                ("anthropic", {"temperature": 0.5, "stop_sequences": ["1", "true"]},
                 {"output_config": {"effort": "low"}, "temperature": 0.5, "stop_sequences": ["1", "true"]})]:
            self.run_agent(replies(RUN), worker={**APIS[api], "effort": "low", "max_tokens": 9, "request": request})
            body = self.server.requests[-1].body
            self.assertEqual({key: body[key] for key in expected}, expected)

    def test_chat_serves_a_current_model_of_openai_without_reasoning(self):
        self.run_agent(replies(RUN), worker={"model": "gpt-5.6", "effort": "none", "max_tokens": 900})

    def test_a_wrong_option_is_refused_with_its_cause(self):
        for option, cause in [('--request={"tools": []}', '--request:1:2: "request" cannot set "tools"'),
                              ('--request={"a": 1, "a": 2}', "duplicate key"), ("--request=[]", "must be a map"),
                              ("--request={", "not valid JSON"), ("--api=other", "chat or responses")]:
            self.assertIn(cause, self.alone(replies(), option, expect=2).stderr)
