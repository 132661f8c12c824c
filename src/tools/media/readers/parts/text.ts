import iconv from 'iconv-lite';

/** In the encoding that the command line names after the file. */
export const textOf = (bytes: Buffer) => iconv.decode(bytes, process.argv[3] ?? '');
