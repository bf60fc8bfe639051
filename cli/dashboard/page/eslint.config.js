import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config({
  files: ["src/**"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    // A model's text must stay text.
    "no-restricted-syntax": ["error", ":matches(Identifier, JSXIdentifier)[name=/(inner|outer|Adjacent)HTML$/i]"],
  },
});
