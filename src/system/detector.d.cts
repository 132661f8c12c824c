export function loadDetector(): typeof import('jschardet').chardet;
