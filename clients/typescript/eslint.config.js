import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist", "src/api.ts"] },
  js.configs.recommended,
  ...typescript.configs.strict,
];
