import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["web/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))],
    },
  },
  // Parts of these run in the browser.
  {
    files: ["tests/**/*.js", "bench/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
