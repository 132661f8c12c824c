import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below those from which Linux and macOS serve `listen(0)` and outgoing connections. */
const [FIRST_PORT, LAST_PORT] = [20_000, 32_767];

/**
 * A port on loopback that no other test is given while this process lives. It is for a server that starts later or
 * comes back, and for one that must be found gone. Binding the same number over UDP is the claim.
 */
export async function freePort(): Promise<number> {
  const port = randomInt(FIRST_PORT, LAST_PORT + 1);
  const claim = createSocket('udp4').unref();
  try {
    await once(claim.bind(port, '127.0.0.1'), 'listening');
    const probe = createServer().listen(port, '127.0.0.1');
    await once(probe, 'listening');
    await once(probe.close(), 'close');
    return port;
  } catch (error) {
    claim.close();
    if (error.code === 'EADDRINUSE') return freePort();
    throw error;
  }
}
