"""What a service makes in the project for its own running does not land, and all that the executor makes does."""

import re
import signal
from pathlib import Path

from support.project import wait_for
from support.repository import Repository, job

LITTER = """umask 022; mkdir data; mkdir -m 700 data/tables
            echo $$ | tee data/db.pid data/index data/db.conf > data/tables/first
            exec 3> journal 4> schema
            trap 'test ! -e MOVED || touch dump state; exit' TERM; touch deps.lock $TMPDIR/up
            while sleep 0.01; do test ! -e MOVED || exec 4>&- 5> data/late; echo >&3; done"""
SERVICE = {"db": {"run": "exec sh serve.sh", "ready": "test -e $TMPDIR/up"}}
AWAIT_A_ROUND = "n=$(wc -l < journal); until test $(wc -l < journal) -gt $((n + 2)); do sleep 0.01; done"


class ServiceFiles(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"serve.sh": LITTER})

    def new_files(self):
        return sorted(set(self.landed_files()) - set(self.git("ls-files").split()))

    def kept(self, summary):
        folder = Path(re.search(r"you find it below (.*)\. If not", summary)[1])
        return {file.name: file.read_text() for file in folder.iterdir()}

    def cut_short(self, number, note):
        (self.notes / note).unlink(missing_ok=True)
        run = self.start("plan.yaml", "--fresh")
        wait_for((self.notes / note).exists, note)
        run.send_signal(number)
        run.wait()

    def test_only_those_that_it_needs_to_run_do_not_land(self):
        self.commit({"serve.sh": "touch state; " + LITTER})
        work = f"mv README MOVED; {AWAIT_A_ROUND}; echo mine > schema; touch data/own data/own.log dump.rdb"
        self.run_jobs([job("a", f"{work}; echo mine >> data/db.conf; touch data/tables/second")], services=SERVICE)
        self.assertEqual(self.new_files(),
                         ["MOVED", "data/db.conf", "data/own", "data/own.log", "deps.lock", "dump.rdb", "schema"])
        self.assertIn("what the services made: data/db.pid, data/index, data/late, ", self.tgrun("logs", "a").stdout)

    def test_an_executors_file_lands_from_a_folder_that_a_service_has_filled(self):
        self.commit({"serve.sh": "mkdir -p site/pages; touch site/web.log site/pages/index site/pages/help $TMPDIR/up"})
        self.run_jobs([job("a", "touch site/pages/about; echo mine > site/pages/help")], services=SERVICE)
        self.assertEqual(self.new_files(), ["site/pages/about", "site/pages/help"])

    def test_a_database_that_is_opened_now_and_then_and_a_late_log_do_not_land(self):
        self.commit({"serve.sh": "touch dev.sqlite3 $TMPDIR/up; until test -e work; do sleep 0.01; done\n"
                                 "exec sleep 600 > audit.log"})
        work = "touch work own.log own.db; until test -e audit.log; do sleep 0.01; done; echo row >> dev.sqlite3"
        self.run_jobs([job("a", work)], services=SERVICE)
        self.assertEqual(self.new_files(), ["own.db", "own.log", "work"])

    def test_one_that_the_prompt_names_lands_unless_it_is_a_log(self):
        self.commit({"serve.sh": "mkdir db; exec 3> db/shop.db 4> app.db 5> web.log; touch $TMPDIR/up; sleep 600"})
        task = job("a", "echo product >> db/shop.db")
        task["prompt"] = "Add a product through app.db.session, read web.log, and commit db/shop.db."
        self.run_jobs([task], services=SERVICE)
        self.assertEqual((self.new_files(), self.landed("db/shop.db")), (["db/shop.db"], "product\n"))

    def test_one_that_may_hold_work_is_kept_and_named_unless_git_ignores_it(self):
        self.commit({"serve.sh": "exec 3> shop.db 4> dev.db 5> idle.db 6> web.log; touch $TMPDIR/up; sleep 600",
                     ".gitignore": self.read(".gitignore") + "dev.db\n"})
        work = "echo product | tee -a shop.db dev.db web.log > work"
        errors = self.run_jobs([job("a", work)], services=SERVICE).stderr
        self.assertEqual((self.new_files(), self.kept(errors)), (["work"], {"shop.db": "product\n"}))
        self.assertIn("a is done, and it may have changed shop.db, which a service made", errors)

    def test_a_database_that_sqlite_cannot_read_stays_together_with_its_log(self):
        self.commit({"serve.sh": "echo old > shop.db; exec 3> shop.db-wal 4> shop.db-shm; touch $TMPDIR/up; sleep 600"})
        task = job("a", "echo product | tee -a shop.db-wal shop.db-shm > work")
        errors = self.run_jobs([task], services=SERVICE).stderr
        self.assertEqual(self.kept(errors), {"shop.db": "old\n", "shop.db-wal": "product\n"})
        task["prompt"] = "Add a product to shop.db."
        self.run_jobs([task], "--fresh", services=SERVICE)
        self.assertEqual(self.new_files(), ["shop.db", "shop.db-wal", "work"])

    def test_nor_do_those_of_a_redis_in_the_folder_where_it_keeps_them(self):
        self.commit({"serve.sh": "mkdir -p store; cp /bin/sh $TMPDIR/redis-server; cd store\n"
                                 "setsid -f $TMPDIR/redis-server ../daemon.sh",
                     "daemon.sh": "trap 'touch last; exit' TERM; touch $TMPDIR/up; while :; do sleep 0.01; done"})
        self.run_jobs([job("a", "mkdir store/appendonlydir; touch dump.rdb store/dump.rdb store/appendonlydir/2.aof")],
                      services=SERVICE)
        self.assertEqual(self.new_files(), ["dump.rdb"])
        self.assertIn("made: store/appendonlydir, store/dump.rdb, store/last", self.tgrun("logs", "a").stdout)

    def test_nor_are_they_saved_with_work_that_is_cut_short(self):
        work = 'test -e begun || { touch begun data/tables/second "$NOTES/begun"; sleep 600; }'
        self.plan(self.jobs([job("a", work)], services=SERVICE))
        for number in [signal.SIGINT, signal.SIGKILL]:
            with self.subTest(number):
                self.cut_short(number, "begun")
                self.tgrun("resume")
                self.assertEqual(self.new_files(), ["begun", "deps.lock"])

    def test_nothing_is_saved_of_a_step_that_is_cut_short_while_it_starts(self):
        self.commit({"serve.sh": """if test $TGRUN_ROLE = executor && test ! -e "$NOTES/starting"; then
                                      echo >> README; touch half-made "$NOTES/starting"; sleep 600
                                    fi; touch $TMPDIR/up"""})
        self.plan(self.jobs([job("a", "touch work")], services=SERVICE))
        for number in [signal.SIGINT, signal.SIGKILL]:
            with self.subTest(number):
                self.cut_short(number, "starting")
                self.tgrun("resume")
                self.assertEqual((self.new_files(), self.landed("README")), (["work"], self.read("README")))
