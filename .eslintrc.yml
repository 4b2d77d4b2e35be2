root: true
extends: eslint:recommended
parserOptions: {ecmaVersion: 2020}
env: {browser: true, es6: true}
rules:
  # A page's scripts share one scope, which tsc sees whole and ESLint does not.
  no-undef: off
  no-unused-vars: [error, {vars: local}]
  strict: [error, global]
  eqeqeq: error
  no-var: error
  prefer-const: error
  semi: error
  quotes: [error, double, {avoidEscape: true}]
  max-len: [error, 120]
  no-eval: error
  # Strings reach the document only as text.
  no-restricted-properties: [error, {property: innerHTML}, {property: outerHTML}, {property: insertAdjacentHTML}]
