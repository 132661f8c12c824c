// What the package exports.
export type { Received, Route, Sent } from '../contracts/api/index.ts';
export type { Channel, FileMessage, Inbox, Incoming, Part, SendResult, TextMessage } from '../contracts/channel.ts';
export type { Delta, Event, Update } from '../contracts/events.ts';
export type * from '../contracts/extension.ts';
export { type Client, createClient } from './client.ts';
export { type Address, ApiError } from './http.ts';
