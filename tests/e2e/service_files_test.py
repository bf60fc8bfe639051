"""What a service makes in the project for its own running does not land, and all that the executor makes does."""

import re
import signal
import sqlite3
from contextlib import closing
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


class WriteAheadLogs(Repository):
    """The server is ended with its database open, so the row is only in the log."""

    SERVER = """import os, sqlite3, sys, time
os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("pragma journal_mode=wal; create table if not exists items(name)")
open(os.environ["TMPDIR"] + "/up", "w")
while not os.path.exists("order.o"):
    time.sleep(0.01)
db.execute("insert into items values ('apple')")
os.remove("order.o")
time.sleep(600)
"""
    ORDER = "touch order.o work; while test -e order.o; do sleep 0.01; done"

    def setUp(self):
        super().setUp()
        with closing(sqlite3.connect(self.work / "shop.db")) as db:
            db.executescript("pragma journal_mode=wal; create table items(name)")
        self.commit({"server.py": self.SERVER})

    def ignore_logs(self):
        self.commit({".gitignore": (self.work / ".gitignore").read_text() + "\n*-wal\n*-shm\n"})

    def serving(self, path):
        return {"db": {"run": f"python3 server.py {path}", "ready": "test -e $TMPDIR/up"}}

    def items_in(self, file):
        with closing(sqlite3.connect(file)) as db:
            return [name for name, in db.execute("select name from items")]

    def assert_lands(self, path):
        self.assertEqual(set(self.git("diff", "--name-only", "HEAD", self.branch()).split()), {path, "work"})
        self.tgrun("apply")
        self.assertEqual(self.items_in(self.work / path), ["apple"])

    def test_a_tracked_database_lands_as_one_file(self):
        self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_also_if_git_ignores_the_log(self):
        self.ignore_logs()
        self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_also_if_the_server_was_the_executors_own(self):
        self.run_jobs([job("a", f"python3 server.py db/new/shop.db & {self.ORDER}; kill -9 $!")])
        self.assert_lands("db/new/shop.db")

    def test_one_that_is_only_read_is_no_change(self):
        self.run_jobs([job("a", "touch work", prompt="Describe shop.db.")], services=self.serving("./shop.db"))
        self.assertEqual(self.git("diff", "--name-only", "HEAD", self.branch()).split(), ["work"])

    def test_the_copy_of_one_that_does_not_land_is_whole(self):
        self.ignore_logs()
        errors = self.run_jobs([job("a", self.ORDER)], services=self.serving("db/own.db")).stderr
        self.assertEqual(self.items_in(Path(re.search(r"below (.*)\. If not", errors)[1]) / "db/own.db"), ["apple"])

    def test_a_link_is_not_written_through(self):
        before = (self.work / "shop.db").read_bytes()
        self.run_jobs([job("a", f"python3 server.py ./own.db & {self.ORDER}; kill -9 $!; mv own.db-wal link-wal; "
                                f"ln -s {self.work}/shop.db link")])
        self.assertIn("link-wal", self.landed_files())
        self.assertEqual((self.work / "shop.db").read_bytes(), before)

    def test_a_log_that_the_task_names_lands(self):
        work = f"python3 server.py ./crash.db & {self.ORDER}; kill -9 $!"
        self.run_jobs([job("a", work, "test -s crash.db-wal", prompt="Add the fixture crash.db-wal.")])

    def test_a_setups_rows_are_no_work(self):
        setup = f"python3 server.py ./shop.db & {self.ORDER}; kill -9 $!"
        self.run_jobs([job("a", "grep apple shop.db && touch a", protect="shop.db")], setup=setup)
        self.assertEqual(self.git("diff", "--name-only", "HEAD", self.branch()).split(), ["a"])

    def test_apply_leaves_a_database_that_the_user_has_open(self):
        with closing(sqlite3.connect(self.work / "shop.db", isolation_level=None)) as db:
            db.execute("select name from items").fetchall()
            self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
            self.assertIn("is open, or was not closed: shop.db-wal", self.tgrun("apply", expect=1).stderr)
            self.assertTrue(self.exists("shop.db-wal") and not self.exists("work"))
        self.assert_lands("shop.db")
