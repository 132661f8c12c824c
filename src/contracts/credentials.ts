/** Secrets that Holdfast obtains for itself and all workers share, such as OAuth tokens. Values are opaque text. */
export interface Credentials {
  read(name: string): Promise<string | undefined>;
  /**
   * Stores what `change` returns, and resolves to it once it is durable. For one name, only one
   * `change` runs at a time across all workers, even while no value exists yet. If it throws, nothing is stored.
   */
  update(name: string, change: (current: string | undefined) => Promise<string>): Promise<string>;
}
