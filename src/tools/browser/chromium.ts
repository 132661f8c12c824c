import type { Browser, LaunchOptions } from 'playwright-core';
import { z } from 'zod';
import type { WebSettings } from '../../config/sections/web.ts';
import type { Reach } from '../../contracts/egress.ts';
import { Problem } from '../../contracts/problem.ts';
import type { Guard } from '../../network/guard.ts';
import { askService, bearer } from '../../network/service.ts';
import { findProgram } from '../../sandbox/programs.ts';
import { Barred } from '../web/bounds.ts';
import { startProxy } from './proxy.ts';
import { trustingHome } from './trust.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const START_MS = 60_000;

const PROXY_HOST = 'proxy.invalid';

/**
 * For a browser's contexts. This name is the only one that Chromium can resolve, so whatever does not use the proxy,
 * such as Chromium's own calls home, reaches nothing.
 */
export const PROXY = { server: `socks5://${PROXY_HOST}:1080`, bypass: '<-loopback>' };

/** Tells a sidecar the `WEB_ALLOWED_HOSTS` in force. */
export const ALLOWED_HOSTS_HEADER = 'holdfast-allowed-hosts';
/** Names a sidecar's browser: as it is asked for, and in each POST that confines it. */
export const BROWSER_HEADER = 'holdfast-browser';

const SIDECAR = { label: 'The browser sidecar', timeoutSecs: 20, whenRefused: 'Check BROWSER_AGENT_SIDECAR_TOKEN.' };

export interface Chromium {
  browser: Browser;
  /** As its proxy's. */
  confine(reach: Reach | undefined, signal: AbortSignal): Promise<Barred[]>;
}

/**
 * A Chromium of its own, here or in the sidecar. It is held by a pipe or a socket and ends when that closes, so it does
 * not outlive even a killed service.
 */
export function startChromium(settings: WebSettings, guard: Guard): Promise<Chromium> {
  const sidecar =
    settings.BROWSER_AGENT_SIDECAR_WS_URL ?? settings.BROWSER_AGENT_SIDECAR_BASE_URL?.replace(/^http/i, 'ws');
  return sidecar ? connectTo(sidecar, settings) : launchHere(settings, guard);
}

async function launchHere(settings: WebSettings, guard: Guard): Promise<Chromium> {
  const { chromium } = await import('playwright-core');
  using starting = new DisposableStack();
  const proxy = starting.use(await startProxy(guard));
  const home = starting.use(await trustingHome());
  const browser = await chromium.launch(launchOptions(settings, proxy.port, home?.path)).catch(explainLaunch);
  const held = starting.move();
  browser.on('disconnected', () => held.dispose());
  return { browser, confine: async (reach) => proxy.confine(reach) };
}

async function connectTo(sidecar: string, settings: WebSettings): Promise<Chromium> {
  const { chromium } = await import('playwright-core');
  const headers = {
    ...bearer(settings.BROWSER_AGENT_SIDECAR_TOKEN),
    [ALLOWED_HOSTS_HEADER]: settings.WEB_ALLOWED_HOSTS.join(),
    [BROWSER_HEADER]: crypto.randomUUID(),
  };
  const browser = await chromium.connect(sidecar, { headers, timeout: START_MS }).catch((error: Error) => {
    const [reason = ''] = error.message.replace(/^\w+\.connect: /, '').split('Call log:');
    throw new Problem(`The browser sidecar gave no browser. ${reason.replace(/\s+/g, ' ').trim()}`);
  });
  const url = sidecar.replace(/^ws/i, 'http');
  return {
    browser,
    confine: (reach, signal) => askService(SIDECAR, { url, headers, json: { reach } }, z.array(Barred), signal),
  };
}

export function launchOptions(settings: WebSettings, proxyPort: number, home = process.env.HOME): LaunchOptions {
  const executablePath = settings.CHROMIUM_PATH ?? NAMES.map(findProgram).find(Boolean);
  if (!executablePath) throw new Problem('Chromium is not installed. An admin can install it, or set CHROMIUM_PATH.');
  return {
    executablePath,
    chromiumSandbox: settings.CHROMIUM_SANDBOX && process.getuid?.() !== 0,
    // The service's own environment may hold secrets.
    env: { PATH: process.env.PATH, HOME: home, TZ: process.env.TZ },
    timeout: START_MS,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
    args: [
      `--host-resolver-rules=MAP ${PROXY_HOST} 127.0.0.1:${proxyPort}, MAP * ~NOTFOUND`,
      // UDP would go around the proxy.
      '--webrtc-ip-handling-policy=disable_non_proxied_udp',
      '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
      '--disable-quic',
      // Chromium describes each form that it sees to this server. It never connects to port 1.
      '--autofill-server-url=https://autofill.invalid:1/',
    ],
  };
}

export function explainLaunch(error: Error): never {
  if (/sandboxing failed|No usable sandbox/i.test(error.message)) {
    throw new Problem("Chromium's sandbox cannot start here. Allow user namespaces, or set CHROMIUM_SANDBOX=false.");
  }
  throw new Problem(`Chromium did not start. Check CHROMIUM_PATH. ${error.message.split('\n')[0]}`);
}

export function tooManyBrowsers(settings: WebSettings): string {
  return `All ${settings.BROWSER_AGENT_SIDECAR_MAX_SESSIONS} browsers are in use (BROWSER_AGENT_SIDECAR_MAX_SESSIONS). Try again later.`;
}
