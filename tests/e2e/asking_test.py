"""Tool calls that wait for a person."""

import time

from support.built_in import BuiltIn, script
from support.mcp import SERVER
from support.model_apis import Call

BUY = Call("shop__shop_buy", {"what": "a \x1b[2Jboat"})


class Asking(BuiltIn):
    def shopping(self, *moves, ask=("shop/shop_buy",), task=None, **keys):
        self.configure(ask=ask, mcp_servers={"shop": {"command": "python3",
                                                      "args": ["-c", SERVER, str(self.notes / "calls")]}})
        return self.agent_plan(script(*moves), task={"tools": "shop", **(task or {})}, **keys)

    def test_a_call_is_held_until_a_person_decides(self):
        self.plan(self.shopping(Call("shop__look", {"what": "boats"}), BUY, Call("shop__shop_buy", {"what": "a car"}),
                                notify='cat >> "$NOTES/notices"'))
        engine = self.start("plan.yaml")
        self.wait_for_status(t="waiting")
        self.assertEqual(self.note("calls"), "look boats\n")
        self.assertRegex(self.tgrun("show", "t").stdout, r'call shop_buy of shop with {"what":"a \\u001b.*\n(?s:.*)'
                                                         "tgrun approve t")
        self.assertIn("told why", self.tgrun("reject", "t", "--why", "Too dear").stderr)
        self.wait_for_status(t="waiting")
        self.assertEqual(self.task("t")["held_call"]["arguments"], '{"what":"a car"}')
        self.tgrun("approve", "t")
        self.assertEqual(engine.wait(), 0)
        self.assertEqual(self.note("calls"), "look boats\nshop_buy a car\n")
        self.assertRegex(self.server.requests[2].tool_results[-1], "rejected this call.*Too dear")
        self.assertEqual((len(self.task("t")["attempts"]), self.note("notices").count("call_held")), (1, 2))

    def test_each_way_to_name_the_tool_holds_it(self):
        for ask in [["shop_buy"], ["BUY"], ["@shop"], ["mcp__shop__shop_buy"], {"shop": ["*buy"]}, "shop.buy"]:
            self.plan(self.shopping(BUY, ask=ask))
            engine = self.start("plan.yaml", "--fresh")
            self.wait_for_status(t="waiting")
            engine.terminate()
            engine.wait()
        self.assertIsNone(self.note("calls"))

    def test_a_misspelled_tool_is_refused_and_not_left_unguarded(self):
        done = self.run_plan(self.shopping(BUY, ask={"shop": "by"}), expect=1)
        self.assertIn('"ask" names shop/by, and the server has no such tool', done.stderr)
        self.assertIsNone(self.note("calls"))
        for ask in [{"shpo": "buy"}, ["@shpo"]]:
            self.plan(self.shopping(ask=ask))
            self.assertIn('Did you mean "shop"?', self.tgrun("validate", "plan.yaml").stderr)

    def test_a_waiting_task_holds_no_worker_and_its_clocks_stand_still(self):
        plan = self.shopping(BUY, task={"timeout": "4s", "priority": 9}, worker={"idle_timeout": "4s"})
        plan["tasks"].append({"id": "other", "run": "true"})
        self.plan(plan)
        engine = self.start("plan.yaml", "-j1")
        self.wait_for_status(t="waiting", other="done")
        time.sleep(4.5)
        self.tgrun("approve", "t")
        self.assertEqual(engine.wait(), 0)
        self.assertNotIn("step_lost", self.log().read_text())

    def test_its_time_out_still_holds_while_it_works(self):
        self.run_plan(self.shopping(Call("exec", {"command": "sleep 99"}), task={"timeout": "1s"}), expect=1)
        self.assertIn("timed out", self.failures("t")[0])

    def test_an_approval_does_not_outlive_its_step(self):
        self.plan(self.shopping(BUY))
        engine = self.start("plan.yaml")
        self.wait_for_status(t="waiting")
        engine.kill()
        engine.wait()
        self.assertIn("does not wait", self.tgrun("approve", "t", expect=2).stderr)
        engine = self.start("plan.yaml")
        self.wait_for_status(t="waiting")
        self.tgrun("cancel", "t")
        self.assertEqual((engine.wait(), self.note("calls")), (1, None))
