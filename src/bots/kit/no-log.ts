/** For an SDK, whose own log would hold messages, keys and tickets. Whatever matters, it throws. */
export const NO_LOG = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
