const MB = 1024 * 1024;

export interface FileLimits {
  downloadBytes: number;
  uploadBytes: number;
}

export function fileLimits(isLocalServer: boolean): FileLimits {
  return isLocalServer
    ? { downloadBytes: Number.POSITIVE_INFINITY, uploadBytes: 2000 * MB }
    : { downloadBytes: 20 * MB, uploadBytes: 50 * MB };
}

/** Rounded up, so that a file just past a limit does not read as within it. */
export const megabytes = (bytes: number) => `${Math.ceil((bytes / MB) * 10) / 10} MB`;
