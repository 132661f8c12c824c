import { messenger } from '../kit/messenger.ts';

export const dingTalkBot = messenger('DINGTALK', {
  needs: ['DINGTALK_CLIENT_ID', 'DINGTALK_CLIENT_SECRET'],
  reads: ['DINGTALK_API_ROOT', 'DINGTALK_OAPI_ROOT'],
  async open(settings, parts) {
    const { DINGTALK_CLIENT_ID: clientId, DINGTALK_CLIENT_SECRET: clientSecret } = settings;
    const { DINGTALK_API_ROOT: apiRoot, DINGTALK_OAPI_ROOT: oapiRoot } = settings;
    return (await import('./index.ts')).dingTalkChannel({ clientId, clientSecret, apiRoot, oapiRoot }, parts);
  },
});
