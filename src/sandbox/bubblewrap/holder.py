"""Holds the namespaces that one workspace's jobs share, for as long as anyone has its lease open.

It is Python because Node can neither make a namespace nor speak netlink. It starts for every cold workspace, so it
imports only what loads in no time. holders.ts is the other side of this protocol:

    argv[1]   the path of the lease, a FIFO. The same path plus `.lock` is locked by the holder and names it.
    stdin     the plan, as one line of JSON. Its end means that the service has taken the lease.
    stdout    closed when the namespaces are ready, after a line with the cause if they have no internet.
"""

import _socket as socket
import ctypes
import fcntl
import json
import os
import select
import struct
import sys

NEWNS, NEWUSER, NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_SLAVE = 0x1000, 0x4000, 0x80000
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
ANOTHER_HOLDS_IT = 75

libc = ctypes.CDLL(None, use_errno=True)


def call(name, *args):
    if getattr(libc, name)(*args) < 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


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
            os.makedirs(folder)
            source = f"/proc/self/fd/{handle}".encode()
            call("mount", source, os.fsencode(folder), None, ctypes.c_ulong(MS_BIND | MS_REC), None)
        os.close(handle)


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


def make_tap(network):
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
    netlink(RTM_NEWADDR, address, {IFA_LOCAL: socket.inet_aton(network["address"])})
    for cidr in network["closed"]:
        add_route(cidr, index, None)
    for cidr in network["open"]:
        add_route(cidr, index, network["gateway"])
    return tap


def make_namespaces(plan):
    """Returns descriptors of a new user namespace, its network and, if it has one, the far end of its tap device.

    A child makes them and hands them over, since pasta has to be started from the host's network.
    """
    ours, theirs = socket.socketpair()
    child = os.fork()
    if child == 0:
        enter_new_namespaces(plan["uid"], plan["gid"])
        bring_up(LOOPBACK_INDEX, 65536)
        handles = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in ("user", "net")]
        try:
            handles += [make_tap(plan["network"])] if plan["network"] else []
        except OSError as error:
            print(error, flush=True)
        theirs.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(handles)}i", *handles))])
        os._exit(0)

    theirs.close()
    _, control, _, _ = ours.recvmsg(1, 64, socket.MSG_CMSG_CLOEXEC)
    ours.close()
    os.waitpid(child, 0)
    if not control:
        sys.exit(1)
    return memoryview(control[0][2]).cast("i").tolist()


def start_pasta(plan, user, net, tap, log):
    argv = plan["network"]["pasta"] + ["--fd", str(tap)]
    argv += ["--userns", f"/proc/{os.getpid()}/fd/{user}", "--netns", f"/proc/{os.getpid()}/fd/{net}"]
    argv += ["--log-file", log]
    os.set_inheritable(tap, True)
    return os.posix_spawn(argv[0], argv, {})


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


def hold(plan, path, lease, user, net, tap=None):
    """Most commands never use the network, so pasta starts at the first packet, which waits for it in the device."""
    pasta = None
    # A port of the host's loopback is reached through a socket that pasta listens on, and not through the device.
    wanted = tap is not None and plan["network"]["eager"]
    while is_leased(lease) or not may_end(lease, path):
        if wanted and not pasta:
            pasta = start_pasta(plan, user, net, tap, path + ".log")
        watched = [lease] if pasta or tap is None else [lease, tap]
        ready, _, _ = select.select(watched, [], [], 1 if pasta else None)
        wanted = wanted or tap in ready
        if pasta and os.waitpid(pasta, os.WNOHANG)[0]:
            pasta = None
    if pasta:
        os.kill(pasta, 9)
        os.waitpid(pasta, 0)


def main(path):
    os.umask(0o022)
    os.closerange(3, 1024)
    plan = json.loads(sys.stdin.readline())
    lock = os.open(path + ".lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(ANOTHER_HOLDS_IT)

    if os.getuid() == 0:
        reveal(plan["folders"])
    handles = make_namespaces(plan)
    become(plan["uid"], plan["gid"])
    call("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)

    os.ftruncate(lock, 0)
    os.write(lock, f"{os.getpid()} {handles[0]} {handles[1]}".encode())
    if not os.path.exists(path):
        os.mkfifo(path, 0o600)
    lease = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.dup2(nowhere, 1)
    sys.stdin.read()
    hold(plan, path, lease, *handles)


try:
    main(sys.argv[1])
except OSError as error:
    sys.exit(str(error))
