"""proxy.py ROUTES DESCRIPTOR...: a workspace's way out where it can have no network device.

holder.py starts it in the host's network, with sockets that listen in the workspace's. The first is an HTTP proxy, and
each further one leads to the same port of the host's loopback. It ends when its standard input does.
"""

import asyncio
import ipaddress
import json
import re
import socket
import sys
from urllib.parse import urlsplit

ROUTES = {kind: [ipaddress.ip_network(each) for each in ranges] for kind, ranges in json.loads(sys.argv[1]).items()}
FOR_THE_PROXY = re.compile(rb"(?im)^(proxy-[\w-]+|connection|keep-alive):.*\n")
CHUNK_BYTES = 1 << 18


class Closed(Exception):
    pass


def is_open(address):
    """The more specific range wins, as in any routing table."""
    fit = {kind: max((each.prefixlen for each in ranges if address in each), default=-1) for kind, ranges in ROUTES.items()}
    return fit["open"] > fit["closed"]


async def dial(host, port):
    """It connects to the very addresses that it checked."""
    found = await asyncio.get_running_loop().getaddrinfo(host, port, family=socket.AF_INET, type=socket.SOCK_STREAM)
    *others, last = addresses = [address for *_, (address, _) in found]
    if not all(is_open(ipaddress.ip_address(address)) for address in addresses):
        raise Closed(f"{host} is a private address, which commands may not reach.")
    for address in others:
        try:
            return await asyncio.wait_for(asyncio.open_connection(address, port), 10)
        except OSError:
            continue
    return await asyncio.open_connection(last, port)


async def copy(source, target):
    while data := await source.read(CHUNK_BYTES):
        target.write(data)
        await target.drain()
    target.write_eof()


async def join(client, server):
    try:
        await asyncio.gather(copy(client[0], server[1]), copy(server[0], client[1]))
    except OSError:
        # A broken connection is passed on as one.
        pass
    finally:
        client[1].close()
        server[1].close()


async def serve(reader, writer):
    try:
        line, _, headers = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
        method, target, version = line.decode().split(" ")
        url = urlsplit("//" + target if method == "CONNECT" else target)
        server = await dial(url.hostname or "", url.port or 80)
    except Exception as error:
        status = 403 if isinstance(error, Closed) else 502
        writer.write(f"HTTP/1.1 {status} Refused\r\nConnection: close\r\n\r\n{error}\n".encode())
        return writer.close()

    if method == "CONNECT":
        writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
    else:
        # One request for each connection, since the next might be for another host.
        path = target.removeprefix(f"{url.scheme}://{url.netloc}") or "/"
        server[1].write(f"{method} {path} {version}\r\nConnection: close\r\n".encode() + FOR_THE_PROXY.sub(b"", headers))
    await join((reader, writer), server)


async def forward(reader, writer):
    try:
        await join((reader, writer), await asyncio.open_connection("127.0.0.1", writer.get_extra_info("sockname")[1]))
    except OSError:
        writer.close()


async def main(proxy, *ports):
    doors = [(serve, proxy), *((forward, port) for port in ports)]
    servers = [await asyncio.start_server(attend, sock=socket.socket(fileno=int(door))) for attend, door in doors]
    await asyncio.to_thread(sys.stdin.read)
    for server in servers:
        server.close()


asyncio.run(main(*sys.argv[2:]))
