"""spawner.py LABEL [SCRIPT]: starts programs for the service, whose own fork costs more than a short command does.

It ends with the service, and what it started goes on. spawner.ts is the other side. Each line is words in hex:

    stdin    ID FOLDER LEASE VARIABLES ARGV...
             The program gets the file LEASE, open to write, as descriptor 3. NUL separates the VARIABLES.
    stdout   started ID PID COMPLAINT   once the program has closed its standard error, with what it wrote there
             ended ID STATUS

With a SCRIPT, every program is a copy of this process that calls the script's `main(ARGV)`. A copy starts at once, and
shares most of its memory with the others.
"""

import os
import select
import signal
import sys
from subprocess import DEVNULL, PIPE, Popen

LEASE = 3


def tell(*words):
    os.write(1, b" ".join(word.hex().encode() for word in words) + b"\n")


def launch(argv, variables, folder, lease_path):
    """Only standard error and the lease are open in the program."""
    lease = os.open(lease_path, os.O_WRONLY | os.O_NONBLOCK)
    os.dup2(lease, LEASE)
    os.close(lease)
    try:
        return Popen(
            argv,
            cwd=folder,
            env={**variables, b"PATH": os.environb[b"PATH"]},
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=PIPE,
            pass_fds=[LEASE],
            start_new_session=True,
        )
    finally:
        reserve_lease()


class Copy:
    """Has what the spawner uses of a Popen."""

    def __init__(self, main, argv):
        complaints, stderr = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            become_program(main, argv, stderr)
        os.close(stderr)
        self.stderr, self.returncode = open(complaints, "rb", 0), None

    def poll(self):
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        self.returncode = os.waitstatus_to_exitcode(status) if ended else None
        return self.returncode


def become_program(main, argv, stderr):
    try:
        os.setsid()
        os.chdir("/")
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor, source in enumerate([nowhere, nowhere, stderr]):
            os.dup2(source, descriptor)
        os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
        main([*map(os.fsdecode, argv)])
        os._exit(0)
    except Exception as error:
        os.write(2, str(error).encode())
    finally:
        os._exit(1)


def copier_of(script):
    names = {}
    with open(script) as file:
        exec(compile(file.read(), script, "exec"), names)
    return lambda argv, *_: Copy(names["main"], argv)


def reserve_lease():
    """Keeps that number from being given to another file."""
    os.dup2(0, LEASE)


class Spawner:
    def __init__(self, launch):
        self.launch = launch
        self.poll = select.poll()
        self.handlers = {}
        self.unread = b""
        # The programs that were reported as started, by id.
        self.running = {}

    def when_readable(self, descriptor, handler):
        self.handlers[descriptor] = handler
        self.poll.register(descriptor, select.POLLIN)

    def read_requests(self):
        more = os.read(0, 1 << 16)
        if not more:
            raise SystemExit
        *lines, self.unread = (self.unread + more).split(b"\n")
        for line in lines:
            key, folder, lease, assignments, *argv = (bytes.fromhex(word.decode()) for word in line.split(b" "))
            variables = dict(pair.split(b"=", 1) for pair in assignments.split(b"\0") if pair)
            self.start(key, argv, variables, folder, lease)

    def start(self, key, argv, variables, folder, lease_path):
        try:
            program = self.launch(argv, variables, folder, lease_path)
        except OSError as error:
            tell(b"started", key, b"0", str(error).encode())
            return tell(b"ended", key, b"1")
        complaints = program.stderr.fileno()
        said = []

        def read_complaint():
            said.append(os.read(complaints, 4096))
            if said[-1]:
                return
            self.poll.unregister(complaints)
            program.stderr.close()
            tell(b"started", key, b"%d" % program.pid, b"".join(said)[:4096])
            self.running[key] = program
            self.reap()

        self.when_readable(complaints, read_complaint)

    def reap(self):
        for key in [key for key, program in self.running.items() if program.poll() is not None]:
            tell(b"ended", key, b"%d" % self.running.pop(key).returncode)

    def run(self):
        exits, on_exit = os.pipe()
        os.set_blocking(on_exit, False)
        signal.set_wakeup_fd(on_exit, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Ctrl-C is for the service, which ends this in its own time. Programs would inherit SIG_IGN.
        signal.signal(signal.SIGINT, lambda *_: None)
        self.when_readable(exits, lambda: os.read(exits, 4096) and self.reap())
        self.when_readable(0, self.read_requests)
        while True:
            # One at a time, since a handler may close a descriptor and open another under the same number.
            self.handlers[self.poll.poll()[-1][0]]()


reserve_lease()
Spawner(copier_of(sys.argv[2]) if sys.argv[2:] else launch).run()
