"""relay.py DOOR RECORD ARGV...: stands in for a program that supervisor.py runs, with these descriptors and variables.

For a job, RECORD is its folder, and a byte in the FIFO `alive` there ends it. For an inspection RECORD is empty.
"""

import _socket as socket
import os
import select
import sys

door, record, *argv = map(os.fsencode, sys.argv[1:])
descriptors = range(3 if record else 4)

# Commands can write in the door's folder, so a link there is not followed.
supervisor = socket.socket(socket.AF_UNIX)
supervisor.connect(f"/proc/self/fd/{os.open(door, os.O_PATH | os.O_NOFOLLOW)}")
supervisor.recv(64)

if record:
    # The command is another user, who opens this pipe anew by writing to /dev/stdout.
    os.fchmod(1, 0o666)

request = b"\0".join([b"%d" % len(argv), *argv, *map(b"=".join, os.environb.items())])
rights = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
supervisor.sendmsg([len(request).to_bytes(8, "big")], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, rights)])
supervisor.sendall(request)

if record:
    alive = os.open(record + b"/alive", os.O_RDWR)
    if alive in select.select([alive, supervisor], [], [])[0]:
        supervisor.shutdown(socket.SHUT_WR)

verdict = supervisor.recv(64)
if verdict.startswith(b"exited "):
    os._exit(int(verdict.split()[1]))
if verdict and record:
    with open(record + b"/verdict", "ab") as file:
        file.write(verdict + b"\n")
os._exit(137)
