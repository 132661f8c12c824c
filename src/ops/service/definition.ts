/** What a service manager is to keep running. */
export interface ServiceSpec {
  /** Differs for each home. */
  name: string;
  launcher: string;
  home: string;
  environment: Record<string, string>;
}

/** Whose service it is. */
export interface Account {
  uid: number;
  username: string;
  homedir: string;
}

export type Invocation = [program: string, ...args: string[]];

/** One service, in the terms of one system's manager. */
export interface ServiceDefinition {
  file: string;
  text: string;
  /** After the file is written. */
  start: Invocation[];
  /** Before the file is removed or replaced. */
  stop: Invocation;
  /** Prints `runningMark` while the service runs. */
  inquire: Invocation;
  runningMark: string;
  /** How to read its log, and what else the operator should know. */
  advice: string[];
}
