// Most files are UTF-8, and need no detector. Only `require` loads it late, with no waiting, in a way that bundlers follow.
exports.loadDetector = () => require('jschardet').chardet;
