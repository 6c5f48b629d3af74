import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** The service sends these copies to browsers that take them, which matters on a phone. */
const gzipped: Plugin = {
  name: "gzipped",
  writeBundle({ dir = "" }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name))));
    }
  },
};

export default defineConfig({
  plugins: [react(), gzipped],
  build: {
    outDir: "../../dist/web",
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // Libraries change less often than pages, so a browser keeps them across upgrades.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/ }] } } },
    license: { fileName: "licenses.md" },
  },
  server: { proxy: { "/api/v1": { target: "http://127.0.0.1:4318", changeOrigin: false } } },
});
