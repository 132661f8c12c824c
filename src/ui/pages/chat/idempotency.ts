import { useState } from 'react';
import { sendingOnce } from '../../../client/idempotency.ts';

export function useOnce() {
  return useState(sendingOnce)[0];
}
