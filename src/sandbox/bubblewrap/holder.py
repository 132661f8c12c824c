"""Holds the namespaces that one workspace's jobs share, for as long as anyone has its lease open.

It is Python because Node can neither make a namespace nor speak netlink. spawner.py calls `main` in a copy of itself for
each cold workspace, and holder.ts is the other side:

    argv     the path of the lease, a FIFO, and then the plan as KEY=VALUE words, where a list repeats its key
    stderr   closed once the namespaces are ready, after a line with the cause if the network device failed.
             A holder that finds another at work ends with nothing said.
    LEASE    whoever takes it writes a byte
    LEASE.lock   locked by the holder. It has the holder's pid, that of a process in the namespaces, and the way out.
"""

import _socket as socket
import ctypes
import fcntl
import os
import select
import struct
import sys
import time

NEWNS, NEWUSER, NEWNET = 0x20000, 0x10000000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_SLAVE = 0x1, 0x20, 0x1000, 0x4000, 0x80000
PR_SET_DUMPABLE = 4
TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x2, 0x1000
IFF_UP = 0x1
RTM_SETLINK, RTM_NEWADDR, RTM_NEWROUTE = 19, 20, 24
REQUEST_ACK_CREATE = 0x405
IFLA_MTU, IFA_LOCAL, RTA_DST, RTA_OIF, RTA_GATEWAY = 4, 2, 1, 4, 5
IFLA_AF_SPEC, IFLA_INET6_ADDR_GEN_MODE = 26, 8
MAIN_TABLE, STATIC = 254, 4
UNICAST, LOCAL = 1, 2
SCOPE_UNIVERSE, SCOPE_HOST = 0, 254
LOOPBACK_INDEX = 1
DEVICE = "eth0"
SIGKILL = 9
PATIENCE_SECS = 20

libc = ctypes.CDLL(None, use_errno=True)


def call(name, *args):
    if getattr(libc, name)(*args) < 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def make_like(path, handle):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(f"/proc/self/fd/{handle}"):
        os.mkdir(path)
    else:
        write(path, "")


def reveal(folders):
    """Lets an ordinary user reach these folders past private parents such as /root, in a mount namespace of our own."""
    call("unshare", NEWNS)
    call("mount", None, b"/", None, ctypes.c_ulong(MS_REC | MS_SLAVE), None)
    handles = {folder: os.open(folder, os.O_PATH) for folder in sorted(folders)}
    for folder, handle in handles.items():
        parent = ""
        for name in folder.split("/")[1:-1]:
            parent += "/" + name
            if not os.path.exists(parent):
                break
            if not os.stat(parent).st_mode & 0o001:
                call("mount", b"tmpfs", os.fsencode(parent), b"tmpfs", ctypes.c_ulong(0), b"mode=755")
        if not os.path.exists(folder):
            make_like(folder, handle)
            source = f"/proc/self/fd/{handle}".encode()
            call("mount", source, os.fsencode(folder), None, ctypes.c_ulong(MS_BIND | MS_REC), None)
        os.close(handle)


def seal(devices):
    """A device on a read-only mount still works, but its owner cannot change its mode. Bwrap cannot mount one so."""
    for device in map(os.fsencode, devices):
        call("mount", device, device, None, ctypes.c_ulong(MS_BIND), None)
        call("mount", None, device, None, ctypes.c_ulong(MS_REMOUNT | MS_BIND | MS_RDONLY), None)


def become(uid, gid):
    if os.getuid() == 0:
        os.setgroups([])
        os.setresgid(gid, gid, gid)
        os.setresuid(uid, uid, uid)


def enter_new_namespaces(uid, gid):
    """They belong to the commands' user, so that pasta can enter them without being root."""
    if os.getuid() == 0:
        os.setgroups([])
        os.setresgid(gid, gid, gid)
        os.setresuid(uid, uid, 0)
        # Files are still opened as root, to whom some hosts keep /dev/net/tun. It must be opened in the new network.
        libc.setfsuid(0)
    call("unshare", NEWUSER | NEWNET)
    write("/proc/self/setgroups", "deny")
    write("/proc/self/uid_map", f"{uid} {uid} 1")
    write("/proc/self/gid_map", f"{gid} {gid} 1")


def netlink(kind, body, attributes):
    for key, value in attributes.items():
        body += struct.pack("HH", 4 + len(value), key) + value
    kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)
    kernel.send(struct.pack("IHHII", 16 + len(body), kind, REQUEST_ACK_CREATE, 0, 0) + body)
    (error,) = struct.unpack_from("i", kernel.recv(4096), 16)
    kernel.close()
    if error:
        raise OSError(f"netlink: {os.strerror(-error)}")


def bring_up(index, mtu):
    netlink(RTM_SETLINK, struct.pack("BxHiII", 0, 0, index, IFF_UP, IFF_UP), {IFLA_MTU: struct.pack("I", mtu)})


def add_route(cidr, index, gateway):
    """With no gateway, the range is the sandbox's own, so nothing sent to it leaves.

    A `prohibit` route would not do: the kernel takes a failed lookup as "on the link" for a socket that is bound to
    a device, and any program may bind one.
    """
    address, bits = cidr.split("/")
    attributes = {RTA_DST: socket.inet_aton(address), RTA_OIF: struct.pack("i", index)}
    scope, kind = SCOPE_HOST, LOCAL
    if gateway:
        attributes[RTA_GATEWAY] = socket.inet_aton(gateway)
        scope, kind = SCOPE_UNIVERSE, UNICAST
    route = struct.pack("8BI", socket.AF_INET, int(bits), 0, 0, MAIN_TABLE, STATIC, scope, kind, 0)
    netlink(RTM_NEWROUTE, route, attributes)


def make_tap(plan):
    """The device lasts only as long as its descriptor, so a failure here leaves no way out."""
    tap = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", DEVICE.encode(), IFF_TAP | IFF_NO_PI))
    index = socket.if_nametoindex(DEVICE)
    # With an IPv6 address the kernel would announce itself, and that packet would start pasta.
    no_ipv6_address = struct.pack("HHHHB3x", 12, socket.AF_INET6, 5, IFLA_INET6_ADDR_GEN_MODE, 1)
    if os.path.exists("/proc/net/if_inet6"):
        netlink(RTM_SETLINK, struct.pack("BxHiII", 0, 0, index, 0, 0), {IFLA_AF_SPEC: no_ipv6_address})
    bring_up(index, 65520)
    address = struct.pack("4BI", socket.AF_INET, 30, 0, SCOPE_UNIVERSE, index)
    netlink(RTM_NEWADDR, address, {IFA_LOCAL: socket.inet_aton(plan.address)})
    for cidr in plan.closed:
        add_route(cidr, index, None)
    for cidr in plan.open:
        add_route(cidr, index, plan.gateway)
    return tap


def listen(port):
    listener = socket.socket()
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(128)
    return listener.detach()


def make_doors(plan):
    """Returns the way out, and the descriptors at which traffic arrives. The first leads to the proxy."""
    try:
        if plan.pasta:
            tap = make_tap(plan)
            return "pasta", [listen(plan.proxy_port), tap]
    except OSError as error:
        os.write(2, f"{error}\n".encode())
    if plan.door:
        return "proxy", [listen(port) for port in [plan.proxy_port, *plan.ports]]
    return "none", []


def make_namespaces(plan, path):
    """Returns the pid of a child that lives in them, a socket that ties its life to ours, and what make_doors does.

    This process stays in the host's network, because pasta and the door have to start from there.
    """
    ours, theirs = socket.socketpair()
    resident = os.fork()
    if resident == 0:
        enter_new_namespaces(plan.uid, plan.gid)
        bring_up(LOOPBACK_INDEX, 65536)
        way, doors = make_doors(plan)
        os.setresuid(plan.uid, plan.uid, plan.uid)
        # A change of user hides a process's namespaces from that user, who has to enter them.
        call("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)
        theirs.sendmsg([way.encode()], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(doors)}i", *doors))])
        os.dup2(theirs.fileno(), 0)
        os.execv("/bin/sh", ["sh", "-c", "exec 2>&-; read _", f"holdfast-network:{path}"])

    theirs.close()
    way, handed, _, _ = ours.recvmsg(16, 4096)
    if not way:
        # The child has said why.
        os._exit(1)
    return resident, ours, way.decode(), list(memoryview(handed[0][2]).cast("i")) if handed else []


def close_stderr():
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)


def is_leased(lease):
    try:
        return os.read(lease, 1) != b""
    except BlockingIOError:
        return True


def may_end(lease, path):
    """The lease is taken away before the last look, so that nobody takes it from a holder that is leaving."""
    os.rename(path, path + ".ending")
    if is_leased(lease):
        os.rename(path + ".ending", path)
        return False
    os.unlink(path + ".ending")
    return True


class Carrier:
    """A program that carries traffic. Most commands have none, so it starts at the first, which waits for it at a door."""

    def __init__(self, argv, doors, path):
        self.argv, self.doors, self.log = argv, doors, f"{path}.log"
        # Its input ends when this process does.
        self.lifeline, _ = os.pipe()
        self.pid, self.is_always_needed = None, False

    def tend(self, ready):
        if self.pid and os.waitpid(self.pid, os.WNOHANG)[0]:
            self.pid = None
        if not self.pid and (self.is_always_needed or set(self.doors) & set(ready)):
            log = (os.POSIX_SPAWN_OPEN, 2, self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            files = [(os.POSIX_SPAWN_DUP2, self.lifeline, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0), log]
            self.pid = os.posix_spawn(self.argv[0], self.argv, {}, file_actions=files)


def carriers_of(plan, path, resident, way, doors):
    def to_proxy(listeners):
        return Carrier([sys.executable, "-ISc", *plan.door, *map(str, listeners)], listeners, path)

    if way != "pasta":
        return [to_proxy(doors)] if doors else []
    listener, tap = doors
    pasta = [*plan.pasta, "--fd", str(tap), "--log-file", f"{path}.log", str(resident)]
    return [to_proxy([listener]), Carrier(pasta, [tap], path)]


def await_listeners(pid, count):
    """A forwarded port refuses connections until pasta listens on it. If pasta never does, its log says why."""
    for _ in range(500):
        with open(f"/proc/{pid}/net/tcp") as table:
            if len(table.readlines()) > count:
                return
        time.sleep(0.01)


def hold(path, lease, resident, tie, carriers):
    ready = []
    while tie not in ready and (is_leased(lease) or not may_end(lease, path)):
        for carrier in carriers:
            carrier.tend(ready)
        unattended = [door for carrier in carriers if not carrier.pid for door in carrier.doors]
        ready, _, _ = select.select([lease, tie, *unattended], [], [], 1 if any(each.pid for each in carriers) else None)

    for child in filter(None, [*(carrier.pid for carrier in carriers), resident]):
        os.kill(child, SIGKILL)
        os.waitpid(child, 0)


class Plan:
    def __init__(self, words):
        pairs = [word.split("=", 1) for word in words]

        def values(wanted):
            return [value for key, value in pairs if key == wanted]

        single = dict(pairs)
        self.uid, self.gid = int(single["uid"]), int(single["gid"])
        self.address, self.gateway = single.get("address"), single.get("gateway")
        self.proxy_port = single.get("proxyPort")
        self.sealed, self.ports, self.door = map(values, ["sealed", "ports", "door"])
        self.folders, self.open, self.closed, self.pasta = map(values, ["folders", "open", "closed", "pasta"])


def main(argv):
    path, plan = argv[0], Plan(argv[1:])
    os.umask(0o022)
    lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return

    if plan.door:
        # Read now, since the script may be in a folder that `reveal` covers, or that the commands' user cannot enter.
        with open(plan.door[0]) as script:
            plan.door[0] = script.read()
    if os.getuid() == 0:
        reveal(plan.folders)
        seal(plan.sealed)
    resident, tie, way, doors = make_namespaces(plan, path)
    become(plan.uid, plan.gid)

    carriers = carriers_of(plan, path, resident, way, doors)
    if way == "pasta" and plan.ports:
        carriers[-1].is_always_needed = True
        carriers[-1].tend([])
        await_listeners(resident, len(plan.ports) + 1)

    os.ftruncate(lock, 0)
    os.write(lock, f"{os.getpid()} {resident} {way}".encode())
    if not os.path.exists(path):
        os.mkfifo(path, 0o600)
    lease = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    close_stderr()
    select.select([lease], [], [], PATIENCE_SECS)
    hold(path, lease, resident, tie, carriers)
