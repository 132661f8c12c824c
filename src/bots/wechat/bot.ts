import { messenger } from '../kit/messenger.ts';

export const weChatBot = messenger('WECHAT', {
  needs: ['WECHAT_ENABLED'],
  reads: ['WECHAT_API_ROOT', 'WECHAT_CDN_ROOT'],
  open: async ({ WECHAT_API_ROOT: apiRoot, WECHAT_CDN_ROOT: cdnRoot }, parts) =>
    (await import('./index.ts')).weChatChannel({ apiRoot, cdnRoot }, parts),
});
