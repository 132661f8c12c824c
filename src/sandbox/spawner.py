"""Starts jobs for the service, which would spend more on forking itself than a short command takes to run.

It ends with the service, and what it started goes on. spawner.ts is the other side. Each line is words in hex:

    stdin    ID FOLDER LEASE VARIABLES ARGV...
             The program gets the file LEASE, open to write, as descriptor 3. NUL separates the VARIABLES.
    stdout   started ID PID COMPLAINT   once the program has closed its standard error, with what it wrote there
             ended ID
"""

import _signal as signal
import os
import select


def tell(*words):
    os.write(1, b" ".join(word.hex().encode() for word in words) + b"\n")


def become(argv, variables, folder, lease_path, stderr):
    """In the child. Only standard error and the lease stay open."""
    try:
        os.dup2(stderr, 2)
        os.setsid()
        # These are ignored here, and a program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        for descriptor in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        os.dup2(os.open(lease_path, os.O_WRONLY | os.O_NONBLOCK), 3)
        os.chdir(folder)
        os.execve(argv[0], argv, {**variables, b"PATH": os.environb[b"PATH"]})
    except OSError as error:
        os.write(2, str(error).encode())
    finally:
        os._exit(127)


class Spawner:
    def __init__(self):
        self.poll = select.poll()
        self.handlers = {}
        self.unread = b""
        # The ids of the programs that were reported as started, by pid.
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
        complaints, stderr = os.pipe()
        try:
            pid = os.fork()
        except OSError as error:
            os.close(complaints)
            os.close(stderr)
            tell(b"started", key, b"0", str(error).encode())
            return tell(b"ended", key)
        if pid == 0:
            become(argv, variables, folder, lease_path, stderr)
        os.close(stderr)
        said = []

        def read_complaint():
            said.append(os.read(complaints, 4096))
            if said[-1]:
                return
            self.poll.unregister(complaints)
            os.close(complaints)
            tell(b"started", key, b"%d" % pid, b"".join(said)[:4096])
            self.running[pid] = key
            self.reap()

        self.when_readable(complaints, read_complaint)

    def reap(self):
        for pid in [pid for pid in self.running if os.waitpid(pid, os.WNOHANG)[0]]:
            tell(b"ended", self.running.pop(pid))

    def run(self):
        exits, on_exit = os.pipe()
        os.set_blocking(on_exit, False)
        signal.set_wakeup_fd(on_exit, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Ctrl-C is for the service, which ends this in its own time.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.when_readable(exits, lambda: os.read(exits, 4096) and self.reap())
        self.when_readable(0, self.read_requests)
        while True:
            # One at a time, since a handler may close a descriptor and open another under the same number.
            self.handlers[self.poll.poll()[-1][0]]()


Spawner().run()
