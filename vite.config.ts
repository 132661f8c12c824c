import { defineConfig } from 'vite';

export default defineConfig({
  root: `${import.meta.dirname}/src/ui`,
  logLevel: 'warn',
  envDir: false,
  build: {
    rolldownOptions: { checks: { pluginTimings: false } },
    outDir: '../../dist/ui',
    // The first versions with light-dark(), popovers and String.toWellFormed().
    target: ['chrome123', 'firefox125', 'safari17.5'],
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
});
