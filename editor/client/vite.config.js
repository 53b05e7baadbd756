import { defineConfig } from "vite";

const CODE_EDITOR = /node_modules[\\/](@codemirror|@lezer|@marijn|style-mod|w3c-keyname|crelt)/;

// The bundle is committed, so its names are fixed and the libraries, which seldom change, are apart.
export default defineConfig({
  base: "./",
  build: {
    outDir: "../../static/editor",
    emptyOutDir: true,
    cssCodeSplit: false,
    modulePreload: false,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: { editor: "src/editor.tsx", viewer: "src/viewer.tsx" },
      checks: { moduleLevelDirective: false },
      output: {
        entryFileNames: "[name].js",
        chunkFileNames: "[name].js",
        assetFileNames: "editor[extname]",
        codeSplitting: {
          groups: [
            { name: "codemirror", test: CODE_EDITOR, priority: 3 },
            { name: "vendor", test: /node_modules/, priority: 2 },
            { name: "canvas", minShareCount: 2, priority: 1 },
          ],
        },
      },
    },
  },
});
