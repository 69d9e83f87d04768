// tests/clients/set-up installs these packages, and .ci/run puts them on NODE_PATH.
const fs = require("node:fs");
const path = require("node:path");
const js = require("@eslint/js");
const globals = require("globals");

// The page joins its scripts into one, so each may use the names that the others declare.
const folder = path.join(__dirname, "assets");
const scripts = fs.readdirSync(folder).filter((name) => name.endsWith(".js")).map((name) => {
  const text = fs.readFileSync(path.join(folder, name), "utf8");
  const declared = [...text.matchAll(/^(?:const|let|(?:async )?function) (\w+)/gm)].map((match) => match[1]);
  return { name, declared, mentioned: new Set(text.match(/\w+/g)) };
});

module.exports = scripts.map((script) => {
  const others = scripts.filter((other) => other !== script);
  const shared = script.declared.filter((name) => others.some((other) => other.mentioned.has(name)));
  const given = others.flatMap((other) => other.declared).map((name) => [name, "readonly"]);
  return {
    files: [`assets/${script.name}`],
    languageOptions: {
      sourceType: "script",
      parserOptions: { ecmaFeatures: { impliedStrict: true } },
      globals: { ...globals.browser, ...Object.fromEntries(given) },
    },
    rules: {
      ...js.configs.recommended.rules,
      "no-unused-vars": ["error", { varsIgnorePattern: `^(${shared.join("|")})$` }],
      eqeqeq: "error",
      "prefer-const": "error",
      // Users' text must never be parsed.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  };
});
