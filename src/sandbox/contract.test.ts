// The back ends that need no daemon. tests/docker/direct.ts runs the same parts in Docker.
import { describe } from 'vitest';
import * as contract from '../../tests/sandbox/contract/index.ts';
import { USERS } from '../../tests/sandbox/service.ts';

describe('bubblewrap', () => {
  const bubblewrap = contract.subject({});
  contract.jobContract({ ...bubblewrap, confines: true });
  contract.fileContract(bubblewrap);
  contract.programContract(bubblewrap);

  describe.each(USERS)('as %s', (user) => {
    const asUser = contract.subject({}, () => ({ user }));
    contract.confinementContract(asUser);
    contract.capContract({ ...asUser, capsEachJob: true });
  });
});

describe('the broker', () => {
  const broker = contract.subject({ throughBroker: true });
  contract.jobContract({ ...broker, confines: true });
  contract.fileContract(broker);
  contract.confinementContract(broker);
});

describe('the host', () => {
  contract.jobContract({ ...contract.subject({ SANDBOX_BACKEND: 'host' }), confines: false });
});
