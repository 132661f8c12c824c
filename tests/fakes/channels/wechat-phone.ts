// iLink's sign-in by QR code, and the phone that scans it.
import { randomUUID } from 'node:crypto';

/** `confirm` issues the keys for whoever has scanned. */
export function signIns(confirm: (userId: string) => object) {
  const codes = new Map<string, { qr: string; status: string; userId?: string; digits?: string; more?: object }>();

  function newCode() {
    const qrcode = randomUUID().replaceAll('-', '');
    const qr = `https://liteapp.weixin.qq.com/q/7GiQu1?qrcode=${qrcode}&bot_type=3`;
    codes.set(qrcode, { qr, status: 'wait' });
    return { ret: 0, qrcode, qrcode_img_content: qr };
  }

  function statusOf(query: URLSearchParams) {
    const code = codes.get(query.get('qrcode'));
    if (code?.status === 'need_verifycode' && query.get('verify_code') === code.digits) code.status = 'scaned';
    if (code?.status !== 'confirmed') return { ret: 0, status: code?.status ?? 'expired', ...code?.more };
    code.status = 'expired';
    return { ret: 0, status: 'confirmed', ...confirm(code.userId), ...code.more };
  }

  const newest = () => [...codes.values()].at(-1);
  const set = (change: object) => void Object.assign(newest(), change);
  const phone = {
    newestQr: () => newest().qr,
    status: () => newest().status,
    letsExpire: () => set({ status: 'expired' }),
    /** With `digits`, it shows them, and they must be typed before it can confirm. */
    scans: (userId: string, digits?: string) => set({ userId, digits, status: digits ? 'need_verifycode' : 'scaned' }),
    redirects: (host: string) => set({ status: 'scaned_but_redirect', more: { redirect_host: host } }),
    /** `more` goes over the answer's fields. */
    confirms(more?: object) {
      if (newest().status === 'need_verifycode') throw new Error('The digits have not been typed.');
      set({ status: 'confirmed', more });
    },
  };
  return { newCode, statusOf, phone };
}
