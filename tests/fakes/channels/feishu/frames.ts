// The protobuf message that Feishu's long connection speaks, with the field numbers of the SDK's own.
import protobuf from 'protobufjs';

const Frame = protobuf
  .parse(
    `syntax = "proto2";
    message Header { required string key = 1; required string value = 2; }
    message Frame {
      required uint64 SeqID = 1; required uint64 LogID = 2; required int32 service = 3; required int32 method = 4;
      repeated Header headers = 5; optional bytes payload = 8;
    }`,
  )
  .root.lookupType('Frame');

export const CONTROL = 0;
const DATA = 1;
const FRAGMENT_BYTES = 400;

export function encode(method: number, headers: Record<string, string>, payload: Buffer): Buffer {
  const listed = Object.entries(headers).map(([key, value]) => ({ key, value }));
  return Buffer.from(Frame.encode({ SeqID: 1, LogID: 1, service: 7, method, headers: listed, payload }).finish());
}

export function decode(bytes: Buffer) {
  const { method, headers, payload } = Frame.toObject(Frame.decode(bytes), { arrays: true });
  return { method, payload, headers: Object.fromEntries(headers.map(({ key, value }) => [key, value])) };
}

/** Feishu cuts only large events up. These fragments are small, so that most events have to be joined. */
export function framesOf(id: string, event: object): Buffer[] {
  const bytes = Buffer.from(JSON.stringify(event));
  const sum = Math.ceil(bytes.length / FRAGMENT_BYTES);
  return Array.from({ length: sum }, (_, seq) => {
    const headers = { type: 'event', message_id: id, trace_id: id, sum: `${sum}`, seq: `${seq}` };
    return encode(DATA, headers, bytes.subarray(seq * FRAGMENT_BYTES, (seq + 1) * FRAGMENT_BYTES));
  });
}
