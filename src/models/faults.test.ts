import { expect, test } from 'vitest';
import { classify, Refused } from './faults.ts';

const provider = { name: 'acme', label: 'Acme', keySetting: 'ACME_API_KEY', urlSetting: 'ACME_API_BASE' };
const classed = (status, body, headers = {}) =>
  classify(new Refused(body, { status, headers: new Headers(headers) }), { provider, id: 'big' });

test.each([
  [429, { code: 'credit_balance_exhausted' }, 'OutOfMoney'],
  [429, { code: 'project_spend_limit_exceeded' }, 'OutOfMoney'],
  [429, { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } }, 'OutOfMoney'],
  [429, { code: '1308', message: 'Usage limit reached for 5 hour.' }, 'OutOfMoney'],
  [undefined, { code: 402, message: 'This request requires more credits.' }, 'OutOfMoney'],
  [429, { code: 'rate_limit_exceeded', message: 'Too many tokens: reduce the length of the messages.' }, 'RateLimited'],
  [429, [{ error: { message: 'You exceeded your current quota', status: 'RESOURCE_EXHAUSTED' } }], 'RateLimited'],
  [413, { code: 'rate_limit_exceeded', message: 'Request too large for model' }, 'Overflow'],
  [400, { message: 'Your request exceeded model token limit: 262144' }, 'Overflow'],
  [400, { code: '1261', message: 'Prompt exceeds max length' }, 'Overflow'],
  [400, { message: 'The input token count (1196265) exceeds the maximum number allowed' }, 'Overflow'],
  [400, { message: 'Prompt is too large for model with 32768 maximum context length' }, 'Overflow'],
  [400, { type: 'exceed_context_size_error' }, 'Overflow'],
  [400, { message: 'invalid params, context window exceeds limit (2013)' }, 'Overflow'],
  [400, { message: "This model's maximum prompt length is 131072" }, 'Overflow'],
  [400, { message: 'API key not valid. Please pass a valid API key.' }, 'BadKey'],
  [403, { message: 'Forbidden' }, 'BadKey'],
  [403, { message: 'Your input was flagged by moderation' }, 'BadRequest'],
  [400, { message: 'Param Incorrect', param: 'The reasoning_content must be passed back' }, 'BadHistory'],
  [400, { message: 'invalid params, tool call result does not follow tool call (2013)' }, 'BadHistory'],
  [529, { type: 'overloaded_error' }, 'Unavailable'],
  [502, '<html>Bad gateway</html>', 'Unavailable'],
  [408, '', 'Unavailable'],
  [422, { message: { detail: [{ type: 'extra_forbidden' }] } }, 'BadRequest'],
])('%s %j is %s', (status, body, kind) => {
  expect(classed(status, body).kind).toBe(kind);
});

test("the vendor's words stay out of the message", () => {
  expect(classed(404, { message: 'No model for key sk-123' })).toMatchObject({
    message: 'Acme has no model big that can take this request. Check AGENT_MODEL_ID or the route, and ACME_API_BASE.',
    detail: 'No model for key sk-123',
  });
});

test.each([
  [{ message: 'No.', type: 'invalid_request_error', code: 400 }, 'No.'],
  [{ type: 'error', error: { type: 'api_error', message: 'No "x".' }, request_id: 'req_1' }, 'No "x".'],
  ['{"error":"No."}', 'No.'],
  [[{ error: { code: 400, message: 'No.', status: 'INVALID_ARGUMENT' } }], 'No.'],
  [{ message: { detail: [{ type: 'extra_forbidden', msg: 'No.' }] } }, 'No.'],
  [{ base_resp: { status_code: 1008, status_msg: 'No.' } }, 'No.'],
  [{ error: 'invalid_grant', error_description: 'No.' }, 'No.'],
  [{ message: 'Provider failed', metadata: { raw: '{"error":{"message":"No."}}' } }, 'Provider failed (No.)'],
  [{ error: { message: '', code: 'refresh_token_reused' } }, 'refresh_token_reused'],
  ['<html><head><title>502 Bad Gateway</title></head><body>…</body></html>', '502 Bad Gateway'],
  ['No.\n', 'No.'],
  [{ why: 'No.' }, '{"why":"No."}'],
])('the detail of %j is its sentence', (body, detail) => {
  expect(classed(400, body).detail).toBe(detail);
});

test('Retry-After is read in each of its forms', () => {
  const wait = (headers) => classed(429, '', headers).retryAfterMs;
  expect(wait({ 'retry-after': '1.5' })).toBe(1500);
  expect(wait({ 'retry-after': '2', 'retry-after-ms': '1200' })).toBe(1200);
  expect(wait({ 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() })).toBeGreaterThan(3_500_000);
  expect(wait({ 'retry-after': 'soon' })).toBeUndefined();
  expect(wait({})).toBeUndefined();
});
