// Packs a built binary for npm: one package for its platform, and the launcher that depends on every platform's.
// The version and the description come from Cargo.toml. Nothing is built, downloaded or published.

import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

// These are Node's names. launcher.sh and the release workflow have a line for each.
const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];
const USAGE = `usage: node npm/pack.mjs BINARY [--platform ${PLATFORMS.join("|")}] [--out FOLDER]`;

const source = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));

function fail(message) {
  console.error(`error: ${message}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const options = {
    platform: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string", default: "dist" },
  };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (positionals.length !== 1) fail("name one binary");
    if (!fs.statSync(positionals[0]).isFile()) fail(`${positionals[0]} is not a file`);
    if (!PLATFORMS.includes(values.platform)) fail(`there is no package for ${values.platform}`);
    return { binary: positionals[0], ...values };
  } catch (error) {
    fail(error.message);
  }
}

// `[package]` is the first table, so the first line with a key is the package's. Its values are also valid JSON.
function cargo(key) {
  return JSON.parse(fs.readFileSync(source("Cargo.toml"), "utf8").match(new RegExp(`^${key} = (.+)$`, "m"))[1]);
}

// Writes one archive into `out`. The file `program` gets the path `place` in it.
function pack(out, fields, program, place) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "agentconv-"));
  try {
    fs.writeFileSync(path.join(folder, "package.json"), `${JSON.stringify(fields, null, 2)}\n`);
    for (const file of ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]) {
      fs.copyFileSync(source(file), path.join(folder, file));
    }
    fs.mkdirSync(path.join(folder, "bin"));
    fs.copyFileSync(program, path.join(folder, place));
    fs.chmodSync(path.join(folder, place), 0o755);
    // On Windows `npm` needs a shell. The folder goes through the environment, which needs no quoting.
    const env = { ...process.env, npm_config_pack_destination: path.resolve(out) };
    const archive = execSync("npm pack --offline --loglevel=error --no-update-notifier", { cwd: folder, env, encoding: "utf8" });
    console.log(path.join(out, archive.trim()));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const { binary, platform, out } = readArguments();
const [version, description, license, keywords] = ["version", "description", "license", "keywords"].map(cargo);
const [system, cpu] = platform.split("-");
const place = system === "win32" ? "bin/agentconv.exe" : "bin/agentconv";

const native = {
  name: `agentconv-${platform}`,
  version,
  description: `The agentconv program for ${platform}`,
  license,
  os: [system],
  cpu: [cpu],
  ...(system === "linux" && { libc: ["glibc"] }),
  // cmd and PowerShell have no `sh` for the launcher, so there this package is installed by itself.
  ...(system === "win32" && { bin: { agentconv: place } }),
};
const launcher = {
  name: "agentconv",
  version,
  description,
  license,
  keywords,
  bin: { agentconv: "bin/agentconv" },
  optionalDependencies: Object.fromEntries(PLATFORMS.map((name) => [`agentconv-${name}`, version])),
};

fs.mkdirSync(out, { recursive: true });
pack(out, native, binary, place);
pack(out, launcher, source("npm/launcher.sh"), launcher.bin.agentconv);
