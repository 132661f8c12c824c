// The SDK's own transport ends only the process that it started, which is often just `npx` or a wrapper script.
import { type ChildProcess, spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { networkEnvironment } from '../../network/environment.ts';
import type { Local } from './definition.ts';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './message-limit.ts';

const INHERITED = ['HOME', 'LANG', 'LOGNAME', 'PATH', 'SHELL', 'TERM', 'TMPDIR', 'USER'];
const GRACE_MS = 1000;
const LAST_LINES = 8;

/** Descriptor 3 closes when Holdfast dies, however that happens. A watcher then ends the server's process group. */
const WATCHED = `(trap '' TERM; read _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to standard error, which usually says why it died. */
  lastWords: string[] = [];

  readonly #definition: Local;
  readonly #home: string;
  readonly #ended = Promise.withResolvers<void>();
  #child: ChildProcess | undefined;

  constructor(definition: Local, home: string) {
    this.#definition = definition;
    this.#home = home;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd = '.' } = this.#definition;
    const folder = resolve(this.#home, cwd);
    const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', command, ...args], {
      cwd: folder,
      env: {
        ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
        ...networkEnvironment(this.#home, [...args, ...Object.values(env)]),
        ...env,
      },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      detached: true,
    });
    this.#child = child;
    child.on('error', () => this.lastWords.push(`It cannot be started in ${folder}.`));
    child.on('exit', () => {
      this.#signal('SIGKILL');
      this.#child = undefined;
      // Something that left the group may hold the pipes open.
      setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), GRACE_MS).unref();
    });
    child.on('close', () => {
      this.#ended.resolve();
      this.onclose?.();
    });

    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
    child.stdin.on('error', (error) => this.onerror?.(error));
    child.stdout.on('data', (chunk: Buffer) => this.#read(buffer, chunk));
    createInterface(child.stderr).on('line', (line) => {
      if (line.trim()) this.lastWords = [...this.lastWords, line].slice(-LAST_LINES);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // If it has died, `onclose` fails what awaits an answer.
    this.#child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#child) return;
    this.#child.stdin?.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await Promise.race([this.#ended.promise, sleep(GRACE_MS, undefined, { ref: false })]);
      this.#signal(signal);
    }
    await this.#ended.promise;
  }

  #read(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      this.lastWords = [TOO_LARGE];
      this.#signal('SIGKILL');
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch (error) {
        // Many servers print a stray line or two.
        this.onerror?.(error as Error);
      }
    }
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child?.pid) process.kill(-this.#child.pid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
