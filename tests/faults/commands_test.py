"""A command gets what it was sent, and all that it made comes back."""

import contextlib
import os
import signal
import socket
import threading
import unittest
from pathlib import Path

from tests.faults.harm import descendants_of, is_running, stored_files
from tests.faults.rig import FaultTest, eventually, files_in


def has_a_socket(process):
    descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
    return any(descriptor.is_socket() for descriptor in descriptors)


class Commands(FaultTest):
    def test_nothing_that_ends_while_its_device_stops_is_a_result(self):
        self.serve()
        for code in (0, 255):
            self.add_workers(f"stopping{code}")
            script = (
                f"trap 'exit {code}' TERM; echo half >made; "
                f"mkdir {self.marks}/{code} 2>&- && {{ sleep 600 & wait; }}; echo whole >made"
            )
            job = self.start("run", "-o", code, "--shell", "--", script)
            self.await_mark(str(code))
            worker = self.grid.process(f"stopping{code}")
            for process in (*descendants_of(worker.pid), worker.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGTERM)
            worker.wait()
            self.add_workers(f"next{code}")
            self.finish(job)
            self.assertEqual(files_in(self.folder / str(code)), {"made": "whole\n"})
            self.grid.kill(f"next{code}")

    def test_a_second_run_replaces_its_outputs_and_keeps_what_the_user_changed(self):
        for text in ("first", "second", "third"):
            self.write("f1", text)
            ended = self.shell("cp {} {}.o", "--each", "f1", "-o", "out")
            if text == "second":
                self.assertEqual(files_in(self.folder / "out"), {"f1.o": "second"})
                self.write("out/f1.o", "mine")
        self.assertIn(".skep-replaced", ended.stderr)
        wanted = {"f1.o": "third", ".skep-replaced/f1.o": "mine"}
        self.assertEqual(files_in(self.folder / "out"), wanted)

    def test_what_a_task_makes_or_changes_in_a_sent_folder_comes_back(self):
        for name in ("old", "same"):
            self.write(f"tree/{name}", "before\n")
        self.shell("echo after >tree/old; echo new >tree/new", "--send", "tree", "-o", "out")
        self.assertEqual(
            files_in(self.folder / "out"), {"tree/old": "after\n", "tree/new": "new\n"}
        )

    def test_what_cannot_come_back_is_named(self):
        self.assertIn("pointer", self.shell("ln -s /etc pointer", "-o", "out", code=1).stderr)
        deep = "d=$(printf %0200d 0); for n in $(seq 25); do mkdir $d; cd -P $d; done; echo x >last"
        self.assertIn("too long", self.shell(deep, "-o", "out", code=1).stderr)
        clash = "if [ {} = 1 ]; then echo a >x; else mkdir x; echo b >x/y; fi"
        self.assertIn("x", self.shell(clash, "--range", "1..2", "-o", "both", code=1).stderr)
        self.assertEqual(sorted(files_in(self.folder / "both").values()), ["a\n", "b\n"])
        self.assertIn("*.png", self.shell("touch a.jpg", "--collect", "*.png", code=1).stderr)

    def test_no_task_sees_anothers_changes(self):
        self.serve(1)
        self.write("tree/note", "first\n")
        script = "cd tree; cat note; cp -p note was; echo other >note; touch -r was note; rm was"
        for _ in range(2):
            ended = self.shell(script, "--send", "tree", "--range", "1..3", "-o", "out")
            self.assertEqual(ended.stdout, "first\n" * 3)

    def test_an_input_that_changes_arrives_as_one_version_or_is_refused(self):
        versions = [bytes([letter]) * (4 << 20) for letter in b"ab"]
        path = self.write("moving", versions[0])
        ended = threading.Event()

        def rewrite():
            with path.open("r+b", buffering=0) as file:
                while not ended.wait(0.002):
                    versions.reverse()
                    os.pwrite(file.fileno(), versions[0], 0)

        writer = threading.Thread(target=rewrite)
        writer.start()
        self.addCleanup(writer.join)
        self.addCleanup(ended.set)
        self.serve(1)
        for local in [(), ("--local",)] * 8:
            run = self.shell("tr -s ab <{}", "--each", "moving", *local, code=None)
            if run.returncode == 0:
                self.assertIn(run.stdout, ("a", "b"))
            else:
                self.assertIn("changed", run.stderr)

    def test_an_input_that_is_replaced_before_its_upload_is_not_cut_to_its_old_size(self):
        self.serve(1)
        self.grid.join_client()
        server = self.grid.process("server")
        self.addCleanup(server.send_signal, signal.SIGCONT)
        for home in ("server", "client"):
            path = self.write("item", "a" * 20_000)
            server.send_signal(signal.SIGSTOP)
            run = self.start("run", "--each", "item", "--", "wc", "-c", "{}", on=home)
            # It dials the server once it has walked its items.
            eventually("it has dialled", lambda run=run: has_a_socket(run))
            self.write("longer", "b" * 30_000).replace(path)
            server.send_signal(signal.SIGCONT)
            ended = self.finish(run, code=None)
            self.assertNotEqual(ended.returncode, 0, ended.stdout)
            self.assertIn("item changed", ended.stderr)

    def test_walks_leave_hidden_files_out_unless_they_are_asked_for(self):
        for name in ("shown", ".env", ".git/config", "photos/a", "photos/.DS_Store"):
            self.write(name, "")
        listing = "find . -type f | sort | xargs"
        ended = self.shell(listing, "--send", ".")
        self.assertEqual(
            ended.stdout, f"./{self.folder.name}/photos/a ./{self.folder.name}/shown\n"
        )
        self.assertIn("3 hidden", ended.stderr)
        self.assertEqual(self.shell("echo {}", "--each", "photos").stdout, "photos/a\n")
        self.assertEqual(self.shell(listing, "--send", ".env").stdout, "./.env\n")
        self.assertIn(".git/config", self.shell(listing, "--send", ".", "--hidden").stdout)

    def test_empty_folders_are_sent_beside_inputs_that_are_on_the_grid(self):
        self.write("shared/item", "")
        (self.folder / "tools/empty").mkdir(parents=True)
        self.serve(1, "--share", str(self.folder / "shared"))
        ended = self.shell("ls {} tools", "--each", "share:item", "--send", "tools")
        self.assertEqual(ended.stdout.split(), ["item", "tools:", "empty"])

    def test_items_and_standard_input_reach_the_command(self):
        self.write("d/f.txt", "12345")
        self.assertEqual(self.skep("run", "--each", "d", "--", "wc", "-c").stdout, "5 d/f.txt\n")
        self.assertEqual(self.skep("run", "--", "wc", "-l", stdin="1\n2\n3\n4\n5\n").stdout, "5\n")
        self.assertEqual(self.shell("n={n}; echo ${n}", "--param", "n=5").stdout, "5\n")
        parts = self.skep("run", "--each", "d", "--", "echo", "{/}", "{//}", "{/.}", "{#}")
        self.assertEqual(parts.stdout, "f.txt d f 1\n")
        self.assertIn("--param", self.skep("run", "--", "echo", "{}", ":::", "a", code=2).stderr)
        self.assertIn("--each", self.skep("run", "--", "echo", "{}", code=2).stderr)
        self.assertIn("{}", self.shell("wc -c", "--each", "d", code=2).stderr)

    def test_placeholders_work_after_comments_and_in_here_documents(self):
        script = (
            "# don't {}\n"
            "cat <<END; echo ''#{}\n"
            'it\'s {} "{}" $(printf %s, {})\n'
            "END\n"
            "cat <<-'END'\n\tit's $1\n\tEND\n"
            "echo $((1 << 2)) {} {{/}}"
        )
        wanted = "it's a  b \"a  b\" a  b,\n#a  b\nit's $1\n4 a  b {/}\n"
        self.assertEqual(self.shell(script, "--param", "x=a  b").stdout, wanted)
        quoted = self.shell("cat <<'END'\n{}\nEND", "--range", "1..2", code=2)
        self.assertIn("here-document", quoted.stderr)

    def test_private_files_stay_private(self):
        self.write("secret", "", 0o600)
        self.shell("gzip -k {}; touch open; umask 077; touch key", "--each", "secret", "-o", "out")
        modes = {path.name: path.stat().st_mode & 0o044 for path in self.folder.glob("out/*")}
        self.assertEqual(modes, {"secret.gz": 0, "key": 0, "open": modes["open"] or "readable"})

    def test_two_inputs_of_one_name_are_refused(self):
        self.write("a/c", "sent")
        self.write("c", "item")
        self.assertIn("both", self.shell("cat {}", "--each", "c", "--send", "a/c", code=2).stderr)

    def test_a_second_run_does_not_take_the_first_ones_outputs_for_items(self):
        self.write("d/a", "x")
        for _ in range(2):
            self.shell("cp {} {}.o", "--each", ".", "-o", "out")
        self.assertEqual(files_in(self.folder / "out"), {"d/a.o": "x"})

    def test_nor_does_a_second_run_beside_inputs_that_are_on_the_grid(self):
        self.write("d/a", "x")
        self.write("shared/tool", "")
        self.serve(1, "--share", str(self.folder / "shared"))
        for _ in range(2):
            self.shell("cp {} {}.o", "--each", "d", "--send", "share:tool", "-o", "d/out")
        self.assertEqual(files_in(self.folder / "d/out"), {"d/a.o": "x"})

    def test_a_failed_items_file_does_not_take_the_name_from_a_good_one(self):
        script = "mkdir r; echo {} >r/x; [ {} = 2 ]"
        self.shell(script, "--range", "1..2", "--collect", "r/", "-o", "out", code=1)
        self.assertEqual(files_in(self.folder / "out"), {"r/x": "2\n", "r/x.1": "1\n"})

    def test_a_socket_that_stays_silent_is_not_waited_for(self):
        ours, theirs = map(self.enterContext, socket.socketpair())
        self.assertEqual(
            self.finish(self.start("run", "--", "wc", "-c", stdin=theirs)).stdout, "0\n"
        )
        ours.sendall(b"abc")
        ours.shutdown(socket.SHUT_WR)
        self.assertEqual(
            self.finish(self.start("run", "--", "wc", "-c", stdin=theirs)).stdout, "3\n"
        )

    def test_a_list_with_nuls_needs_null(self):
        self.write("list", b"1\x002\x003\x004\x00")
        self.assertIn("--null", self.shell("echo {}", "--lines", "list", code=2).stderr)
        self.assertEqual(self.shell("echo {}", "--lines", "list", "--null").stdout, "1\n2\n3\n4\n")

    def test_numerical_libraries_get_as_many_threads_as_the_task_has_slots(self):
        self.serve(3)
        script = "echo $OPENBLAS_NUM_THREADS $OMP_NUM_THREADS $MKL_NUM_THREADS $NUMBA_NUM_THREADS"
        self.assertEqual(self.shell(script).stdout, "1 1 1 1\n")
        self.assertEqual(self.shell(script, "--task-slots", "all").stdout, "3 3 3 3\n")

    def test_a_device_on_which_every_item_fails_is_left_out(self):
        self.serve()
        self.add_workers("sound", "lacking")
        script = (
            f'if [ "${{SKEP_HOME##*/}}" = lacking ]; then {self.gate("begun")}; '
            f"touch {self.marks}/failed; exit 1; fi; "
            f"touch {self.marks}/begun; {self.gate('failed')}; sleep 0.2; echo {{}}"
        )
        ended = self.shell(script, "--id", "ten", "--range", "1..10")
        self.assertEqual(ended.stdout.split(), [str(item) for item in range(1, 11)])
        (left_out,) = self.status("ten")["excluded"]
        self.assertEqual(left_out["name"], "lacking")
        self.assertIn("passed on sound", left_out["reason"])

    def test_an_item_that_fails_everywhere_runs_once_where_nothing_succeeds(self):
        self.serve()
        self.add_workers("first", "second")
        self.shell(f"echo {{}} >>{self.marks}/ran; exit 1", "--range", "1..20", code=1)
        self.assertEqual(
            sorted(map(int, (self.marks / "ran").read_text().split())), [*range(1, 21)]
        )

    def test_items_that_do_not_fit_in_the_cache_together_take_turns(self):
        self.serve()
        self.grid.start(
            "pi", "work", self.grid.invite(), "--allow-commands", "--slots", "2", "--disk", "5M"
        )
        for item in range(6):
            self.write(f"in/{item}", os.urandom(3 << 20))
        self.assertEqual(self.shell("sleep 0.1; wc -c <{}", "--each", "in").stdout, "3145728\n" * 6)

    def test_no_duration_overflows(self):
        for option in ("--task-timeout", "--timeout", "--deadline", "--keep"):
            self.assertEqual(self.shell("sleep 0.1; echo ok", option, "999999d").stdout, "ok\n")

    def test_cancelling_keeps_what_a_task_had_printed(self):
        self.serve(1)
        self.shell("echo so far; sleep 600", "--id", "long", "--detach")
        eventually(
            "it has printed", lambda: "so far" in self.skep("logs", "long", code=None).stdout
        )
        self.skep("cancel", "long")
        eventually("its task has gone", lambda: self.devices()["server"]["busy"] == 0)
        eventually(
            "its log is kept", lambda: "so far" in self.skep("logs", "long", code=None).stdout
        )

    def test_a_device_remembers_where_it_put_a_jobs_files(self):
        self.serve(1)
        self.shell(f"[ -e {self.marks}/go ] && echo x >made", "--id", "again", "-o", "out", code=1)
        (self.marks / "go").touch()
        self.skep("retry", "again")
        self.skep("result", "again")
        self.assertEqual(files_in(self.folder), {"out/made": "x\n"})

    def test_a_list_of_long_lines_is_worked_through(self):
        self.serve(2)
        self.write("lines", "".join(f"{n:0100000}\n" for n in range(600)))
        ended = self.skep("run", "--lines", "lines", "--shell", "--", "echo ${#SKEP_ITEM}")
        self.assertEqual(ended.stdout, "100000\n" * 600)

    def test_files_are_written_while_an_earlier_item_is_still_running(self):
        self.serve(2)
        script = f"[ {{}} != 1 ] || {self.gate('go')}; echo {{}} | tee {{}}.made"
        job = self.start("run", "--range", "1..4", "-o", "out", "--shell", "--", script)
        eventually("the last item's file is there", (self.folder / "out/4.made").exists)
        (self.marks / "go").touch()
        self.assertEqual(self.finish(job).stdout, "1\n2\n3\n4\n")

    def test_a_script_that_cannot_start_is_told_the_real_cause(self):
        self.write("hello.sh", "#!/bin/sh\necho hello\n", 0o755)
        self.write("crlf.sh", "#!/bin/sh\r\necho hello\r\n", 0o755)
        unfound = self.skep("run", "--send", "hello.sh", "--", "hello.sh", code=None)
        self.assertIn("./hello.sh", unfound.stderr)
        self.assertIn(
            "Windows line endings",
            self.skep("run", "--send", "crlf.sh", "--", "./crlf.sh", code=None).stderr,
        )

    def test_a_killed_private_grid_leaves_no_scratch(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        script = f"touch {self.marks}/begun; sleep 600"
        job = self.start("run", "--shell", "--", script, environment={"TMPDIR": str(scratch)})
        self.await_mark("begun")
        self.assertTrue(list(scratch.iterdir()))
        job.kill()
        eventually("its scratch folder has gone", lambda: not list(scratch.iterdir()))

    def test_a_killed_claim_leaves_no_command_running(self):
        self.serve()
        self.skep("tuple", "out", "work")
        script = f"echo $$ >{self.marks}/new; mv {self.marks}/new {self.marks}/id; exec sleep 200"
        claim = self.start("tuple", "claim", "work", "--", "sh", "-c", f"exec >&- 2>&-; {script}")
        self.await_mark("id")
        claim.kill()
        eventually("it has ended", lambda: not is_running(int((self.marks / "id").read_text())))

    def test_a_removed_jobs_files_and_old_checkpoints_leave_the_caches(self):
        self.serve()
        self.add_workers("pi")
        self.write("data", os.urandom(100_000))
        script = 'head -c 50000 /dev/urandom >new; mv new "$SKEP_CHECKPOINT"; sleep 2.5; cp {} copy'
        self.shell(script, "--id", "gone", "--each", "data", "-o", "out")
        cache = Path(self.home("pi"), "cache")
        self.assertTrue(stored_files(cache))
        self.skep("rm", "gone")
        eventually("the cache is empty", lambda: not stored_files(cache))


if __name__ == "__main__":
    unittest.main()
