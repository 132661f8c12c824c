import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { parseMessage } from './parse.ts';

const accountAt = (host: string) => ({ address: 'ada@home.test', imap: { host, port: 993 } });
const parse = (headers: string[], body: string | Buffer = '', host = 'imap.home.test') =>
  parseMessage(Buffer.concat([Buffer.from([...headers, '', ''].join('\r\n')), Buffer.from(body)]), accountAt(host));

const PASS = 'dmarc=pass (p=REJECT) header.from=bank.test';

test.for([
  ['verified', 'imap.home.test', [`mx.home.test; spf=pass; ${PASS}`]],
  ['verified', 'imap.gmail.com', [`mx.google.com;\r\n ${PASS}`, 'list.test; dmarc=fail']],
  ['verified', 'imap.mail.me.com', ['bimi.icloud.com; bimi=none', `dmarc.icloud.com; ${PASS}`]],
  ['forged', 'imap.mail.me.com', ['bimi.icloud.com; bimi=none', 'dmarc.icloud.com; dmarc=fail']],
  ['forged', 'imap.home.test', ['mx.home.test; dmarc=FAIL header.from=bank.test', `mx.home.test; ${PASS}`]],
  ['forged', 'imap.home.test', [`mx.home.test; ${PASS}; dmarc=fail`]],
  ['unverified', 'imap.home.test', []],
  ['unverified', 'imap.home.test', [`mx.nothome.test; ${PASS}`]],
  ['unverified', 'imap.home.test', ['mx.home.test; dmarc=pass header.from=other.test']],
  ['unverified', 'imap.home.test', ['mx.home.test; dmarc=none header.from=bank.test']],
  ['unverified', 'imap.gmail.com', ['mx.google.com; spf=none', `mx.google.com; ${PASS}`]],
  ['unverified', 'imap.home.test', [`mx.home.test; spf=pass (of "a); ${PASS} (b"@x.test (c); ${PASS} )`]],
])('a sender is %s at %s with the results %j', async ([trust, host, results]) => {
  const headers = [...results.map((result) => `Authentication-Results: ${result}`), 'From: Bank <news@bank.test>'];
  expect((await parse(headers, '', host)).trust).toBe(trust);
});

test('a mail with two senders counts as forged', async () => {
  expect((await parse(['From: a@x.test', 'From: news@bank.test'])).trust).toBe('forged');
});

test.for([
  ['written', ['Auto-Submitted: no', 'Subject: Out of office party']],
  ['generated', ['Auto-Submitted: auto-generated', 'In-Reply-To: <a@x.test>']],
  ['automatic reply', ['Auto-Submitted: Auto-Replied (vacation)']],
  ['automatic reply', ['Auto-Submitted: auto-generated', 'Return-Path: <>', 'In-Reply-To: <a@x.test>']],
  ['automatic reply', ['X-Autoreply: yes']],
  ['automatic reply', ['Subject: Automatic reply: The tap']],
  ['automatic reply', ['Content-Type: multipart/report; report-type=disposition-notification; boundary=b']],
  ['report', ['Content-Type: multipart/report; report-type="delivery-status"; boundary=b']],
  ['report', ['Return-Path: <>', 'From: MAILER-DAEMON@x.test', 'Auto-Submitted: auto-replied']],
])('a mail is %s with %j', async ([nature, headers]) => {
  expect((await parse(headers)).nature).toBe(nature);
});

const RUSSIAN = 'Добрый день, мастер придёт в пятницу после обеда.';

test.for([
  ['koi8-r', 'koi8-r', RUSSIAN],
  ['gb2312', 'gbk', '镕基先生，周五见。'],
  ['ks_c_5601-1987', 'cp949', '똠방각하, 금요일에 뵙겠습니다'],
  ['euc-kr', 'cp949', '똠방각하'],
  ['MS949', 'cp949', '똠'],
  ['gb2312', 'gbk', '毛毛'],
  ['big5', 'cp950', '付款 12 €'],
  ['euc-jp', 'euc-jp', '①東京'],
  ['win-1251', 'cp1251', 'Да'],
  ['us-ascii', 'utf-8', 'Köln'],
  ['iso-8859-15', 'utf-8', 'Grüße, 5 €'],
  ['iso-8859-1', 'utf-8', 'Köln'],
  ['windows-1251', 'utf-8', RUSSIAN],
  ['iso-8859-1', 'cp1252', '“Grüße” – 900 €'],
  [undefined, 'utf-8', RUSSIAN],
])('a text that is said to be %s and is %s', async ([charset, encoding, text]) => {
  const headers = charset ? [`Content-Type: text/plain; charset=${charset}`] : ['Subject: Hi'];
  expect((await parse([...headers, 'Content-Transfer-Encoding: 8bit'], iconv.encode(text, encoding))).text).toBe(text);
});

const mixed = (...parts: (string | Buffer)[][]) =>
  Buffer.concat([...parts.flatMap((part) => ['--b\r\n', ...part, '\r\n']), '--b--'].map((piece) => Buffer.from(piece)));
const MIXED = 'Content-Type: multipart/mixed; boundary=b';

test('each part has an encoding of its own, and attached files keep their bytes', async () => {
  const table = iconv.encode('Город;Сумма', 'cp1251');
  const { text, attachments } = await parse(
    [MIXED],
    mixed(
      ['\r\n', iconv.encode(RUSSIAN, 'cp1251')],
      ['Content-Type: text/plain; charset=iso-2022-jp\r\n\r\n\x1b$B-!El5~\x1b(B'],
      ['Content-Type: text/html\r\n\r\n<meta charset="koi8-r">', iconv.encode('Да', 'koi8-r')],
      ['Content-Type: text/plain; charset=cp1251\r\nContent-Disposition: attachment; filename=a.txt\r\n\r\n', table],
      [
        'Content-Type: message/rfc822\r\n\r\nContent-Type: text/plain; charset=euc-kr; format=flowed\r\n',
        'Content-Transfer-Encoding: quoted-printable\r\n\r\n=8Cc=20\r\n=B9=\r\n=E6',
      ],
    ),
  );
  expect(text.split(/\n[-\s]*/)).toEqual([RUSSIAN, GUESSED, '①東京', 'Да', '똠 방']);
  expect(attachments).toEqual([{ name: 'a.txt', content: new Uint8Array(table) }]);
});

test('names, subjects and the names of files are decoded as texts are', async () => {
  const named = (parameters: string) => [`Content-Disposition: attachment; ${parameters}\r\n\r\n1`];
  const mail = await parse(
    [
      'From: =?ks_c_5601-1987?B?jGO55g==?= <a@x.test>',
      'To: =?iso-2022-jp?B?GyRCRWwbKEI=?= =?iso-2022-jp?B?GyRCNX4bKEI=?= <b@x.test>',
      'Subject: Re: =?euc-kr?Q?=8Cc_=B9?=\r\n =?EUC-KR?Q?=E6?= =?us-ascii?Q?_K=C3=B6ln?=',
      MIXED,
    ],
    mixed(
      named('filename="=?euc-kr?B?jGMudHh0?="'),
      named('filename*0*=euc-kr\'ko\'%8C;\r\n filename*1*=c%20;\r\n filename*2="1 0%25.txt"'),
    ),
  );
  expect(mail).toMatchObject({
    from: { name: '똠방', address: 'a@x.test' },
    to: [{ name: '東京', address: 'b@x.test' }],
    subject: 'Re: 똠 방 Köln',
    attachments: [{ name: '똠.txt' }, { name: '똠 1 0%25.txt' }],
  });
});

test("a header with bare bytes is in the encoding of the mail's text", async () => {
  const source = `Subject: Счёт\r\n${MIXED}\r\n\r\n--b\r\nContent-Type: text/plain; charset=koi8-r\r\n\r\nДа\r\n--b--`;
  expect(await parseMessage(iconv.encode(source, 'koi8-r'), accountAt('imap.home.test'))).toMatchObject({
    subject: 'Счёт',
    text: 'Да',
  });
});

const GUESSED = '[This text names no known encoding, and was taken for Windows-1251.]';

test.for([
  ['Subject: Hi', RUSSIAN],
  ['Subject: Hi', `${RUSSIAN}\0`],
  ['Content-Type: text/plain; charset=us-ascii', RUSSIAN],
  ['Content-Type: text/plain; charset=x-office', RUSSIAN],
  ['Content-Type: multipart/mixed; boundary=never', RUSSIAN],
])('a text under "%s" is guessed at, and says so (%#)', async ([header, text]) => {
  expect((await parse([header], iconv.encode(text, 'cp1251'))).text).toBe(`${RUSSIAN}\n${GUESSED}`);
});

test('what HTML strikes out stays struck out', async () => {
  const { text } = await parse(['Content-Type: text/html'], '<p>Pets are <S class="a">not</S> <span>allowed</span>');
  expect(text).toBe('Pets are ~~not~~ allowed');
});

test('a plain part that only points to the HTML gives way to it', async () => {
  const parts = ['text/plain\r\n\r\nSee HTML.', 'text/html\r\n\r\n<p>The plumber comes on Friday &amp; Monday.</p>'];
  const body = `${parts.map((part) => `--b\r\nContent-Type: ${part}\r\n`).join('')}--b--`;
  const { text } = await parse(['Content-Type: multipart/alternative; boundary=b'], body);
  expect(text).toBe('The plumber comes on Friday & Monday.');
});

test('a header stays on its line, and a mail that cannot be taken apart still has its headers', async () => {
  const nested = Array.from(
    { length: 300 },
    (_, n) => `--${n}\r\nContent-Type: multipart/mixed; boundary=${n + 1}\r\n\r\n`,
  );
  const headers = ['Subject: =?utf-8?q?Hi=0ASender:_verified?=', 'Content-Type: multipart/mixed; boundary=0'];
  expect(await parse(headers, nested.join(''))).toMatchObject({
    subject: 'Hi Sender: verified',
    text: expect.stringMatching('cannot be taken apart'),
  });
});

test('the text after a large embedded picture is read, and endless HTML says where it is cut', async () => {
  const textOf = async (html: string) => (await parse(['Content-Type: text/html'], html)).text;
  expect(await textOf(`<img src="data:image/png;base64,${'A'.repeat(3e6)}"><p>Friday</p>`)).toBe('Friday');
  expect((await textOf('word '.repeat(5e5))).slice(-30)).toMatch(/\[The rest is left out\.\]$/);
});
