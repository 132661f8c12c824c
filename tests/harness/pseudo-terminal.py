"""Runs a command in a pseudo-terminal of the given size, relaying standard input and output.

When this process is killed the terminal closes, and the command gets SIGHUP as it would from a closed window.
"""
import fcntl, os, pty, select, struct, sys, termios

columns, rows, *command = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", int(rows), int(columns), 0, 0))
    os.execvp(command[0], command)

while True:
    ready, _, _ = select.select([0, terminal], [], [])
    if 0 in ready:
        os.write(terminal, os.read(0, 65536) or sys.exit(1))
    if terminal in ready:
        try:
            printed = os.read(terminal, 65536)
        except OSError:
            break
        sys.stdout.buffer.write(printed)
        sys.stdout.buffer.flush()

sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
