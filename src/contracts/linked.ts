// A person's own accounts with other services. Each has `details`, which may be shown, and one `secret`, which may not.
import { z } from 'zod';
import { Line } from './api/endpoint.ts';

const MailServer = z.object({
  host: Line(253).min(1),
  port: z.int().min(1).max(65_535),
  startsWithTls: z.boolean().optional().describe('By default only on ports 465 and 993. Otherwise STARTTLS is used.'),
});
export type MailServer = z.infer<typeof MailServer>;

export const MailDetails = z.object({
  address: Line(320).regex(/^[^\s@<>]+@[^\s@<>]+$/, 'Give the address alone, such as ada@example.org.'),
  senderName: Line(100).optional(),
  user: Line(320).min(1),
  imap: MailServer,
  smtp: MailServer,
});
export type MailDetails = z.infer<typeof MailDetails>;

const CalendarDetails = z.discriminatedUnion('protocol', [
  z.object({ protocol: z.literal('caldav'), server: Line(2000).min(1), user: Line(320).min(1) }),
  z
    .object({ protocol: z.literal('ics') })
    .describe('A shared calendar, which is only read. Its address is the secret.'),
]);
export type CalendarDetails = z.infer<typeof CalendarDetails>;

export const MailService = z.object({ kind: z.literal('mail'), details: MailDetails });
export const CalendarService = z.object({ kind: z.literal('calendar'), details: CalendarDetails });

export type Service = z.infer<typeof MailService> | z.infer<typeof CalendarService>;
export type AccountKind = Service['kind'];
